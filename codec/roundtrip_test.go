package codec_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/testaid/enginetest"
	"github.com/parallax/parallax/internal/testaid/scene"
	"github.com/parallax/parallax/raster"
)

var (
	schemes = []codec.Scheme{codec.Progressive, codec.Joint}
	efforts = []codec.Effort{codec.Fast, codec.Default, codec.Best}
)

func needSIMD(t *testing.T) {
	t.Helper()
	if cpu.Tiers()[0] == cpu.Plain {
		t.Skip("too slow without SIMD, and every tier gives the same bytes")
	}
}

func pack(tb testing.TB, img, ref image.Image, o codec.Options) []byte {
	tb.Helper()
	var b bytes.Buffer
	if result, err := codec.Pack(tb.Context(), &b, img, ref, o); err != nil {
		tb.Fatal(err)
	} else if len(result.Warnings) > 0 {
		tb.Fatal(result.Warnings)
	}
	return b.Bytes()
}

func encode(tb testing.TB, img image.Image, s codec.Scheme) []byte {
	tb.Helper()
	var b bytes.Buffer
	if err := codec.Encode(&b, img, codec.Options{Scheme: s}); err != nil {
		tb.Fatal(err)
	}
	return b.Bytes()
}

func mustDecode(t *testing.T, stream []byte, ref image.Image, o codec.Options, want *raster.Image) *codec.Result {
	t.Helper()
	result, err := codec.Decode(t.Context(), bytes.NewReader(stream), ref, o)
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(result.Image, want) || len(result.Warnings) > 0 {
		t.Fatalf("the decoded %v differs from the original %v, or has the warnings %q", result.Image, want, result.Warnings)
	}
	return result
}

// redrawn returns a copy of m whose i-th sample is f(i, the old one).
func redrawn(m *raster.Image, maxVal int, f func(i, v int) int) *raster.Image {
	out := raster.New(m.Width, m.Height, m.Channels, maxVal)
	for i := range m.Width * m.Height * m.Channels {
		out.SetSample(i, f(i, m.Sample(i)))
	}
	return out
}

func TestRoundTrips(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	sides, maxVals := []int{1, 2, 3, 7, 31, 33, 64}, []int{1, 3, 100, 255, 255, 256, 1023, 4095, 65535}
	for seed := range uint64(48) {
		o := scene.Options{Width: sides[r.IntN(len(sides))], Channels: 1 + r.IntN(4), MaxVal: maxVals[r.IntN(len(maxVals))], Noise: 1, Seed: seed}
		if o.Height = 1 + r.IntN(1+2400/o.Width/o.Channels); r.IntN(2) == 0 {
			o.Width, o.Height = o.Height, o.Width
		}
		pair, content := scene.Generate(o), []string{"scene", "flat", "saturated", "noise", "stripes", "sparse"}[seed/2%6]
		img := redrawn(pair.Right, o.MaxVal, func(i, v int) int {
			return map[string]int{
				"scene": v, "flat": o.MaxVal / 3, "saturated": min(max(4*v-3*o.MaxVal/2, 0), o.MaxVal),
				"noise": r.IntN(o.MaxVal + 1), "stripes": i / o.Channels % o.Width % 2 * o.MaxVal, "sparse": v / 5 * 5,
			}[content]
		})
		options := codec.Options{Scheme: schemes[seed%2], Effort: efforts[seed/12%3]}
		t.Run(fmt.Sprint(options.Scheme, " ", content, " ", img), func(t *testing.T) {
			var ref image.Image
			if seed%5 != 0 {
				ref = pair.Left
			}
			mustDecode(t, pack(t, img, ref, options), ref, options, img)
			mustDecode(t, encode(t, img, options.Scheme), nil, options, img)
		})
	}
}

func TestEnginesWriteTheSameBytes(t *testing.T) {
	pair := scene.Generate(scene.Options{Width: 70, Height: 45, Noise: 1})
	for _, s := range schemes {
		want := pack(t, pair.Right, pair.Left, codec.Options{Scheme: s})
		enginetest.Each(t, func(t *testing.T, e engine.Engine) {
			if !bytes.Equal(pack(t, pair.Right, pair.Left, codec.Options{Scheme: s, Engine: e}), want) {
				t.Errorf("the %v stream differs", s)
			}
		})
	}
}

