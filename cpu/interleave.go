package cpu

import "github.com/parallax/parallax/internal/core/kernel"

func init() { zipper(zip).register(Plain) }

// A zipper alternates the cells of two rows, a multiple of RowStep/2 from each. It
// makes them unsigned by flipping bits, and shifts them down.
type zipper func(out, even, odd []int16, flip, shift int)

func zip(out, even, odd []int16, flip, shift int) {
	for i := range len(out) / 2 {
		out[2*i], out[2*i+1] = int16((uint16(even[i])^uint16(flip))>>shift), int16((uint16(odd[i])^uint16(flip))>>shift)
	}
}

func (z zipper) register(tier Tier) {
	registerParts(tier, func(j *kernel.Interleave) int { return zipBands(j.Finer.Coarser()) }, z.interleave)
	registerParts(tier, func(j *kernel.Export) int { return zipBands(j.Grid) }, z.export)
}

func zipBands(g kernel.Grid) int { return bands(int(g.Height), int(g.Width), 1<<16) }

func (z zipper) interleave(m *machine, j *kernel.Interleave, part int) {
	g, to := j.Finer.Coarser(), planeLattice(m, j.Finer, j.To, 0)
	cells := view[int16](m, 0, len(m.memory)/2)
	for y, end := band(to.down, zipBands(g), part); y < end; y++ {
		z(to.row(y), cells[g.Point(j.From, 0, y):], cells[g.Point(j.From, 1, y):], 0, 0)
		to.pad(y)
	}
}

func (z zipper) export(m *machine, j *kernel.Export, part int) {
	width, height := int(j.Grid.Width), int(j.Grid.Height)
	cells, out := view[int16](m, 0, len(m.memory)/2), view[int16](m, j.To, (width*height+1)&^1)
	if part == 0 {
		clear(out[width*height:])
	}
	tail := tails.take()
	defer tails.Put(tail)
	whole := width &^ (kernel.RowStep - 1)
	for y, end := band(height, zipBands(j.Grid), part); y < end; y++ {
		row, even, odd := out[y*width:][:width], cells[j.Grid.Point(j.From, 0, y):], cells[j.Grid.Point(j.From, 1, y):]
		z(row[:whole], even, odd, kernel.SampleBias, 16-int(j.Depth))
		z(tail[:], even[whole/2:], odd[whole/2:], kernel.SampleBias, 16-int(j.Depth))
		copy(row[whole:], tail[:])
	}
}

var tails pool[[kernel.RowStep]int16]
