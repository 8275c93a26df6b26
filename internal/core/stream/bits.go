package stream

import "math/bits"

// Bits returns n bits, lowest first.
func (r *Reader) Bits(n int) (v int) {
	for i := range n {
		if len(r.rest) == 0 {
			r.Fail(ErrCut)
			return 0
		}
		v |= int(r.rest[0]>>r.bit&1) << i
		if r.bit = (r.bit + 1) % 8; r.bit == 0 {
			r.rest = r.rest[1:]
		}
	}
	return v
}

// Unary counts zeros up to a one. It stops after limit zeros, and then returns more than limit.
func (r *Reader) Unary(limit int) (n int) {
	for n <= limit && r.Bits(1) == 0 && r.err == nil {
		n++
	}
	return n
}

// Golomb reads an Exp-Golomb code with that many low bits. A number over limit may be left half read.
func (r *Reader) Golomb(low, limit int) int {
	size := low + r.Unary(bits.Len(uint(limit)))
	return 1<<size + r.Bits(size) - 1<<low
}

// Align skips to the next whole byte.
func (r *Reader) Align() { r.Bits(-r.bit & 7) }

// A BitWriter appends what Reader.Bits reads.
type BitWriter struct {
	Bytes []byte
	count int
}

// Bits writes the lowest n bits of v.
func (w *BitWriter) Bits(v, n int) {
	for i := range n {
		if w.count%8 == 0 {
			w.Bytes = append(w.Bytes, 0)
		}
		w.Bytes[len(w.Bytes)-1] |= byte(v>>i&1) << (w.count % 8)
		w.count++
	}
}

// Unary writes n zeros and a one.
func (w *BitWriter) Unary(n int) {
	w.Bits(0, n)
	w.Bits(1, 1)
}

// Golomb writes a number from 0 up in the Exp-Golomb code with that many low bits.
func (w *BitWriter) Golomb(v, low int) {
	code := v + 1<<low
	size := bits.Len(uint(code)) - 1
	w.Unary(size - low)
	w.Bits(code, size)
}

// Shortest writes, in size bits, the variant from 0 to count−1 with which write
// takes the least room, and then writes that. write reports whether it could.
func (w *BitWriter) Shortest(size, count int, write func(w *BitWriter, variant int) bool) {
	best, least := 0, -1
	for variant := range count {
		var trial BitWriter
		if write(&trial, variant) && (least < 0 || trial.count < least) {
			best, least = variant, trial.count
		}
	}
	w.Bits(best, size)
	write(w, best)
}
