//go:build (amd64 || arm64) && !purego

package cpu

import (
	"math/bits"
	"sync"

	"github.com/parallax/parallax/internal/core/kernel"
)

const (
	// Rows go through each phase of an update in batches, so that short ones hide each other's latency.
	batchEdges, mostBatchRows = 48, 12
	// rowStateVectors is the number of vectors that a row keeps between phases.
	rowStateVectors = 5
)

// sumProductScratch is large enough for the allocator to give it whole pages, so it is aligned.
type sumProductScratch struct {
	stack         [kernel.MaxColumns][2]lanes
	doubled       [kernel.MaxColumns][2 * kernel.Lanes]int8
	states        [mostBatchRows][rowStateVectors]lanes
	zeros         lanes
	unreliability [8]uint64
	offsets       []uint16
}

var sumProductScratchPool = sync.Pool{New: func() any { return new(sumProductScratch) }}

type rowUpdater func(columns, old *int8, oldStride int, messages *int8, edges *uint16, first int, rowEnds *uint32, syndromes *uint64, rows int,
	stack, states *int8, unreliability *[8]uint64, rule, shuffles *uint8)

// sweep equals the plain sweep. The first one reads no messages, so they need no clearing.
func (s *sumProductScratch) sweep(m *machine, j *kernel.SumProduct, update rowUpdater, columns *int8, edges []uint16, shuffles *uint8) (unreliability int) {
	g, messages := graphOf(m, &j.Propagate), view[int8](m, j.Messages, int(j.Edges)*kernel.Lanes)
	isFirst := view[uint32](m, j.Status, kernel.StatusWords)[kernel.StatusSweeps] == 0
	clear(s.unreliability[:])
	row, first := 0, 0
	for _, layerEnd := range view[uint32](m, j.Graph.Plus(12*int(j.Rows)), int(j.Layers)) {
		end := int(layerEnd)
		batch := min(1+batchEdges*(end-row)/(int(g.rowEnds[end-1])-first), mostBatchRows)
		for row < end {
			rows, message := min(batch, end-row), &messages[first*kernel.Lanes]
			old, stride := message, kernel.Lanes
			if isFirst {
				old, stride = &s.zeros[0], 0
			}
			update(columns, old, stride, message, &edges[0], first, &g.rowEnds[row], &g.syndromes[row], rows,
				&s.stack[0][0][0], &s.states[0][0][0], &s.unreliability, &kernel.CheckRule[0][0], shuffles)
			row += rows
			first = int(g.rowEnds[row-1])
		}
	}
	for _, part := range s.unreliability {
		unreliability += int(part)
	}
	return unreliability
}

// A doublingDecoder stores each column twice over, so that any rotation of it is
// a load, and leaves it in the rotation of its latest edge.
type doublingDecoder struct {
	update rowUpdater
	decide func(word *uint64, beliefs *int8, columns int)
	clamp  func(posterior, prior *int8, columns, limit int)
}

func (d doublingDecoder) run(m *machine, j *kernel.SumProduct) {
	s := sumProductScratchPool.Get().(*sumProductScratch)
	defer sumProductScratchPool.Put(s)
	columns, edges := int(j.Columns), graphOf(m, &j.Propagate).edges
	posterior := view[int8](m, j.Posterior, columns*kernel.Lanes)
	if j.Fresh != 0 {
		d.clamp(&posterior[0], &view[int8](m, j.Prior, len(posterior))[0], columns, int(j.Limit))
	}
	var rotation [512]uint16
	for _, edge := range edges {
		rotation[edge>>6&511] = edge & 63
	}
	s.offsets = append(s.offsets[:0], edges...)
	for e, edge := range edges {
		column := edge >> 6 & 511
		s.offsets[e], rotation[column] = column<<7|(edge-rotation[column])&63, edge&63
	}
	for c := range columns {
		natural, doubled := (*lanes)(posterior[c*kernel.Lanes:]), &s.doubled[c]
		*(*lanes)(doubled[:]), *(*lanes)(doubled[kernel.Lanes:]) = *natural, *natural
	}
	for c := range columns {
		doubled := &s.doubled[c]
		rotated := lanes(doubled[rotation[c]&63:])
		*(*lanes)(doubled[:]), *(*lanes)(doubled[kernel.Lanes:]) = rotated, rotated
	}
	iterate(m, j,
		func() int { return s.sweep(m, j, d.update, &s.doubled[0][0], s.offsets, &sweepConstants[0]) },
		func(word []uint64) {
			d.decide(&word[0], &s.doubled[0][0], columns)
			for c, signs := range word {
				word[c] = bits.RotateLeft64(signs, int(rotation[c&511]))
			}
		})
	for c := range columns {
		*(*lanes)(posterior[c*kernel.Lanes:]) = lanes(s.doubled[c][-rotation[c]&63:])
	}
}
