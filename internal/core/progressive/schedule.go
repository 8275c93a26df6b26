package progressive

import (
	"context"
	"fmt"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/model"
	"github.com/parallax/parallax/internal/core/scheme"
)

// A PlaneSource supplies a tile's bitplanes.
type PlaneSource interface {
	// Plan reserves the device memory that it needs.
	Plan(s *Schedule)
	// Start begins a run, which an engine may repeat.
	Start(s *Schedule)
	// Base returns the codewords of a channel's base, one after another.
	Base(s *Schedule, step *Step) ([]uint64, error)
	// Pass leaves the codewords of a pass, or of its half, at Words.
	Pass(s *Schedule, step *Step) error
	// Committed follows once their samples are in their plane.
	Committed(s *Schedule, step *Step) error
	// Finish may queue reads before the last wait.
	Finish(s *Schedule)
}

// An AlignmentSource says how a source relates to the tile, once the levels above are decoded.
type AlignmentSource interface {
	Alignment(s *Schedule, source model.Source, level int) (Alignment, error)
}

// A Schedule decodes one tile at a time, and keeps its buffers for the next.
type Schedule struct {
	*scheme.Job
	// Model may be nil if Planes never predicts. Nothing is then tracked either.
	Model      *model.Model
	Planes     PlaneSource
	Alignments AlignmentSource
	// FewerSources prepares for predictions in roles that lack some of the job's sources.
	FewerSources bool

	// The rest is for Planes and Alignments to use.
	Pyramid
	Queue engine.Queue
	memory
	jobs

	sources [model.SourceCount]Source
	step    Step
	weights []int16
	cells   []int16
	field   []kernel.Vector
	program engine.Program
}

// Run decodes the job into its Out, unless that is nil.
func (s *Schedule) Run(ctx context.Context) error {
	if s.Pyramid = NewPyramid(s.Shape); s.Levels == 0 {
		s.Planes.Start(s)
		return s.decodeWhole()
	}
	if s.program == nil {
		s.program = s.run
	}
	s.planMemory()
	return s.Engine.Run(ctx, s.Size(), s.program)
}

// decodeWhole decodes a tile that is all base, which needs no engine.
func (s *Schedule) decodeWhole() error {
	for s.step = range s.steps(s.Depths) {
		words, err := s.Planes.Base(s, &s.step)
		if err != nil {
			return err
		}
		if s.Out != nil {
			eachRank(&s.step, words, func(x, y, rank int) { s.Out[s.step.Channel][y*s.Width+x] = uint16(rank) })
		}
	}
	return nil
}

func eachRank(step *Step, words []uint64, visit func(x, y, rank int)) {
	count := step.Pass.Words()
	for lane, r := range step.Pass.Runs(0, count) {
		for i := 0; i < r.Length && r.Y >= 0; i++ {
			rank := 0
			for plane := range step.Depth {
				rank |= int(words[plane*count+r.Word+i]>>lane&1) << plane
			}
			visit(r.X+i, r.Y, rank)
		}
	}
}

func (s *Schedule) run(q engine.Queue) (err error) {
	s.Queue = q
	s.resetJobs()
	for i := range s.sources {
		s.sources[i].start()
	}
	if err := s.loadWeights(); err != nil {
		return err
	}
	s.Planes.Start(s)
	for s.step = range s.steps(s.Depths) {
		if s.step.Number == Base {
			err = s.decodeBase(&s.step)
		} else {
			err = s.decodePass(&s.step)
		}
		if err != nil {
			return err
		}
	}
	for channel, ranks := range s.Out {
		s.launch(s.exports.of(kernel.Export{Grid: s.Grid(0), From: s.Plane(channel, model.Samples, 0), To: s.ranks, Depth: int32(s.Depths[channel])}))
		q.Read(s.ranks, engine.Bytes(ranks[:(s.Width*s.Height+1)&^1]))
	}
	if s.KeepDisparity {
		s.field = s.sources[model.Reference].ReadField(q, s.field)
	}
	s.Planes.Finish(s)
	return q.Wait()
}

