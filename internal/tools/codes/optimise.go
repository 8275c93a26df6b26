package main

import (
	"log"
	"math"
	"math/rand/v2"

	"github.com/parallax/parallax/internal/core/ladder"
)

// optimiseSeries improves the anchors, and interpolates the other families.
func (m *meter) optimiseSeries(p *plan, designs []ladder.Design, generations int, r *rand.Rand) []ladder.Design {
	var shapes []shape
	for _, i := range p.anchors {
		shapes = append(shapes, m.optimise(p, i, shapeOf(designs[i]), generations, r))
	}
	return p.interpolate(shapes)
}

// suited gives each rung the shape at the rate that the series would choose for it.
func (p *plan) suited(s shape) func(columns, rung int) ladder.Design {
	return func(columns, rung int) ladder.Design {
		rate := p.rates[p.band(columns, rung)]
		return s.bounded(p, rate).design(rate)
	}
}

// optimise improves the shape of the series' i-th family by an evolution strategy. Each
// generation tries opposite perturbations on the same codewords, and steps down the slope that they show.
func (m *meter) optimise(p *plan, i int, s shape, generations int, r *rand.Rand) shape {
	const pairs, poolPairs, trialPairs = 12, 48, 4
	rate, effort := p.rates[i], p.series.Effort()
	served, guess := p.served(i)
	var pool []sample
	var mean shape
	var total score
	averaged := generations / 3
	for generation := range generations {
		if generation == 0 || generation == 2 || generation%16 == 15 {
			pool = p.source.channel(max(served-guess, served/3)).imageLike(r, poolPairs)
		}
		var slope shape
		var squares float64
		total = score{}
		for range pairs {
			var change shape
			for k := range change {
				change[k] = steps[k] * r.NormFloat64()
			}
			change[extension] *= min(2*s[extension], 1) // a core alone stays so
			samples := pool[2*r.IntN(poolPairs-trialPairs+1):][:2*trialPairs]
			up, down := m.measure(p.suited(s.plus(1, change)), samples, effort, guess), m.measure(p.suited(s.plus(-1, change)), samples, effort, guess)
			gain := down.cost(p.price) - up.cost(p.price)
			slope, squares = slope.plus(gain, change), squares+gain*gain
			total.add(up)
			total.add(down)
		}
		guess = max(total.excess/total.bits-0.002, 0)
		pace := 0.6 - 0.4*float64(generation)/float64(generations)
		s = s.plus(pace/math.Sqrt(squares+1e-18), slope).bounded(p, rate)
		if generation >= generations-averaged {
			mean = mean.plus(1/float64(averaged), s)
		}
	}
	total = m.measure(p.suited(mean), pool, effort, guess)
	log.Printf("%s %v: entropy %.3f, excess %.4f, %.0f edge updates a bit, cost %.4f",
		p.name, mean.design(rate), total.information/total.bits, total.excess/total.bits, total.edgeUpdates/total.bits, total.cost(p.price))
	return mean
}

// interpolate makes the series' designs from the shapes of its anchors.
func (p *plan) interpolate(shapes []shape) (designs []ladder.Design) {
	below := 0
	for i, rate := range p.rates {
		if below+2 < len(p.anchors) && p.anchors[below+1] <= i {
			below++
		}
		along := float64(i-p.anchors[below]) / float64(p.anchors[below+1]-p.anchors[below])
		if isExtended := func(s shape) bool { return s[extension] > 0 }; isExtended(shapes[below]) != isExtended(shapes[below+1]) {
			along = math.Round(along) // halfway between them is worse than either
		}
		designs = append(designs, shape{}.plus(1-along, shapes[below]).plus(along, shapes[below+1]).bounded(p, rate).design(rate))
	}
	return designs
}
