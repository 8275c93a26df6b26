package cpu

import (
	"math"
	"sync"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
)

// A lattice is a view of the storage of one lattice.
type lattice struct {
	cells                      []int16
	origin                     int
	across, down, span, stride int
}

func latticeOf(m *machine, g kernel.Grid, storage engine.Addr, across, down int) lattice {
	return lattice{view[int16](m, storage, g.LatticeCells()), g.Cell(0, 0), across, down, g.Span(), g.Stride()}
}

func planeLattice(m *machine, g kernel.Grid, plane engine.Addr, number int32) lattice {
	across, down := g.Points(number)
	return latticeOf(m, g, g.Lattice(plane, number), across, down)
}

// row returns the cells of a row, out to the span.
func (l *lattice) row(y int) []int16 { return l.cells[l.origin+y*l.stride:][:l.span] }

// pad repeats a finished row's ends, and the row itself if it is the first or the last.
func (l *lattice) pad(y int) {
	padded := func(y int) []int16 { return l.cells[l.origin+y*l.stride-kernel.GridPad:][:l.span+2*kernel.GridPad] }
	row := padded(y)
	fill(row[:kernel.GridPad], row[kernel.GridPad])
	fill(row[kernel.GridPad+l.across:], row[kernel.GridPad+l.across-1])
	for i := 1; i <= kernel.GridPad && y == 0; i++ {
		copy(padded(-i), row)
	}
	for i := 1; i <= kernel.GridPad && y == l.down-1; i++ {
		copy(padded(y+i), row)
	}
}

// bands is the number of parts for that many rows, each of about size cells.
func bands(rows, length, size int) int { return min(rows, (rows*length+size-1)/size) }

// band returns the rows of one of n parts.
func band(rows, n, part int) (first, end int) { return part * rows / n, (part + 1) * rows / n }

func fill[T engine.Element](values []T, v T) {
	for i := range values {
		values[i] = v
	}
}

func saturate16(v int) int { return min(max(v, math.MinInt16), math.MaxInt16) }

// A pool keeps kernels' scratch memory from job to job.
type pool[T any] struct{ sync.Pool }

func (p *pool[T]) take() *T {
	if v, ok := p.Get().(*T); ok {
		return v
	}
	return new(T)
}
