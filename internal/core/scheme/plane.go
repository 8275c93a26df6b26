package scheme

import "encoding/binary"

// A Plane reads one channel of a tile in place, as the ranks of its levels.
type Plane struct {
	// Pix starts at the channel's first sample.
	Pix []byte
	// PixelBytes and RowBytes are the distances between samples.
	PixelBytes, RowBytes int
	// Wide samples have two bytes, big-endian.
	Wide bool
	// Ranks maps a sample to its rank. It is nil where they are equal.
	Ranks []uint16
}

// Gather reads the ranks at columns x, x+step, … of row y: their low bytes into
// low and, unless it is nil, their high bytes into high.
func (p *Plane) Gather(low, high []byte, x, y, step int) {
	pix, stride := p.Pix[y*p.RowBytes+x*p.PixelBytes:], step*p.PixelBytes
	if !p.Wide {
		gatherBytes(low, pix, stride)
		for i := 0; p.Ranks != nil && i < len(low); i++ {
			low[i] = byte(p.Ranks[low[i]])
		}
		return
	}
	for i := range low {
		v := binary.BigEndian.Uint16(pix[i*stride:])
		if p.Ranks != nil {
			v = p.Ranks[v]
		}
		if low[i] = byte(v); high != nil {
			high[i] = byte(v >> 8)
		}
	}
}

func gatherBytes(dst, src []byte, stride int) {
	le, i := binary.LittleEndian, simd.pick(dst, src, stride)
	// Three quarters of a gray image's pixels are read with a stride of two, and most others with four.
	for ; stride == 2 && i+16 <= len(dst) && 2*i+32 <= len(src); i += 16 {
		from, to := (*[32]byte)(src[2*i:]), (*[16]byte)(dst[i:])
		le.PutUint64(to[:], evenBytes(le.Uint64(from[:]), le.Uint64(from[8:])))
		le.PutUint64(to[8:], evenBytes(le.Uint64(from[16:]), le.Uint64(from[24:])))
	}
	for ; stride > 2 && i+4 <= len(dst); i += 4 {
		from := src[i*stride:][:3*stride+1]
		le.PutUint32(dst[i:], uint32(from[0])|uint32(from[stride])<<8|uint32(from[2*stride])<<16|uint32(from[3*stride])<<24)
	}
	for ; i < len(dst); i++ {
		dst[i] = src[i*stride]
	}
}

// evenBytes packs those of two words.
func evenBytes(low, high uint64) uint64 {
	const even = 0x00ff00ff00ff00ff
	v := low&even | high&even<<8
	t := (v ^ v>>8) & 0x0000ff000000ff00
	v ^= t ^ t<<8
	t = (v ^ v>>16) & 0x00000000ffff0000
	return v ^ t ^ t<<16
}

// Fetch brings a tile into the cache in order, which is quicker than the misses of scattered reads. Its result means nothing.
func (p *Plane) Fetch(width, height int) (sum byte) {
	const line = 64
	for y := range height {
		row := p.Pix[y*p.RowBytes:][:(width-1)*p.PixelBytes+1]
		for i := 0; i < len(row); i += line {
			sum += row[i]
		}
	}
	return sum
}
