package format2

import (
	"encoding/binary"

	"github.com/parallax/parallax/internal/core/stream"
)

func appendNumbers(b []byte, numbers ...int) []byte {
	for _, v := range numbers {
		b = binary.AppendUvarint(b, uint64(v))
	}
	return b
}

func appendBlock(b, block []byte) []byte { return append(appendNumbers(b, len(block)), block...) }

// A bitWriter is the inverse of stream.Reader.Bits.
type bitWriter struct {
	bytes []byte
	count int
}

func (w *bitWriter) write(v, n int) {
	for i := range n {
		if w.count%8 == 0 {
			w.bytes = append(w.bytes, 0)
		}
		w.bytes[len(w.bytes)-1] |= byte(v>>i&1) << (w.count % 8)
		w.count++
	}
}

// unary writes n zeros and a one.
func (w *bitWriter) unary(n int) {
	w.write(0, n)
	w.write(1, 1)
}

// readUnary stops after limit zeros, and then returns more than limit.
func readUnary(r *stream.Reader, limit int) (n int) {
	for n <= limit && r.Bits(1) == 0 && r.Err() == nil {
		n++
	}
	return n
}

// shortest writes, in size bits, the variant from 0 to count−1 with which write
// takes the least room, and then writes that. write reports whether it could.
func (w *bitWriter) shortest(size, count int, write func(w *bitWriter, variant int) bool) {
	best, least := 0, -1
	for variant := range count {
		var trial bitWriter
		if write(&trial, variant) && (least < 0 || trial.count < least) {
			best, least = variant, trial.count
		}
	}
	w.write(best, size)
	write(w, best)
}
