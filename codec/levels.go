package codec

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/parallax/parallax/internal/core/format2"
	"github.com/parallax/parallax/internal/core/stream"
	"github.com/parallax/parallax/raster"
)

// findLevels lists the values that a channel uses if that saves enough to
// matter, and otherwise all values up to its highest or beyond.
func findLevels(m *raster.Image, channel int) (levels, strays stream.Levels) {
	// Most images prove dense after a few rows, which spares the encoder a pass.
	h := newHistogram(m, channel, 1+m.Width*m.Height/max(1<<14, 32*(m.MaxVal+1), m.Width*m.Height/16))
	if h.step > 1 {
		top := h.used.Last()
		// Schemes treat the highest level as the one at which a sensor clips.
		clipsEarly := top < h.highest && h.isPiledUp(top)
		if h.saving(h.used) <= h.worthwhile() && bits.Len(uint(top)) == bits.Len(uint(h.highest)) && !clipsEarly {
			return stream.Levels{}.AppendSteps(0, 1, h.highest), nil
		}
		h = newHistogram(m, channel, 1)
	}
	unit := h.used.Unit()
	best := stream.Levels{}.AppendSteps(0, 1, h.used.Last())
	least := h.worthwhile()
	// A regular list is short, and keeps ranks in proportion to samples.
	for _, l := range []stream.Levels{stream.Levels{}.AppendSteps(int(h.used[0])%unit, unit, h.used.Last()), h.stretched(), h.used} {
		if saving := h.saving(l); saving > least {
			best, least = l, saving+h.worthwhile()
		}
	}
	return best, h.straysOf(best)
}

// A histogram counts a channel's values in every step-th row.
type histogram struct {
	counts                []int32
	used, strays          stream.Levels
	step, pixels, highest int
}

func newHistogram(m *raster.Image, channel, step int) *histogram {
	counts, stride := make([]int32, max(m.MaxVal+1, 256)), m.Channels*m.SampleBytes()
	var apart [4][256]int32 // neighbours are often equal, and would wait for one counter
	for y := 0; y < m.Height; y += step {
		row := m.Pix[y*m.RowBytes():][channel*m.SampleBytes() : m.RowBytes()]
		if m.SampleBytes() == 1 {
			for ; stride == 1 && len(row) >= 8; row = row[8:] {
				v := binary.LittleEndian.Uint64(row)
				apart[0][byte(v)]++
				apart[1][byte(v>>8)]++
				apart[2][byte(v>>16)]++
				apart[3][byte(v>>24)]++
				apart[0][byte(v>>32)]++
				apart[1][byte(v>>40)]++
				apart[2][byte(v>>48)]++
				apart[3][v>>56]++
			}
			for i := 0; i < len(row); i += stride {
				apart[0][row[i]]++
			}
			continue
		}
		for i := 0; i < len(row); i += stride {
			counts[binary.BigEndian.Uint16(row[i:])]++
		}
	}
	for v := range apart[0] {
		counts[v] += apart[0][v] + apart[1][v] + apart[2][v] + apart[3][v]
	}
	h := &histogram{counts: counts, step: step, pixels: m.Width * m.Height, highest: stream.HighestSample(m)}
	for v, n := range counts {
		if n > 0 {
			h.used = append(h.used, uint16(v))
		}
	}
	if len(m.Palette) == 0 { // indices have no order
		h.setStraysAside()
	}
	return h
}

// worthwhile is the least saving, in bits, for which a less regular list is taken.
func (h *histogram) worthwhile() int { return h.pixels / 512 }

// saving estimates the bits that a list saves over every level, after its own.
func (h *histogram) saving(l stream.Levels) (saving int) {
	if len(l) == 0 {
		return 0
	}
	for i := 1; i < len(l)-1; i++ {
		saving += int(h.counts[l[i]]) * h.step * (log2Sixteenths(int(l[i+1]-l[i-1])) - 16)
	}
	if saving /= 16; len(l) <= 2 { // a mask has no level between two others
		saving += (bits.Len(uint(l.Last())) - 1) * h.pixels
	}
	if saving <= h.worthwhile() {
		return 0
	}
	strays := h.straysOf(l)
	if stream.DepthOf(len(l)+len(strays)) > stream.DepthOf(len(l)) { // a bitplane for them alone
		saving -= h.pixels / 128
	}
	return saving - 8*len(format2.AppendLevels(nil, l, strays, h.highest))
}

// stretched returns the levels of a shallower sensor whose samples were scaled to
// fill the file's range, by rounding, truncating or repeating bits. If none fit it returns nil.
func (h *histogram) stretched() stream.Levels {
	deep := bits.Len(uint(h.highest))
	for depth := max(stream.DepthOf(len(h.used)), (deep+1)/2); depth < deep; depth++ {
		top := 1<<depth - 1
		for _, scale := range []func(int) int{
			func(v int) int { return (v*h.highest + top/2) / top },
			func(v int) int { return v * h.highest / top },
			func(v int) int { return v<<(deep-depth) | v>>(2*depth-deep) },
		} {
			if slices.ContainsFunc(h.used, func(v uint16) bool { return scale((int(v)*top+h.highest/2)/h.highest) != int(v) }) {
				continue
			}
			var l stream.Levels
			for v := 0; v <= top && scale(v) <= h.used.Last(); v++ {
				l = append(l, uint16(scale(v)))
			}
			return l
		}
	}
	return nil
}

// log2Sixteenths approximates 16·log₂(v) in integers, so that all machines choose alike.
func log2Sixteenths(v int) int {
	whole := bits.Len(uint(v)) - 1
	return 16*whole + v<<4>>whole - 16
}
