package inflate

import (
	"bytes"
	"math/bits"
	"slices"
	"sync"
)

const (
	longestCode = 15
	tableBits   = 11
	tableMask   = 1<<tableBits - 1

	endOfBlock, mostLiterals, mostDistances = 256, 286, 30
)

// An entry is what some bits mean, which is one symbol or two literals. Zero means nothing. From its low end it has
// the bits of all its literals, their number, the bits of its first symbol, the extra bits, and then
// the literals, or else a copy's least value and the flags.
type entry uint32

const (
	oneLiteral entry = 1 << 6
	isEnd      entry = 1 << 30 // in the literals' code
	isCopy     entry = 1 << 31
)

func (e entry) literalBits() uint { return uint(e & 63) }
func (e entry) literals() int     { return int(e >> 6 & 3) }
func (e entry) bits() uint        { return uint(e >> 8 & 15) }
func (e entry) extraBits() uint   { return uint(e >> 12 & 15) }
func (e entry) bytes() uint16     { return uint16(e >> 16) }
func (e entry) value() int        { return int(e &^ isCopy >> 16) }

func (e entry) withLength(length byte) entry {
	return e | entry(length)<<8 | entry(int(length)*e.literals())
}

// withExtra takes a copy's code and its extra bits.
func (e entry) withExtra(bits uint64) (value int, rest uint64) {
	bits >>= e.bits()
	return e.value() + int(bits&(1<<e.extraBits()-1)), bits >> e.extraBits()
}

// The meanings of each alphabet's symbols. The fixed codes have two more than may be used.
var literalMeanings, distanceMeanings = func() (literals [mostLiterals + 2]entry, distances [mostDistances + 2]entry) {
	for i := range endOfBlock {
		literals[i] = entry(i)<<16 | oneLiteral
	}
	copies := func(meanings []entry, least, perExtraBit int) {
		for i := range meanings {
			extra := max(i/perExtraBit-1, 0)
			meanings[i], least = entry(least<<16|extra<<12)|isCopy, least+1<<extra
		}
	}
	copies(literals[endOfBlock+1:mostLiterals-1], 3, 4)
	copies(distances[:mostDistances], 1, 2)
	literals[endOfBlock], literals[mostLiterals-1] = isEnd, 258<<16|isCopy
	return literals, distances
}()

// A code is a canonical Huffman code.
type code struct {
	table [1 << tableBits]entry // zero where the code is longer
	// sorted has the entries in the order of their codes, and counts how many have each length.
	sorted [len(literalMeanings)]entry
	counts [longestCode + 1]int
}

// build reports whether the lengths make a code. Like zlib, it allows none or one bit in place of a complete one.
func (c *code) build(lengths []byte, meanings []entry) bool {
	clear(c.counts[:])
	for _, length := range lengths {
		c.counts[length]++
	}
	var next [longestCode + 1]int
	used, room := 0, 1
	for length := 1; length <= longestCode; length++ {
		next[length], used, room = used, used+c.counts[length], 2*room-c.counts[length]
	}
	if room != 0 && (used > 1 || used != c.counts[1]) {
		return false
	}
	for symbol, length := range lengths {
		if length > 0 {
			c.sorted[next[length]] = meanings[symbol].withLength(length)
			next[length]++
		}
	}
	c.table[0] = 0
	word, entries := uint16(0), c.sorted[:]
	for length := 1; length <= tableBits; length++ {
		copy(c.table[1<<(length-1):], c.table[:1<<(length-1)])
		for _, e := range entries[:c.counts[length]] {
			c.table[bits.Reverse16(word)], word = e, word+1<<(16-length)
		}
		entries = entries[c.counts[length]:]
	}
	return true
}

// pairLiterals makes an entry hold two literals where both fit. It goes down, so it reads only entries that hold one.
func (c *code) pairLiterals() {
	for i := tableMask; i >= 0; i-- {
		first := c.table[i]
		second := c.table[i>>first.bits()&tableMask]
		pair := first + second&0xff + second>>16<<24
		if first&second&oneLiteral == 0 {
			pair = first
		}
		if pair.literalBits() > tableBits {
			pair = first
		}
		c.table[i] = pair
	}
}

// decode takes the first symbol of the entry that it returns.
func (in *input) decode(c *code) entry {
	in.need(longestCode)
	e := c.table[in.bits&tableMask]
	if e == 0 {
		e = c.search(in.bits)
	}
	in.take(e.bits())
	return e
}

func (c *code) search(bits uint64) entry {
	word, first := 0, 0
	for _, count := range c.counts[1:] {
		if word, bits = word+int(bits&1), bits>>1; word < count {
			return c.sorted[first+word]
		}
		word, first = 2*(word-count), first+count
	}
	return 0
}

// fixedCodes returns those of the literals and of the distances.
var fixedCodes = sync.OnceValue(func() *[2]code {
	run := func(length byte, count int) []byte { return bytes.Repeat([]byte{length}, count) }
	codes := new([2]code)
	codes[0].build(slices.Concat(run(8, 144), run(9, 112), run(7, 24), run(8, 8)), literalMeanings[:])
	codes[1].build(run(5, len(distanceMeanings)), distanceMeanings[:])
	return codes
})

// readCodes reads the header of a block that has its own.
func (r *Reader) readCodes() error {
	order := [...]int{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}
	literals, distances, described := r.take(5)+endOfBlock+1, r.take(5)+1, r.take(4)+4
	var lengths [mostLiterals + mostDistances]byte
	for _, symbol := range order[:described] {
		lengths[symbol] = byte(r.take(3))
	}
	if literals > mostLiterals || distances > mostDistances || !r.distances.build(lengths[:len(order)], literalMeanings[:]) ||
		!r.readLengths(&r.distances, lengths[:literals+distances]) ||
		!r.literals.build(lengths[:literals], literalMeanings[:]) || !r.distances.build(lengths[literals:][:distances], distanceMeanings[:]) {
		return errCorrupt
	}
	r.literals.pairLiterals()
	return nil
}

func (in *input) readLengths(c *code, lengths []byte) bool {
	const again, fewZeros, manyZeros = 16, 17, 18
	for i := 0; i < len(lengths); {
		e, length, count := in.decode(c), byte(0), 1
		switch symbol := e.value(); {
		case e == 0 || symbol == again && i == 0:
			return false
		case symbol == again:
			length, count = lengths[i-1], 3+in.take(2)
		case symbol == fewZeros:
			count = 3 + in.take(3)
		case symbol == manyZeros:
			count = 11 + in.take(7)
		default:
			length = byte(symbol)
		}
		if count > len(lengths)-i {
			return false
		}
		for ; count > 0; i, count = i+1, count-1 {
			lengths[i] = length
		}
	}
	return true
}
