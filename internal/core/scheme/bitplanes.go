package scheme

import "encoding/binary"

// BitplaneSlack is how far SplitBitplanes may read past its samples.
const BitplaneSlack = 8

// SplitBitplanes deals 64 × columns samples over the columns of eight
// codewords: sample i gives lane i/columns of column i%columns, so each column
// sees the whole run. Each plane needs room for columns rounded up to a multiple of 8.
func SplitBitplanes(planes *[8][]uint64, samples []byte, columns int) {
	// Transposing 64 lanes of 8 bytes leaves one word for each bit of each byte.
	var m [8][8]uint64
	for first := simd.split(planes, samples, columns); first < columns; first += 8 {
		for group := range 8 {
			rows := samples[8*group*columns+first:]
			load := func(i int) uint64 { return binary.LittleEndian.Uint64(rows[i*columns:]) }
			a, b, c, d, e, f, g, h := load(0), load(1), load(2), load(3), load(4), load(5), load(6), load(7)
			const ones, twos, fours = 0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f
			a, b = exchange(a, b, 1, ones)
			c, d = exchange(c, d, 1, ones)
			e, f = exchange(e, f, 1, ones)
			g, h = exchange(g, h, 1, ones)
			a, c = exchange(a, c, 2, twos)
			b, d = exchange(b, d, 2, twos)
			e, g = exchange(e, g, 2, twos)
			f, h = exchange(f, h, 2, twos)
			m[0][group], m[4][group] = exchange(a, e, 4, fours)
			m[1][group], m[5][group] = exchange(b, f, 4, fours)
			m[2][group], m[6][group] = exchange(c, g, 4, fours)
			m[3][group], m[7][group] = exchange(d, h, 4, fours)
		}
		for plane := range m {
			in, out := &m[plane], (*[8]uint64)(planes[plane][first:])
			const ones, twos, fours = 0x00ff00ff00ff00ff, 0x0000ffff0000ffff, 0x00000000ffffffff
			a, b := exchange(in[0], in[1], 8, ones)
			c, d := exchange(in[2], in[3], 8, ones)
			e, f := exchange(in[4], in[5], 8, ones)
			g, h := exchange(in[6], in[7], 8, ones)
			a, c = exchange(a, c, 16, twos)
			b, d = exchange(b, d, 16, twos)
			e, g = exchange(e, g, 16, twos)
			f, h = exchange(f, h, 16, twos)
			out[0], out[4] = exchange(a, e, 32, fours)
			out[1], out[5] = exchange(b, f, 32, fours)
			out[2], out[6] = exchange(c, g, 32, fours)
			out[3], out[7] = exchange(d, h, 32, fours)
		}
	}
}

// exchange swaps the bits of a above mask with those of b under it.
func exchange(a, b uint64, shift uint, mask uint64) (uint64, uint64) {
	t := (a>>shift ^ b) & mask
	return a ^ t<<shift, b ^ t
}
