package codec_test

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/stream/streamtest"
	"github.com/parallax/parallax/internal/testaid/scene"
)

// A zealous engine runs more sweeps than it is told to. It agrees with
// itself and finds the right image, but from fewer bits than any other engine needs.
type zealous struct{ engine.Engine }

type zealousQueue struct{ engine.Queue }

func (zealous) Name() string { return "Zealous GPU" }

func (e zealous) Run(ctx context.Context, size int, program engine.Program) error {
	return e.Engine.Run(ctx, size, func(q engine.Queue) error { return program(zealousQueue{q}) })
}

func (q zealousQueue) Launch(jobs ...engine.Job) {
	for _, job := range jobs {
		if p, ok := job.(*kernel.Propagate); ok {
			p.Sweeps, p.Patience = 6, 0
		}
	}
	q.Queue.Launch(jobs...)
}

func blames(result *codec.Result, e engine.Engine) bool {
	return len(result.Warnings) == 1 && strings.Contains(result.Warnings[0], e.Name()+" is faulty")
}

func TestTheCPUPacksAgainAfterAFaultyGPU(t *testing.T) {
	host, pair := cpu.New(cpu.Options{}), scene.Generate(scene.Options{Width: 120, Height: 80, Noise: 1})
	for s, e := range map[codec.Scheme]engine.Engine{codec.Joint: zealous{host}, codec.Progressive: streamtest.Blank{Engine: host}} {
		var b bytes.Buffer
		result, err := codec.Pack(t.Context(), &b, pair.Right, pair.Left, codec.Options{Scheme: s, Engine: e})
		if err != nil || !blames(result, e) || !bytes.Equal(b.Bytes(), result.Packed) {
			t.Fatalf("%v: packing does not blame the engine; error %v", s, err)
		}
		mustDecode(t, b.Bytes(), pair.Left, codec.Options{}, pair.Right)
		camera, err := codec.NewCamera(pair.Right, s)
		if err != nil {
			t.Fatal(err)
		}
		if result, err = codec.Pull(t.Context(), camera, pair.Left, codec.Options{Engine: e}); err != nil || s == codec.Progressive && !blames(result, e) {
			t.Fatalf("%v: pulling does not blame the engine; error %v", s, err)
		}
		mustDecode(t, result.Packed, pair.Left, codec.Options{}, pair.Right)
	}
}

func TestAFaultyGPUIsNotDamage(t *testing.T) {
	o := codec.Options{Engine: streamtest.Blank{Engine: cpu.New(cpu.Options{})}}
	for _, s := range schemes {
		stream := pack(t, smallPair.Right, smallPair.Left, codec.Options{Scheme: s})
		result, err := codec.Decode(t.Context(), bytes.NewReader(stream), smallPair.Left, o)
		if err != nil || !blames(result, o.Engine) || !bytes.Equal(result.Image.Pix, smallPair.Right.Pix) {
			t.Errorf("%v: decoding does not blame the engine; error %v", s, err)
		}
		body := streamtest.Unsealed(stream)
		for i := range 16 { // one byte may reach only bits that have no pixel
			body[len(body)/2+i] ^= 0xff
		}
		if _, err := codec.Decode(t.Context(), bytes.NewReader(streamtest.Sealed(body)), smallPair.Left, o); !errors.Is(err, codec.ErrDamaged) {
			t.Errorf("%v: real damage gives %v", s, err)
		}
	}
}
