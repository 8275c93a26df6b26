package progressive

import (
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/model"
	"github.com/parallax/parallax/internal/core/scheme"
)

// SourcesOf returns the sources that a channel has. It has none that the first channel lacks.
func SourcesOf(job *scheme.Job, channel int) (sources model.Sources) {
	for source := range model.SourceCount {
		if image := imageOf(job, source); image.Has(0) && image.Has(channel) {
			sources = sources.With(source)
		}
	}
	return sources
}

func imageOf(job *scheme.Job, source model.Source) *scheme.Reference {
	if source == model.Previous {
		return &job.Previous
	}
	return &job.Reference
}

// Role returns the role of one of a channel's passes.
func (s *Schedule) Role(channel, pass int) model.Role {
	return model.Role{Sources: SourcesOf(s.Job, channel), Guides: len(s.Guides[channel]), Pass: pass}
}

func (s *Schedule) channelOf(channel int, c model.Cell) int {
	if c.Guide == 0 {
		return channel
	}
	return s.Guides[channel][c.Guide-1]
}

// Prediction warps the planes that a role's network reads, and returns the job that runs it on a pass.
// Its weights are those of the step's own role.
func (s *Schedule) Prediction(step *Step, role model.Role) *kernel.Predict {
	n, g, lattice := s.Model.Network(role), s.Grid(step.Level), model.PassLattices[step.Number]
	n.EachCell(func(c model.Cell) {
		if c.Kind >= model.FirstWarped {
			s.warp(s.channelOf(step.Channel, c), c.Kind, g)
		}
	})
	s.Launch()
	j := s.predictions.next()
	j.Grid, j.Lattice, j.Depth, j.Top = g, lattice, int32(step.Depth), int32(cellOf(s.Tops[step.Channel], step.Depth))
	j.Half, j.Network, j.Weights, j.Mixtures = step.Half, n.Network, s.channels[step.Channel].weights[step.Number], s.mixtures
	locate := func(c model.Cell) int32 {
		return int32(g.Point(s.Plane(s.channelOf(step.Channel, c), c.Kind, step.Level), int(lattice&1)+int(c.X), int(lattice>>1)+int(c.Y)))
	}
	for i, tap := range n.Cells {
		if tap[0].IsPeer() && step.Half != kernel.SecondHalf { // a cell minus itself is zero
			tap[0] = tap[1]
		}
		j.Cells[i] = kernel.Cells{First: locate(tap[0]), Second: locate(tap[1])}
	}
	return j
}

// Predict gives each point of a pass its mixture.
func (s *Schedule) Predict(step *Step) {
	s.launch(s.Prediction(step, s.Role(step.Channel, step.Number)))
}

// Deal prepares a predicted pass for Priors.
func (s *Schedule) Deal(step *Step) {
	s.launch(s.deals.of(kernel.Deal{Grid: s.Grid(step.Level), Pass: step.Pass, Mixtures: s.mixtures, Out: s.dealt}))
}

// Priors returns the job that gives one of a plane's codewords its priors, once the planes below are at Words.
func (s *Schedule) Priors(step *Step, plane, number int, to engine.Addr) *kernel.Marginalise {
	return s.priors.of(kernel.Marginalise{
		Columns: step.Pass.Columns, Mixtures: s.dealt.Plus(number * int(step.Pass.Columns) * kernel.ColumnMixtureBytes),
		Words: s.Words(step, 0, number), PlaneStride: int32(2 * step.Pass.Words()), Plane: int32(plane), Depth: int32(step.Depth),
		Top: int32(s.Tops[step.Channel]), Prior: to,
	})
}
