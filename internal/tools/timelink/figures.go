package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// figures are what one run measured.
type figures struct {
	run
	saved                 int
	latencies, roundTrips []float64
	// down and up are the bytes that crossed, and packed those that pack gives the saved frames.
	down, up, packed float64
	// cameraCPU and baseCPU are for a frame of the second half, when the ends have started and learned.
	cameraCPU, baseCPU time.Duration
	// memory has the base station's resident MiB at each frame.
	memory               []float64
	cameraPeak, basePeak float64
}

const (
	linkColumns = "Run | Frames saved | Latency, s: median; ninth decile; most | Round trips: median; ninth decile; most | Down | Up | Bits a pixel down"
	costColumns = "Run | Camera, ms a frame | Its peak MiB | Base station, ms a frame | Its peak MiB | Its median MiB in each tenth of the run"
)

func printHead(columns string) {
	fmt.Printf("| %s |\n%s|\n", columns, strings.Repeat("|---", strings.Count(columns, "|")+1))
}

func (f *figures) printLink() {
	m := f.scenes[0].frames[0]
	fmt.Printf("| %s | %d of %d | %s | %s | %.3f | %.3f | %.2f |\n", f.name, f.saved, f.frames(), spread("%.2f", f.latencies), spread("%.0f", f.roundTrips),
		f.down/f.packed, f.up/f.packed, 8*f.down/float64(f.saved*m.Width*m.Height))
}

func (f *figures) printCost() {
	tenths := make([]string, 10)
	for i := range tenths {
		tenths[i] = fmt.Sprintf("%.0f", quantile(f.memory[i*len(f.memory)/10:(i+1)*len(f.memory)/10], 0.5))
	}
	fmt.Printf("| %s | %.1f | %.0f | %.0f | %.0f | %s |\n", f.name, 1000*f.cameraCPU.Seconds(), f.cameraPeak, 1000*f.baseCPU.Seconds(), f.basePeak, strings.Join(tenths, ", "))
}

func spread(format string, values []float64) string {
	return fmt.Sprintf(format+"; "+format+"; "+format, quantile(values, 0.5), quantile(values, 0.9), quantile(values, 1))
}

func quantile(values []float64, share float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[min(int(share*float64(len(values))), len(values)-1)]
}
