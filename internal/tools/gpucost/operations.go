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

const (
	// countersAt is past any program that is measured, and within a software renderer's largest buffer.
	countersAt = 127 << 20
	// mostFunctions is the number of counters that each shader has.
	mostFunctions = 128
)

// A counter is an engine whose shaders count their operations. It runs one program at a time, at the start of its buffer.
type counter struct {
	engine.Engine
	functions  [][]string                   // by the shader's number
	operations map[string]map[string]uint64 // by shader and function
}

func openCounter(ctx context.Context) (c *counter, err error) {
	all := shaders.All()
	c = &counter{functions: make([][]string, len(all)), operations: map[string]map[string]uint64{}}
	c.Engine, err = gpu.Open(gpu.Options{Rewrite: func(kernel, source string) (_ string, err error) {
		if i := slices.IndexFunc(all, func(s *shaders.Shader) bool { return s.Name == kernel }); !all[i].IsTransfer() {
			source, c.functions[i], err = instrument(ctx, source, countersAt/4+2*mostFunctions*i)
			c.operations[kernel] = map[string]uint64{}
		}
		return source, err
	}})
	return c, err
}

func (*counter) Parallelism() int { return 1 }

func (c *counter) Run(ctx context.Context, size int, program engine.Program) error {
	if size > countersAt {
		return engine.ErrTooLarge
	}
	counts := make([]uint64, mostFunctions*len(c.functions))
	return c.Engine.Run(ctx, countersAt+8*len(counts), func(q engine.Queue) error {
		q.Write(countersAt/4, engine.Bytes(counts))
		if err := program(q); err != nil {
			return err
		}
		q.Read(countersAt/4, engine.Bytes(counts))
		err := q.Wait()
		for i, shader := range shaders.All() {
			for k, function := range c.functions[i] {
				c.operations[shader.Name][function] += counts[mostFunctions*i+k]
			}
		}
		return err
	})
}

// costliestFirst returns the keys.
func costliestFirst(counts map[string]uint64) []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
}

func reportOperations(ctx context.Context, s *subject, byFunction bool) error {
	c, err := openCounter(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	if err := s.decode(ctx, c); err != nil {
		return err
	}
	totals, all := map[string]uint64{}, uint64(0)
	for shader, functions := range c.operations {
		for _, count := range functions {
			totals[shader], all = totals[shader]+count, all+count
		}
	}
	line := func(name string, count uint64) { fmt.Printf("  %-32s %8.0f\n", name, float64(count)/s.pixels()) }
	fmt.Println("Operations a pixel in decoding, as the source has them")
	for _, shader := range costliestFirst(totals) {
		line(shader, totals[shader])
		for _, function := range costliestFirst(c.operations[shader]) {
			if count := c.operations[shader][function]; byFunction && count >= all/1000 {
				line("    "+function, count)
			}
		}
	}
	line("all", all)
	return nil
}
