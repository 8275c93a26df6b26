//go:build unix

package main

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/gpu"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/shaders"
)

// A path follows belief propagation through one image, in edge steps.
type path struct {
	engine.Queue
	// lengths has each job's steps, by its bytes. Where two tiles have the same job, it has the longer.
	lengths map[string]int
	// steps sums all codewords, and useful the steps' share of busy threads.
	steps, edgeUpdates int
	useful             float64
}

// Launch needs the CPU's queue, which runs everything at once.
func (p *path) Launch(jobs ...engine.Job) {
	p.Queue.Launch(jobs...)
	for _, job := range jobs {
		if j, ok := job.(*kernel.SumProduct); ok {
			var status [kernel.StatusWords]int32
			p.Read(j.Status, engine.Bytes(status[:]))
			steps, useful := shaders.SumProductSteps(int(j.Columns), p.rowLengths(&j.Propagate))
			steps *= int(status[kernel.StatusSweeps])
			p.steps, p.useful = p.steps+steps, p.useful+useful*float64(steps)
			p.edgeUpdates += int(status[kernel.StatusSweeps]) * int(j.Edges) * kernel.Lanes
			key, _ := binary.Append(nil, binary.NativeEndian, j) // a job has a fixed size
			p.lengths[string(key)] = max(p.lengths[string(key)], steps)
		}
	}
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

// reportPath sums the longest codeword of each dispatch, as the GPU's scheduler really merges the tiles.
func reportPath(ctx context.Context, s *subject) error {
	p, critical := path{lengths: map[string]int{}}, 0
	null, err := gpu.OpenNull(func(jobs [][]byte) {
		longest := 0
		for _, job := range jobs {
			longest = max(longest, p.lengths[string(job)])
		}
		critical += longest
	})
	if err != nil {
		return err
	}
	defer null.Close()
	playback, err := record(ctx, s.decode, null, func(q engine.Queue) engine.Queue { p.Queue = q; return &p })
	if err != nil || p.steps == 0 {
		return err
	}
	const decodes = 20 // a busy host can part the tiles, so this takes the mean
	for range decodes {
		if err := s.decode(ctx, playback); err != nil {
			return err
		}
	}
	stats := null.Stats()
	fmt.Printf("Belief propagation: %.0f edge updates a pixel; %.0f%% of threads useful; critical path %d edge steps (tiles: %d; batches: %.2f)\n\n",
		float64(p.edgeUpdates)/s.pixels(), 100*p.useful/float64(p.steps), critical/decodes, stats.Programs/decodes, float64(stats.Batches)/decodes)
	return nil
}
