package search

import (
	"context"
	"math"

	"github.com/zeebo/xxh3"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/learn"
	"github.com/parallax/parallax/internal/core/model"
	"github.com/parallax/parallax/internal/core/progressive"
	"github.com/parallax/parallax/internal/core/scheme"
)

// A Frame is an image whose samples are known.
type Frame struct {
	// Tiles visits the job of each tile, which has Known and the CPU's engine.
	Tiles   func(visit func(*scheme.Job) error) error
	Sources model.Sources
	// Points is the number of samples in a channel.
	Points int
}

// study runs over a frame with some of its sources, from any misalignments that its tiles usually have, and returns their parameters.
func (f Frame) study(ctx context.Context, st *Study, sources model.Sources, misalignments []kernel.Misalignment) (parameters []progressive.Parameters, err error) {
	err = f.Tiles(func(job *scheme.Job) error {
		if st.misalignment = (kernel.Misalignment{}); len(parameters) < len(misalignments) {
			st.misalignment = misalignments[len(parameters)]
		}
		p, err := st.Tile(ctx, Only(*job, sources))
		parameters = append(parameters, p)
		return err
	})
	return parameters, err
}

// Only returns a job without the sources that are not in the set.
func Only(job scheme.Job, sources model.Sources) scheme.Job {
	if !sources.Has(model.Reference) {
		job.Reference = scheme.Reference{}
	}
	if !sources.Has(model.Previous) {
		job.Previous = scheme.Reference{}
	}
	return job
}

// A Choice is how to pack a frame.
type Choice struct {
	Sources model.Sources
	Weights []byte
	// Parameters has each tile's.
	Parameters [][]byte
}

// A Chooser decides how to pack frames.
type Chooser struct {
	Effort scheme.Effort
	// Fitted, if not nil, has weights to choose from. Otherwise each frame gets its own, as far as that pays.
	Fitted *Fitted
	// Inherited are weights that the stream need not carry.
	Inherited []byte
	Threads   int
}

// Choose finds the sources and the weights that make a frame's stream smallest.
func (c Chooser) Choose(ctx context.Context, f Frame) (Choice, error) {
	m := model.Released(c.Effort)
	st := Study{Model: m, Samples: trials(f.Sources, f.Points)}
	var lessons *Sample
	if examples := f.Points * budgets[c.Effort].frame / 16; c.Fitted == nil && examples >= leastExamples {
		lessons = lessonsOf(f.Sources, f.Points, min(examples, budgets[c.Effort].most/3))
		st.Samples = append(st.Samples, lessons)
	}
	var misalignments []kernel.Misalignment
	if c.Fitted != nil {
		misalignments = c.Fitted.misalignments
	}
	parameters, err := f.study(ctx, &st, f.Sources, misalignments)
	if err != nil {
		return Choice{}, err
	}
	choice, trial := c.cheapest(m, st.Samples, lessons)
	if c.Fitted == nil && choice.Sources != f.Sources { // the stream is then just what it would be without the others
		f.Sources = choice.Sources
		return c.Choose(ctx, f)
	}
	if lessons != nil {
		if choice.Weights, err = fit(ctx, m, lessons, trial, 1, c.Threads); err != nil {
			return Choice{}, err
		}
	}
	for _, p := range parameters {
		for source := range model.SourceCount {
			if !choice.Sources.Has(source) {
				p.Alignments[source] = nil
			}
		}
		choice.Parameters = append(choice.Parameters, p.Append(nil))
	}
	return choice, nil
}

// mostTrial bounds the examples of a channel that a choice is judged on.
const mostTrial = 24_000

// trials returns a sample for each subset of the sources, all of the same points.
func trials(offered model.Sources, points int) (samples []*Sample) {
	spacing := spacingFor(points, min(points/32+6000, mostTrial))
	for sources := range offered + 1 {
		if sources&^offered == 0 {
			samples = append(samples, &Sample{Sources: sources, Spacing: spacing})
		}
	}
	return samples
}

// spacingFor takes at most that many of the points. It is odd, since widths seldom are.
func spacingFor(points, examples int) int { return (points+examples-1)/examples | 1 }

// cheapest compares the trials, each with and without its fitted weights.
func (c Chooser) cheapest(m *model.Model, samples []*Sample, except *Sample) (best Choice, trial *Sample) {
	const (
		// A source takes that many bits to name and describe, and must save a share more for the time that it takes.
		sourceBits, sourceShare = 300, 0.002
	)
	least := math.Inf(1)
	for _, sample := range samples {
		if sample == except {
			continue
		}
		options := [][]byte{nil}
		for index := range sample.Examples {
			_, block, _ := sample.bestVariant(m, model.RoleAt(index), 1)
			options[0] = append(options[0], block...)
		}
		if c.Fitted != nil && c.Fitted.Weights[sample.Sources] != nil {
			options = append(options, c.Fitted.Weights[sample.Sources])
		}
		for _, weights := range options {
			bits := sample.Bits(m, weights)
			for source := range model.SourceCount {
				if sample.Sources.Has(source) {
					bits += sourceBits + sourceShare*bits
				}
			}
			if string(weights) != string(c.Inherited) {
				bits += float64(8 * len(weights))
			}
			if bits < least {
				best, trial, least = Choice{Sources: sample.Sources, Weights: weights}, sample, bits
			}
		}
	}
	return best, trial
}

// Bits estimates what all the points behind the sample cost, with a stream's weights.
func (s *Sample) Bits(m *model.Model, weights []byte) (bits float64) {
	for index := range s.Examples {
		bits += s.roleBits(m, model.RoleAt(index), weights)
	}
	return bits
}

func (s *Sample) roleBits(m *model.Model, role model.Role, weights []byte) float64 {
	examples := s.Examples[role.Index()]
	if len(examples) == 0 {
		return 0
	}
	fitted, err := m.Fitted(nil, role, weights)
	if err != nil {
		return math.Inf(1)
	}
	known, key := &s.known[role.Index()], xxh3.Hash(engine.Bytes(fitted))
	if _, ok := (*known)[key]; !ok {
		if *known == nil {
			*known = map[uint64]float64{}
		}
		(*known)[key] = float64(s.Spacing) * learn.New(&m.Network(role).Network, fitted).Bits(examples)
	}
	return (*known)[key]
}
