package device

import (
	"bytes"
	"context"
	"strings"
	"testing"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/internal/core/stream/streamtest"
	"github.com/parallax/parallax/internal/testaid/scene"
)

func TestAutoRetiresAGPUThatMiscomputes(t *testing.T) {
	pair, host := scene.Generate(scene.Options{Width: 60, Height: 40, Noise: 1}), cpu.New(cpu.Options{Threads: 1})
	var sound bytes.Buffer
	if _, err := codec.Pack(t.Context(), &sound, pair.Right, pair.Left, codec.Options{}); err != nil {
		t.Fatal(err)
	}
	for name, do := range map[string]func(context.Context, codec.Options) (*codec.Result, error){
		"decode": func(ctx context.Context, o codec.Options) (*codec.Result, error) {
			return codec.Decode(ctx, bytes.NewReader(sound.Bytes()), pair.Left, o)
		},
		"pack": func(ctx context.Context, o codec.Options) (*codec.Result, error) {
			return codec.Pack(ctx, new(bytes.Buffer), pair.Right, pair.Left, o)
		},
	} {
		p := busyPool(host, &streamtest.Blank{Engine: host})
		for _, warnings := range []int{1, 0} {
			result, err := do(t.Context(), codec.Options{Engine: p})
			if err != nil || len(result.Warnings) != warnings || !bytes.Equal(result.Image.Pix, pair.Right.Pix) {
				t.Fatalf("%s gives %v, %v; want %d warnings", name, result, err, warnings)
			}
		}
		if !strings.Contains(p.Name(), "Blank GPU (faulty)") {
			t.Errorf("after %s, the pool is %s", name, p.Name())
		}
	}
}
