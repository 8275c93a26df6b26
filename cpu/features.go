package cpu

import (
	"math"
	"math/bits"

	"github.com/parallax/parallax/internal/core/kernel"
)

// A frame is what a point's prediction is measured from and in.
type frame struct {
	base     int // the mean of its nearest neighbours
	contrast int // log2 of how much its surroundings vary
}

// log2 is 64·log₂(v), linear within each octave.
func log2(v int) int {
	whole := bits.Len(uint(v)) - 1
	return 64*whole + v<<6>>whole&63
}

// average is the mean of two int16, rounded up.
func average(a, b int) int { return (a + b + 1) >> 1 }

// readFeatures fills the taps and the features of the point that is offset cells from the lattice's first.
func readFeatures(j *kernel.Predict, cells []int16, offset int, taps, features []int16) (f frame) {
	n, step := &j.Network, 1<<(16-j.Depth)
	var activities [kernel.MaxGroups]int
	var all [kernel.MaxTaps]int16
	first, mean, weighted := 0, 0, 0
	for number, s := range n.Groups[:n.GroupCount] {
		values := all[first:][:s.Taps]
		for i, c := range j.Cells[first:][:s.Taps] {
			if values[i] = cells[int(c.First)+offset]; s.Subtract != 0 {
				values[i] = values[i]>>1 - cells[int(c.Second)+offset]>>1
			}
		}
		switch s.Centre {
		case kernel.OnOwnMean:
			mean = average(average(int(values[0]), int(values[1])), average(int(values[2]), int(values[3])))
		case kernel.OnZero:
			mean = 0
		}
		if number == 0 {
			f.base = mean
		}
		activity := 0
		for i := 0; i < len(values); i += 2 {
			a, b := saturate16(int(values[i])-mean), saturate16(int(values[i+1])-mean)
			values[i], values[i+1], activity = int16(a), int16(b), activity+average(abs(a)<<s.Subtract, abs(b)<<s.Subtract)
		}
		activities[number] = min(activity, math.MaxUint16)
		first, weighted = first+len(values), weighted+int(s.Weight)*activities[number]
	}
	copy(taps[:n.Taps()], all[:])
	f.contrast = log2(min(weighted>>6+step/2+2, kernel.MaxContrast))
	for number, activity := range activities[:n.GroupCount] {
		features[number] = int16(8 * (log2(activity+step/2+1) - f.contrast))
	}
	context, fixed := features[n.GroupCount:], fixedContext(j)
	context[kernel.ContextContrast] = int16(4*(f.contrast-log2(step)) - 512)
	context[kernel.ContextHeadroom] = int16(8 * min(log2(max(int(j.Top)-f.base, 0)+step)-f.contrast-3*64, 0))
	context[kernel.ContextBrightness] = int16(f.base >> 5)
	copy(context[kernel.ContextOne:], fixed[:])
	return f
}

// fixedContext is the features from ContextOne on, which all points of a job share.
func fixedContext(j *kernel.Predict) (context [kernel.ContextFeatures - kernel.ContextOne]int16) {
	const one = 1 << kernel.UnitBits
	context[0] = 2 * one
	for level := j.Grid.Level; level < 2; level++ {
		context[kernel.ContextFinest-kernel.ContextOne+level] = one
	}
	return context
}
