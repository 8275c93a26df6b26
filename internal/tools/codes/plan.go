package main

import (
	"math"

	"github.com/parallax/parallax/internal/core/ladder"
)

// A plan says what a series is for.
type plan struct {
	name   string
	series ladder.Series
	source source
	// price is what an edge update is worth, in bits.
	price float64
	// rates has those of the families. Anchors index the ones that are optimised; the others are interpolated.
	rates, anchors []int
	// general means that the series serves package ldpc, whose users choose the sweeps and want no error floor.
	general bool
	// thirds is the least share of a general series' chain that has a third edge.
	thirds float64
}

func plans() []*plan {
	all := []*plan{
		{name: "Fast", series: ladder.Fast, source: bitplane, price: 7e-4, rates: spaced(ladder.Fast, 470)},
		{name: "Default", series: ladder.Default, source: bitplane, price: 9e-5, rates: spaced(ladder.Default, 490)},
		{name: "Best", series: ladder.Best, source: bitplane, price: 1.2e-5, rates: spaced(ladder.Best, 499)},
		{name: "Mixed", series: ladder.Mixed, source: bitplane, price: 3e-5, rates: spaced(ladder.Mixed, 470), general: true, thirds: 0.1},
		{name: "Symmetric", series: ladder.Symmetric, source: symmetric, price: 3e-5, rates: spaced(ladder.Symmetric, 470), general: true},
	}
	for _, p := range all {
		// Three rows have an error floor however they are split, so they serve only the lowest rungs of images.
		if p.rates[1] = max(p.rates[1], 6); p.general {
			p.rates[0] = 6
		}
		const anchors = 12
		for i := range anchors {
			p.anchors = append(p.anchors, (i*(len(p.rates)-1)+anchors/2)/(anchors-1))
		}
	}
	return all
}

// spaced returns rates from 3 to last, closest near 0 and 512, where a word matters most.
func spaced(s ladder.Series, last int) (rates []int) {
	angle := func(rate int) float64 { return math.Asin(math.Sqrt(float64(rate) / 512)) }
	for i := range s.End - s.First {
		sine := math.Sin(angle(3) + (angle(last)-angle(3))*float64(i)/float64(s.End-s.First-1))
		rates = append(rates, int(math.Round(512*sine*sine)))
	}
	return rates
}

// served returns the middle of the i-th family's band of rates, and a guess at the excess there, in bits a bit.
func (p *plan) served(i int) (rate, excess float64) {
	end := 2*p.rates[i] - p.rates[max(i-1, 0)]
	if i+1 < len(p.rates) {
		end = p.rates[i+1]
	}
	rate = float64(p.rates[i]+end) / 2 / 512
	return rate, 0.05 * math.Sqrt(rate*(1-rate))
}

// band is ladder.Series.Suited for the plan's rates.
func (p *plan) band(columns, rung int) (i int) {
	for i+1 < len(p.rates) && (ladder.Design{Rate: p.rates[i+1]}).BaseRung(columns) <= max(rung, 3) {
		i++
	}
	return i
}
