package ladder

import (
	"math/bits"

	"github.com/parallax/parallax/internal/core/kernel"
)

// build constructs the family's code of the given length. docs/format1.md
// specifies every step, since stored streams depend on each edge.
func (f original) build(columns int) *Code {
	rows := baseRung(f.Rate, columns)
	b := originalBuilder{
		random:  random(columns<<16 | f.Rate),
		rows:    rows,
		layers:  min(f.Layers, rows),
		edges:   make([][]placed, columns),
		storage: make([]placed, 0, MaxEdges(columns)),
	}
	for r := range rows {
		b.layerBits[r] = 1 << (r % b.layers)
	}
	b.placeChain(f.Thirds)
	b.placeFree(f.Shares)
	c, s := b.flatten()
	c.cutRungs(s)
	return c
}

type placed struct{ row, shift uint16 }

// An originalBuilder places the edges of the base rung. Row r is in layer r % layers.
type originalBuilder struct {
	random       random
	rows, layers int
	edges        [][]placed // by column
	storage      []placed
	deck         []int                     // rows in the order that they get further edges
	layerBits    [kernel.MaxColumns]uint32 // 1 << each row's layer
	// differences[a][b] has a bit for each difference of shifts between rows a
	// and b, modulo 128, in one column: using it again would close a 4-cycle.
	differences [128][128]uint64
}

// placeChain makes the last columns a lower triangle, so that the top rung is
// solvable: the column of row r touches rows r and r+1, and some a third.
func (b *originalBuilder) placeChain(thirds int) {
	reach := b.layers/2 + 1
	loaded := make([]bool, b.rows)
	for r := range b.rows {
		rows := append(make([]int, 0, 3), r)
		if r+1 < b.rows {
			rows = append(rows, r+1)
		}
		if r+reach < b.rows && (r+1)*thirds/originalWhole > r*thirds/originalWhole {
			rows = append(rows, r+reach)
			loaded[r+reach] = true
		}
		// Neighbouring columns of a lane hold neighbouring pixels, or one pixel's bits, which go
		// wrong together: no eight links lead back to a lane. And since merged rows close
		// cycles of two links, those twist by different amounts.
		twist := 1 + (r/b.layers+r%b.layers)%9
		b.place(len(b.edges)-b.rows+r, rows, 0, twist)
	}
	for _, r := range shuffled[int](&b.random, nil, b.rows) {
		if !loaded[r] {
			b.deck = append(b.deck, r)
		}
	}
}

// placeFree deals rows to the other columns one degree after another, so that
// every row gets about the same mix of degrees.
func (b *originalBuilder) placeFree(shares [len(originalDegrees)]int) {
	order := shuffled[int](&b.random, nil, len(b.edges)-b.rows)
	var rows []int
	done, share := 0, 0
	for class := len(originalDegrees) - 1; class >= 0; class-- {
		share += shares[class]
		for ; done < len(order)*share/originalWhole; done++ {
			rows = b.deal(rows[:0], min(originalDegrees[class], b.layers))
			b.place(order[done], rows)
		}
	}
}

// deal takes the first n rows of the deck that lie in different layers.
func (b *originalBuilder) deal(rows []int, n int) []int {
	var taken uint32
	for range n {
		i := 0
		for ; ; i++ {
			if i == len(b.deck) {
				b.deck = shuffled(&b.random, b.deck, b.rows)
			}
			if layer := b.layerBits[b.deck[i]]; taken&layer == 0 {
				taken |= layer
				break
			}
		}
		rows = append(rows, b.deck[i])
		b.deck[i] = b.deck[0]
		b.deck = b.deck[1:]
	}
	return rows
}

// place joins a column to rows. Shifts beyond the fixed ones are random, and avoid 4-cycles where they can.
func (b *originalBuilder) place(column int, rows []int, fixed ...int) {
	first := len(b.storage)
	for i, r := range rows {
		var closing uint64
		for _, e := range b.storage[first:] {
			closing |= bits.RotateLeft64(b.differences[r&127][e.row&127], int(e.shift))
		}
		shift := nextOpen(closing, b.random.below(kernel.Lanes))
		if i < len(fixed) {
			shift = fixed[i]
		}
		for _, e := range b.storage[first:] {
			mark(&b.differences[r&127][e.row&127], shift-int(e.shift))
			mark(&b.differences[e.row&127][r&127], int(e.shift)-shift)
		}
		b.storage = append(b.storage, placed{uint16(r), uint16(shift)})
	}
	b.edges[column] = b.storage[first:]
}

// flatten orders the edges by layer, row and column.
func (b *originalBuilder) flatten() (c *Code, s skeleton) {
	c = &Code{Columns: len(b.edges), edges: make([]uint16, len(b.storage))}
	next := make([]int, b.rows)
	for _, e := range b.storage {
		next[e.row]++
	}
	total := 0
	s.splitting = make([]uint16, b.rows)
	for layer := range b.layers {
		for r := layer; r < b.rows; r += b.layers {
			next[r], total = total, total+next[r]
			s.splitting[r], s.rowEnds = uint16(len(s.rowEnds)), append(s.rowEnds, uint16(total))
		}
		s.layerEnds = append(s.layerEnds, uint16(len(s.rowEnds)))
	}
	for column, edges := range b.edges {
		for _, e := range edges {
			c.edges[next[e.row]] = uint16(column)<<6 | e.shift
			next[e.row]++
		}
	}
	return c, s
}
