package search

import (
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/model"
	"github.com/parallax/parallax/internal/core/progressive"
)

// An alignmentFinder measures each level's alignments on the levels decoded before it, and records them.
type alignmentFinder struct {
	progressive.Parameters
	// surveyed has room for the vectors of a survey, and costs for theirs.
	surveyed, costs engine.Addr
	// start is the reference's misalignment before any survey.
	start kernel.Misalignment
	// settled tells for which sources a survey has found distinct matches in the same rows.
	settled [model.SourceCount]bool
}

func (f *alignmentFinder) plan(s *progressive.Schedule) {
	const bytes = 4 * maxSurveyBlocks * (2*maxRise + 1)
	f.surveyed, f.costs = s.Alloc(bytes), s.Alloc(bytes)
}

// Alignment implements progressive.AlignmentSource.
func (f *alignmentFinder) Alignment(s *progressive.Schedule, number model.Source, level int) (v progressive.Alignment, err error) {
	a := aligner{alignmentFinder: f, s: s, number: number, source: s.Source(number), moving: number == model.Previous, level: level}
	if a.known, err = readKnown(s, level); err != nil {
		return v, err
	}
	v, coarsest := a.source.Alignment, level == s.Levels-1
	transposed := v.Transposed
	if coarsest {
		if !a.moving {
			v.Misalignment = f.start
		}
		s.Align(a.source, v)
		f.settled[number] = false
	}
	if coarsest || level >= max(s.Levels-surveyedLevels, 1) {
		v, err = a.survey()
	}
	if err == nil && !coarsest && v.Transposed == transposed {
		v, err = a.fitMisalignment(v)
	}
	if v.Probe = 0; a.moving || isUnrectified(v.Misalignment) {
		v.Probe = 1
	}
	f.Alignments[number][level] = v
	return v, err
}

// settle gives every level the finest one's alignments, which are the best, so that a decoder aligns each source once.
func (f *alignmentFinder) settle() {
	for _, alignments := range f.Alignments {
		for level := range alignments {
			alignments[level] = alignments[0]
		}
	}
}

// An aligner measures one source before one level.
type aligner struct {
	*alignmentFinder
	s      *progressive.Schedule
	number model.Source
	source *progressive.Source
	// moving means that the source is an earlier frame, whose matches may lie in any direction.
	moving bool
	level  int
	known  knownPoints
}

// place is where a pixel of the tile lies in the source, as that is turned.
func (a *aligner) place(x, y int) (along, across int) {
	return a.source.Alignment.Turn(x+a.source.Image.Left, y+a.source.Image.Above)
}

// steps gives the distances between the source's samples, along the rows of its alignment and across them.
func (a *aligner) steps() (along, across int) {
	return a.source.Alignment.Turn(1, a.source.Image.Width)
}

// knownPoints is lattice 0 of a level.
type knownPoints struct {
	cells              [4][]int16 // by channel
	grid               kernel.Grid
	across, down, step int
}

// at is a point's sample, in the sources' 15 bits.
func (k *knownPoints) at(channel, x, y int) int {
	return (int(k.cells[channel][k.grid.Cell(x, y)]) + kernel.SampleBias) >> 1
}

func readKnown(s *progressive.Schedule, level int) (knownPoints, error) {
	k := knownPoints{grid: s.Grid(level), step: 2 << level}
	k.across, k.down = k.grid.Points(0)
	for channel := range s.Depths {
		if channel == 0 || level > 0 || s.Levels == 1 { // only surveys look at the others
			k.cells[channel] = make([]int16, k.grid.LatticeCells())
			s.Queue.Read(s.Plane(channel, model.Samples, level), engine.Bytes(k.cells[channel]))
		}
	}
	return k, s.Queue.Wait()
}
