package ladder

import (
	"math/bits"
	"slices"

	"github.com/parallax/parallax/internal/kernel"
)

// An interval is first to end−1.
type interval struct{ first, end uint16 }

// A skeleton is the base rung's rows, numbered in the order of their edges.
type skeleton struct {
	rowEnds   []uint16 // the edge after each row's last
	layerEnds []uint16 // the row after each layer's last
	splitting []uint16 // the rows in the order that they are split
}

// cutRungs decides which sum of edges each syndrome word holds: first whole
// layers, then halves of them down to the base rung's rows, then parts of rows.
func (c *Code) cutRungs(s skeleton) {
	c.word = slices.Repeat([]uint16{uint16(c.Columns)}, len(c.edges))
	words, isCut := 0, [(MaxMeanDegree*kernel.MaxColumns + MaxLayers + 63) / 64]uint64{}
	cutAt := func(end uint16) {
		c.word[end-1] = uint16(words)
		isCut[(end-1)/64] |= 1 << ((end - 1) % 64)
		words++
	}

	// These intervals hold rows.
	queue, first := make([]interval, 0, 2*kernel.MaxColumns), uint16(0)
	c.layerEnds = make([]int, len(s.layerEnds))
	for layer, end := range s.layerEnds {
		cutAt(s.rowEnds[end-1])
		c.layerEnds[layer] = int(s.rowEnds[end-1])
		queue, first = append(queue, interval{first, end}), end
	}
	for i := 0; i < len(queue); i++ {
		if run := queue[i]; run.end-run.first > 1 {
			middle := (run.first + run.end) / 2
			cutAt(s.rowEnds[middle-1])
			queue = append(queue, interval{run.first, middle}, interval{middle, run.end})
		}
	}

	// These hold edges. A row's last column is its pivot, and no two rows share one.
	queue = queue[:0]
	var pivot [1 << 10]bool
	for _, row := range s.splitting {
		run := interval{0, s.rowEnds[row]}
		if row > 0 {
			run.first = s.rowEnds[row-1]
		}
		queue = append(queue, run)
		pivot[c.edges[run.end-1]>>6] = true
	}
	for i := 0; words < c.Columns; i++ {
		if end, ok := c.middleCut(queue[i], &pivot); ok {
			cutAt(end)
			pivot[c.edges[end-1]>>6] = true
			queue = append(queue, interval{queue[i].first, end}, interval{end, queue[i].end})
		}
	}

	c.cuts = make([]cut, 0, c.Columns)
	for i, set := range isCut {
		for ; set != 0; set &= set - 1 {
			e := 64*i + bits.TrailingZeros64(set)
			c.cuts = append(c.cuts, cut{uint16(e + 1), c.word[e]})
		}
	}
}

// middleCut finds the cut nearest a row's middle whose first part gets a pivot of its own.
func (c *Code) middleCut(r interval, pivot *[1 << 10]bool) (end uint16, ok bool) {
	middle := (r.first + r.end) / 2
	for distance := range r.end - middle {
		for _, end := range [2]uint16{middle - distance, middle + distance} {
			if end > r.first && !pivot[c.edges[end-1]>>6] {
				return end, true
			}
		}
	}
	return 0, false
}
