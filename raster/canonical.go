package raster

import "encoding/binary"

// Canonical returns one fixed form of the picture, whichever lossless format it
// was saved in. Streams identify their reference by the Hash of this form, so
// these steps, taken in order, are part of the stream format:
//
//  1. Palette indices become their colours, as RGBA.
//  2. An alpha channel that is MaxVal everywhere is dropped.
//  3. If R = G = B everywhere, they become one gray channel.
//  4. If MaxVal divides 255, samples are multiplied by 255/MaxVal and MaxVal becomes 255.
//  5. If MaxVal is 65535 and 257 divides every sample, they are divided by it and MaxVal becomes 255.
//
// The image must be valid. If no step applies, the result is m itself.
func (m *Image) Canonical() *Image {
	m = m.Expanded().Reduced()
	switch {
	case m.MaxVal < 255 && 255%m.MaxVal == 0:
		wide, factor := m.like(m.Channels, 255), byte(255/m.MaxVal)
		for i, v := range m.Pix {
			wide.Pix[i] = v * factor
		}
		return wide
	case m.MaxVal == 65535:
		return m.narrowed()
	}
	return m
}

// Expanded replaces palette indices by their RGBA colours. Without a palette it returns m.
func (m *Image) Expanded() *Image {
	if len(m.Palette) == 0 {
		return m
	}
	out := m.like(4, 255)
	for i, index := range m.Pix {
		c := m.Palette[index]
		*(*[4]byte)(out.Pix[4*i:]) = [4]byte{c.R, c.G, c.B, c.A}
	}
	return out
}

// Reduced drops an opaque alpha channel, and merges colour channels that are
// all equal. If there is nothing to drop it returns m.
func (m *Image) Reduced() *Image {
	keep := []int{0}
	if m.Channels >= 3 && !m.IsGray() {
		keep = []int{0, 1, 2}
	}
	if !m.IsOpaque() {
		keep = append(keep, m.Channels-1)
	}
	if len(keep) == m.Channels {
		return m
	}
	return m.Select(keep...)
}

// Select returns a copy that has the listed channels of m, which has no palette.
func (m *Image) Select(channels ...int) *Image {
	out, size := m.like(len(channels), m.MaxVal), m.SampleBytes()
	inStep, outStep := m.Channels*size, out.Channels*size
	inRow, outRow := m.RowBytes(), out.RowBytes()
	for y := range m.Height { // a row at a time, to stay in the cache
		src, dst := m.Pix[y*inRow:][:inRow], out.Pix[y*outRow:][:outRow]
		for b := range outStep {
			from := channels[b/size]*size + b%size
			for to := b; to < len(dst); to, from = to+outStep, from+inStep {
				dst[to] = src[from]
			}
		}
	}
	return out
}

// like returns a black image of m's size and origin.
func (m *Image) like(channels, maxVal int) *Image {
	out := New(m.Width, m.Height, channels, maxVal)
	out.Format, out.Metadata = m.Format, m.Metadata
	return out
}

// IsGray reports whether R = G = B everywhere in an image of three or four channels.
func (m *Image) IsGray() bool {
	// A word holds one wide pixel or two narrow ones, and each sample is compared with the next.
	step, shift, mask := 2*m.Channels, 16, uint64(0xffffffff)
	if m.SampleBytes() == 1 {
		shift, mask = 8, 0xffff<<(8*m.Channels)|0xffff
	}
	pix := m.Pix
	for ; len(pix) >= 8; pix = pix[step:] {
		if v := binary.LittleEndian.Uint64(pix); (v^v>>shift)&mask != 0 {
			return false
		}
	}
	for i, n := (len(m.Pix)-len(pix))/m.SampleBytes(), m.Width*m.Height*m.Channels; i < n; i += m.Channels {
		if v := m.Sample(i); v != m.Sample(i+1) || v != m.Sample(i+2) {
			return false
		}
	}
	return true
}

// IsOpaque reports whether m has no alpha channel, or one that is MaxVal everywhere. It does not look at a Palette.
func (m *Image) IsOpaque() bool {
	if !m.HasAlpha() {
		return true
	}
	for i, n := m.Channels-1, m.Width*m.Height*m.Channels; i < n; i += m.Channels {
		if m.Sample(i) != m.MaxVal {
			return false
		}
	}
	return true
}

// narrowed returns the 8-bit image that a 16-bit one was scaled from, or m if there is none.
func (m *Image) narrowed() *Image {
	for i := 0; i < len(m.Pix); i += 2 {
		if m.Pix[i] != m.Pix[i+1] {
			return m
		}
	}
	out := m.like(m.Channels, 255)
	for i := range out.Pix {
		out.Pix[i] = m.Pix[2*i]
	}
	return out
}
