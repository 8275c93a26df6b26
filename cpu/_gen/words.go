package main

import (
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/parallax/parallax/cpu/_gen/neon"
)

// This file does for 16-bit lanes what lanes.go does for 32-bit ones.

// words returns a vector in memory with the value in every lane.
func (v *vectors) words(value int) Mem { return v.constant(int32(uint32(uint16(value)) * 0x10001)) }

func (v *vectors) plus16(a, b Op) reg.VecVirtual   { return v.apply(v.VPADDW, b, a) }
func (v *vectors) minus16(a, b Op) reg.VecVirtual  { return v.apply(v.VPSUBW, b, a) }
func (v *vectors) lesser16(a, b Op) reg.VecVirtual { return v.apply(v.VPMINSW, b, a) }
func (v *vectors) size16(a Op) reg.VecVirtual      { return v.apply(v.VPABSW, a) }

// gap16 is |a − b|, where the difference does not overflow.
func (v *vectors) gap16(a, b Op) reg.VecVirtual {
	if v.arm() {
		return v.native(neon.Binary("sabd", neon.H), a, b)
	}
	return v.size16(v.minus16(a, b))
}

// highProduct is the upper half of an unsigned product.
func (v *vectors) highProduct(a, b Op) reg.VecVirtual { return v.apply(v.VPMULHUW, b, a) }

// unbiased turns int16 into uint16 of the same order, and back.
func (v *vectors) unbiased(a Op) reg.VecVirtual { return v.apply(v.xor, v.words(1<<15), a) }

// interleaved pairs the lanes of a and b in 32-bit lanes. The two halves have them in an order that joined undoes.
func (v *vectors) interleaved(a, b Op) [2]reg.VecVirtual {
	return [2]reg.VecVirtual{v.apply(v.VPUNPCKLWD, b, a), v.apply(v.VPUNPCKHWD, b, a)}
}

// joined saturates two halves of 32-bit lanes to int16.
func (v *vectors) joined(halves [2]reg.VecVirtual) reg.VecVirtual {
	return v.apply(v.VPACKSSDW, halves[1], halves[0])
}

// count returns a parameter as the count of a shift.
func (v *vectors) count(parameter string) reg.VecVirtual {
	if v.arm() {
		return v.broadcast16(v.argument(parameter))
	}
	low := v.XMM()
	v.VMOVQ(v.argument(parameter), low)
	return low
}

// ownBits has bit i set in lane i.
var ownBits = []int32{2<<16 | 1, 8<<16 | 4, 0x20<<16 | 0x10, 0x80<<16 | 0x40, 0x200<<16 | 0x100, 0x800<<16 | 0x400, 0x2000<<16 | 0x1000, -0x8000<<16 | 0x4000}

// shiftInBits moves each lane of sum, which is even, down a bit, and sets its top one if the lane's bit is set at from.
func (v *vectors) shiftInBits(sum reg.VecVirtual, from Mem) {
	set := v.vector()
	if v.wide() {
		bits := v.K()
		v.KMOVD(from, bits)
		v.VPMOVM2W(bits, set)
	} else if v.arm() {
		set = v.native(neon.Binary("cmtst", neon.H), v.apply(v.VPBROADCASTB, from), v.constant(ownBits...))
	} else {
		own := v.constant(ownBits...)
		v.VPCMPEQW(own, v.apply(v.and, own, v.apply(v.VPBROADCASTW, from)), set)
	}
	v.VPAVGW(set, sum, sum)
}

// storeBytes stores the lanes, which fit, as int8.
func (v *vectors) storeBytes(a reg.VecVirtual, to Mem) {
	if v.wide() {
		v.VPMOVWB(a, to)
	} else if v.arm() {
		v.VMOVQ(v.narrow(a), to)
	} else {
		v.VMOVDQU(v.apply(v.VPERMQ, U8(0b1000), v.apply(v.VPACKSSWB, a, a)).AsX(), to)
	}
}

// copied returns a new register with the same value.
func (v *vectors) copied(from Op) reg.GPVirtual {
	r := v.GP64()
	v.MOVQ(from, r)
	return r
}
