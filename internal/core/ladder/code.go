package ladder

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
)

const (
	// MaxLayers bounds the layers of any code.
	MaxLayers = maxCoreLayers + maxExtensionLayers
	// MaxMeanDegree bounds the edges a column, and so the time and memory, of any family.
	MaxMeanDegree = 6
)

// A Code is the ladder of one family at one length. It is immutable.
type Code struct {
	Columns int

	edges     []uint16 // column<<6 | shift, layer after layer
	layerEnds []int    // the index of the edge after each layer's last
	// ends has, for each syndrome word, the edge after the last of those whose XOR it holds.
	ends []uint16
	cuts []cut // the same in the order of the edges

	findPivots sync.Once
	pivots     []pivotRow
}

type cut struct{ end, word uint16 }

var cache [FamilyCount][kernel.MaxColumns + 1]atomic.Pointer[Code]

// Get returns the code of a numbered family, which may be twisted.
func Get(number, columns int) *Code {
	family, twist := Untwist(number)
	if twist > 0 {
		return new(twister).twist(Get(family, columns), twist)
	}
	entry := &cache[family][columns]
	if entry.Load() == nil {
		entry.Store(build(family, columns))
	}
	return entry.Load()
}

func build(family, columns int) *Code {
	if family < OriginalCount {
		return originals[family].build(columns)
	}
	return designs[family].Build(columns)
}

// MaxEdges bounds the edges of any code with that many columns.
func MaxEdges(columns int) int { return MaxMeanDegree*columns + MaxLayers }

// Columns is the number of columns that hold n bits.
func Columns(n int) int { return (n + kernel.Lanes - 1) / kernel.Lanes }

func rotated(word []uint64, edge uint16) uint64 {
	return bits.RotateLeft64(word[edge>>6], -int(edge))
}

// Syndromes writes the whole syndrome of word, Columns words, to dst.
func (c *Code) Syndromes(dst, word []uint64) {
	s := summations.Get().(*summation)
	copy(s.columns[:], word)
	first := 0
	for _, end := range c.layerEnds {
		s.addLayer(s.sums[first:end], c.edges[first:end])
		first = end
	}
	for i, end := range c.ends[:min(len(dst), c.Columns)] {
		dst[i] = s.sums[(end-1)%edgeSlots]
	}
	summations.Put(s)
}

// A summation has the XOR of a layer's edges up to each one. It stores them all, in order,
// since loads may have to wait for a store whose place is looked up.
type summation struct {
	columns [1 << 10]uint64 // one for any edge, which spares a bounds check
	sums    [edgeSlots]uint64
}

var summations = sync.Pool{New: func() any { return new(summation) }}

//go:noinline
func (s *summation) addLayer(sums []uint64, edges []uint16) {
	sum, columns := uint64(0), s.columns[:]
	for ; len(edges) >= 4 && len(sums) >= 4; sums, edges = sums[4:], edges[4:] {
		a, b, c, d := rotated(columns, edges[0]), rotated(columns, edges[1]), rotated(columns, edges[2]), rotated(columns, edges[3])
		sums[0], sums[1], sums[2], sums[3], sum = sum^a, sum^a^b, sum^a^b^c, sum^a^b^c^d, sum^a^b^c^d
	}
	for e, edge := range edges {
		sum ^= rotated(columns, edge)
		sums[e] = sum
	}
}

// A row is a run of edges and the XOR of their rotated columns.
type row struct {
	first, end int
	syndrome   uint64
	endsLayer  bool
}

// rows yields the rows of the rung len(syndromes), layer after layer.
func (c *Code) rows(syndromes []uint64, yield func(row)) {
	// Which cuts a rung has is as good as random, so they are picked without a branch.
	var made [512]cut
	count := 0
	for _, cut := range c.cuts {
		made[count&511] = cut
		count += int(uint(int(cut.word)-len(syndromes)) >> (bits.UintSize - 1))
	}
	layer, first, before := 0, 0, uint64(0)
	for _, cut := range made[:count] {
		end, sum := int(cut.end), syndromes[cut.word]
		r := row{first, end, sum ^ before, end == c.layerEnds[layer]}
		yield(r)
		if first, before = end, sum; r.endsLayer {
			layer, before = layer+1, 0
		}
	}
}

