//go:build (amd64 || arm64) && !purego

package cpu

import (
	"sync"

	"github.com/parallax/parallax/internal/core/kernel"
)

type propagator struct {
	sweep func(columns, messages *int8, offsets *uint16, rowEnds *uint32, syndromes *uint64, rows int, stack *int8, constants *[96]uint8) int
	signs func(word *uint64, beliefs *int8, columns int)
	clamp func(posterior, prior *int8, columns, limit int)
}

// sweepConstants holds BoxCorrection, then the byte and the bit of a syndrome that each lane reads.
var sweepConstants = func() (c [96]uint8) {
	copy(c[:], kernel.BoxCorrection[:])
	for lane := range 32 {
		c[32+lane], c[64+lane] = uint8(lane/8), 1<<(lane%8)
	}
	return c
}()

// sweepScratch is large enough for the allocator to give it whole pages, so it is aligned.
type sweepScratch struct {
	columns, stack [kernel.MaxColumns][2 * kernel.Lanes]int8
	offsets        []uint16
}

var sweepScratchPool = sync.Pool{New: func() any { return new(sweepScratch) }}

func (p propagator) run(m *machine, j *kernel.Propagate) {
	status, running := startPropagation(m, j, func(posterior, prior []int8, limit int8) {
		p.clamp(&posterior[0], &prior[0], int(j.Columns), int(limit))
	})
	if !running {
		return
	}
	posterior := view[int8](m, j.Posterior, int(j.Columns)*kernel.Lanes)
	if j.Rows == 0 {
		sweepUntilDone(j, status, func() int { return 0 })
	} else {
		p.sweepAll(graphOf(m, j), posterior, view[int8](m, j.Messages, int(j.Edges)*kernel.Lanes), j, status)
	}
	p.signs(&view[uint64](m, j.Word, int(j.Columns))[0], &posterior[0], int(j.Columns))
}

func (p propagator) sweepAll(g graph, posterior, messages []int8, j *kernel.Propagate, status []uint32) {
	s := sweepScratchPool.Get().(*sweepScratch)
	defer sweepScratchPool.Put(s)

	// Between sweeps, a column is rotated by the shift of its last edge.
	var rotation [512]uint16
	for _, edge := range g.edges {
		rotation[edge>>6&511] = edge & 63
	}
	s.offsets = append(s.offsets[:0], g.edges...)
	for e, edge := range s.offsets {
		column := edge >> 6 & 511
		s.offsets[e] = column<<7 | (edge-rotation[column])&63
		rotation[column] = edge & 63
	}
	window := func(column int, at uint16) *[kernel.Lanes]int8 {
		return (*[kernel.Lanes]int8)(s.columns[column][at:])
	}
	for c := range int(j.Columns) {
		natural := (*[kernel.Lanes]int8)(posterior[c*kernel.Lanes:])
		*window(c, 0), *window(c, kernel.Lanes) = *natural, *natural
		rotated := *window(c, rotation[c])
		*window(c, 0), *window(c, kernel.Lanes) = rotated, rotated
	}
	sweepUntilDone(j, status, func() int {
		return p.sweep(&s.columns[0][0], &messages[0], &s.offsets[0], &g.rowEnds[0], &g.syndromes[0], len(g.rowEnds), &s.stack[0][0], &sweepConstants)
	})
	for c := range int(j.Columns) {
		copy(posterior[c*kernel.Lanes:], window(c, -rotation[c]&63)[:])
	}
}
