package main

import (
	"github.com/parallax/parallax/cpu/_gen/neon"
	"github.com/parallax/parallax/internal/core/kernel"

	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	files["track"] = func(v *vectors) {
		spanCosts(v)
		warpRow(v, "warpRow", false)
		warpRow(v, "warpBetweenRows", true)
	}
}

// spanCosts equals the plain spanCosts.
func spanCosts(v *vectors) {
	// The offsets of a span's fields.
	const (
		costs   = 0
		start   = 2 * kernel.SpanShifts
		cells   = 2 * start
		samples = cells + 8*kernel.MaxWindow
	)
	v.function("spanCosts", "func(s *uint16, n int, cell *int16, reference *uint16, sample int) int")
	s, n, cell, reference := v.argument("s"), v.argument("n"), v.argument("cell"), v.argument("reference")
	v.LEAQ(Mem{Base: reference, Index: v.argument("sample"), Scale: 2}, reference)
	parts := 2 * kernel.SpanShifts / v.width
	point, offset := v.GP64(), v.GP64()
	v.MOVQ(s, point)
	differences := func() (results []reg.VecVirtual) {
		v.MOVQ(Mem{Base: point, Disp: cells}, offset)
		sample := v.apply(v.VPSRAW, U8(1), v.apply(v.VPBROADCASTW, Mem{Base: cell, Index: offset, Scale: 2}))
		v.MOVQ(Mem{Base: point, Disp: samples}, offset)
		v.ADDQ(U8(8), point)
		v.PREFETCHT0(Mem{Base: reference, Index: offset, Scale: 2, Disp: 256}) // for a later block
		for p := range parts {
			results = append(results, v.apply(v.VPSUBW, Mem{Base: reference, Index: offset, Scale: 2, Disp: p * v.width}, sample))
		}
		return results
	}
	limit := v.load(v.words(kernel.MismatchCap))
	var sums []reg.VecVirtual
	for p := range parts {
		sums = append(sums, v.load(Mem{Base: s, Disp: start + p*v.width}))
	}
	last := differences()
	v.DECQ(n)
	v.repeat(n, func() {
		for p, next := range differences() {
			change := v.apply(v.VPMINUW, limit, v.apply(v.VPABSW, v.apply(v.VPSUBW, last[p], next)))
			v.VPADDW(v.apply(v.VPSRLW, U8(kernel.MismatchShift), change), sums[p], sums[p])
			v.move(next, last[p])
		}
	})

	least := v.least(v.leastOf(sums))
	everywhere, result := v.apply(v.VPBROADCASTW, least), v.GP64()
	for p, sum := range sums {
		v.move(sum, Mem{Base: s, Disp: costs + p*v.width})
	}
	equal := v.firstEqual(sums, everywhere)
	v.VPEXTRW(U8(0), least, result.As32())
	v.SHLQ(U8(8), result)
	v.ORQ(equal, result)
	v.Store(result, v.ReturnIndex(0))
	v.finish()
}

// leastOf returns the least unsigned 16-bit value in each lane of the parts.
func (v *vectors) leastOf(parts []reg.VecVirtual) reg.VecVirtual {
	if len(parts) == 1 {
		return parts[0]
	}
	return v.apply(v.VPMINUW, v.leastOf(parts[:len(parts)/2]), v.leastOf(parts[len(parts)/2:]))
}

// firstEqual returns the first of the parts' 32 lanes that equals wanted's. There must be one.
func (v *vectors) firstEqual(parts []reg.VecVirtual, wanted reg.VecVirtual) reg.GPVirtual {
	first := v.GP64()
	switch {
	case v.arm():
		var numbers []reg.VecVirtual // all ones where they differ
		for p, part := range parts {
			own := v.constant(int32(8*p)*0x10001+0x10000, int32(8*p+2)*0x10001+0x10000, int32(8*p+4)*0x10001+0x10000, int32(8*p+6)*0x10001+0x10000)
			numbers = append(numbers, v.native(neon.Binary("orn", neon.B), own, v.apply(v.VPCMPEQW, wanted, part)))
		}
		v.VMOVQ(v.least(v.leastOf(numbers)), first)
		return first
	case v.wide():
		mask := v.K()
		v.VPCMPEQW(wanted, parts[0], mask)
		v.KMOVQ(mask, first)
	default:
		bytes := v.apply(v.VPACKSSWB, v.apply(v.VPCMPEQW, wanted, parts[1]), v.apply(v.VPCMPEQW, wanted, parts[0]))
		first = v.signBits(v.apply(v.VPERMQ, U8(0b11011000), bytes))
	}
	v.BSFQ(first, first)
	return first
}