// Solve recovers a codeword from its whole syndrome by back-substitution: at the top
// rung, each column is the highest of exactly one row.
func (c *Code) Solve(syndromes []uint64) []uint64 {
	word := make([]uint64, c.Columns)
	c.SolveInto(word, syndromes)
	return word
}

// SolveInto is Solve without the allocation.
func (c *Code) SolveInto(word, syndromes []uint64) {
	var ends [512]uint64 // the last stands for the start of a layer
	copy(ends[:], syndromes[:c.Columns])
	for column, p := range c.pivotRows() {
		sum := ends[p.before&511] ^ ends[p.after&511]
		for _, edge := range c.edges[p.first:p.last] {
			sum ^= rotated(word, edge)
		}
		word[column] = bits.RotateLeft64(sum, int(c.edges[p.last]&63))
	}
}

// A pivotRow is the row of the top rung whose last edge is on a column: its edges, and the words at its ends.
type pivotRow struct{ first, last, before, after uint16 }

// pivotRows has one for each column. Few codes are ever solved, so they are found when first needed.
func (c *Code) pivotRows() []pivotRow {
	c.findPivots.Do(func() {
		const layerStart = 511
		c.pivots = make([]pivotRow, c.Columns)
		previous, layer := cut{word: layerStart}, 0
		for _, cut := range c.cuts {
			c.pivots[c.edges[cut.end-1]>>6] = pivotRow{previous.end, cut.end - 1, previous.word, cut.word}
			if previous = cut; int(cut.end) == c.layerEnds[layer] {
				previous.word, layer = layerStart, layer+1
			}
		}
	})
	return c.pivots
}

// A Check says that the XOR of some bits is Value.
type Check struct {
	Bits  []int
	Value uint8
}

// Checks returns the parity checks of the rung len(syndromes).
func (c *Code) Checks(syndromes []uint64) (checks []Check) {
	c.rows(syndromes, func(r row) {
		for lane := range kernel.Lanes {
			check := Check{Value: uint8(r.syndrome >> lane & 1)}
			for _, edge := range c.edges[r.first:r.end] {
				check.Bits = append(check.Bits, int(edge)&^63+(int(edge)+lane)&63)
			}
			checks = append(checks, check)
		}
	})
	return checks
}

// RowLengths returns, layer by layer, the number of edges in each row of a rung.
func (c *Code) RowLengths(rung int) (layers [][]int) {
	var lengths []int
	c.rows(make([]uint64, rung), func(r row) {
		if lengths = append(lengths, r.end-r.first); r.endsLayer {
			layers, lengths = append(layers, lengths), nil
		}
	})
	return layers
}

// graph lays out the rung len(syndromes) in dst as kernel.Propagate reads it.
func (c *Code) graph(dst []byte, syndromes []uint64) (graph []byte, layers, edges int) {
	rows := len(syndromes)
	if layers = min(rows, len(c.layerEnds)); layers > 0 {
		edges = c.layerEnds[layers-1]
	}
	graph = dst[:kernel.GraphBytes(layers, rows, edges)]
	rowEnds, layerEnds, i := graph[8*rows:], graph[12*rows:], 0
	c.rows(syndromes, func(r row) {
		binary.LittleEndian.PutUint64(graph[8*i:], r.syndrome)
		binary.LittleEndian.PutUint32(rowEnds[4*i:], uint32(r.end))
		if i++; r.endsLayer {
			binary.LittleEndian.PutUint32(layerEnds, uint32(i))
			layerEnds = layerEnds[4:]
		}
	})
	clear(layerEnds[copy(layerEnds, engine.Bytes(c.edges[:edges])):])
	return graph, layers, edges
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Checksum tells a codeword from others with the same syndrome.
func Checksum(word []uint64) uint32 { return crc32.Checksum(engine.Bytes(word), castagnoli) }
