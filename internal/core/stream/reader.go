package stream

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"

	"github.com/parallax/parallax/internal/core/scheme"
)

// Castagnoli is the table of every stream's checksum.
var Castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A Reader consumes untrusted bytes. After an error it returns zeros.
type Reader struct {
	all, rest []byte
	bit       int // bits of rest[0] already consumed
	err       error
}

// NewReader starts at the first byte of b.
func NewReader(b []byte) Reader { return Reader{all: b, rest: b} }

// Err returns the first error.
func (r *Reader) Err() error { return r.err }

// Len is the number of bytes left.
func (r *Reader) Len() int { return len(r.rest) }

// Fail records an error, unless there is one already.
func (r *Reader) Fail(err error) {
	if r.err == nil {
		r.rest, r.err = nil, err
	}
}

// Bytes returns the next n bytes, or nil.
func (r *Reader) Bytes(n int) []byte {
	if n > len(r.rest) {
		r.Fail(ErrCut)
		return nil
	}
	b := r.rest[:n:n]
	r.rest = r.rest[n:]
	return b
}

// Number returns a varint that is at most limit.
func (r *Reader) Number(name string, limit int) int {
	v, n := binary.Uvarint(r.rest)
	switch {
	case r.err != nil:
	case n == 0:
		r.Fail(ErrCut)
	case n < 0 || v > uint64(limit):
		r.Fail(Damaged("its " + name + " is out of range"))
	default:
		r.rest = r.rest[n:]
		return int(v)
	}
	return 0
}

// Choice returns a varint that names an entry of a list to which later releases may add.
func (r *Reader) Choice(name string, last int) int {
	v := r.Number(name, math.MaxInt32)
	if v > last {
		r.Fail(Newer(name, v))
		return 0
	}
	return v
}

// Block returns bytes that follow their length.
func (r *Reader) Block(name string, limit int) []byte { return r.Bytes(r.Number(name, limit)) }

// Finish reads the checksum that ends a stream, and returns the verdict on the whole.
func (r *Reader) Finish() error {
	r.Bytes(crc32.Size)
	end := len(r.all) - len(r.rest)
	// Damage can look like a field that is too large or too new.
	believable := !errors.Is(r.err, ErrLimit) && !errors.Is(r.err, scheme.ErrNewer)
	switch {
	case r.err != nil && (believable || checksumMatches(r.all)):
		return r.err
	case !checksumMatches(r.all[:end]):
		return Damaged("its checksum does not match")
	case end < len(r.all):
		return Damaged(fmt.Sprintf("%d bytes follow its end", len(r.all)-end))
	}
	return nil
}

func checksumMatches(b []byte) bool {
	end := len(b) - crc32.Size
	return binary.LittleEndian.Uint32(b[end:]) == crc32.Checksum(b[:end], Castagnoli)
}
