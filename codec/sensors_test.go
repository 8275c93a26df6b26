package codec

import (
	"bytes"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/parallax/parallax/internal/core/format2"
	"github.com/parallax/parallax/internal/core/stream"
	"github.com/parallax/parallax/internal/testaid/scene"
	"github.com/parallax/parallax/raster"
)

func drawn(width, height, maxVal int, f func(x, y int) int) *raster.Image {
	m := raster.New(width, height, 1, maxVal)
	for i := range width * height {
		m.SetSample(i, min(max(f(i%width, i/width), 0), maxVal))
	}
	return m
}

func described(t *testing.T, m *raster.Image) *stream.Stream {
	t.Helper()
	s, _, err := describe(m, Progressive)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func comesBack(t *testing.T, img, ref *raster.Image) (size int) {
	t.Helper()
	var complete bytes.Buffer
	if err := Encode(&complete, img, Options{}); err != nil {
		t.Fatal(err)
	}
	b := packed(t, img, ref, Options{}).Packed
	for b, ref := range map[*bytes.Buffer]*raster.Image{bytes.NewBuffer(b): ref, &complete: nil} {
		if result, err := Decode(t.Context(), b, ref, Options{KeepDisparity: true}); err != nil || !reflect.DeepEqual(result.Image, img) {
			t.Fatalf("%v does not come back; error %v", img, err)
		}
	}
	return len(b)
}

func TestMosaicsOfEveryPhaseAreFound(t *testing.T) {
	for phase, want := range []stream.Arrangement{stream.MosaicGreenSecond, stream.MosaicGreenFirst, stream.MosaicGreenFirst, stream.MosaicGreenSecond} {
		pair := scene.Generate(scene.Options{Width: 96 + phase%2, Height: 72 + phase/2, Channels: 3, MaxVal: []int{255, 4095}[phase%2], Noise: 1, Seed: uint64(phase)})
		img := scene.Mosaic(pair.Right, phase)
		if phase == 3 {
			img = img.Select(0, 0, 0)
		}
		if got := described(t, img).Arrangement; got != want {
			t.Errorf("phase %d has arrangement %d, want %d", phase, got, want)
		}
		comesBack(t, img, scene.Mosaic(pair.Left, phase))
	}
}

func TestOtherImagesAreNotMosaics(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for seed := range uint64(4) {
		m := scene.Generate(scene.Options{Width: 40 << seed, Height: 34 << seed, Noise: float64(seed), Seed: seed}).Right
		at := func(x, y int) int { return m.Sample(y*m.Width + max(x, 0)) }
		ordered := func(step int) func(x, y int) int {
			return func(x, y int) int { return (at(x, y) + []int{0, 2, 3, 1}[x%2+y%2*2]*step/4) / step * step }
		}
		owed := make([]int, m.Width+1)
		for name, f := range map[string]func(x, y int) int{
			"plain": at, "flat": func(int, int) int { return 7 }, "doubled": func(x, y int) int { return at(x/2, y/2) },
			"noisy": func(x, y int) int { return at(x, y) + r.IntN(60) }, "noise": func(int, int) int { return r.IntN(256) },
			"interlaced": func(x, y int) int { return at(x-y%2*9, y) + y%2*10 }, "striped": func(x, y int) int { return at(x, y) + x%2*20 },
			"finely dithered": ordered(5), "coarsely dithered": ordered(51), "halftone": ordered(255),
			"diffused": func(x, y int) int {
				v := at(x, y) + owed[x]
				level := (v + 42) / 85 * 85
				owed[x], owed[x+1] = (v-level)/2, owed[x+1]+(v-level)/2
				return level
			},
		} {
			if described(t, drawn(m.Width, m.Height, 255, f)).Arrangement != stream.Plain {
				t.Errorf("a %s %v is taken for a mosaic", name, m)
			}
		}
	}
}

func TestGrayStoredAsRGBCostsNoMore(t *testing.T) {
	for _, maxVal := range []int{255, 65535} {
		pair := scene.Generate(scene.Options{Width: 51, Height: 35, Channels: 2, MaxVal: maxVal, Noise: 1})
		for _, channels := range [][2][]int{{{0}, {0, 0, 0}}, {{0, 1}, {0, 0, 0, 1}}} {
			rgb := pair.Right.Select(channels[1]...)
			if gray, got := comesBack(t, pair.Right.Select(channels[0]...), pair.Left), comesBack(t, rgb, pair.Left); got > gray+8 {
				t.Errorf("%v takes %d bytes, and as gray %d", rgb, got, gray)
			}
			for i := range 3 * rgb.Channels {
				for _, at := range []int{i, rgb.Width*rgb.Height*rgb.Channels - 1 - i} {
					rgb.SetSample(at, rgb.Sample(at)^1)
					if merged := described(t, rgb).Arrangement == stream.GrayAsRGB; merged != (at%rgb.Channels == 3) {
						t.Fatalf("%v with sample %d changed: merged is %v", rgb, at, merged)
					}
					rgb.SetSample(at, rgb.Sample(at)^1)
				}
			}
		}
	}
}

func TestSparseLevelsCostLittle(t *testing.T) {
	m := scene.Generate(scene.Options{Width: 200, Height: 150, MaxVal: 4095, Noise: 1}).Right
	for name, c := range map[string]struct {
		scale       func(v int) int
		headerBytes int
	}{
		"shifted":  {func(v int) int { return v << 4 }, 700},
		"repeated": {func(v int) int { return v<<4 | v>>8 }, 700},
		"rounded":  {func(v int) int { return (v*65535 + 2047) / 4095 }, 700},
		"gamma":    {func(v int) int { return int(65535 * math.Pow(float64(v>>4)/255, 2.2)) }, 400},
	} {
		s := described(t, drawn(m.Width, m.Height, 65535, func(x, y int) int { return c.scale(m.Sample(y*m.Width + x)) }))
		if n := len(format2.AppendHeader(nil, &s.Header)); s.Depth(0) > 12 || n > c.headerBytes {
			t.Errorf("%s: %d levels, in a header of %d bytes", name, len(s.Levels[0]), n)
		}
	}
}

func TestTheHighestLevelIsWhereTheSensorClips(t *testing.T) {
	m := scene.Generate(scene.Options{Width: 300, Height: 200, Noise: 1}).Right
	for overshoot := range 3 {
		clipped := drawn(m.Width, m.Height, 255, func(x, y int) int {
			if x == 7 && y%50 == 0 {
				return 250 + overshoot
			}
			return min(m.Sample(y*m.Width+x)+90, 250)
		})
		if top := described(t, clipped).Levels[0].Last(); top != 250 {
			t.Errorf("with some samples %d above it, the highest level is %d", overshoot, top)
		}
		comesBack(t, clipped, nil)
	}
}

func TestMendedPixelsCostOnlyThemselves(t *testing.T) {
	pair := scene.Generate(scene.Options{Width: 300, Height: 200, Noise: 1})
	for _, step := range []int{2, 64} {
		maxVal := 128*step - 1
		spread := func(m *raster.Image) *raster.Image {
			return drawn(m.Width, m.Height, maxVal, func(x, y int) int { return m.Sample(y*m.Width+x) / 2 * step })
		}
		img, ref := spread(pair.Right), spread(pair.Left)
		clean := comesBack(t, img, ref)
		const mended = 12
		for i := range mended {
			at := 4999 * (i + 1)
			img.SetSample(at, img.Sample(at)+step/2)
		}
		if got := comesBack(t, img, ref); got > clean+25*mended {
			t.Errorf("with steps of %d, %d pixels between them make %d bytes into %d", step, mended, clean, got)
		}
	}
}
