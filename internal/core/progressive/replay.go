package progressive

import (
	"context"
	"fmt"
	"slices"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/internal/core/model"
	"github.com/parallax/parallax/internal/core/scheme"
)

// A replay decodes the rungs that a stream holds. It never waits, so a whole tile is one trip to a GPU.
type replay struct {
	schedule   Schedule
	parameters Parameters
	result     scheme.Result

	slots        []ladder.Slot
	loader       ladder.Loader
	propagations arena[kernel.SumProduct]
	measures     arena[kernel.Measure]
	solved       []uint64

	// outcomes has, for each codeword, its status and then what kernel.Measure gave.
	outcomesAt engine.Addr
	outcomes   []uint32
	// edges has the size of each codeword's graph, or −1 if it is at the top rung.
	edges []int32
}

const (
	outcomeInformation = kernel.StatusWords + 1
	outcomeWords       = kernel.StatusWords + 2
)

func (r *replay) decode(ctx context.Context, job *scheme.Job) (*scheme.Result, error) {
	s := &r.schedule
	defer func() { s.Job, s.Queue = nil, nil }()
	// A complete stream has every bit, so nothing in it needs a model.
	if s.Job, s.Model, s.Planes, s.Alignments = job, nil, r, &r.parameters; len(job.Parameters) > 0 {
		if err := r.parameters.Parse(job); err != nil {
			return nil, err
		}
		s.Model = model.Released(job.Effort)
	}
	if err := s.Run(ctx); err != nil {
		return nil, err
	}
	for i, edges := range r.edges {
		outcome := r.outcomes[outcomeWords*i:]
		if edges >= 0 && outcome[kernel.StatusOutcome] != kernel.Converged {
			return nil, fmt.Errorf("%w: codeword %d does not converge", scheme.ErrUndecodable, i)
		}
		r.result.EdgeUpdates += int64(outcome[kernel.StatusSweeps]) * int64(max(edges, 0)) * kernel.Lanes
		r.result.IdealBits += float64(outcome[outcomeInformation]) / kernel.BitUnit
	}
	if r.result.Parameters = job.Parameters; job.KeepDisparity {
		r.result.Disparity = s.Disparity(r.result.Disparity)
	}
	return &r.result, nil
}

// Plan implements PlaneSource.
func (r *replay) Plan(s *Schedule) {
	_, codewords, columns := s.LargestPass()
	for r.slots = r.slots[:0]; len(r.slots) < codewords && s.Model != nil; {
		r.slots = append(r.slots, ladder.NewSlot(&s.Layout, columns))
	}
	r.outcomesAt = s.Alloc(4 * outcomeWords * len(s.Feed.Rungs))
}

// Start implements PlaneSource.
func (r *replay) Start(s *Schedule) {
	r.propagations.used, r.measures.used, r.result.IdealBits, r.result.EdgeUpdates = 0, 0, 0, 0
	r.edges, r.outcomes = r.edges[:0], slices.Grow(r.outcomes[:0], outcomeWords*len(s.Feed.Rungs))[:outcomeWords*len(s.Feed.Rungs)]
	for range s.Feed.Rungs {
		r.edges = append(r.edges, -1)
	}
	if clear(r.outcomes); s.Levels > 0 {
		s.Queue.Write(r.outcomesAt, engine.Bytes(r.outcomes))
	}
}

// Finish implements PlaneSource.
func (r *replay) Finish(s *Schedule) { s.Queue.Read(r.outcomesAt, engine.Bytes(r.outcomes)) }

// Committed implements PlaneSource.
func (*replay) Committed(*Schedule, *Step) error { return nil }

// solve appends the codeword of a top rung.
func (r *replay) solve(rung scheme.Rung) {
	first, columns := len(r.solved), len(rung.Syndromes)
	r.solved = slices.Grow(r.solved, columns)[:first+columns]
	ladder.Get(rung.Family, columns).SolveInto(r.solved[first:], rung.Syndromes)
}

// Base implements PlaneSource.
func (r *replay) Base(s *Schedule, step *Step) ([]uint64, error) {
	r.solved = r.solved[:0]
	for _, rung := range s.Feed.Rungs[step.First:][:step.Depth] {
		if len(rung.Syndromes) < int(step.Pass.Columns) {
			return nil, fmt.Errorf("%w: its coarsest layer is incomplete", scheme.ErrUndecodable)
		}
		r.solve(rung)
	}
	r.result.IdealBits += float64(step.Pass.Points() * step.Depth)
	return r.solved, nil
}

// Pass implements PlaneSource.
func (r *replay) Pass(s *Schedule, step *Step) error {
	if s.Model != nil {
		s.Predict(step)
		s.Deal(step)
	}
	columns, measure := int(step.Pass.Columns), s.MeasureIdeal && s.Model != nil
	for plane := range step.Depth {
		first := step.Codeword(plane, 0)
		rungs := s.Feed.Rungs[first:][:step.Pass.Codewords]
		for i := range step.Numbers() {
			if len(rungs[i].Syndromes) < columns || measure {
				s.Add(s.Priors(step, plane, i, r.slots[i].Prior))
			}
		}
		s.Launch()
		for i := range step.Numbers() {
			rung := rungs[i]
			if len(rung.Syndromes) == columns {
				r.solved = r.solved[:0]
				r.solve(rung)
				s.Queue.Write(s.Words(step, plane, i), engine.Bytes(r.solved))
				continue
			}
			slot := r.slots[i]
			slot.Word, slot.Status = s.Words(step, plane, i), r.outcomesAt+engine.Addr(outcomeWords*(first+i))
			job := r.propagations.of(r.loader.Load(s.Queue, slot, r.loader.Get(rung.Family, columns), rung.Syndromes, ladder.Effort{Sweeps: int32(r.parameters.Sweeps)}))
			r.edges[first+i] = job.Edges
			s.Add(job)
		}
		s.Launch()
		if !measure {
			continue
		}
		for i := range step.Numbers() {
			out := r.outcomesAt + engine.Addr(outcomeWords*(first+i)+kernel.StatusWords)
			s.Add(r.measures.of(kernel.Measure{Columns: int32(columns), Prior: r.slots[i].Prior, Word: s.Words(step, plane, i), Out: out}))
		}
		s.Launch()
	}
	return nil
}