func TestTiles(t *testing.T) {
	needSIMD(t)
	small := scene.Generate(scene.Options{Width: 1030, Height: 82, MaxShift: 40, Noise: 0.5})
	stacked := func(m *raster.Image) *raster.Image {
		return &raster.Image{Width: m.Width, Height: 25 * m.Height, Channels: 1, MaxVal: 255, Pix: bytes.Repeat(m.Pix, 25)}
	}
	img, ref := stacked(small.Right), stacked(small.Left)
	stream := pack(t, img, ref, codec.Options{})
	mustDecode(t, stream, ref, codec.Options{}, img)
	if one := len(pack(t, small.Right, small.Left, codec.Options{})); len(stream) > 27*one {
		t.Errorf("25 copies take %d bytes and one takes %d: a tile has lost its reference", len(stream), one)
	}
}

func TestCompleteStreamsServeTheFeedbackLoop(t *testing.T) {
	pair := scene.Generate(scene.Options{Width: 120, Height: 80, Noise: 1})
	for _, s := range schemes {
		complete := encode(t, pair.Right, s)
		if raw := len(pair.Right.Pix); len(complete) > raw*103/100+200 {
			t.Errorf("%v: %d bytes for %d samples", s, len(complete), raw)
		}
		result := mustDecode(t, complete, pair.Left, codec.Options{}, pair.Right)
		if packed := pack(t, pair.Right, pair.Left, codec.Options{Scheme: s}); !bytes.Equal(result.Packed, packed) || result.Bits != 8*int64(len(packed)) {
			t.Errorf("%v: the loop used %d bits, and Pack %d", s, result.Bits, 8*len(packed))
		}
	}
}

// remote is a source that can spoil its answers.
type remote struct {
	codec.Source
	spoil func([]byte) []byte
}

func (r remote) Fetch(ctx context.Context, requests []codec.Request) ([]byte, error) {
	answers, err := r.Source.Fetch(ctx, requests)
	return r.spoil(answers), err
}

func TestPull(t *testing.T) {
	pair := scene.Generate(scene.Options{Width: 160, Height: 120, Noise: 1})
	camera, err := codec.NewCamera(pair.Right, codec.Progressive)
	if err != nil {
		t.Fatal(err)
	}
	result, err := codec.Pull(t.Context(), remote{camera, slices.Clone[[]byte]}, pair.Left, codec.Options{})
	if err != nil {
		t.Fatal(err)
	}
	mustDecode(t, result.Packed, pair.Left, codec.Options{}, pair.Right)
	if packed := 8 * len(pack(t, pair.Right, pair.Left, codec.Options{})); float64(result.Bits) > 1.1*float64(packed) {
		t.Errorf("pulled %d bits where %d would do", result.Bits, packed)
	}
	for name, spoil := range map[string]func([]byte) []byte{
		"short": func(b []byte) []byte { return b[1:] },
		"wrong": func(b []byte) []byte { return bytes.Repeat([]byte{7}, len(b)) },
	} {
		if _, err := codec.Pull(t.Context(), remote{camera, spoil}, pair.Left, codec.Options{}); err == nil {
			t.Errorf("%s answers give an image", name)
		}
	}
	if _, err := camera.Fetch(t.Context(), []codec.Request{{To: 1 << 20}}); err == nil {
		t.Error("the camera answers past a codeword's end")
	}
}

func TestImperfectReferencesStillHelp(t *testing.T) {
	needSIMD(t)
	pair := scene.Generate(scene.Options{Width: 320, Height: 200, Noise: 0.7})
	size := func(img, ref image.Image) float64 { return float64(len(pack(t, img, ref, codec.Options{}))) }
	left, deep := pair.Left, func(_, v int) int { return v << 8 }
	plain, alone := size(pair.Right, left), size(pair.Right, nil)
	if plain > 0.9*alone {
		t.Fatalf("%v bytes with the reference and %v without", plain, alone)
	}
	for name, got := range map[string]float64{
		"swapped":  size(left, pair.Right) * alone / size(left, nil),
		"darker":   size(pair.Right, redrawn(left, 255, func(_, v int) int { return v * 4 / 5 })),
		"raised":   size(pair.Right, redrawn(left, 255, func(i, _ int) int { return left.Sample(min(i+4*left.Width, len(left.Pix)-1)) })),
		"deeper":   size(pair.Right, redrawn(left, 4095, func(_, v int) int { return v << 4 })),
		"colour":   size(pair.Right, left.Select(0, 0, 0)),
		"shorter":  size(pair.Right, &raster.Image{Width: 320, Height: 198, Channels: 1, MaxVal: 255, Pix: left.Pix[:320*198]}),
		"8 bit 16": size(redrawn(pair.Right, 65535, deep), redrawn(left, 65535, deep)),
	} {
		if got > plain+(alone-plain)/4 {
			t.Errorf("%s: %v bytes, against %v with a clean reference and %v with none", name, got, plain, alone)
		}
	}
}

