package main

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/parallax/parallax/internal/core/kernel"
)

func TestShapesHoldTheReleasedDesigns(t *testing.T) {
	for _, p := range plans() {
		for i, d := range p.series.Designs() {
			if got := shapeOf(d).design(p.rates[i]); got != d {
				t.Errorf("%s: %v comes back as %v", p.name, d, got)
			}
		}
	}
}

func TestChannelsHaveTheirEntropy(t *testing.T) {
	for _, s := range []source{bitplane, symmetric} {
		for _, entropy := range []float64{0.1, 0.8} {
			drawn := s.channel(entropy).draw(rand.New(rand.NewPCG(1, 1)), kernel.MaxColumns)
			if got := drawn.information / float64(len(drawn.priors)); math.Abs(got-entropy) > 0.02 {
				t.Errorf("%.3f bits a bit, want %v", got, entropy)
			}
		}
	}
}
