package codec_test

import (
	"bytes"
	"context"
	"testing"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/testaid/scene"
)

type countingSource struct {
	codec.Source
	roundTrips int
}

func (c *countingSource) Fetch(ctx context.Context, requests []codec.Request) ([]byte, error) {
	c.roundTrips++
	return c.Source.Fetch(ctx, requests)
}

func TestAPromptPullTakesFewRoundTrips(t *testing.T) {
	rig := codec.NewRig(t.Context(), codec.RigOptions{})
	pull := func(pair scene.Pair, prompt bool) (bits int64, roundTrips int) {
		t.Helper()
		camera, err := codec.NewCamera(pair.Right, codec.Progressive)
		if err != nil {
			t.Fatal(err)
		}
		source := &countingSource{Source: camera}
		pulled, err := codec.Pull(t.Context(), source, pair.Left, codec.Options{Rig: rig, Prompt: prompt, Effort: codec.Fast})
		if err != nil {
			t.Fatal(err)
		}
		rig.Wait()
		again, err := codec.Decode(t.Context(), bytes.NewReader(pulled.Packed), pair.Left, codec.Options{})
		if err != nil || !bytes.Equal(again.Image.Pix, pair.Right.Pix) {
			t.Fatalf("what was pulled does not decode: %v", err)
		}
		return pulled.Bits, source.roundTrips
	}
	view := func(noise float64, seed uint64) scene.Pair {
		return scene.Generate(scene.Options{Width: 160, Height: 120, MaxShift: 8, Noise: noise, Seed: seed})
	}
	pull(view(1, 1), true)
	pull(view(1.05, 1), true)
	bits, few := pull(view(1.1, 1), true)
	least, many := pull(view(1.1, 1), false)
	if few > many/6 || bits < least || bits > least*5/4 {
		t.Errorf("a prompt pull takes %d bits and %d round trips, and a thrifty one %d and %d", bits, few, least, many)
	}
	for _, cut := range []scene.Pair{view(12, 2), view(0, 3)} {
		if _, roundTrips := pull(cut, true); roundTrips > many/2 {
			t.Errorf("another scene takes %d round trips", roundTrips)
		}
	}
}
