package search

import (
	"context"
	"slices"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/model"
	"github.com/parallax/parallax/internal/core/progressive"
	"github.com/parallax/parallax/internal/core/scheme"
)

// A Study runs the schedule over tiles whose samples are known, with no decoding.
// It finds their alignments, and gathers what the networks see. Its jobs need the CPU's engine.
type Study struct {
	Model   *model.Model
	Samples []*Sample

	misalignment kernel.Misalignment // to start from
	schedule     progressive.Schedule
	alignments   alignmentFinder
	splitter     progressive.Splitter
	collected    engine.Addr
}

// A Sample is one in every Spacing points, as the networks with at most those sources see them.
type Sample struct {
	Sources model.Sources
	Spacing int
	// Examples holds, by role, what kernel.Collect gave.
	Examples [model.RoleCount][]int16

	// skipped carries the spacing from one pass to the next, so that small ones get their share.
	skipped [model.RoleCount]int
	// known has the bits that each role's examples have cost, by the hash of the weights.
	known [model.RoleCount]map[uint64]float64
	// shortlists has the variants that are worth costing, once they are found.
	shortlists [model.RoleCount][]int
	// rounds is how often a fit sees each example.
	rounds float64
}

// Tile studies a job that has Known. It returns the parameters to pack it with, whose Sweeps is 0.
func (st *Study) Tile(ctx context.Context, job scheme.Job) (progressive.Parameters, error) {
	job.Out, job.KeepDisparity = nil, false
	s := &st.schedule
	s.Job, s.Model, s.Planes, s.Alignments, s.FewerSources = &job, st.Model, st, &st.alignments, true
	st.alignments = alignmentFinder{start: st.misalignment}
	st.alignments.Reset(&job)
	err := s.Run(ctx)
	s.Job = nil
	st.alignments.settle()
	return st.alignments.Parameters, err
}

// Plan implements progressive.PlaneSource.
func (st *Study) Plan(s *progressive.Schedule) {
	st.alignments.plan(s)
	words, _, _ := s.LargestPass()
	bytes := 0
	for _, sample := range st.Samples {
		for channel := range s.Depths {
			for pass := range model.PassLattices {
				role := s.Role(channel, pass)
				role.Sources &= sample.Sources
				bytes = max(bytes, 2*st.Model.Network(role).ExampleSize()*(words*kernel.Lanes/sample.Spacing+1))
			}
		}
	}
	st.collected = s.Alloc(bytes)
}

// Start implements progressive.PlaneSource.
func (*Study) Start(*progressive.Schedule) {}

// Finish implements progressive.PlaneSource.
func (*Study) Finish(*progressive.Schedule) {}

// Base implements progressive.PlaneSource.
func (st *Study) Base(s *progressive.Schedule, step *progressive.Step) ([]uint64, error) {
	return st.splitter.Split(&s.Known[step.Channel], step), nil
}

// Pass implements progressive.PlaneSource. It predicts only for the sake of the errors that later examples see.
func (st *Study) Pass(s *progressive.Schedule, step *progressive.Step) error {
	last := step.Half != kernel.FirstHalf && step.Level == 0 && step.Number == len(model.PassLattices)-1 && step.Channel == len(s.Depths)-1
	if !last && len(st.Samples) > 0 {
		s.Predict(step)
	}
	if step.Half != kernel.SecondHalf {
		s.Queue.Write(s.Words(step, 0, 0), engine.Bytes(st.splitter.Split(&s.Known[step.Channel], step)))
	}
	return nil
}

// Committed implements progressive.PlaneSource. With fewer sources than the job's, examples still see
// the errors that were made with all. That matters least when it is hardest to choose between them.
func (st *Study) Committed(s *progressive.Schedule, step *progressive.Step) error {
	if step.Half == kernel.SecondHalf { // all samples were known after the first, which left the errors as the second sees them
		return nil
	}
	for _, sample := range st.Samples {
		role, spacing := s.Role(step.Channel, step.Number), sample.Spacing
		role.Sources &= sample.Sources
		skipped, examples := &sample.skipped[role.Index()], &sample.Examples[role.Index()]
		job := &kernel.Collect{
			Predict: *s.Prediction(step, role), Samples: s.Plane(step.Channel, model.Samples, step.Level),
			Examples: st.collected, First: int32(*skipped), Spacing: int32(spacing),
		}
		*skipped += job.Count()*spacing - step.Pass.Points()
		if s.Queue.Launch(job); step.Half == kernel.FirstHalf {
			second, rest := *step, *job
			second.Half = kernel.SecondHalf
			rest.Predict = *s.Prediction(&second, role)
			s.Queue.Launch(&rest)
		}
		size := job.Count() * job.Predict.Network.ExampleSize()
		if len(*examples)+size > cap(*examples) { // each level has four times as many
			*examples = slices.Grow(*examples, max(len(*examples), size*4/3<<(2*step.Level)))
		}
		*examples = (*examples)[:len(*examples)+size]
		s.Queue.Read(st.collected, engine.Bytes((*examples)[len(*examples)-size:]))
		if err := s.Queue.Wait(); err != nil {
			return err
		}
	}
	return nil
}
