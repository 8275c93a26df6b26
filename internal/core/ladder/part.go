package ladder

import "github.com/parallax/parallax/internal/core/kernel"

// Arrays of these sizes hold any code's edges and rows, and masked indices need no bounds checks.
const edgeSlots, rowSlots = 1 << 12, 1 << 9

// A part is the core or the extension while it is built. Row r is in layer r % layers.
type part struct {
	rows, layers int
	layerBits    [rowSlots]uint64 // 1 << each row's layer
	deck         []uint16         // rows in the order that they get edges
	dealt        int              // cards that have left the deck

	count   int
	edges   [edgeSlots]uint16           // row<<6 | shift
	columns [kernel.MaxColumns]interval // of edges
}

func (p *part) start(rows, layers int) {
	p.rows, p.layers, p.deck, p.dealt, p.count = rows, layers, p.deck[:0], 0, 0
	clear(p.columns[:])
	for layer := range layers {
		for r := layer; r < rows; r += layers {
			p.layerBits[r] = 1 << layer
		}
	}
}

// add appends an edge with no shift.
func (p *part) add(row int) {
	p.edges[p.count] = uint16(row << 6)
	p.count++
}

// finish gives a column the edges from first on, and returns them.
func (p *part) finish(column, first int) []uint16 {
	p.columns[column] = interval{uint16(first), uint16(p.count)}
	return p.edges[first:p.count]
}

// deal gives a column the first rows of the deck that lie in different layers.
func (p *part) deal(r *random, column, degree int) []uint16 {
	first := p.count
	p.count += min(degree, p.layers)
	hand, taken, passed := p.finish(column, first), uint64(0), p.dealt
	for missing := hand; len(missing) > 0; {
		if passed == len(p.deck) {
			p.deck = shuffled(r, p.deck, p.rows)
		}
		var n int
		n, taken = draw(missing, p.deck[p.dealt:], passed-p.dealt, taken, &p.layerBits)
		missing, passed, p.dealt = missing[n:], len(p.deck), p.dealt+n
	}
	return hand
}

// draw fills as much of a hand as it can. The deck's first cards take the places of those drawn.
// Cards that were passed over stay useless to the hand, so the scan never goes back.
//
//go:noinline
func draw(hand, deck []uint16, from int, taken uint64, layerBits *[rowSlots]uint64) (int, uint64) {
	n := 0
	for i := uint(from); i < uint(len(deck)) && uint(n) < uint(len(hand)); i++ {
		row := deck[i]
		if layer := layerBits[row%rowSlots]; taken&layer == 0 {
			taken |= layer
			hand[n], deck[i] = row<<6, deck[n]
			n++
		}
	}
	return n, taken
}

// flatten appends the part's edges to a code, ordered by layer, row and column.
func (p *part) flatten(sorted *[edgeSlots]uint16, columns int, s *skeleton) {
	// A cursor is the place of a row's next edge, above the row's turn.
	var cursors [rowSlots]uint32
	for _, e := range p.edges[:p.count] {
		cursors[e>>6%rowSlots]++
	}
	total := uint32(0)
	if len(s.rowEnds) > 0 {
		total = uint32(s.rowEnds[len(s.rowEnds)-1])
	}
	for layer := range p.layers {
		for r, turn := layer, 0; r < p.rows; r, turn = r+p.layers, turn+layer {
			// Turning a whole row changes nothing until rows merge: then two links of the chain close no cycle.
			cursors[r], total = total<<6|uint32(turn&63), total+cursors[r]
			s.rowEnds = append(s.rowEnds, uint16(total))
		}
		s.layerEnds = append(s.layerEnds, uint16(len(s.rowEnds)))
	}
	// Turning a whole column keeps the chain from joining neighbouring pixels, which go wrong together.
	var turn uint16
	for column, own := range p.columns[:columns] {
		turn += uint16(column)
		for i, base := own.first, uint16(column<<6); i < own.end; i++ {
			e := p.edges[i%edgeSlots]
			cursor := &cursors[e>>6%rowSlots]
			sorted[*cursor>>6%edgeSlots] = base | (e+uint16(*cursor)+turn)&63
			*cursor += 1 << 6
		}
	}
}
