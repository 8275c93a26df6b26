package joint

import (
	"encoding/binary"

	"github.com/parallax/parallax/internal/core/kernel"
)

// splitPlanes fills a codeword with the low planes of its slots' symbols.
func splitPlanes(word []uint64, symbols []byte) {
	planes := len(word) * kernel.Lanes / len(symbols)
	clear(word)
	for i := 0; i < len(symbols); i += 8 {
		bytes := transposed(binary.LittleEndian.Uint64(symbols[i:]))
		for p := range planes {
			word[i/kernel.Lanes*planes+p] |= bytes >> (8 * p) & 0xff << (i % kernel.Lanes)
		}
	}
}

// joinPlanes undoes splitPlanes.
func joinPlanes(symbols []byte, word []uint64) {
	planes := len(word) * kernel.Lanes / len(symbols)
	for i := 0; i < len(symbols); i += 8 {
		var bytes uint64
		for p := range planes {
			bytes |= word[i/kernel.Lanes*planes+p] >> (i % kernel.Lanes) & 0xff << (8 * p)
		}
		binary.LittleEndian.PutUint64(symbols[i:], transposed(bytes))
	}
}

// transposed exchanges the bytes and bits of an 8×8 matrix.
func transposed(m uint64) uint64 {
	t := (m ^ m>>7) & 0x00aa00aa00aa00aa
	m ^= t ^ t<<7
	t = (m ^ m>>14) & 0x0000cccc0000cccc
	m ^= t ^ t<<14
	t = (m ^ m>>28) & 0x00000000f0f0f0f0
	return m ^ t ^ t<<28
}
