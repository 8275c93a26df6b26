package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/testaid/mirror"
	"github.com/parallax/parallax/internal/testaid/scene"
	"github.com/parallax/parallax/raster"
	"github.com/parallax/parallax/shaders"
	"github.com/parallax/parallax/stereo"
)

// SelfTest runs small jobs of every kind on the engine, and compares each kernel
// launch, bit for bit, with the plain reference. It then runs them as one batch.
// It returns the number of identical jobs by kernel, and the first difference.
func SelfTest(ctx context.Context, e engine.Engine) (map[string]int, error) {
	mirrored := mirror.New(e)
	want, err := runExercises(ctx, mirrored, 1)
	matched := mirrored.Matched()
	if err != nil {
		return matched, err
	}
	for _, shader := range shaders.All() {
		if matched[shader.Name] == 0 && !shader.IsTransfer() {
			return matched, fmt.Errorf("no job ran kernel %s", shader.Name)
		}
	}
	got, err := runExercises(ctx, e, len(want))
	for i := 0; i < len(got) && err == nil; i++ {
		if !bytes.Equal(got[i], want[i]) {
			err = errors.New("a job gave another result in a batch than alone")
		}
	}
	return matched, err
}

// An exercise is a small job. It returns all that it computed.
type exercise func(ctx context.Context, e engine.Engine) ([]byte, error)

func runExercises(ctx context.Context, e engine.Engine, atOnce int) ([][]byte, error) {
	exercises := []exercise{
		packing(codec.Options{}, scene.Options{Width: 133, Height: 75}),
		packing(codec.Options{}, scene.Options{Width: 41, Height: 30, Channels: 3, MaxVal: 4095}),
		packing(codec.Options{Effort: codec.Fast}, scene.Options{Width: 67, Height: 45}),
		packing(codec.Options{Effort: codec.Best}, scene.Options{Width: 53, Height: 41}),
		following(scene.Options{Width: 71, Height: 47, MaxShift: 3, Noise: 0.3}),
		packing(codec.Options{Scheme: codec.Joint}, scene.Options{Width: 43, Height: 26}),
		packing(codec.Options{Scheme: codec.Joint}, scene.Options{Width: 19, Height: 17, Channels: 2, MaxVal: 1023}),
		syndromeDecoding(6000, 0.01),
		syndromeDecoding(6000, 0.2),
		matching(stereo.Default, scene.Options{Width: 97, Height: 43, Channels: 3}),
		matching(stereo.Scharstein, scene.Options{Width: 35, Height: 22}),
		matching(stereo.General, scene.Options{Width: 35, Height: 22}),
		matching(stereo.Plain, scene.Options{Width: 35, Height: 22}),
		matching(stereo.SSD, scene.Options{Width: 35, Height: 22}),
	}
	results := make([][]byte, len(exercises))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i, do := range exercises {
		group.Go(func() (err error) {
			results[i], err = do(ctx, e)
			return err
		})
	}
	return results, group.Wait()
}

func packing(options codec.Options, o scene.Options) exercise {
	o.Noise = 1
	pair := scene.Generate(o)
	return packingViews(pair.Right, scene.Misalign(pair.Left), options)
}

// following packs a frame that has both a reference and a previous frame.
func following(o scene.Options) exercise {
	views, _ := scene.Views(o, 3)
	return packingViews(views[1], views[2], codec.Options{Previous: &codec.Result{Image: views[0]}})
}

func packingViews(coded, reference *raster.Image, o codec.Options) exercise {
	return func(ctx context.Context, e engine.Engine) ([]byte, error) {
		o.Engine = e
		result, err := codec.Pack(ctx, io.Discard, coded, reference, o)
		if err := verdict(result, err); err != nil {
			return nil, err
		}
		// Pack proves its stream on the CPU, so this is what replays one on the engine.
		err = verdict(codec.Decode(ctx, bytes.NewReader(result.Packed), reference, o))
		return result.Packed, err
	}
}

func matching(method stereo.Method, o scene.Options) exercise {
	return func(ctx context.Context, e engine.Engine) ([]byte, error) {
		return match(ctx, generate(o), stereo.Options{Engine: e, Method: method, Iterations: 3})
	}
}
