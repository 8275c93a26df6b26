package inflate

import "encoding/binary"

// An input reads bits, lowest first. Past its end it gives zeros, and overrun tells if any were taken.
type input struct {
	next  func() ([]byte, bool)
	piece []byte
	// Above its count of bits, bits may hold some of the piece's next ones.
	bits    uint64
	count   uint
	padding uint // zeros that were added
}

// refill brings the count to at least 56, from a piece that has a whole word.
func refill(piece []byte, bits uint64, count uint) ([]byte, uint64, uint) {
	return piece[7-count>>3&7:], bits | binary.LittleEndian.Uint64(piece)<<(count&63), count | 56
}

// hasPiece moves on to a piece that is not empty, if there is one.
func (in *input) hasPiece() bool {
	for more := in.padding == 0; more && len(in.piece) == 0; {
		in.piece, more = in.next()
	}
	return len(in.piece) > 0
}

// need brings the count to at least n, which is at most 16.
func (in *input) need(n uint) {
	for ; in.count < n; in.count += 8 {
		if in.hasPiece() {
			in.bits, in.piece = in.bits|uint64(in.piece[0])<<in.count, in.piece[1:]
		} else {
			in.padding += 8
		}
	}
}

func (in *input) take(n uint) int {
	in.need(n)
	v := in.bits & (1<<n - 1)
	in.bits, in.count = in.bits>>n, in.count-n
	return int(v)
}

func (in *input) align() { in.take(in.count % 8) }

// takeBytes fills p from an input that is aligned.
func (in *input) takeBytes(p []byte) {
	for len(p) > 0 {
		if in.count == 0 && in.hasPiece() {
			n := copy(p, in.piece)
			in.bits, in.piece, p = 0, in.piece[n:], p[n:]
		} else {
			p[0], p = byte(in.take(8)), p[1:]
		}
	}
}

func (in *input) overrun() bool { return in.padding > in.count }
