//go:build unix

package main

import (
	"context"
	"fmt"

	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/shaders"
)

// A path follows belief propagation through one image, in edge steps.
type path struct {
	engine.Queue
	// critical sums each launch's longest codeword, steps all codewords, and useful the steps' share of busy threads.
	critical, steps int
	useful          float64
	edgeUpdates     int
}

// Launch needs the CPU's queue, which runs everything at once.
func (p *path) Launch(jobs ...engine.Job) {
	p.Queue.Launch(jobs...)
	longest := 0
	for _, job := range jobs {
		if j, ok := job.(*kernel.SumProduct); ok {
			var status [kernel.StatusWords]int32
			p.Read(j.Status, engine.Bytes(status[:]))
			steps, useful := shaders.SumProductSteps(int(j.Columns), p.rowLengths(&j.Propagate))
			steps *= int(status[kernel.StatusSweeps])
			longest, p.steps, p.useful = max(longest, steps), p.steps+steps, p.useful+useful*float64(steps)
			p.edgeUpdates += int(status[kernel.StatusSweeps]) * int(j.Edges) * kernel.Lanes
		}
	}
	p.critical += longest
}

func (p *path) rowLengths(j *kernel.Propagate) (layers [][]int) {
	ends := make([]int32, j.Rows+j.Layers)
	p.Read(j.Graph.Plus(8*int(j.Rows)), engine.Bytes(ends))
	var row, edge int32
	for _, end := range ends[j.Rows:] {
		var lengths []int
		for ; row < end; row++ {
			lengths, edge = append(lengths, int(ends[row]-edge)), ends[row]
		}
		layers = append(layers, lengths)
	}
	return layers
}

// A tap is an engine that runs one program at a time, through a queue of its own.
type tap struct {
	engine.Engine
	wrap func(engine.Queue) engine.Queue
}

func (tap) Parallelism() int { return 1 }

func (t tap) Run(ctx context.Context, size int, program engine.Program) error {
	return t.Engine.Run(ctx, size, func(q engine.Queue) error { return program(t.wrap(q)) })
}

func reportPath(ctx context.Context, s *subject) error {
	var p path
	err := s.decode(ctx, &tap{cpu.New(cpu.Options{}), func(q engine.Queue) engine.Queue { p.Queue = q; return &p }})
	if err == nil && p.steps > 0 {
		fmt.Printf("Belief propagation: %.0f edge updates a pixel; %.0f%% of threads useful; critical path %d edge steps\n\n",
			float64(p.edgeUpdates)/s.pixels(), 100*p.useful/float64(p.steps), p.critical)
	}
	return err
}
