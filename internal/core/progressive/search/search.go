// Package search finds what a stream of the progressive scheme records: the rungs,
// the alignments, the sources that pay and the fitted weights. None of it is normative,
// so it may change between releases.
package search

import (
	"context"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/internal/core/model"
	"github.com/parallax/parallax/internal/core/progressive"
	"github.com/parallax/parallax/internal/core/scheme"
)

// Scheme implements scheme.Reader for live feeds whose jobs have Known. A job's Parameters, if it has any, give its alignments.
type Scheme struct{ progressive.Scheme }

// A climber decodes a tile by asking for syndromes until each codeword decodes.
type climber struct {
	schedule   progressive.Schedule
	alignments alignmentFinder
	series     ladder.Series
	result     scheme.Result

	slots    []ladder.Slot
	measures engine.Addr
	splitter progressive.Splitter
}

// Decode implements scheme.Reader.
func (p Scheme) Decode(ctx context.Context, job *scheme.Job) (*scheme.Result, error) {
	c := scheme.Kept[climber](job.Scratch)
	s := &c.schedule
	defer func() { s.Job, s.Queue = nil, nil }()
	s.Job, s.Model, s.Planes, s.Alignments, c.series = job, model.Released(job.Effort), c, &c.alignments, p.Series(job.Effort)
	if c.alignments.Reset(job); len(job.Parameters) > 0 {
		if err := c.alignments.Parse(job); err != nil {
			return nil, err
		}
		s.Alignments = &c.alignments.Parameters
	}
	if err := s.Run(ctx); err != nil {
		return nil, err
	}
	return c.conclude(), nil
}

func (c *climber) conclude() *scheme.Result {
	c.alignments.Sweeps = int(c.series.Effort().Sweeps)
	if c.result.Parameters = c.alignments.Append(nil); c.schedule.KeepDisparity {
		c.result.Disparity = c.schedule.Disparity(c.result.Disparity)
	}
	return &c.result
}

// Plan implements progressive.PlaneSource.
func (c *climber) Plan(s *progressive.Schedule) {
	_, codewords, columns := s.LargestPass()
	for c.slots = c.slots[:0]; len(c.slots) < codewords; {
		c.slots = append(c.slots, ladder.NewSlot(&s.Layout, columns))
	}
	c.measures = s.Alloc(8 * codewords)
	c.alignments.plan(s)
}

// Start implements progressive.PlaneSource.
func (c *climber) Start(*progressive.Schedule) {
	c.result.IdealBits, c.result.EdgeUpdates = 0, 0
}

// Finish implements progressive.PlaneSource.
func (*climber) Finish(*progressive.Schedule) {}

// Committed implements progressive.PlaneSource.
func (*climber) Committed(*progressive.Schedule, *progressive.Step) error { return nil }

// Base implements progressive.PlaneSource.
func (c *climber) Base(s *progressive.Schedule, step *progressive.Step) (words []uint64, err error) {
	columns, trials := int(step.Pass.Columns), make([]*ladder.Trial, step.Depth)
	for plane := range trials {
		trials[plane] = &ladder.Trial{Search: ladder.FixedSearch(columns, ladder.Regular, columns), Index: step.First + plane}
	}
	syndromes, err := s.Feed.Syndromes(trials)
	if err != nil {
		return nil, err
	}
	for plane, t := range trials {
		word := ladder.Get(t.Family, columns).Solve(syndromes[plane])
		s.Feed.Settle(t.Index, t.Family, columns, word)
		words = append(words, word...)
	}
	c.result.IdealBits += float64(step.Pass.Points() * step.Depth)
	return words, nil
}

// Pass implements progressive.PlaneSource.
func (c *climber) Pass(s *progressive.Schedule, step *progressive.Step) error {
	s.Predict(step)
	s.Deal(step)
	s.Queue.Write(s.Words(step, 0, 0), engine.Bytes(c.splitter.Split(&s.Known[step.Channel], step)))
	for plane := range step.Depth {
		if err := c.decodePlane(s, step, plane); err != nil {
			return err
		}
	}
	return nil
}

// decodePlane finds the rungs of a plane's codewords. It starts from the information in their bits.
func (c *climber) decodePlane(s *progressive.Schedule, step *progressive.Step, plane int) error {
	columns, trials := int(step.Pass.Columns), make([]*ladder.Trial, step.Pass.Codewords)
	measures, err := c.loadPriors(s, step, plane)
	if err != nil {
		return err
	}
	for i, m := range measures {
		bits := c.series.Need(columns, int(m.information/kernel.BitUnit))
		search := ladder.StartSearch(columns, bits, ladder.SearchOptions{Series: c.series})
		trials[i] = &ladder.Trial{Search: search, Slot: c.slots[i], Index: step.Codeword(plane, i)}
	}
	if err := ladder.Climb(s.Queue, s.Feed, c.series.Effort(), trials); err != nil {
		return err
	}
	for i, t := range trials {
		s.Feed.Settle(t.Index, t.Family, t.Rung, t.Word)
		s.Queue.Write(s.Words(step, plane, i), engine.Bytes(t.Word))
		c.result.EdgeUpdates += t.EdgeUpdates
	}
	for i := 0; s.MeasureIdeal && i < len(measures); i++ {
		c.result.IdealBits += float64(measures[i].information) / kernel.BitUnit
	}
	return nil
}

// loadPriors puts the priors of a plane's codewords in their slots, and measures them.
func (c *climber) loadPriors(s *progressive.Schedule, step *progressive.Step, plane int) ([]measure, error) {
	for i := range int(step.Pass.Codewords) {
		s.Add(s.Priors(step, plane, i, c.slots[i].Prior))
	}
	s.Launch()
	return c.measure(s, step, plane)
}

// A measure is what kernel.Measure gives.
type measure struct{ entropy, information uint32 }

func (c *climber) measure(s *progressive.Schedule, step *progressive.Step, plane int) ([]measure, error) {
	words, measures := make([]uint32, 2*step.Pass.Codewords), make([]measure, step.Pass.Codewords)
	for i := range measures {
		s.Add(&kernel.Measure{Columns: step.Pass.Columns, Prior: c.slots[i].Prior, Word: s.Words(step, plane, i), Out: c.measures.Plus(8 * i)})
	}
	s.Launch()
	s.Queue.Read(c.measures, engine.Bytes(words))
	err := s.Queue.Wait()
	for i := range measures {
		measures[i] = measure{words[2*i], words[2*i+1]}
	}
	return measures, err
}
