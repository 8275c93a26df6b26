package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/parallax/parallax/cpu/_gen/neon"
)

// This file lets arithmetic on signed 32-bit lanes read as expressions.
// Only the second operand may be in memory.

// constant returns a vector in memory whose lanes repeat the values.
func (v *vectors) constant(values ...int32) Mem {
	var lanes [16]int32
	for i := range lanes {
		lanes[i] = values[i%len(values)]
	}
	if _, ok := v.constants[lanes]; !ok {
		v.constants[lanes] = v.StaticGlobal(fmt.Sprint("lanes", len(v.constants)))
		v.DataAttributes(attr.RODATA | attr.NOPTR)
		for i := 0; i < len(lanes); i += 2 {
			v.AddDatum(4*i, U64(uint64(uint32(lanes[i]))|uint64(lanes[i+1])<<32))
		}
	}
	return v.constants[lanes]
}

func (v *vectors) plus(a, b Op) reg.VecVirtual    { return v.apply(v.VPADDD, b, a) }
func (v *vectors) minus(a, b Op) reg.VecVirtual   { return v.apply(v.VPSUBD, b, a) }
func (v *vectors) times(a, b Op) reg.VecVirtual   { return v.apply(v.VPMULLD, b, a) }
func (v *vectors) lesser(a, b Op) reg.VecVirtual  { return v.apply(v.VPMINSD, b, a) }
func (v *vectors) greater(a, b Op) reg.VecVirtual { return v.apply(v.VPMAXSD, b, a) }
func (v *vectors) size(a Op) reg.VecVirtual       { return v.apply(v.VPABSD, a) }

// timesSmall multiplies values of 16 bits, of which b is not negative.
func (v *vectors) timesSmall(a, b Op) reg.VecVirtual {
	if v.arm() {
		return v.times(a, b)
	}
	return v.products(a, b)
}

// products sums, in each lane, the two products of the int16 in that lane of a and b.
func (v *vectors) products(a, b Op) reg.VecVirtual { return v.apply(v.VPMADDWD, b, a) }

func (v *vectors) left(a Op, bits uint8) reg.VecVirtual  { return v.apply(v.VPSLLD, U8(bits), a) }
func (v *vectors) right(a Op, bits uint8) reg.VecVirtual { return v.apply(v.VPSRAD, U8(bits), a) }
func (v *vectors) rightBy(a, bits Op) reg.VecVirtual     { return v.apply(v.VPSRAVD, bits, a) }

func (v *vectors) masked(a Op, mask int32) reg.VecVirtual { return v.apply(v.and, v.constant(mask), a) }

func (v *vectors) clamp(a Op, low, high int32) reg.VecVirtual {
	return v.lesser(v.greater(a, v.constant(low)), v.constant(high))
}

// lookup indexes a table of eight by the lowest three bits.
func (v *vectors) lookup(table [8]int32, index Op) reg.VecVirtual {
	if v.arm() {
		bytes := v.plus(v.times(v.masked(index, 7), v.constant(laneBytes(1)-laneBytes(0))), v.constant(laneBytes(0)))
		upper := v.apply(v.VPSUBB, v.constant(0x10101010), bytes)
		return v.apply(v.or, v.apply(v.VPSHUFB, bytes, v.load(v.constant(table[:4]...))), v.apply(v.VPSHUFB, upper, v.load(v.constant(table[4:]...))))
	}
	return v.apply(v.VPERMD, v.constant(table[:]...), index)
}

// laneBytes lists the indices of a lane's bytes.
func laneBytes(lane int32) int32 { return 0x03020100 + 0x04040404*lane }

// permutation returns an order of lanes for permuted. No lane takes one from beyond the narrowest vector that has it.
func (v *vectors) permutation(order ...int32) reg.VecVirtual {
	if v.arm() {
		for i, lane := range order {
			order[i] = laneBytes(lane)
		}
	}
	return v.load(v.constant(order...))
}

func (v *vectors) permuted(from Mem, permutation reg.VecVirtual) reg.VecVirtual {
	if v.arm() {
		return v.apply(v.VPSHUFB, permutation, v.load(from))
	}
	return v.apply(v.VPERMD, from, permutation)
}

// log2 is 64·log₂(a), linear within each octave. Below 2^24 the conversion is exact.
func (v *vectors) log2(a Op) reg.VecVirtual {
	return v.minus(v.right(v.apply(v.VCVTDQ2PS, a), 17), v.constant(127<<6))
}

// broadcast fills a vector with an int parameter.
func (v *vectors) broadcast(parameter string) reg.VecVirtual {
	low := v.XMM()
	v.VMOVQ(v.argument(parameter), low)
	return v.apply(v.VPBROADCASTD, low)
}

// field fills a vector with one of the 32-bit words at base.
func (v *vectors) field(base reg.Register, word int) reg.VecVirtual {
	return v.apply(v.VPBROADCASTD, Mem{Base: base, Disp: 4 * word})
}

// addProducts adds to each lane of sum the two products of the int16 in that lane of a and b.
func (v *vectors) addProducts(sum, a reg.VecVirtual, b Op) {
	if v.wide() {
		v.VPDPWSSD(b, a, sum)
	} else {
		v.VPADDD(v.products(a, b), sum, sum)
	}
}

// addMultiple adds to the sums, which are halves as interleaved makes them, the int16 of a times one of the factors. Only NEON has it.
func (v *vectors) addMultiple(sums []reg.VecVirtual, a, factors reg.VecVirtual, factor int) {
	for half, sum := range sums {
		v.Instruction(neon.TimesLane(true, half, factor).On(sum, a, factors))
	}
}

// storeWords stores the lanes, which fit, as int16.
func (v *vectors) storeWords(a reg.VecVirtual, to Mem) {
	if v.wide() {
		v.VPMOVDW(a, to)
	} else if v.arm() {
		v.VMOVQ(v.native(neon.Narrow(neon.H, 0), a), to)
	} else {
		v.VMOVDQU(v.apply(v.VPERMQ, U8(0b1000), v.apply(v.VPACKSSDW, a, a)).AsX(), to)
	}
}

// pair saturates both to int16, and puts a in each lane's low half and b in its high half.
func (v *vectors) pair(a, b Op) reg.VecVirtual {
	return v.apply(v.VPSHUFB, v.constant(0x09080100, 0x0b0a0302, 0x0d0c0504, 0x0f0e0706), v.apply(v.VPACKSSDW, b, a))
}
