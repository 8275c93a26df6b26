package ladder

import (
	"math/bits"
	"slices"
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
	var ends [rowSlots]uint16 // by word
	c.layerEnds = make([]int, len(s.layerEnds))
	for layer, end := range s.layerEnds {
		ends[layer], c.layerEnds[layer] = s.rowEnds[end-1], int(s.rowEnds[end-1])
	}
	s.halveLayers(ends[len(s.layerEnds):])
	s.splitRows(ends[len(s.rowEnds):c.Columns], c.edges)

	c.ends = slices.Clone(ends[:c.Columns])
	var words [edgeSlots]uint16
	var isCut [edgeSlots / 64]uint64
	for word, end := range c.ends {
		words[end-1] = uint16(word)
		isCut[(end-1)%edgeSlots/64] |= 1 << ((end - 1) % 64)
	}
	cuts := make([]cut, 0, c.Columns)
	for i, set := range &isCut {
		for ; set != 0; set &= set - 1 {
			e := 64*i + bits.TrailingZeros64(set)
			cuts = append(cuts, cut{uint16(e + 1), words[e]})
		}
	}
	c.cuts = cuts
}

// halveLayers writes the cuts between rows.
func (s skeleton) halveLayers(ends []uint16) {
	queue, first := make([]interval, 0, 2*rowSlots), uint16(0)
	for _, end := range s.layerEnds {
		queue, first = append(queue, interval{first, end}), end
	}
	for i, n := 0, 0; n < len(s.rowEnds)-len(s.layerEnds); i++ {
		if run := queue[i]; run.end-run.first > 1 {
			middle := (run.first + run.end) / 2
			ends[n], n = s.rowEnds[middle-1], n+1
			queue = append(queue, interval{run.first, middle}, interval{middle, run.end})
		}
	}
}

// splitRows fills ends with cuts inside rows. A row's last column is its pivot, and no two rows share one.
func (s skeleton) splitRows(ends, edges []uint16) {
	queue := make([]interval, 0, 2*rowSlots)
	var pivot [1 << 10]bool
	for _, row := range s.splitting {
		run := interval{0, s.rowEnds[row]}
		if row > 0 {
			run.first = s.rowEnds[row-1]
		}
		queue = append(queue, run)
		pivot[edges[run.end-1]>>6] = true
	}
	for i, n := 0, 0; n < len(ends); i++ {
		run := queue[i]
		if length := middleCut(edges[run.first:run.end], &pivot); length > 0 {
			end := run.first + uint16(length)
			ends[n], n, pivot[edges[end-1]>>6] = end, n+1, true
			queue = append(queue, interval{run.first, end}, interval{end, run.end})
		}
	}
}

// middleCut returns the length nearest half a row's whose last edge can be a pivot, or 0.
func middleCut(row []uint16, pivot *[1 << 10]bool) int {
	for down, up := len(row)/2-1, len(row)/2-1; up < len(row)-1; down, up = down-1, up+1 {
		if uint(down) < uint(len(row)) && !pivot[row[down]>>6] {
			return down + 1
		}
		if uint(up) < uint(len(row)) && !pivot[row[up]>>6] {
			return up + 1
		}
	}
	return 0
}
