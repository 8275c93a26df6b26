package codec_test

import (
	"context"
	"io"
	"runtime"
	"testing"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/testaid/scene"
)

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// A gauge notes the live heap as each program ends, when the most is held.
type gauge struct {
	engine.Engine
	peak int64
}

func (g *gauge) Run(ctx context.Context, size int, program engine.Program) error {
	return g.Engine.Run(ctx, size, func(q engine.Queue) error {
		defer func() { g.peak = max(g.peak, liveBytes()) }()
		return program(q)
	})
}

// The fixed part of the bound would hide any fault on an image that is quick to pack, so this leaves most of it out.
func TestMemoryIsABound(t *testing.T) {
	needSIMD(t)
	for _, c := range []struct {
		scene.Options
		codec.Scheme
	}{
		{scene.Options{Width: 640, Height: 400, Channels: 1, MaxVal: 255}, codec.Progressive},
		{scene.Options{Width: 320, Height: 200, Channels: 4, MaxVal: 65535}, codec.Progressive},
		{scene.Options{Width: 512, Height: 128, Channels: 1, MaxVal: 255}, codec.Joint},
	} {
		pair, g := scene.Generate(c.Options), &gauge{Engine: cpu.New(cpu.Options{Threads: 1})}
		o := codec.Options{Scheme: c.Scheme, Engine: g, Range: &codec.Range{Min: 0, Max: 255}, KeepDisparity: true}
		runtime.GC() // it takes two to empty the pools
		before := liveBytes()
		if _, err := codec.Pack(t.Context(), io.Discard, pair.Right, pair.Left, o); err != nil {
			t.Fatal(err)
		}
		bound := codec.Memory(c.Width, c.Height, c.Channels, c.MaxVal, o) - codec.Memory(1, 1, 1, 1, o)*3/4
		if used := g.peak - before; used > bound {
			t.Errorf("%v, %v: %d bytes are held, and the bound is %d", c.Scheme, pair.Right, used, bound)
		}
		runtime.KeepAlive(pair)
	}
}

func TestMemoryGrowsNoFasterThanTheSamples(t *testing.T) {
	for _, size := range [][2]int{{1 << 20, 256}, {256, 1 << 20}, {1 << 14, 1 << 14}} {
		if n := codec.Memory(size[0], size[1], 1, 255, codec.Options{}); n < 1<<28 || n > 20<<28 {
			t.Errorf("%v takes %d bytes", size, n)
		}
	}
}
