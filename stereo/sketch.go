package stereo

import (
	"context"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
)

// A sketch is a cross-checked match of reduced views. Reducing averages noise away,
// so it is right in dark and plain regions, but its edges are rough.
type sketch struct {
	*rig
	factor int
	// shifts are those of the reduced views.
	shifts  Range
	choices []choice
}

// A choice is as kernel.Choose writes it. It has no lead unless it is confirmed.
type choice uint32

func (c choice) subshifts() int { return int(c & 0xffff) }
func (c choice) lead() int      { return int(c >> 16) }

// disparity is in 1/kernel.Subshifts of a reduced pixel.
func (s *sketch) disparity(pixel int) int {
	return s.shifts.Min*kernel.Subshifts + s.choices[pixel].subshifts()
}

// sketched matches views that have been reduced by a factor. The shifts are at full size.
func (r *rig) sketched(ctx context.Context, e engine.Engine, evidence kernel.Mismatch, factor int, shifts Range) (*sketch, error) {
	k := &sketch{
		rig: r, factor: factor, choices: make([]choice, r.width*r.height),
		shifts: Range{Min: floorDiv(shifts.Min, factor), Max: -floorDiv(-shifts.Max, factor)},
	}
	matching, voting := newDiffusion(sketchPasses, r.sideViews()), newDiffusion(sketchVotePasses, 1)
	return k, runStrips(ctx, e, []strip{r.whole(k.shifts)}, defaultOverlap, func(l *engine.Layout, s strip) engine.Program {
		v := r.allocLevel(l, s.top, s.bottom, s.shifts, [2]engine.Addr{r.allocVolume(l, s), r.allocVolume(l, s)})
		v.leads = true
		own, partner, votes := v.allocPlane(l), v.allocPlane(l), v.allocPlane(l)
		matching, voting := matching.alloc(l), voting.alloc(l)
		return func(q engine.Queue) error {
			v.describe(q)
			v.match(q, v.checker(), evidence, matching, partner)
			v.match(q, v.reference(), evidence, matching, own)
			q.Launch(&kernel.CrossCheck{Sweep: v.crossSweep(), Choices: own, PartnerChoices: partner, Votes: votes, Tolerance: crossTolerance})
			v.settle(q, voting, votes, own, partner)
			return s.read(q, partner, r.width, k.choices[s.first*r.width:s.end*r.width])
		}
	})
}

func floorDiv(a, b int) int { return (a - (a%b+b)%b) / b }

// nearestShift rounds subshifts.
func nearestShift(subshifts int) int { return floorDiv(subshifts+kernel.Subshifts/2, kernel.Subshifts) }

// confirmed is the share of pixels on which both views agree.
func (s *sketch) confirmed() float64 {
	count := 0
	for _, c := range s.choices {
		count += min(c.lead(), 1)
	}
	return float64(count) / float64(len(s.choices))
}
