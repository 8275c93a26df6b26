package learn

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/model"
)

// Adapt fits a network to some examples, of which it sees that many in all. It returns the
// changes that pay if one copy of them serves that many points, one for each output of each layer.
//
// A change that is spread over many outputs is too small in each to be worth its code. So each stage
// settles the less sensitive of those that are left, and the others learn to make up for the rounding.
func Adapt(ctx context.Context, n *kernel.Network, weights, examples []int16, seen int, served float64) ([]model.Change, error) {
	l, released := New(n, weights), New(n, weights)
	deck, d := l.NewDeck(examples, 1), Descent{Batch: 256, Momentum: 0.8, Apart: true}
	if seen > 100_000 {
		d.Batch = 512
	}
	steps := seen / d.Batch
	// A step of one size in every weight moves a larger network further, and a longer fit wanders further.
	rate := 0.006 * math.Pow(2800/float64(max(n.Weights(), 2800)), 0.7) * math.Sqrt(800/float64(max(steps, 800)))
	// Changes seem to gain more than they do, since some only make up for others.
	served *= 0.75
	// What chance alone makes a weight seem to gain, in nats for the points served.
	chance := 0.5 * served / float64(min(seen, l.Count(examples)))
	changes := make([][]model.Change, len(l.layers))
	const stages, keep = 4, 0.35
	for stage := range stages {
		for step, count := 0, max(steps/stages, 1); step < count; step++ {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			// Each stage cools, so that what it settles is not noise.
			d.Rate = rate * (1 - 0.9*float64(step)/float64(count))
			l.Step(deck, d)
			l.pull(released, 1.5*float32(d.Rate))
		}
		for i := range l.layers {
			layer := &l.layers[i]
			if stage == 0 {
				changes[i] = make([]model.Change, layer.Outputs)
			}
			left := int(float64(layer.Outputs) * math.Pow(keep, float64(stage+1)))
			if stage == stages-1 {
				left = 0
			}
			open, r := layer.unsettled(), newRounder(layer)
			for _, output := range open[min(left, len(open)):] {
				changes[i][output] = layer.settle(output, released.layers[i].transposed.Row(output), r, served*layer.sensitivity(output), chance)
			}
		}
	}
	return slices.Concat(changes...), nil
}

// sensitivity is twice the nats that an error of one in an output costs a point.
func (n *layer) sensitivity(output int) float64 {
	return float64(n.outputs.sums.Row(output)[output] / n.measured)
}

// unsettled lists the outputs that still learn, the most sensitive first.
func (n *layer) unsettled() (outputs []int) {
	for output, settled := range n.settled {
		if !settled {
			outputs = append(outputs, output)
		}
	}
	slices.SortStableFunc(outputs, func(a, b int) int { return cmp.Compare(n.sensitivity(b), n.sensitivity(a)) })
	return outputs
}

// pull moves the weights that still learn a part of the way back, so that those which gain little cost nothing.
func (l *Learner) pull(released *Learner, part float32) {
	for i := range l.layers {
		n := &l.layers[i]
		for input := range int(n.Inputs) {
			weights := n.weights.Row(input)
			for output, w := range released.layers[i].weights.Row(input) {
				if !n.settled[output] {
					weights[output] += part * (w - weights[output])
				}
			}
		}
	}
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
