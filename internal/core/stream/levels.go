package stream

import (
	"cmp"
	"image/color"
	"math/bits"
	"slices"
)

// Levels lists, in ascending order, values that include all of a channel's
// samples. Schemes code a sample's rank among them, so unused values cost nothing.
type Levels []uint16

// Depth is the number of bits in a rank.
func (l Levels) Depth() int { return max(1, bits.Len(uint(len(l)-1))) }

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

// appendRanked appends the sample of each rank to an empty list. A palette's
// indices go from dark to bright, so that they can be modelled like gray.
func (l Levels) appendRanked(ranked []uint16, palette []color.NRGBA) []uint16 {
	if ranked = append(ranked, l...); len(palette) > 0 {
		slices.SortStableFunc(ranked, func(a, b uint16) int { return cmp.Compare(paletteLuma(palette[a]), paletteLuma(palette[b])) })
	}
	return ranked
}

// ranks gives each sample's rank. It returns nil if they are equal.
func (l Levels) ranks(palette []color.NRGBA) []uint16 {
	if l.Dense() && len(palette) == 0 {
		return nil
	}
	table := make([]uint16, l.Last()+1)
	for rank, v := range l.appendRanked(nil, palette) {
		table[v] = uint16(rank)
	}
	return table
}
