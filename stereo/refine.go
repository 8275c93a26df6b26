package stereo

import (
	"context"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
)

// A guide is the sketch at half size that leads the match at full size.
type guide struct {
	*sketch
	// squat holds the views at half their height.
	squat *rig
}

func (r *rig) guided(ctx context.Context, e engine.Engine, shifts Range) (guide, error) {
	squat := r.halfHeight()
	s, err := squat.halfWidth().sketched(ctx, e, reducedEvidence, 2, shifts)
	return guide{s, squat}, err
}

// refine fills the result by the default method. The view that checks the reference is matched at half
// its height, which is less work, and makes its errors independent of the reference's.
func (r *rig) refine(ctx context.Context, e engine.Engine, g guide, result *Result) error {
	matching, checking, voting := newDiffusion(fullPasses, r.sideViews()), newDiffusion(checkPasses, r.sideViews()), newDiffusion(fullVotePasses, 1)
	return runStrips(ctx, e, g.zones(r.height, result.Range), defaultOverlap, func(l *engine.Layout, s strip) engine.Program {
		volumes := [2]engine.Addr{r.allocVolume(l, s), r.allocVolume(l, s)}
		full := r.allocLevel(l, s.top, s.bottom, s.shifts, volumes)
		full.leads = result.Confidence != nil
		squat := g.squat.allocLevel(l, s.top/2, (s.bottom+1)/2, s.shifts, volumes)
		guidance := g.choices[squat.top*g.width:][:squat.rows*g.width]
		job := &kernel.Reconcile{
			Sweep: full.crossSweep(), Odd: int32(s.top % 2), GuideFirst: int32(g.shifts.Min),
			Choices: full.allocPlane(l), PartnerChoices: squat.allocPlane(l), Guide: l.Alloc(4 * len(guidance)), Votes: full.allocPlane(l),
			Tolerance: partnerTolerance, GuideTolerance: guideTolerance,
		}
		settled, matching, checking, voting := full.allocPlane(l), matching.alloc(l), checking.alloc(l), voting.alloc(l)
		return func(q engine.Queue) error {
			squat.describe(q)
			squat.match(q, r.checker(), reducedEvidence, checking, job.PartnerChoices)
			full.describe(q)
			full.match(q, r.reference(), fullEvidence, matching, job.Choices)
			q.Write(job.Guide, engine.Bytes(guidance))
			q.Launch(job)
			full.settle(q, voting, job.Votes, job.Choices, settled)
			return result.read(q, settled, s, r.sideViews())
		}
	})
}

// read waits for a strip's choices, and stores the rows that it keeps. Their
// leads are over the energies of the given number of partners.
func (r *Result) read(q engine.Queue, plane engine.Addr, s strip, partners int) error {
	width := r.Disparity.Width
	choices := make([]choice, (s.end-s.first)*width)
	if err := s.read(q, plane, width, choices); err != nil {
		return err
	}
	disparity := r.Disparity.Values[s.first*width:][:len(choices)]
	for i, c := range choices {
		disparity[i] = float32(s.shifts.Min*kernel.Subshifts+c.subshifts()) / kernel.Subshifts
	}
	if r.Confidence != nil {
		for i, c := range choices {
			r.Confidence.Values[s.first*width+i] = float32(c.lead()) / float32(c.lead()+evenLead*partners)
		}
	}
	return nil
}
