package stream

import (
	"encoding/binary"
	"math/bits"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/scheme"
	"github.com/parallax/parallax/raster"
)

// A source turns a reference or a previous frame, in canonical form, into guesses at ranks.
type source struct {
	image    *raster.Image // nil if there is none
	channels [4]sourceChannel
}

// A sourceChannel serves one coded channel.
type sourceChannel struct {
	index   int      // of the source's channel, or one of those below
	guesses []uint16 // by the source's sample
	scaled  bool     // the guesses are the 8-bit samples, shifted up
}

const (
	fromLuma = -1 - iota
	fromNothing
)

// pair gives each coded channel one of the image's. ranked has their samples, by rank.
func (s *source) pair(h *Header, m *raster.Image, ranked *[4][]uint16) {
	if s.image = m; m == nil {
		return
	}
	highest := m.MaxVal
	if m.MaxVal != h.Image.MaxVal {
		highest = brightest(m)
	}
	for i, coded := range h.Channels() {
		c := &s.channels[i]
		switch alpha := h.Image.HasAlpha() && coded.Index == h.Image.Channels-1; {
		case alpha && !m.HasAlpha():
			c.index = fromNothing
			continue
		case alpha:
			c.index = m.Channels - 1
		case m.Channels < 3:
			c.index = 0
		case h.Image.Channels < 3 || h.Arrangement != Plain:
			c.index = fromLuma
		default:
			c.index = coded.Index
		}
		c.guesses = Resized(c.guesses, max(m.MaxVal+1, 256))
		interpolate(c.guesses[:m.MaxVal+1], h, ranked[i][:len(h.Levels[coded.Index])], h.Depth(coded.Index), highest)
		c.scaled = m.MaxVal == 255 && h.everyByte(coded.Index)
	}
}

// everyByte reports whether a channel's samples and ranks are the same 256 values.
func (h *Header) everyByte(index int) bool {
	return h.Image.MaxVal == 255 && len(h.Levels[index]) == 256 && len(h.Image.Palette) == 0
}

// interpolate maps each sample of a source to a fractional rank, linearly between levels.
func interpolate(guesses []uint16, h *Header, ranked []uint16, depth, brightest int) {
	key := func(rank int) int {
		if len(h.Image.Palette) > 0 {
			return paletteLuma(h.Image.Palette[ranked[rank]])
		}
		return int(ranked[rank])
	}
	white, sourceWhite, last := h.Image.MaxVal, len(guesses)-1, len(ranked)-1
	if white != sourceWhite {
		// Either may be a shallow sensor's samples in a deep file.
		white, sourceWhite = usedWhite(white, key(last)), usedWhite(sourceWhite, brightest)
	}
	rank := 0
	for v := range guesses {
		target := v << scheme.ReferenceBits
		if white != sourceWhite {
			target = target * white / sourceWhite
		}
		for rank < last && key(rank+1)<<scheme.ReferenceBits <= target {
			rank++
		}
		guess := rank << scheme.ReferenceBits
		if beyond := target - key(rank)<<scheme.ReferenceBits; rank < last && beyond > 0 {
			guess += beyond / (key(rank+1) - key(rank))
		}
		guesses[v] = uint16(guess >> depth)
	}
}

func usedWhite(maxVal, brightest int) int {
	return min(maxVal, max(255, 1<<bits.Len(uint(brightest))-1))
}

func brightest(m *raster.Image) (v int) {
	for i := range m.Width * m.Height * m.Channels {
		v = max(v, m.Sample(i))
	}
	return v
}

// A window is the memory of what a tile sees of a source.
type window struct{ buffers, channels [4][]uint16 }

// cut fills the window for a tile.
func (w *window) cut(s *Stream, t *Tile, from *source) scheme.Reference {
	width, height := s.CodedSize()
	left, top := max(t.Left-s.MarginColumns, 0), max(t.Top-s.MarginRows, 0)
	r := scheme.Reference{
		Left: t.Left - left, Width: min(t.Left+t.Width+s.MarginColumns, width) - left,
		Above: t.Top - top, Height: min(t.Top+t.Height+s.MarginRows, height) - top,
	}
	if from.image == nil {
		return r
	}
	r.Channels = w.channels[:len(t.Depths)]
	m, step := from.image, s.Arrangement.Step()
	for i, coded := range s.Channels() {
		c := &from.channels[i]
		if r.Channels[i] = nil; c.index == fromNothing {
			continue
		}
		w.buffers[i] = evenResized(w.buffers[i], r.Width*r.Height)
		r.Channels[i] = w.buffers[i]
		// A smaller source repeats the last row and column that it has for the channel.
		x0, y0 := min(coded.X, m.Width-1), min(coded.Y, m.Height-1)
		lastX, lastY := (m.Width-1-x0)/step, (m.Height-1-y0)/step
		x := min(left, lastX)
		for y := range r.Height {
			row := r.Channels[i][y*r.Width:][:r.Width]
			inside := min(r.Width, lastX+1-x)
			c.fill(row[:inside], m, ((y0+step*min(top+y, lastY))*m.Width+x0+step*x)*m.Channels, step*m.Channels)
			for x := inside; x < len(row); x++ {
				row[x] = row[x-1]
			}
		}
	}
	return r
}

// evenResized leaves room for a whole number of 32-bit words, which is what engines copy.
func evenResized(samples []uint16, n int) []uint16 { return Resized(samples, n+n&1)[:n] }

// fill gives the guesses for the pixels whose first samples are first, first + stride, and so on.
func (c *sourceChannel) fill(row []uint16, m *raster.Image, first, stride int) {
	switch {
	case c.index == fromLuma:
		for x := range row {
			at := first + x*stride
			row[x] = c.guesses[luma(m.Sample(at), m.Sample(at+1), m.Sample(at+2))]
		}
	case m.SampleBytes() == 1:
		c.fillFromBytes(engine.Bytes(row), m.Pix[first+c.index:], stride)
	default:
		pix, guesses := m.Pix[2*(first+c.index):], c.guesses
		for x := range row {
			row[x] = guesses[binary.BigEndian.Uint16(pix[2*x*stride:])]
		}
	}
}

func (c *sourceChannel) fillFromBytes(dst, pix []byte, stride int) {
	const up = scheme.ReferenceBits - 8
	le := binary.LittleEndian
	switch {
	case c.scaled && stride == 1:
		for ; len(dst) >= 16 && len(pix) >= 8; dst, pix = dst[16:], pix[8:] {
			v := le.Uint64(pix)
			le.PutUint64(dst, widened(uint32(v))<<up)
			le.PutUint64(dst[8:], widened(uint32(v>>32))<<up)
		}
	case c.scaled && stride == 3:
		for ; len(dst) >= 8 && len(pix) >= 12; dst, pix = dst[8:], pix[12:] {
			v := le.Uint64(pix)
			le.PutUint64(dst, (v&0xff|v>>8&(0xff<<16)|v>>16&(0xff<<32)|uint64(pix[9])<<48)<<up)
		}
	}
	guesses := (*[256]uint16)(c.guesses)
	for at := 0; len(dst) >= 2; dst, at = dst[2:], at+stride {
		le.PutUint16(dst, guesses[pix[at]])
	}
}

// widened gives each of four bytes 16 bits.
func widened(bytes uint32) uint64 {
	v := (uint64(bytes) | uint64(bytes)<<16) & 0x0000ffff0000ffff
	return (v | v<<8) & 0x00ff00ff00ff00ff
}
