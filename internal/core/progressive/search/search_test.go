package search_test

import (
	"bytes"
	"fmt"
	"image"
	"math"
	"slices"
	"testing"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/format2"
	"github.com/parallax/parallax/internal/core/model"
	"github.com/parallax/parallax/internal/core/progressive"
	"github.com/parallax/parallax/internal/core/progressive/search"
	"github.com/parallax/parallax/internal/core/scheme"
	"github.com/parallax/parallax/internal/core/stream"
	"github.com/parallax/parallax/internal/testaid/enginetest"
	"github.com/parallax/parallax/internal/testaid/scene"
	"github.com/parallax/parallax/raster"
)

// redraw returns an image of that size whose pixels come from the given places of m.
func redraw(m *raster.Image, width, height int, from func(x, y int) (int, int)) *raster.Image {
	out := raster.New(width, height, m.Channels, m.MaxVal)
	for i := range width * height * m.Channels {
		x, y := from(i/m.Channels%width, i/m.Channels/width)
		out.SetSample(i, m.Sample((min(max(y, 0), m.Height-1)*m.Width+min(max(x, 0), m.Width-1))*m.Channels+i%m.Channels))
	}
	return out
}

func transposed(m *raster.Image) *raster.Image {
	return redraw(m, m.Height, m.Width, func(x, y int) (int, int) { return y, x })
}

