package stream

import (
	"cmp"
	"image/color"
	"math/bits"
	"slices"
)

// Levels lists, in ascending order, values that a channel's samples
// may have. Schemes code a sample's rank among them, so unused values cost nothing.
type Levels []uint16

// Last is the highest level.
func (l Levels) Last() int { return int(l[len(l)-1]) }

// Dense reports whether every level is its own rank.
func (l Levels) Dense() bool { return l.Last() == len(l)-1 }

// Unit is the greatest common divisor of the gaps between levels, or 1 if there are none.
func (l Levels) Unit() int {
	unit := 0
	for i := 1; i < len(l) && unit != 1; i++ {
		for gap := int(l[i] - l[i-1]); gap != 0; {
			unit, gap = gap, unit%gap
		}
	}
	return max(unit, 1)
}

// AppendSteps appends first, first + step, and so on up to last.
func (l Levels) AppendSteps(first, step, last int) Levels {
	l = slices.Grow(l, max(last-first, 0)/step+1)
	for v := first; v <= last; v += step {
		l = append(l, uint16(v))
	}
	return l
}

// Runs appends a list that is written as runs of equal steps.
func (r *Reader) Runs(l Levels, highest int) Levels {
	count := 1 + r.Number("number of levels", highest)
	l = append(l, uint16(r.Number("first level", highest)))
	for len(l) < count && r.err == nil {
		code, run := r.Number("step between levels", 2*highest), 1
		if code%2 == 1 {
			run = r.Number("run of levels", count-len(l))
		}
		step := code/2 + 1
		if run == 0 || l.Last()+run*step > highest {
			r.Fail(ErrLevels)
			break
		}
		l = l.AppendSteps(l.Last()+step, step, l.Last()+run*step)
	}
	return l
}

// ErrLevels means that a list of levels goes too high.
var ErrLevels = Damaged("its levels exceed its maxval")

func luma(r, g, b int) int { return (19595*r + 38470*g + 7471*b + 1<<15) >> 16 }

func paletteLuma(c color.NRGBA) int { return luma(int(c.R), int(c.G), int(c.B)) }

// Depth is the number of bits in the ranks of one of the image's channels.
func (h *Header) Depth(index int) int { return DepthOf(len(h.Levels[index]) + len(h.Strays[index])) }

// DepthOf is the number of bits that so many ranks take.
func DepthOf(ranks int) int { return max(1, bits.Len(uint(ranks-1))) }

// appendRanked appends the sample of each of a channel's ranks to an empty list. A palette's
// indices go from dark to bright, so that they can be modelled like gray.
func (h *Header) appendRanked(ranked []uint16, index int) []uint16 {
	palette := h.Image.Palette
	if ranked = append(ranked, h.Levels[index]...); len(palette) > 0 {
		slices.SortStableFunc(ranked, func(a, b uint16) int { return cmp.Compare(paletteLuma(palette[a]), paletteLuma(palette[b])) })
	}
	return append(ranked, h.Strays[index]...)
}

// ranksAreSamples reports whether each of a channel's values is its own rank.
func (h *Header) ranksAreSamples(index int) bool {
	levels, strays := h.Levels[index], h.Strays[index]
	return levels.Dense() && len(h.Image.Palette) == 0 && (len(strays) == 0 || int(strays[0]) == len(levels) && strays.Last() == len(levels)+len(strays)-1)
}

// ranks gives the rank of each of a channel's values. It returns nil if they are equal.
func (h *Header) ranks(index int) []uint16 {
	if h.ranksAreSamples(index) {
		return nil
	}
	ranked := h.appendRanked(nil, index)
	table := make([]uint16, int(slices.Max(ranked))+1)
	for rank, v := range ranked {
		table[v] = uint16(rank)
	}
	return table
}
