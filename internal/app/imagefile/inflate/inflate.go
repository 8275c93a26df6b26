// Package inflate reads zlib streams (RFC 1950 and 1951) that are already in memory.
//
// Go's readers take their input a byte at a time, so as not to read past the stream's end, and decode
// one literal at a time. A photograph is nearly all literals, which this decodes in pairs.
package inflate

import (
	"encoding/binary"
	"errors"
	"io"
)

var (
	errHeader   = errors.New("the compressed data has a bad header")
	errCorrupt  = errors.New("the compressed data is corrupt")
	errChecksum = errors.New("the compressed data has a wrong checksum")
)

const (
	historyBytes = 32 << 10
	// A batch ends at the first symbol past windowBytes, whose copy writes whole words.
	windowBytes, windowSlack = historyBytes + 128<<10, 258 + 8
)

// A Reader decompresses one stream at a time. It is large, so it is worth reusing.
type Reader struct {
	input
	// step decodes some more, and is nil at the stream's end.
	step   func(*Reader) error
	err    error
	final  bool // the block is the last
	stored int  // bytes that are left of a stored block
	sum    adler

	literals, distances code
	// The bytes from read to written have not been returned yet. Those before are history.
	read, written int
	window        [windowBytes + windowSlack]byte
}

// Reset starts a stream that comes in pieces. After the last, next reports false.
func (r *Reader) Reset(next func() ([]byte, bool)) {
	r.input, r.step, r.err, r.sum, r.read, r.written = input{next: next}, (*Reader).readHeader, nil, 1, 0, 0
}

// Read implements io.Reader. It returns io.EOF only once the checksum has passed.
func (r *Reader) Read(p []byte) (int, error) {
	for r.read == r.written {
		if r.err != nil {
			return 0, r.err
		}
		if r.written >= windowBytes {
			r.written = copy(r.window[:], r.window[r.written-historyBytes:r.written])
			r.read = r.written
		}
		if r.err = r.step(r); r.overrun() {
			r.err, r.written = io.ErrUnexpectedEOF, r.read
		}
		r.sum = r.sum.add(r.window[r.read:r.written])
	}
	n := copy(p, r.window[r.read:r.written])
	r.read += n
	return n, nil
}

// HasTrailer reports whether any input follows a stream that has been read to its end.
func (r *Reader) HasTrailer() bool {
	r.take(8)
	return !r.overrun()
}

func (r *Reader) readHeader() error {
	const deflate, largestWindow, hasDictionary = 8, 7, 1 << 5
	method, flags := r.take(8), r.take(8)
	if method&15 != deflate || method>>4 > largestWindow || (method<<8|flags)%31 != 0 || flags&hasDictionary != 0 {
		return errHeader
	}
	r.step, r.final = (*Reader).startBlock, false
	return nil
}

func (r *Reader) startBlock() error {
	if r.final {
		return r.checkSum()
	}
	const stored, fixed, dynamic = 0, 1, 2
	r.final, r.step = r.take(1) == 1, (*Reader).decodeSymbols
	switch r.take(2) {
	case stored:
		r.align()
		if r.stored, r.step = r.take(16), (*Reader).copyStored; r.stored^r.take(16) == 0xffff {
			return nil
		}
	case fixed:
		r.literals, r.distances = fixedCodes()[0], fixedCodes()[1]
		return nil
	case dynamic:
		return r.readCodes()
	}
	return errCorrupt
}

func (r *Reader) checkSum() error {
	r.align()
	var sum adler
	for range 4 {
		sum = sum<<8 | adler(r.take(8))
	}
	if sum != r.sum {
		return errChecksum
	}
	return io.EOF
}

func (r *Reader) copyStored() error {
	n := min(r.stored, windowBytes-r.written)
	r.takeBytes(r.window[r.written:][:n])
	if r.written, r.stored = r.written+n, r.stored-n; r.stored == 0 {
		r.step = (*Reader).startBlock
	}
	return nil
}

// decodeSymbols goes on to the end of the block or of the window.
func (r *Reader) decodeSymbols() error {
	for r.written < windowBytes {
		if r.decodeCommonSymbols(); r.written >= windowBytes {
			break
		}
		e := r.decode(&r.literals)
		switch {
		case e.literals() > 0:
			r.window[r.written] = byte(e.bytes())
			r.written++
		case e&isEnd != 0:
			r.step = (*Reader).startBlock
			return nil
		default:
			length, d := e.value()+r.take(e.extraBits()), r.decode(&r.distances)
			distance := d.value() + r.take(d.extraBits())
			if e&d&isCopy == 0 || distance > r.written {
				return errCorrupt
			}
			r.written = r.repeat(r.written, length, distance)
		}
	}
	return nil
}

// decodeCommonSymbols keeps its state in registers, and stops before a symbol that is wrong, or is not
// in the tables, or is near the end of a piece.
func (r *Reader) decodeCommonSymbols() {
	piece, bits, count, at := r.piece, r.bits, r.count, r.written
	for len(piece) >= 8 && uint(at) < windowBytes {
		piece, bits, count = refill(piece, bits, count)
		e := r.literals.table[bits&tableMask]
		if e.literals() > 0 {
			// Any other entry counts as no literals and no bits, so a few lookups need no branch.
			out, n := (*[17]byte)(r.window[at:]), 0
			for range 56 / tableBits {
				binary.LittleEndian.PutUint16(out[n&15:n&15+2], e.bytes())
				bits, count, n = bits>>e.literalBits(), count-e.literalBits(), n+e.literals()
				e = r.literals.table[bits&tableMask]
			}
			at += n
			continue
		}
		length, rest := e.withExtra(bits)
		d := r.distances.table[rest&tableMask]
		distance, rest := d.withExtra(rest)
		if e&d&isCopy == 0 || distance > at {
			break
		}
		bits, count, at = rest, count-e.bits()-e.extraBits()-d.bits()-d.extraBits(), r.repeat(at, length, distance)
	}
	r.piece, r.bits, r.count, r.written = piece, bits, count, at
}

// repeat copies earlier bytes of the window, and returns where the copy ends.
func (r *Reader) repeat(at, length, distance int) (end int) {
	if end = at + length; distance < 8 {
		for ; at < end; at++ {
			r.window[at] = r.window[at-distance]
		}
	}
	for ; at < end; at += 8 {
		*(*[8]byte)(r.window[at:]) = *(*[8]byte)(r.window[at-distance:])
	}
	return end
}