func TestDisparityAndIdealLength(t *testing.T) {
	pair := scene.Generate(scene.Options{Width: 200, Height: 120, Noise: 0.5})
	result := mustDecode(t, pack(t, pair.Left, pair.Right, codec.Options{}), pair.Right, codec.Options{KeepDisparity: true, MeasureIdeal: true}, pair.Left)
	near := 0
	for i, shift := range result.Disparity.Shift {
		if math.Abs(float64(shift+pair.Disparity[i])) <= 1 {
			near++
		}
	}
	if near < len(pair.Disparity)*7/10 {
		t.Errorf("only %d of %d shifts are within a pixel", near, len(pair.Disparity))
	}
	if ratio := float64(result.Bits) / result.IdealBits; ratio < 1 || ratio > 1.2 {
		t.Errorf("the stream is %.2f times its ideal length", ratio)
	}
}

func TestPaletteAndMetadataComeBack(t *testing.T) {
	img := redrawn(scene.Generate(scene.Options{Width: 50, Height: 40}).Right, 255, func(_, v int) int { return v / 16 * 7 % 16 })
	for i := range 17 {
		img.Palette = append(img.Palette, color.NRGBA{R: uint8(i * 7 % 16 * 16), G: 9, A: uint8(i)})
	}
	img.Format, img.Metadata = raster.PNG, []byte("gamma")
	stream := pack(t, img, img.Expanded(), codec.Options{})
	info := mustDecode(t, stream, img, codec.Options{}, img).Info
	plainer := *img
	plainer.Metadata = nil
	if !info.Holds(img) || info.Holds(&plainer) || !info.Accepts(img) || info.Accepts(nil) {
		t.Error("the stream does not know its own image and reference")
	}
}

func TestSequences(t *testing.T) {
	views, _ := scene.Views(scene.Options{Width: 120, Height: 80, MaxShift: 4, Noise: 0.3}, 3)
	first := mustDecode(t, pack(t, views[0], nil, codec.Options{}), nil, codec.Options{}, views[0])
	places := codec.Locations{Reference: "../left/1.plx", Previous: "0.plx"}
	stream := pack(t, views[1], nil, codec.Options{Previous: first, Effort: codec.Fast, Locations: places.Shorten("1.plx")})
	second := mustDecode(t, stream, nil, codec.Options{Previous: first}, views[1])
	if info := second.Info; !info.Follows(first.Info) || info.Follows(info) || info.Effort != codec.Fast || info.Locations != (codec.Locations{Previous: "0.plx"}) {
		t.Errorf("the second frame is %+v", info)
	}
	for want, previous := range map[error]*codec.Result{codec.ErrNeedsPrevious: nil, codec.ErrWrongPrevious: second} {
		if _, err := codec.Decode(t.Context(), bytes.NewReader(stream), nil, codec.Options{Previous: previous}); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	if short := places.Shorten("1.plx"); short.Reference != "../left/" || short.Expand("1.plx") != places {
		t.Errorf("%+v is shortened to %+v", places, short)
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	model, err := codec.Fit(t.Context(), []codec.Example{{Image: smallPair.Right, Reference: smallPair.Left}}, 1, codec.Options{Effort: codec.Fast})
	if err != nil {
		t.Fatal(err)
	}
	for _, o := range []codec.Options{
		{Effort: 9}, {Scheme: 9}, {Model: model}, {Previous: &codec.Result{}}, {Range: &codec.Range{Min: 1}},
		{Locations: codec.Locations{Reference: string(make([]byte, 5000))}},
	} {
		var b bytes.Buffer
		if _, err := codec.Pack(t.Context(), &b, smallPair.Right, smallPair.Left, o); err == nil || b.Len() > 0 {
			t.Errorf("%+v packs", o)
		}
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var b bytes.Buffer
	if _, err := codec.Pack(ctx, &b, raster.New(99, 99, 1, 255), nil, codec.Options{}); !errors.Is(err, context.Canceled) || b.Len() > 0 {
		t.Errorf("%d bytes written, and the error is %v", b.Len(), err)
	}
}
