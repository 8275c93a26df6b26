package bench

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/cpu"
)

// A trip is one image through a codec and back, on one thread. Speeds are in Mpixel/s.
type trip struct {
	bytes          int64
	encode, decode float64
}

type tripFunc func(context.Context, *sample) (trip, error)

// A contender is a codec at one effort, with its trips over a workload's first samples.
type contender struct {
	name  string
	list  *[]Peer // of the report
	trips []trip
}

// comparisonSteps set each effort against JPEG XL. The first workload is the one that others are measured against.
func (r *run) comparisonSteps(workloads []*workload) (steps []step) {
	first := workloads[0]
	add := func(c *contender, w *workload, weight float64, do tripFunc) {
		r.contenders = append(r.contenders, c)
		steps = append(steps, step{c.name, weight, func(ctx context.Context, share time.Duration) error {
			if len(w.samples) == 0 || len(first.samples) == 0 {
				return errUnprepared
			}
			defer r.compare(first.samples)
			return c.travel(ctx, share, w.samples[:min(len(w.samples), len(first.samples))], do)
		}})
	}
	for _, effort := range []codec.Effort{codec.Fast, codec.Default, codec.Best} {
		if i := slices.IndexFunc(workloads, func(w *workload) bool { return w.scheme == first.scheme && w.effort == effort }); i >= 0 {
			add(&contender{name: "Parallax, " + workloads[i].name(), list: &r.report.Efforts}, workloads[i], 1, workloads[i].roundTrip)
		}
	}
	if err := findJPEGXL(); err != nil {
		r.report.note("JPEG XL was not measured: %v", err)
		return steps
	}
	for _, effort := range jpegXLEfforts {
		add(&contender{name: fmt.Sprint("JPEG XL, effort ", effort), list: &r.report.Peers}, first, float64(effort)/4, jpegXL(effort))
	}
	return steps
}

func (c *contender) travel(ctx context.Context, share time.Duration, samples []*sample, do tripFunc) error {
	for start := time.Now(); len(c.trips) < len(samples) && (len(c.trips) == 0 || time.Since(start) < share); {
		t, err := do(ctx, samples[len(c.trips)])
		if err != nil {
			return err
		}
		c.trips = append(c.trips, t)
	}
	return nil
}

// compare reports the contenders so far, on the images that all of them had time for.
func (r *run) compare(samples []*sample) {
	measured := slices.DeleteFunc(slices.Clone(r.contenders), func(c *contender) bool { return len(c.trips) == 0 })
	for _, c := range measured {
		samples = samples[:min(len(samples), len(c.trips))]
	}
	r.report.Efforts, r.report.Peers = nil, nil
	for _, c := range measured {
		var pixels, size, packed float64
		var encodes, decodes []float64
		for i, s := range samples {
			pixels, size, packed = pixels+float64(s.pixels()), size+float64(c.trips[i].bytes), packed+float64(len(s.packed))
			encodes, decodes = append(encodes, c.trips[i].encode), append(decodes, c.trips[i].decode)
		}
		*c.list = append(*c.list, Peer{
			Name: c.name, Images: len(samples), BitsPerPixel: 8 * size / pixels, PackedBitsPerPixel: 8 * packed / pixels,
			Encode: summarise(encodes), Decode: summarise(decodes),
		})
	}
}

// roundTrip packs a sample once and decodes it a few times, as the peer does.
func (w *workload) roundTrip(ctx context.Context, s *sample) (trip, error) {
	o := w.options(cpu.New(cpu.Options{Threads: 1}))
	speedSince := func(start time.Time) float64 { return float64(s.pixels()) / max(time.Since(start).Seconds()*1e6, 1) }
	start := time.Now()
	if _, err := codec.Pack(ctx, io.Discard, s.Coded, s.Reference, o); err != nil {
		return trip{}, err
	}
	t := trip{bytes: int64(len(s.packed)), encode: speedSince(start)}
	decodes := make([]float64, leastRepeats)
	for i := range decodes {
		start = time.Now()
		result, err := codec.Decode(ctx, bytes.NewReader(s.packed), s.Reference, o)
		if err != nil {
			return t, err
		}
		if decodes[i] = speedSince(start); !bytes.Equal(result.Image.Pix, s.Coded.Pix) {
			return t, fmt.Errorf("%s: %w", s.Name, errWrong)
		}
	}
	t.decode = summarise(decodes).Median
	return t, nil
}
