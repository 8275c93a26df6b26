package learn

import (
	"context"
	"math"

	"github.com/parallax/parallax/internal/kernel"
	"github.com/parallax/parallax/internal/model"
)

// Adapt fits a network to some examples, of which it sees that many in all. It returns the
// changes that pay if one copy of them serves that many points, one for each output of each layer.
//
// It settles the layers in turn, from the filters on, so that those after make up for the rounding.
func Adapt(ctx context.Context, n *kernel.Network, weights, examples []int16, seen int, served float64) (changes []model.Change, err error) {
	l, released := New(n, weights), New(n, weights)
	deck, d := l.NewDeck(examples, 1), Descent{Batch: 256, Momentum: 0.8, Apart: true}
	if seen > 100_000 {
		d.Batch = 512
	}
	steps := seen / d.Batch
	// What chance alone makes a weight seem to gain, in nats for the points served.
	chance := 0.5 * served / float64(min(seen, l.Count(examples)))
	type stage struct {
		layer, first, end int
	}
	var stages []stage
	for i, layer := range l.layers {
		stages = append(stages, stage{i, 0, int(layer.Outputs)})
	}
	last := &stages[len(stages)-1]
	last.end = n.Filters()
	stages = append(stages, stage{last.layer, last.end, int(l.layers[last.layer].Outputs)})

	step := 0
	for i, s := range stages {
		const free = 0.5
		until := free + (1-free)*float64(i)/float64(len(stages)-1)
		for first, end := step, int(until*float64(steps)); step < max(end, 1); step++ {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			// Each stage cools, so that what it settles is not noise.
			d.Rate = 0.08 / math.Sqrt(float64(steps+1)) * (1 - 0.9*float64(step-first)/float64(max(end-first, 1)))
			l.Step(deck, d)
		}
		layer := &l.layers[s.layer]
		r := newRounder(layer)
		for output := s.first; output < s.end; output++ {
			sensitivity := served * float64(layer.outputs.sums.Row(output)[output]/layer.measured)
			changes = append(changes, layer.settle(output, released.layers[s.layer].transposed.Row(output), r, sensitivity, chance))
		}
	}
	return changes, nil
}

// settle rounds one output's weights to a change from the released ones, and stops them learning.
func (n *layer) settle(output int, released []float32, r *rounder, sensitivity, chance float64) model.Change {
	wanted := make([]float64, n.Inputs)
	for input := range wanted {
		wanted[input] = float64(n.weights.Row(input)[output] - released[input])
	}
	change := r.best(wanted, released, sensitivity, chance)
	for input := range wanted {
		w := released[input]
		if change.Steps != nil {
			w += float32(change.Steps[input]<<change.Shift) / weightOne
		}
		n.weights.Row(input)[output], n.transposed.Row(output)[input] = w, w
	}
	n.settled[output] = true
	return change
}
