package codec

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"testing"

	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/internal/core/format2"
	"github.com/parallax/parallax/internal/core/stream"
	"github.com/parallax/parallax/internal/testaid/scene"
	"github.com/parallax/parallax/raster"
)

func packed(t *testing.T, img, ref *raster.Image, o Options) *Result {
	t.Helper()
	result, err := Pack(t.Context(), io.Discard, img, ref, o)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestADecoderServesStreamsOfAllKindsInTurn(t *testing.T) {
	var d Decoder
	own := make([]byte, 1<<16)
	dst := Result{Image: &raster.Image{Pix: own}}
	for i, o := range []scene.Options{{Width: 60, Height: 40}, {Width: 33, Height: 50, Channels: 3, MaxVal: 1023}, {Width: 60, Height: 40, Seed: 1}, {Width: 60, Height: 40, Seed: 2}, {Width: 9, Height: 5, Channels: 2}} {
		pair := scene.Generate(o)
		pair.Right.Metadata = nilIfEmpty([]byte("gamma")[:i%2*5])
		want := packed(t, pair.Right, pair.Left, Options{Scheme: Scheme(i / 3), Locations: Locations{Reference: "../left/"[:4+i]}})
		if err := d.Decode(t.Context(), &dst, bytes.NewReader(want.Packed), pair.Left, Options{KeepDisparity: i == 1}); err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(dst.Image, pair.Right) || &dst.Image.Pix[0] != &own[0] || !reflect.DeepEqual(dst.Info, want.Info) || (dst.Disparity != nil) != (i == 1) {
			t.Errorf("stream %d gives %v and %+v, want %v and %+v in the caller's memory", i, dst.Image, dst.Info, pair.Right, want.Info)
		}
		for _, err := range []error{
			d.Decode(t.Context(), &dst, bytes.NewReader(want.Packed), dst.Image, Options{}),
			d.Decode(t.Context(), &dst, bytes.NewReader(want.Packed), pair.Left, Options{Previous: &dst}),
		} {
			if !errors.Is(err, errOverlap) {
				t.Errorf("decoding over a source gives %v", err)
			}
		}
	}
}

func TestADecoderAllocatesNothing(t *testing.T) {
	for _, o := range []scene.Options{{Width: 160, Height: 120}, {Width: 50, Height: 40, Channels: 3, MaxVal: 4095}} {
		views, _ := scene.Views(o, 3)
		options := Options{Previous: packed(t, views[0], nil, Options{}), Locations: Locations{"../left/", "0.plx"}, Engine: cpu.New(cpu.Options{Threads: 1})}
		b := packed(t, views[1], views[2], options).Packed
		var d Decoder
		var dst Result
		var r bytes.Reader
		decode := func() {
			r.Reset(b)
			if err := d.Decode(t.Context(), &dst, &r, views[2], options); err != nil {
				t.Fatal(err)
			}
		}
		decode()
		if n := testing.AllocsPerRun(5, decode); n > 0 {
			t.Errorf("%v: %v allocations a frame", views[1], n)
		}
	}
}

// TestWeightsPassAlongASequence writes containers only, so its weights need not mean anything.
func TestWeightsPassAlongASequence(t *testing.T) {
	views, _ := scene.Views(scene.Options{Width: 20, Height: 10, MaxShift: 4}, 3)
	frame := func(m *raster.Image, weights string, previous *Result) (*stream.Stream, *Result) {
		t.Helper()
		s, _, err := describe(m, Progressive)
		if err != nil {
			t.Fatal(err)
		}
		s.Clear()
		s.Parameters[0] = []byte{1}
		(&loop{stream: s, options: Options{Previous: previous}}).record(stream.Task{Weights: []byte(weights)})
		read, result := new(stream.Stream), new(Result)
		if err := parse(read, format2.Marshal(s)); err != nil {
			t.Fatal(err)
		}
		task, err := sourcesOf(read, nil, previous)
		if err != nil || string(task.Weights) != weights {
			t.Fatalf("the weights %q come back as %q; error %v", weights, task.Weights, err)
		}
		result.start(read, &task, Options{})
		result.Image = m
		return read, result
	}
	_, first := frame(views[0], "fitted", nil)
	_, second := frame(views[1], "fitted", first)
	s, third := frame(views[2], "fitted", second)
	_, refitted := frame(views[1], "other", first)
	if len(s.Weights) > 0 || !third.Info.Follows(second.Info) || !second.Info.Follows(first.Info) || refitted.Info.NeedsPrevious {
		t.Error("only the same weights should be inherited")
	}
	for _, wrong := range []*Result{first, refitted} {
		if _, err := sourcesOf(s, nil, wrong); !errors.Is(err, ErrWrongPrevious) || third.Info.Follows(wrong.Info) {
			t.Errorf("another frame, or other weights, give %v", err)
		}
	}
	if _, err := sourcesOf(s, nil, nil); !errors.Is(err, ErrNeedsPrevious) {
		t.Errorf("no frame gives %v", err)
	}
}
