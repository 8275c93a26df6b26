package ladder

import "github.com/parallax/parallax/internal/kernel"

type placed struct{ row, shift uint16 }

// A part is the core or the extension while it is built. Row r is in layer r % layers.
type part struct {
	rows, layers int
	layerBits    [512]uint64 // 1 << each row's layer
	deck         []uint16    // rows in the order that they get edges
	dealt        int         // cards that have left the deck
	edges        []placed
	columns      [kernel.MaxColumns]interval // of edges
}

func (p *part) start(rows, layers int) {
	p.rows, p.layers, p.deck, p.dealt, p.edges = rows, layers, p.deck[:0], 0, p.edges[:0]
	clear(p.columns[:])
	for layer := range layers {
		for r := layer; r < rows; r += layers {
			p.layerBits[r] = 1 << layer
		}
	}
}

// finish gives a column the edges from first on, and returns them.
func (p *part) finish(column, first int) []placed {
	p.columns[column] = interval{uint16(first), uint16(len(p.edges))}
	return p.edges[first:]
}

// deal gives a column the first rows of the deck that lie in different layers.
func (p *part) deal(r *random, column, degree int) []placed {
	first, deck, top, edges := len(p.edges), p.deck, p.dealt, p.edges
	var taken uint64
	for i, end := top, top+min(degree, p.layers); top < end; i++ {
		if i == len(deck) {
			deck = shuffled(r, deck, p.rows)
		}
		// Cards that were passed over stay useless to this column, so the scan never goes back.
		row := deck[i]
		if layer := p.layerBits[row%512]; taken&layer == 0 {
			taken |= layer
			edges, deck[i] = append(edges, placed{row: row}), deck[top]
			top++
		}
	}
	p.deck, p.dealt, p.edges = deck, top, edges
	return p.finish(column, first)
}

// flatten appends the part's edges to a code, ordered by layer, row and column.
func (p *part) flatten(c *Code, s *skeleton) {
	var next, twist [512]uint16
	for _, e := range p.edges {
		next[e.row%512]++
	}
	total, firstRow := uint16(0), len(s.rowEnds)
	if firstRow > 0 {
		total = s.rowEnds[firstRow-1]
	}
	s.splitting = append(s.splitting, make([]uint16, p.rows)...)
	for layer := range p.layers {
		for r, turn := layer, 0; r < p.rows; r, turn = r+p.layers, turn+layer {
			// Turning a whole row changes nothing until rows merge: then two links of the chain close no cycle.
			next[r], twist[r], total = total, uint16(turn), total+next[r]
			s.splitting[firstRow+r], s.rowEnds = uint16(len(s.rowEnds)), append(s.rowEnds, total)
		}
		s.layerEnds = append(s.layerEnds, uint16(len(s.rowEnds)))
	}
	for column, own := range p.columns[:c.Columns] {
		// Turning a whole column keeps the chain from joining neighbouring pixels, which go wrong together.
		turn := uint16(column * (column + 1) / 2)
		for _, e := range p.edges[own.first:own.end] {
			r := e.row % 512
			c.edges[next[r]] = uint16(column)<<6 | (e.shift+twist[r]+turn)&63
			next[r]++
		}
	}
}
