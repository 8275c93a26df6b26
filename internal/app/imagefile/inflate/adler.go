package inflate

import (
	"encoding/binary"
	"slices"
)

// An adler is the Adler-32 of some bytes. That of none is 1.
type adler uint32

// add takes a word at a time, where hash/adler32 takes a byte.
func (s adler) add(data []byte) adler {
	const modulus, evenBytes = 65521, 0x00ff00ff00ff00ff
	a, b := uint64(s&0xffff), uint64(s>>16)
	for part := range slices.Chunk(data, 1<<20) {
		for ; len(part) >= 8; part = part[8:] {
			word := binary.LittleEndian.Uint64(part)
			even, odd := word&evenBytes, word>>8&evenBytes
			// The top 16 bits of each product are a weighted sum of four bytes.
			b += 8*a + (even*0x0008000600040002+odd*0x0007000500030001)>>48
			a += (even + odd) * 0x0001000100010001 >> 48
		}
		for _, v := range part {
			a += uint64(v)
			b += a
		}
		a, b = a%modulus, b%modulus
	}
	return adler(b<<16 | a)
}
