package progressive

import (
	"iter"

	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/model"
	"github.com/parallax/parallax/internal/core/scheme"
)

// maxBasePoints bounds the coarsest grid, which is sent at full rate. A pass
// of fewer than a quarter as many points would save less than its codes lose.
const maxBasePoints = 1024

// A Pyramid divides a tile into a base and the passes that refine it.
type Pyramid struct {
	finest kernel.Grid
	// Levels is the number of levels below the base.
	Levels int
}

// NewPyramid returns the pyramid of a tile.
func NewPyramid(shape scheme.Shape) (p Pyramid) {
	p.finest = kernel.Grid{Width: int32(shape.Width), Height: int32(shape.Height)}
	for g := p.finest; int(g.Width)*int(g.Height) > maxBasePoints; g = g.Coarser() {
		p.Levels++
	}
	return p
}

// Grid returns a level's grid.
func (p Pyramid) Grid(level int) kernel.Grid {
	g := p.finest
	for range level {
		g = g.Coarser()
	}
	return g
}

// Base stands for the number of a pass in the steps of the base.
const Base = -1

// A Step is the pixels of one channel that are decoded together: the base or a pass.
type Step struct {
	Channel, Level, Number int
	Pass                   kernel.Pass
	Depth                  int
	// First is the number of its first codeword. They go by plane, lowest first.
	First int
	// Half is the part of a pass that is being decoded.
	Half kernel.Half
}

// Numbers yields those of a plane's codewords that the half has.
func (s *Step) Numbers() iter.Seq[int] {
	return func(yield func(int) bool) {
		for number := range int(s.Pass.Codewords) {
			if s.Half.Has(number, 0) && !yield(number) {
				return
			}
		}
	}
}

// Codeword is the number of one of a plane's codewords.
func (s *Step) Codeword(plane, number int) int { return s.First + plane*int(s.Pass.Codewords) + number }

// pixels returns the step's first pixel, and the distance between them.
func (s *Step) pixels() (x, y, apart int) {
	if s.Number == Base {
		return 0, 0, 1 << s.Level
	}
	lattice := int(model.PassLattices[s.Number])
	return lattice & 1 << s.Level, lattice >> 1 << s.Level, 2 << s.Level
}

// steps yields the steps in the order of the stream, empty ones too.
func (p Pyramid) steps(depths []int) iter.Seq[Step] {
	return func(yield func(Step) bool) {
		next := 0
		for level := p.Levels; level >= 0; level-- {
			g := p.Grid(level)
			for channel, depth := range depths {
				first, end := 0, len(model.PassLattices)
				if level == p.Levels {
					first, end = Base, 0
				}
				for number := first; number < end; number++ {
					across, down := int(g.Width), int(g.Height)
					if number != Base {
						across, down = g.Points(model.PassLattices[number])
					}
					s := Step{channel, level, number, kernel.NewPass(across, down), depth, next, kernel.BothHalves}
					if next = s.Codeword(depth, 0); !yield(s) {
						return
					}
				}
			}
		}
	}
}

// LargestPass bounds the words and the codewords of any pass, and the columns of any codeword.
func (p Pyramid) LargestPass() (words, codewords, columns int) {
	for s := range p.steps([]int{1}) {
		words, codewords, columns = max(words, s.Pass.Words()), max(codewords, int(s.Pass.Codewords)), max(columns, int(s.Pass.Columns))
	}
	return words, codewords, columns
}