func (s *Schedule) loadWeights() (err error) {
	for channel := 0; channel < len(s.Depths) && s.Model != nil; channel++ {
		c := &s.channels[channel]
		clear(c.warped[:])
		for pass, at := range c.weights {
			if s.weights, err = s.Model.Fitted(s.weights[:0], s.Role(channel, pass), s.Weights); err != nil {
				return fmt.Errorf("%w: %w", scheme.ErrUndecodable, err)
			}
			s.Queue.Write(at, engine.Bytes(s.weights))
		}
	}
	return nil
}

// decodeBase makes a channel's base lattice 0 of the coarsest grid, with no errors.
func (s *Schedule) decodeBase(step *Step) error {
	words, err := s.Planes.Base(s, step)
	if err != nil {
		return err
	}
	g := s.Grid(s.Levels - 1)
	s.cells = append(s.cells[:0], make([]int16, g.LatticeCells())...)
	s.Queue.Write(s.Plane(step.Channel, model.Errors, s.Levels-1), engine.Bytes(s.cells))
	eachRank(step, words, func(x, y, rank int) { s.cells[g.Cell(x, y)] = cellOf(rank, step.Depth) })
	across, down := g.Points(0)
	for y := -kernel.GridPad; y < down+kernel.GridPad; y++ {
		row, to := s.cells[g.Cell(0, min(max(y, 0), down-1)):], s.cells[g.Cell(-kernel.GridPad, y):][:g.Span()+2*kernel.GridPad]
		for x := range to {
			to[x] = row[min(max(x-kernel.GridPad, 0), across-1)]
		}
	}
	s.Queue.Write(s.Plane(step.Channel, model.Samples, s.Levels-1), engine.Bytes(s.cells))
	return nil
}

// cellOf is a rank as a plane holds it.
func cellOf(rank, depth int) int16 { return int16(rank<<(16-depth) - kernel.SampleBias) }

func (s *Schedule) decodePass(step *Step) error {
	if step.Channel == 0 && step.Number == 0 {
		if err := s.startLevel(step.Level); err != nil {
			return err
		}
	}
	if step.Channel == 0 {
		s.track(step.Level, step.Number)
	} else if step.Channel == 1 && step.Number == 0 {
		s.track(step.Level, len(model.PassLattices))
	}
	if step.Pass.Points() == 0 {
		return nil
	}
	if step.Pass.Codewords > 1 && s.Model != nil && s.Model.Network(s.Role(step.Channel, step.Number)).HasPeers() {
		step.Half = kernel.FirstHalf
		if err := s.decodeHalf(step); err != nil {
			return err
		}
		step.Half = kernel.SecondHalf
	}
	return s.decodeHalf(step)
}

func (s *Schedule) decodeHalf(step *Step) error {
	if err := s.Planes.Pass(s, step); err != nil {
		return err
	}
	g := s.Grid(step.Level)
	lattice := func(kind model.Kind) engine.Addr {
		return g.Lattice(s.Plane(step.Channel, kind, step.Level), model.PassLattices[step.Number])
	}
	s.launch(s.commits.of(kernel.Commit{
		Grid: g, Pass: step.Pass, Half: step.Half, Depth: int32(step.Depth), Words: s.words,
		Samples: lattice(model.Samples), Means: s.mixtures[kernel.MixtureMean], Errors: lattice(model.Errors),
	}))
	return s.Planes.Committed(s, step)
}

// startLevel gives every channel its lattice 0, and aligns the sources.
func (s *Schedule) startLevel(level int) error {
	for channel := 0; channel < len(s.Depths) && level < s.Levels-1; channel++ {
		for kind := range model.FirstWarped {
			s.Add(s.interleaves.of(kernel.Interleave{Finer: s.Grid(level), From: s.Plane(channel, kind, level+1), To: s.Plane(channel, kind, level)}))
		}
	}
	s.Launch()
	for i := range s.sources {
		if source := &s.sources[i]; source.Image != nil {
			before := source.Alignment
			v, err := s.Alignments.Alignment(s, model.Source(i), level)
			if err != nil {
				return err
			}
			s.Align(source, v)
			if source.staleRises = v.Misalignment != before.Misalignment; v.Transposed != before.Transposed {
				source.Field = kernel.Field{}
			}
		}
	}
	return nil
}
