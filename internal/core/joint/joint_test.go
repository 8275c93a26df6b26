package joint_test

import (
	"bytes"
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/testaid/enginetest"
	"github.com/parallax/parallax/internal/testaid/scene"
	"github.com/parallax/parallax/raster"
)

func pack(tb testing.TB, img, ref *raster.Image, o codec.Options) *codec.Result {
	tb.Helper()
	o.Scheme = codec.Joint
	result, err := codec.Pack(tb.Context(), new(bytes.Buffer), img, ref, o)
	if err != nil {
		tb.Fatal(err)
	}
	return result
}

func mustDecode(tb testing.TB, stream []byte, want, ref *raster.Image, o codec.Options) *codec.Result {
	tb.Helper()
	result, err := codec.Decode(tb.Context(), bytes.NewReader(stream), ref, o)
	if err != nil {
		tb.Fatal(err)
	}
	if !bytes.Equal(result.Image.Pix, want.Pix) {
		tb.Fatal("the decoded image differs")
	}
	return result
}

func bitsAPixel(r *codec.Result) float64 {
	return 8 * float64(len(r.Packed)) / float64(r.Image.Width*r.Image.Height)
}

// needVectors skips a test of rates, which are the same on every tier, where it would take minutes.
func needVectors(t *testing.T) {
	t.Helper()
	if cpu.Tiers()[0] == cpu.Plain {
		t.Skip("too slow in plain Go")
	}
}

func TestEveryLayoutRoundTrips(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i, size := range []image.Point{{1, 1}, {1, 70}, {70, 1}, {2, 2}, {8, 8}, {13, 5}, {9, 17}, {33, 15}, {3, 100}, {90, 3}} {
		for channels := 1; channels <= 4; channels++ {
			o := scene.Options{Width: size.X, Height: size.Y, Channels: channels, MaxVal: 1<<(1+(4*i+channels)%16) - 1, Noise: 1, Seed: random.Uint64()}
			t.Run(fmt.Sprintf("%+v", o), func(t *testing.T) {
				pair := scene.Generate(o)
				for _, ref := range []*raster.Image{pair.Left, nil} {
					mustDecode(t, pack(t, pair.Right, ref, codec.Options{}).Packed, pair.Right, ref, codec.Options{KeepDisparity: true})
				}
				var complete bytes.Buffer
				if err := codec.Encode(&complete, pair.Right, codec.Options{Scheme: codec.Joint}); err != nil {
					t.Fatal(err)
				}
				mustDecode(t, complete.Bytes(), pair.Right, nil, codec.Options{})
			})
		}
	}
}

func TestHardContentRoundTrips(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	contents := map[string]func(i int) byte{
		"flat":    func(int) byte { return 255 },
		"noise":   func(int) byte { return byte(random.Uint32()) },
		"stripes": func(i int) byte { return byte(i % 2 * 255) },
		"ramp":    func(i int) byte { return byte(i) },
	}
	draw := func(name string) *raster.Image {
		m := &raster.Image{Width: 60, Height: 40, Channels: 1, MaxVal: 255, Pix: make([]byte, 60*40)}
		for i := range m.Pix {
			m.Pix[i] = contents[name](i)
		}
		return m
	}
	names := []string{"flat", "noise", "stripes", "ramp"}
	for _, coded := range names {
		for _, reference := range names {
			img, ref := draw(coded), draw(reference)
			result := pack(t, img, ref, codec.Options{})
			mustDecode(t, result.Packed, img, ref, codec.Options{})
			if limit := len(img.Pix) + 120; len(result.Packed) > limit {
				t.Errorf("%s against %s: %d bytes", coded, reference, len(result.Packed))
			}
		}
	}
}

func TestEnginesAgree(t *testing.T) {
	for _, o := range []scene.Options{
		{Width: 61, Height: 35, Noise: 1.5},
		{Width: 40, Height: 19, Channels: 3, MaxVal: 4095, Noise: 0.1},
		{Width: 150, Height: 9, MaxVal: 31, MaxShift: 70},
	} {
		pair := scene.Generate(o)
		options := codec.Options{Range: &codec.Range{Min: -1, Max: max(o.MaxShift, 5)}}
		packed := pack(t, pair.Right, pair.Left, options).Packed
		enginetest.Mirrored(t, func(t *testing.T, e engine.Engine) {
			mustDecode(t, packed, pair.Right, pair.Left, codec.Options{Engine: e})
		})
		enginetest.Each(t, func(t *testing.T, e engine.Engine) {
			if options.Engine = e; !bytes.Equal(pack(t, pair.Right, pair.Left, options).Packed, packed) {
				t.Errorf("%+v packs to other bytes", o)
			}
		})
	}
}

