package search_test

import (
	"bytes"
	"context"
	"testing"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/testaid/scene"
)

// A waitCounter counts the round trips that a GPU would make for an image of one tile.
type waitCounter struct {
	engine.Engine
	engine.Queue
	parallelism, waits int
}

func (c *waitCounter) Run(ctx context.Context, size int, program engine.Program) error {
	return c.Engine.Run(ctx, size, func(q engine.Queue) error {
		c.Queue = q
		return program(c)
	})
}

func (c *waitCounter) Parallelism() int { return c.parallelism }

func (c *waitCounter) Wait() error {
	c.waits++
	return c.Queue.Wait()
}

func TestPackingWaitsSeldom(t *testing.T) {
	stereoPair(t)
	for _, o := range []scene.Options{{Width: 320, Height: 240, Noise: 0.5}, {Width: 131, Height: 75, Channels: 3, Noise: 0.5}} {
		pair, host := scene.Generate(o), cpu.New(cpu.Options{})
		broad, narrow := &waitCounter{Engine: host, parallelism: 256}, &waitCounter{Engine: host, parallelism: 1}
		if !bytes.Equal(pack(t, pair.Right, pair.Left, codec.Options{Engine: broad}).Packed, pack(t, pair.Right, pair.Left, codec.Options{Engine: narrow}).Packed) {
			t.Errorf("%v: the stream depends on how many codewords climb together", pair.Right)
		}
		if broad.waits > 30 || broad.waits >= narrow.waits {
			t.Errorf("%v takes %d waits on a GPU, and %d on one thread", pair.Right, broad.waits, narrow.waits)
		}
	}
}
