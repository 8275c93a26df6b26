//go:build unix

package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/gpu"
	"github.com/parallax/parallax/shaders"
)

// countersAt is past any program that is measured, and within a software renderer's largest buffer.
const countersAt = 127 << 20

// A counter is an engine whose shaders count their operations. It runs one program at a time, at the start of its buffer.
type counter struct {
	engine.Engine
	operations map[string]uint64
}

func openCounter(ctx context.Context) (*counter, error) {
	e, err := gpu.Open(gpu.Options{Rewrite: func(kernel, source string) (string, error) {
		i := slices.IndexFunc(shaders.All(), func(s *shaders.Shader) bool { return s.Name == kernel })
		if shaders.All()[i].IsTransfer() {
			return source, nil
		}
		return instrument(ctx, source, countersAt/4+2*i)
	}})
	return &counter{e, map[string]uint64{}}, err
}

func (*counter) Parallelism() int { return 1 }

func (c *counter) Run(ctx context.Context, size int, program engine.Program) error {
	if size > countersAt {
		return engine.ErrTooLarge
	}
	all := shaders.All()
	return c.Engine.Run(ctx, countersAt+8*len(all), func(q engine.Queue) error {
		counts := make([]uint64, len(all))
		q.Write(countersAt/4, engine.Bytes(counts))
		if err := program(q); err != nil {
			return err
		}
		q.Read(countersAt/4, engine.Bytes(counts))
		err := q.Wait()
		for i, count := range counts {
			if count > 0 {
				c.operations[all[i].Name] += count
			}
		}
		return err
	})
}

func reportOperations(ctx context.Context, s *subject) error {
	c, err := openCounter(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	if err := s.decode(ctx, c); err != nil {
		return err
	}
	fmt.Println("Operations a pixel in decoding, as the source has them")
	total := uint64(0)
	for _, name := range slices.SortedFunc(maps.Keys(c.operations), func(a, b string) int { return cmp.Compare(c.operations[b], c.operations[a]) }) {
		fmt.Printf("  %-14s %8.0f\n", name, float64(c.operations[name])/s.pixels())
		total += c.operations[name]
	}
	fmt.Printf("  %-14s %8.0f\n", "all", float64(total)/s.pixels())
	return nil
}
