// Package search finds what a stream of the progressive scheme records: the rungs,
// the alignments, the sources that pay and the fitted weights. None of it is normative,
// so it may change between releases.
package search

import (
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/internal/core/progressive"
	"github.com/parallax/parallax/internal/core/scheme"
)

// A climber is what packing and pulling share: both ask for syndromes until each codeword decodes.
type climber struct {
	schedule   progressive.Schedule
	alignments alignmentFinder
	series     ladder.Series
	result     scheme.Result

	slots    []ladder.Slot
	measures engine.Addr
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
	c.measures = s.Alloc(measureBytes * codewords)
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

// loadPriors puts the priors of a plane's codewords in their slots, and measures them.
func (c *climber) loadPriors(s *progressive.Schedule, step *progressive.Step, plane int) ([]measure, error) {
	for i := range step.Numbers() {
		s.Add(s.Priors(step, plane, i, c.slots[i].Prior))
	}
	s.Launch()
	return c.measure(s, step, plane)
}

// A measure is what kernel.Measure gives.
type measure struct{ entropy, information uint32 }

const measureBytes = 8

func (c *climber) measure(s *progressive.Schedule, step *progressive.Step, plane int) ([]measure, error) {
	count := 0
	for i := range step.Numbers() {
		s.Add(c.measuring(s, step, plane, i, c.slots[i].Prior, count))
		count++
	}
	s.Launch()
	return c.readMeasures(s, count)
}

// measuring returns the job that measures one of a plane's codewords into an entry of the measures.
func (c *climber) measuring(s *progressive.Schedule, step *progressive.Step, plane, number int, prior engine.Addr, entry int) *kernel.Measure {
	return &kernel.Measure{Columns: step.Pass.Columns, Prior: prior, Word: s.Words(step, plane, number), Out: c.measures.Plus(measureBytes * entry)}
}

func (c *climber) readMeasures(s *progressive.Schedule, count int) ([]measure, error) {
	words, measures := make([]uint32, 2*count), make([]measure, count)
	s.Queue.Read(c.measures, engine.Bytes(words))
	err := s.Queue.Wait()
	for i := range measures {
		measures[i] = measure{words[2*i], words[2*i+1]}
	}
	return measures, err
}
