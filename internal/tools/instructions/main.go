// Command instructions counts the instructions that NEON and AVX2 take for each pixel of a
// generated scene, function by function. It runs itself under qemu-user, so any Linux machine gives the same counts.
package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"flag"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/internal/testaid/scene"
	"github.com/parallax/parallax/raster"
)

// A workload is what the host gives the emulated program.
type workload struct {
	Step             string
	Effort           uint8
	Scheme           uint8
	Image, Reference *raster.Image
	Packed           []byte
}

func main() {
	log.SetFlags(0)
	steps := flag.String("steps", "decode,encode", "any of decode, encode (the camera's work) and pack, with commas")
	effort, scheme := flag.String("effort", "default", "the effort"), flag.String("scheme", "progressive", "the scheme")
	width, height := flag.Int("width", 640, "the scene's width"), flag.Int("height", 480, "the scene's height")
	emulated := flag.Bool("emulated", false, "run the workload on standard input")
	flag.Parse()
	var err error
	if *emulated {
		err = runEmulated()
	} else {
		err = compare(strings.Split(*steps, ","), *effort, *scheme, scene.Options{Width: *width, Height: *height, Noise: 1})
	}
	if err != nil {
		log.Fatal(err)
	}
}

func (w *workload) options() codec.Options {
	return codec.Options{Effort: codec.Effort(w.Effort), Scheme: codec.Scheme(w.Scheme), Engine: cpu.New(cpu.Options{Threads: 1})}
}

// runEmulated counts the second of two runs, whose codes are built and whose memory is there, as in a batch.
func runEmulated() error {
	var w workload
	if err := gob.NewDecoder(os.Stdin).Decode(&w); err != nil {
		return err
	}
	ctx, o, decoder, result := context.Background(), w.options(), new(codec.Decoder), new(codec.Result)
	step := map[string]func() error{
		"decode": func() error { return decoder.Decode(ctx, result, bytes.NewReader(w.Packed), w.Reference, o) },
		"encode": func() error { return codec.Encode(io.Discard, w.Image, o) },
		"pack": func() error {
			_, err := codec.Pack(ctx, io.Discard, w.Image, w.Reference, o)
			return err
		},
	}[w.Step]
	if step == nil {
		return fmt.Errorf("there is no step %q", w.Step)
	}
	if err := step(); err != nil {
		return err
	}
	startCounting()
	return step()
}

func compare(steps []string, effortName, schemeName string, o scene.Options) error {
	effort, err := codec.ParseEffort(effortName)
	if err != nil {
		return err
	}
	scheme, err := codec.ParseScheme(schemeName)
	if err != nil {
		return err
	}
	pair := scene.Generate(o)
	w := &workload{Effort: uint8(effort), Scheme: uint8(scheme), Image: pair.Right, Reference: pair.Left}
	var packed bytes.Buffer
	if _, err := codec.Pack(context.Background(), &packed, w.Image, w.Reference, w.options()); err != nil {
		return err
	}
	w.Packed = packed.Bytes()
	folder, err := os.MkdirTemp("", "instructions")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	if err := build(folder); err != nil {
		return err
	}
	for _, w.Step = range steps {
		var counts [len(emulators)]map[string]int
		for i, e := range emulators {
			if counts[i], err = e.count(folder, w); err != nil {
				return fmt.Errorf("%s on %s: %w", w.Step, e.arch, err)
			}
		}
		if err := report(w.Step, counts[0], counts[1], float64(o.Width*o.Height)); err != nil {
			return err
		}
	}
	return nil
}

// report prints the total, and each function that has a two-hundredth of it.
func report(step string, neon, avx2 map[string]int, pixels float64) error {
	either, neonTotal, avx2Total := maps.Clone(neon), 0, 0
	for _, count := range neon {
		neonTotal += count
	}
	for name, count := range avx2 {
		either[name], avx2Total = max(either[name], count), avx2Total+count
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	row := func(name string, neon, avx2 int) {
		fmt.Fprintf(table, "%s\t%.1f\t%.1f\t%.2f\n", name, float64(neon)/pixels, float64(avx2)/pixels, float64(neon)/float64(avx2))
	}
	fmt.Fprintf(table, "\nInstructions a pixel\tNEON\tAVX2\tRatio\n")
	row(step, neonTotal, avx2Total)
	for _, name := range slices.SortedFunc(maps.Keys(either), func(a, b string) int { return cmp.Compare(either[b], either[a]) }) {
		if 200*neon[name] >= neonTotal || 200*avx2[name] >= avx2Total {
			row("  "+name, neon[name], avx2[name])
		}
	}
	return table.Flush()
}