func TestFindsTheRangeAndLearnsTheDisparity(t *testing.T) {
	needVectors(t)
	pair := scene.Generate(scene.Options{Width: 320, Height: 200, MaxShift: 40, Noise: 1, Seed: 2})
	told := pack(t, pair.Left, pair.Right, codec.Options{Range: &codec.Range{Min: -40, Max: 0}, MeasureIdeal: true})
	found := pack(t, pair.Left, pair.Right, codec.Options{})
	blind := pack(t, pair.Left, pair.Right, codec.Options{Range: &codec.Range{}})
	if bitsAPixel(found) > 1.02*bitsAPixel(told) || bitsAPixel(told) > bitsAPixel(blind)-1 {
		t.Errorf("%.2f bpp with the range, %.2f without, and %.2f with no shifts", bitsAPixel(told), bitsAPixel(found), bitsAPixel(blind))
	}
	if loss := 8 * float64(len(told.Packed)) / told.IdealBits; loss < 1 || loss > 1.2 {
		t.Errorf("the stream is %.2f times its ideal length", loss)
	}

	learned := mustDecode(t, found.Packed, pair.Left, pair.Right, codec.Options{KeepDisparity: true}).Disparity
	var wrong, visible float64
	for i, shift := range learned.Shift {
		if pair.Visible[i] {
			if visible++; math.Abs(float64(shift+pair.Disparity[i])) > 1 {
				wrong++
			}
		}
	}
	if wrong > 0.12*visible {
		t.Errorf("%.0f%% of the shifts are wrong", 100*wrong/visible)
	}
}

func TestLearnsTheNoiseAndTheExposure(t *testing.T) {
	needVectors(t)
	for _, entropy := range []float64{0.8, 2.5, 5} {
		img, ref := scene.RandomDots(scene.Dots{Width: 160, Height: 120, Region: image.Rect(40, 40, 96, 96), Shift: 4, NoiseEntropy: entropy})
		for i, v := range ref.Pix {
			ref.Pix[i] = byte(max(int(v)-3, 0))
		}
		if rate := bitsAPixel(pack(t, img, ref, codec.Options{})); rate > entropy+0.8 {
			t.Errorf("noise of %v bits costs %.2f", entropy, rate)
		}
	}
}

func TestPaperSystems(t *testing.T) {
	img, ref := scene.RandomDots(scene.Dots{Width: 48, Height: 32, Region: image.Rect(16, 8, 32, 24), Shift: 5, NoiseEntropy: 2.4})
	var outcomes [3]*codec.Outcome
	for system := range outcomes {
		e := codec.Experiment{System: codec.System(system), Paper: true, Watch: image.Pt(20, 20)}
		var err error
		if outcomes[system], err = codec.Measure(t.Context(), img, ref, e, codec.Options{Range: &codec.Range{Min: -5, Max: 5}}); err != nil {
			t.Fatal(err)
		}
	}
	const step = 8.0 / codec.PaperSteps
	learning, oracle, none := outcomes[codec.Learning], outcomes[codec.Oracle], outcomes[codec.NoCompensation]
	if oracle.Rate < oracle.Bound || oracle.Rate > 1.3*oracle.Bound || learning.Rate > oracle.Rate+1.1*step || none.Rate < learning.Rate+2 {
		t.Errorf("bound %.2f, oracle %.2f, learning %.2f, none %.2f", oracle.Bound, oracle.Rate, learning.Rate, none.Rate)
	}
	first, last := learning.Trace[0], learning.Trace[len(learning.Trace)-1]
	if math.Abs(first[5]-0.75) > 0.01 || last[10] < 0.99 || !slices.Contains(learning.OracleShifts, 5) {
		t.Errorf("the block's distribution went from %.2f to %.2f", first, last)
	}
}

func BenchmarkDecode(b *testing.B) {
	pair := scene.Generate(scene.Options{Width: 450, Height: 375, MaxShift: 60, Noise: 1.5})
	packed := pack(b, pair.Right, pair.Left, codec.Options{}).Packed
	for _, tier := range cpu.Tiers() {
		b.Run(tier.String(), func(b *testing.B) {
			b.SetBytes(int64(len(pair.Right.Pix)))
			for b.Loop() {
				mustDecode(b, packed, pair.Right, pair.Left, codec.Options{Engine: cpu.New(cpu.Options{Threads: 1, Tier: tier})})
			}
		})
	}
}
