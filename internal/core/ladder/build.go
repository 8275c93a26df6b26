package ladder

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/parallax/parallax/internal/core/kernel"
)

// Build constructs the design's code of the given length. docs/format-codes.md
// specifies every step, since stored streams depend on each edge.
func (d Design) Build(columns int) *Code {
	b := builders.Get().(*builder)
	defer builders.Put(b)
	rows, coreRows := d.BaseRung(columns), baseRung(d.Core, columns)
	b.random = random(columns<<32 | d.Rate<<16 | d.Classes[0].Degree)
	b.order = shuffled(&b.random, b.order[:0], columns-rows)
	b.placeCore(d, columns, coreRows)
	if rows > coreRows {
		b.placeExtension(d, rows-coreRows)
	}

	s := &b.skeleton
	s.rowEnds, s.layerEnds, s.splitting = s.rowEnds[:0], s.layerEnds[:0], shuffled(&b.random, s.splitting[:0], rows)
	b.core.flatten(&b.sorted, columns, s)
	if rows > coreRows {
		b.extension.flatten(&b.sorted, columns, s)
	}
	c := &Code{Columns: columns, edges: slices.Clone(b.sorted[:s.rowEnds[rows-1]])}
	c.cutRungs(*s)
	return c
}

const (
	// lightDegree is the most edges with which a column can be in a codeword of low weight.
	lightDegree = 4
	maxBlocks   = 16
)

// A builder places the edges of the base rung.
type builder struct {
	random          random
	core, extension part
	order           []uint16 // the columns outside the chain, class after class
	skeleton        skeleton
	sorted          [edgeSlots]uint16

	// The chain joins neighbouring rows lane to lane, so it is blocks of rows that must not meet twice.
	// differences[a][b] has a bit for each difference of shifts that a light column has between two blocks.
	block       [rowSlots]uint8
	differences [maxBlocks][maxBlocks]uint64
}

var builders = sync.Pool{New: func() any { return new(builder) }}

// placeCore makes a lower triangle of the chain, whose column r is on rows r and r+1 and
// perhaps a third. It then deals rows to one class after another, so that all get the same mix.
func (b *builder) placeCore(d Design, columns, rows int) {
	core, free := &b.core, len(b.order)
	core.start(rows, min(d.Layers, rows))
	blocks := min(rows, 4+columns/48)
	for r := range rows {
		b.block[r] = uint8(r * blocks / rows)
	}
	b.differences = [maxBlocks][maxBlocks]uint64{}

	var loaded [kernel.MaxColumns]bool
	for r := range rows {
		first := core.count
		core.add(r)
		if r+1 < rows {
			core.add(r + 1)
		}
		if third := min(r+core.layers/2+1, rows-1); third > r+1 && portion(d.Chain.Degree, r) > 2 {
			core.add(third)
			loaded[third] = true
		}
		b.shiftApart(core.finish(free+r, first), 2)
	}
	all := shuffled(&b.random, core.deck, rows)
	core.deck = all[:0]
	for _, r := range all {
		if !loaded[r] {
			core.deck = append(core.deck, r)
		}
	}

	order := b.order
	for class, size := range d.sizes(free) {
		for i, column := range order[:size] {
			if edges := core.deal(&b.random, int(column), portion(d.Classes[class].Degree, i)); len(edges) <= lightDegree {
				b.shiftApart(edges, 0)
			} else {
				b.shiftAtRandom(edges)
			}
		}
		order = order[size:]
	}
}

// portion is the i-th of the whole numbers whose mean is mean/Whole.
func portion(mean, i int) int { return (i+1)*mean/Whole - i*mean/Whole }

// placeExtension shares the extension's edges among the core's columns, and gives each row a column of its own.
func (b *builder) placeExtension(d Design, rows int) {
	extension, free, chain := &b.extension, len(b.order), b.core.rows
	sizes, edges := d.sizes(free), rows*d.Reach/Whole
	total, strongest := (chain-1)*d.Chain.Pull, d.Chain.Pull
	for class, size := range sizes {
		if total += size * d.Classes[class].Pull; size > 0 {
			strongest = max(strongest, d.Classes[class].Pull)
		}
	}
	total += strongest
	highest := edges*strongest/total + 1
	extension.start(rows, min(highest+highest/8, maxExtensionLayers, rows))

	pulled, dealt := 0, 0
	place := func(column, pull int) {
		pulled += pull
		degree := edges*pulled/total - dealt
		dealt += degree
		b.shiftAtRandom(extension.deal(&b.random, column, degree))
	}
	order := b.order
	for class, size := range sizes {
		for _, column := range order[:size] {
			place(int(column), d.Classes[class].Pull)
		}
		order = order[size:]
	}
	for r := range chain - 1 {
		place(free+r, d.Chain.Pull)
	}
	// The chain's last column has one edge in the core, so words of low weight would end there.
	place(free+chain-1, strongest)
	for r := range rows {
		extension.add(r)
		extension.finish(free+chain+r, extension.count-1)
	}
}

func (b *builder) shiftAtRandom(edges []uint16) {
	r := b.random
	for i := range edges {
		edges[i] |= uint16(r.below(kernel.Lanes))
	}
	b.random = r
}

// shiftApart gives a column's edges, after the fixed ones, shifts that close no short cycle if any can.
func (b *builder) shiftApart(edges []uint16, fixed int) {
	var earlier [lightDegree]struct{ block, shift uint }
	for i, edge := range edges {
		own, shift := uint(b.block[edge>>6%rowSlots]%maxBlocks), uint(0)
		sets, others := &b.differences[own], earlier[:i]
		if i >= fixed {
			var closing uint64
			for _, e := range others {
				closing |= bits.RotateLeft64(sets[e.block%maxBlocks], int(e.shift))
			}
			shift = uint(nextOpen(closing, b.random.below(kernel.Lanes)))
		}
		for _, e := range others {
			mark(&sets[e.block%maxBlocks], int(shift-e.shift))
			mark(&b.differences[e.block%maxBlocks][own], int(e.shift-shift))
		}
		edges[i], earlier[i].block, earlier[i].shift = edge|uint16(shift), own, shift
	}
}

// nextOpen advances a shift cyclically to the first that is not closing. If all are, it stays.
func nextOpen(closing uint64, shift int) int {
	return (shift + bits.TrailingZeros64(bits.RotateLeft64(^closing, -shift))) & 63
}

// mark sets a bit. A full set starts again, which spreads unavoidable cycles evenly.
func mark(set *uint64, bit int) {
	if *set |= 1 << (bit & 63); *set == ^uint64(0) {
		*set = 0
	}
}
