package main

import (
	"math"

	"github.com/parallax/parallax/internal/core/ladder"
)

// A shape is a design without its rate, in coordinates that can be perturbed and interpolated.
// All but chainDegree and spareLayers are logarithms.
type shape [coordinates]float64

const (
	extension = iota // the rate over the core's
	reach
	chainDegree
	chainPull
	heavyShare
	middleShare
	heavyDegree
	middleDegree
	lightDegree
	heavyPull
	middlePull
	spareLayers
	sweeps
	coordinates

	lightPull = 32 // the others are relative to it
)

// steps are perturbations that change the cost by similar amounts.
var steps = shape{
	extension: 0.15, reach: 0.07, chainDegree: 0.1, chainPull: 0.25, heavyShare: 0.2, middleShare: 0.35,
	heavyDegree: 0.15, middleDegree: 0.15, lightDegree: 0.04, heavyPull: 0.25, middlePull: 0.25, spareLayers: 1, sweeps: 0.12,
}

func shapeOf(d ladder.Design) shape {
	log := func(value, unit int) float64 { return math.Log(max(float64(value), 0.5) / float64(unit)) }
	heavy, middle, light := d.Classes[0], d.Classes[1], d.Classes[2]
	s := shape{
		extension: log(d.Rate, d.Core), reach: log(d.Reach, ladder.Whole),
		chainDegree: float64(d.Chain.Degree) / ladder.Whole, chainPull: log(d.Chain.Pull, lightPull),
		heavyShare: log(heavy.Share, ladder.Whole), middleShare: log(middle.Share, ladder.Whole),
		heavyDegree: log(heavy.Degree, ladder.Whole), middleDegree: log(middle.Degree, ladder.Whole), lightDegree: log(light.Degree, ladder.Whole),
		heavyPull: log(heavy.Pull, lightPull), middlePull: log(middle.Pull, lightPull),
		spareLayers: float64(d.Layers) - math.Ceil(float64(heavy.Degree)/ladder.Whole), sweeps: log(d.Sweeps, 1),
	}
	if d.Core == d.Rate {
		s[reach], s[chainPull], s[heavyPull], s[middlePull] = math.Log(5), 0, 1, 0
	}
	return s
}

func (s shape) design(rate int) ladder.Design {
	exp := func(coordinate, unit int) int { return int(math.Round(math.Exp(s[coordinate]) * float64(unit))) }
	d := ladder.Design{
		Rate: rate, Core: min(int(math.Round(float64(rate)*math.Exp(-s[extension]))), rate),
		Chain: ladder.Class{Degree: int(math.Round(s[chainDegree] * ladder.Whole))},
		Classes: [3]ladder.Class{
			{Share: exp(heavyShare, ladder.Whole), Degree: exp(heavyDegree, ladder.Whole)},
			{Share: exp(middleShare, ladder.Whole), Degree: exp(middleDegree, ladder.Whole)},
			{Degree: exp(lightDegree, ladder.Whole)},
		},
		Sweeps: exp(sweeps, 1),
	}
	d.Classes[1].Share = min(d.Classes[1].Share, ladder.Whole-d.Classes[0].Share)
	d.Classes[2].Share = ladder.Whole - d.Classes[0].Share - d.Classes[1].Share
	d.Layers = min((d.Classes[0].Degree+ladder.Whole-1)/ladder.Whole+int(math.Round(s[spareLayers])), 32)
	if d.Core < rate {
		d.Reach, d.Chain.Pull = exp(reach, ladder.Whole), exp(chainPull, lightPull)
		d.Classes[0].Pull, d.Classes[1].Pull, d.Classes[2].Pull = exp(heavyPull, lightPull), exp(middlePull, lightPull), lightPull
	}
	return d
}

// plus returns s + scale·t.
func (s shape) plus(scale float64, t shape) shape {
	for i := range s {
		s[i] += scale * t[i]
	}
	return s
}

// bounded returns the nearest shape that the plan allows at a rate.
func (s shape) bounded(p *plan, rate int) shape {
	bound := func(coordinate int, low, high float64) { s[coordinate] = min(max(s[coordinate], low), high) }
	if p.general {
		s[extension] = 0
	}
	bound(extension, 0, math.Log(float64(rate)/3))
	// Columns of degree 2 make error floors that are too rare to show in the cost, most of all in long rows.
	// Outside the chain, they are safe only under a large extension.
	bound(chainDegree, 2.4-0.4*min(float64(rate)/80, 1), 3)
	bound(lightDegree, math.Log(3-0.5*min(max(s[extension]-2, 0), 1)), math.Log(8))
	// With only a few rows, two columns of degree 3 are often alike.
	s[lightDegree] = max(s[lightDegree], math.Log(4-min(max(float64(rate-12)/8, 0), 2)))
	if p.general {
		bound(chainDegree, max(2.5-float64(rate)/600, 2+p.thirds), 3)
		s[sweeps] = math.Log(float64(p.series.Effort().Sweeps))
	}
	bound(middleDegree, s[lightDegree], math.Log(30))
	bound(heavyDegree, s[middleDegree], math.Log(30))
	bound(heavyShare, -5, -0.2)
	bound(middleShare, -5, -0.2)
	for _, pull := range []int{chainPull, heavyPull, middlePull} {
		bound(pull, -3, 3)
	}
	bound(spareLayers, 0, 6)
	bound(sweeps, math.Log(3), math.Log(float64(p.series.Effort().Sweeps)))
	for s.design(rate).MeanDegree() > ladder.MaxMeanDegree-0.15 {
		s[heavyShare], s[middleShare], s[reach] = s[heavyShare]-0.02, s[middleShare]-0.02, s[reach]-0.01
	}
	return s
}