func pack(t *testing.T, img, ref image.Image, o codec.Options) *codec.Result {
	t.Helper()
	result, err := codec.Pack(t.Context(), new(bytes.Buffer), img, ref, o)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// Pulling uses every source that it is given, and finds the alignments on the engine under test.
func TestKernelsMatchTheReference(t *testing.T) {
	for i, c := range []struct {
		scene.Options
		effort             codec.Effort
		previous, vertical bool
	}{
		{Options: scene.Options{Width: 131, Height: 75}},
		{Options: scene.Options{Width: 67, Height: 41, Channels: 4, MaxVal: 65535}, effort: codec.Fast, previous: true},
		{Options: scene.Options{Width: 45, Height: 38, Channels: 3, MaxVal: 1000}, effort: codec.Best, previous: true},
		{Options: scene.Options{Width: 96, Height: 70, MaxShift: 14}, effort: codec.Fast, vertical: true},
		{Options: scene.Options{Width: 1, Height: 1100, MaxVal: 1}, effort: codec.Fast},
		{Options: scene.Options{Width: 1101, Height: 1}, effort: codec.Fast, previous: true},
	} {
		c.Noise, c.Seed = 0.5, uint64(i)
		pair := scene.Generate(c.Options)
		img, ref, o := pair.Right, scene.Misalign(pair.Left), codec.Options{Effort: c.effort, MeasureIdeal: true}
		if c.vertical {
			img, ref = transposed(img), transposed(pair.Left)
		}
		if c.previous {
			o.Previous = pack(t, redraw(img, img.Width, img.Height, func(x, y int) (int, int) { return x + 3, y - 2 + x/20 }), nil, codec.Options{Effort: codec.Fast})
		}
		t.Run(fmt.Sprint(img, c.effort), func(t *testing.T) {
			enginetest.Mirrored(t, func(t *testing.T, e engine.Engine) {
				camera, err := codec.NewCamera(img, codec.Progressive)
				if err != nil {
					t.Fatal(err)
				}
				o.Engine = e
				result, err := codec.Pull(t.Context(), camera, ref, o)
				if err != nil {
					t.Fatal(err)
				}
				if !bytes.Equal(result.Image.Pix, img.Pix) {
					t.Error("the image differs")
				}
			})
		})
	}
}

func stereoPair(t *testing.T) scene.Pair {
	t.Helper()
	if len(cpu.Tiers()) == 1 {
		t.Skip("it is slow without SIMD, and the kernels have tests of their own")
	}
	return scene.Generate(scene.Options{Width: 320, Height: 240, MaxShift: 30, Noise: 0.5, Seed: 5})
}

// Best decodes a pass of several codewords in halves, whether it packs, pulls, replays or studies.
func TestHalvesComeBackOnEveryEngine(t *testing.T) {
	stereoPair(t)
	pair := scene.Generate(scene.Options{Width: 403, Height: 331, MaxVal: 15, Noise: 4})
	o := codec.Options{Effort: codec.Best}
	packed := pack(t, pair.Right, nil, o)
	camera, err := codec.NewCamera(pair.Right, codec.Progressive)
	if err != nil {
		t.Fatal(err)
	}
	if pulled, err := codec.Pull(t.Context(), camera, nil, o); err != nil || !bytes.Equal(pulled.Image.Pix, pair.Right.Pix) {
		t.Errorf("pulling gives another image, or %v", err)
	}
	if testing.Short() {
		return
	}
	enginetest.Mirrored(t, func(t *testing.T, e engine.Engine) {
		if got, err := codec.Decode(t.Context(), bytes.NewReader(packed.Packed), nil, codec.Options{Engine: e}); err != nil || !bytes.Equal(got.Image.Pix, pair.Right.Pix) {
			t.Errorf("decoding gives another image, or %v", err)
		}
	})
}

func TestOddRigsCostLittleMore(t *testing.T) {
	pair := stereoPair(t)
	plain, alone := pack(t, pair.Right, pair.Left, codec.Options{}).Bits, pack(t, pair.Right, nil, codec.Options{}).Bits
	if plain > alone*9/10 {
		t.Fatalf("a reference takes the stream from %d bits only to %d", alone, plain)
	}
	for name, views := range map[string][2]*raster.Image{
		"one camera above the other": {transposed(pair.Right), transposed(pair.Left)},
		"five rows apart":            {pair.Right, redraw(pair.Left, 320, 240, func(x, y int) (int, int) { return x, y + 5 })},
		"tilted and darker":          {pair.Right, scene.Misalign(pair.Left)},
	} {
		if bits := pack(t, views[0], views[1], codec.Options{}).Bits; bits > (plain+alone)/2 {
			t.Errorf("%s: %d bits, where a plain pair has %d and no reference %d", name, bits, plain, alone)
		}
	}
}

func TestOnlySourcesThatPayAreKept(t *testing.T) {
	pair := stereoPair(t)
	alone, useless := pack(t, pair.Right, nil, codec.Options{}), scene.Generate(scene.Options{Width: 320, Height: 240, Noise: 20, Seed: 6}).Left
	cut := codec.Options{Previous: pack(t, useless, nil, codec.Options{Effort: codec.Fast})}
	if got := pack(t, pair.Right, useless, cut); !bytes.Equal(got.Packed, alone.Packed) {
		t.Errorf("useless sources give %d bits, and none %d", got.Bits, alone.Bits)
	}
	for _, motion := range []image.Point{{7, -6}, {-9, 4}} {
		moved := redraw(pair.Right, 320, 240, func(x, y int) (int, int) { return x + motion.X, y + motion.Y + x/100 })
		got := pack(t, pair.Right, useless, codec.Options{Previous: pack(t, moved, nil, codec.Options{Effort: codec.Fast})})
		if !got.Info.NeedsPrevious || got.Info.NeedsReference || got.Bits > alone.Bits*2/3 {
			t.Errorf("a frame moved by %v gives %d bits, and none %d: %+v", motion, got.Bits, alone.Bits, got.Info)
		}
	}
}

func TestFittingLearnsASensor(t *testing.T) {
	stereoPair(t)
	// Every other column is brighter, which no released network expects.
	frame := func(seed uint64) codec.Example {
		pair := scene.Generate(scene.Options{Width: 320, Height: 240, Noise: 0.5, Seed: seed})
		for i, v := range pair.Right.Pix {
			pair.Right.Pix[i] = v/8*7 + v%8 + byte(i%2*6)
		}
		return codec.Example{Image: pair.Right, Reference: pair.Left}
	}
	examples, other := []codec.Example{frame(1), frame(2)}, frame(3)
	var streams [2]*codec.Result
	for i := range streams {
		o := codec.Options{Engine: cpu.New(cpu.Options{Threads: 1 + i, Tier: cpu.Tiers()[i%(len(cpu.Tiers())-1)]})}
		var err error
		if o.Model, err = codec.Fit(t.Context(), examples, 1, o); err != nil {
			t.Fatal(err)
		}
		streams[i] = pack(t, other.Image, other.Reference, o)
	}
	if !bytes.Equal(streams[0].Packed, streams[1].Packed) {
		t.Error("the fit depends on the engine")
	}
	if unfitted := pack(t, other.Image, other.Reference, codec.Options{}); streams[0].Bits > unfitted.Bits*97/100 {
		t.Errorf("fitting takes another frame from %d bits only to %d", unfitted.Bits, streams[0].Bits)
	}
}

func TestACamerasDemosaicingChoosesItsVariant(t *testing.T) {
	raw := scene.Mosaic(scene.Generate(scene.Options{Width: 161, Height: 121, Channels: 3, Noise: 2}).Right, 0)
	// Each pixel takes its colours from the 2×2 square that starts at it.
	img := raster.New(160, 120, 3, 255)
	for i := range img.Width * img.Height {
		x, y := i%img.Width, i/img.Width
		at := func(right, down int) int { return raw.Sample((y+(y^down)&1)*raw.Width + x + (x^right)&1) }
		img.SetSample(3*i, at(0, 0))
		img.SetSample(3*i+1, (at(1, 0)+at(0, 1)+1)/2)
		img.SetSample(3*i+2, at(1, 1))
	}
	var s stream.Stream
	if err := format2.Parse(&s, pack(t, img, nil, codec.Options{}).Packed); err != nil {
		t.Fatal(err)
	}
	const copying = 4
	m, chosen := model.Released(scheme.Default), 0
	for index := range model.RoleCount {
		weights, err := m.Fitted(nil, model.RoleAt(index), s.Weights)
		if slices.IndexFunc(m.Network(model.RoleAt(index)).Variants, func(v []int16) bool { return err == nil && slices.Equal(v, weights) }) == copying {
			chosen++
		}
	}
	if chosen < 6 {
		t.Errorf("%d of 9 networks use the variant for this camera: % x", chosen, s.Weights)
	}
}

// Choices and fits rest on the floating-point networks, so those must agree with the kernels.
func TestEstimatesMatchTheDecoder(t *testing.T) {
	stereoPair(t)
	pair := scene.Generate(scene.Options{Width: 416, Height: 320, Noise: 0.5, Seed: 5}) // large enough for halves
	const top = 0b10101101                                                              // where much of it clips
	for i, v := range pair.Right.Pix {
		pair.Right.Pix[i] = min(v, top)
	}
	job := scheme.Job{
		Shape:  scheme.Shape{Width: 416, Height: 320, Depths: []int{8}, Tops: []int{top}, Guides: [][]int{nil}},
		Engine: cpu.New(cpu.Options{}), Known: []scheme.Plane{{Pix: pair.Right.Pix, PixelBytes: 1, RowBytes: 416}}, MeasureIdeal: true,
	}
	for _, job.Effort = range []scheme.Effort{scheme.Fast, scheme.Default, scheme.Best} {
		m, sample := model.Released(job.Effort), &search.Sample{Spacing: 1}
		if _, err := (&search.Study{Model: m, Samples: []*search.Sample{sample}}).Tile(t.Context(), job); err != nil {
			t.Fatal(err)
		}
		job.Feed, job.Parameters = new(scheme.Feed), new(progressive.Parameters).Append(nil)
		progressive.Scheme{}.Encode(job.Shape, job.Known, job.Feed.AppendWhole)
		result, err := progressive.Scheme{}.Decode(t.Context(), &job)
		if err != nil {
			t.Fatal(err)
		}
		const baseBits = 26 * 20 * 8
		if ratio := (sample.Bits(m, nil) + baseBits) / result.IdealBits; math.Abs(ratio-1) > 0.005 {
			t.Errorf("effort %d: the estimate is %.4f of what the decoder's priors give", job.Effort, ratio)
		}
	}
}