// warpRow equals a row of the plain warp, a vector of 32-bit lanes at a time.
// own and other are rows of blocks, from one before the first.
func warpRow(v *vectors, name string, betweenRows bool) {
	// The fields of warpArguments, in words.
	const (
		weights = 0
		reach   = weights + 2*3
		first   = reach + 1
		step    = first + 1
		stride  = step + 1
		last    = stride + 1
	)
	v.function(name, "func(out *int16, vectors int, own *int32, other *int32, reference *uint16, arguments *int32)")
	out, ownRow, otherRow, reference, arguments := v.argument("out"), v.argument("own"), v.argument("other"), v.argument("reference"), v.argument("arguments")
	lanes := v.width / 4
	index := v.plus(v.times(v.field(arguments, step), v.constant(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)), v.field(arguments, first))
	advance := v.times(v.field(arguments, step), v.constant(int32(lanes)))
	ownBlocks := v.permutation(1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8, 8)
	besideBlocks := v.permutation(0, 2, 1, 3, 2, 4, 3, 5, 4, 6, 5, 7, 6, 8, 7, 9)
	v.repeat(v.argument("vectors"), func() {
		vector := func(row reg.Register, blocks reg.VecVirtual) (shift, rise reg.VecVirtual) {
			packed := v.permuted(Mem{Base: row}, blocks)
			return v.right(packed, kernel.RiseBits), v.right(v.left(packed, 32-kernel.RiseBits), 32-kernel.RiseBits)
		}
		shift, rise := vector(ownRow, ownBlocks)
		flat := v.label()
		v.CMPL(Mem{Base: arguments, Disp: 4 * reach}, U8(0))
		v.JEQ(LabelRef(flat))
		slant, climb := v.load(v.constant(32)), v.load(v.constant(32))
		for i, row := range []reg.Register{ownRow, otherRow, otherRow} {
			along, across := vector(row, []reg.VecVirtual{besideBlocks, ownBlocks, besideBlocks}[i])
			along, across = v.minus(along, shift), v.minus(across, rise)
			near := v.right(v.minus(v.plus(v.size(along), v.size(across)), v.field(arguments, reach)), 31)
			weight := v.apply(v.and, near, v.apply(v.VPBROADCASTQ, Mem{Base: arguments, Disp: 4 * (weights + 2*i)}))
			slant, climb = v.plus(slant, v.timesSmall(along, weight)), v.plus(climb, v.timesSmall(across, weight))
		}
		v.VPADDD(v.right(slant, 6), shift, shift)
		v.VPADDD(v.right(climb, 6), rise, rise)
		v.Label(flat)
		fraction := v.masked(shift, 3)
		mix := v.plus(v.minus(v.left(fraction, 16), fraction), v.constant(4))
		along := func(at reg.VecVirtual) reg.VecVirtual {
			return v.products(v.gatherPairs(reference, v.lesser(v.greater(at, v.constant(0)), v.field(arguments, last))), mix)
		}
		at := v.plus(v.plus(index, v.right(shift, 2)), v.times(v.right(rise, 4), v.field(arguments, stride)))
		value := along(at)
		if betweenRows {
			below := along(v.plus(at, v.field(arguments, stride)))
			value = v.plus(value, v.right(v.times(v.minus(below, value), v.masked(rise, 15)), 4))
		}
		v.storeWords(v.minus(v.right(value, 1), v.constant(kernel.SampleBias)), Mem{Base: out})
		v.VPADDD(advance, index, index)
		v.ADDQ(U8(2*lanes), out)
		v.ADDQ(U8(2*lanes), ownRow)
		v.ADDQ(U8(2*lanes), otherRow)
	})
	v.finish()
}

// gatherPairs loads, for each lane, the two uint16 from its index. Separate loads beat the gather instruction on most processors.
func (v *vectors) gatherPairs(base reg.Register, index reg.VecVirtual) reg.VecVirtual {
	lane := func(number int, to reg.GPVirtual) { v.VPEXTRD(U8(uint8(number)), index, to.As32()) }
	if !v.arm() {
		indices := v.AllocLocal(v.width)
		v.move(index, indices)
		lane = func(number int, to reg.GPVirtual) { v.MOVL(indices.Offset(4*number), to.As32()) }
	}
	var parts []reg.VecVirtual
	for number := range v.width / 4 {
		at := v.GP64()
		if lane(number, at); number%4 == 0 {
			v.PREFETCHT0(Mem{Base: base, Index: at, Scale: 2, Disp: 1024})
		}
		if from := (Mem{Base: base, Index: at, Scale: 2}); number%4 == 0 && !v.arm() {
			parts = append(parts, v.vector())
			v.VMOVD(from, parts[number/4].AsX())
		} else {
			if parts == nil {
				parts = append(parts, v.zero())
			}
			v.VPINSRD(U8(uint8(number%4)), from, parts[number/4].AsX(), parts[number/4].AsX())
		}
	}
	for i, part := range parts[1:] {
		if v.wide() {
			v.VINSERTI32X4(U8(uint8(i+1)), part.AsX(), parts[0], parts[0])
		} else {
			v.VINSERTI128(U8(1), part.AsX(), parts[0], parts[0])
		}
	}
	return parts[0]
}
