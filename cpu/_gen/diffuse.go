package main

import (
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/parallax/parallax/cpu/_gen/neon"
	"github.com/parallax/parallax/internal/core/kernel"
)

const stepBytes = 2 * kernel.DepthStep

func init() {
	files["diffuse"] = func(v *vectors) {
		advance(v, "advanceHard", false)
		advance(v, "advanceSoft", true)
	}
}

// splat16 returns a vector with the value in every 16-bit lane.
func (v *vectors) splat16(value uint16) reg.VecVirtual { return v.splat(uint32(value) * 0x10001) }

// eachStep runs body on the offset of every stepBytes, from 0 to size.
func (v *vectors) eachStep(size Op, body func(offset reg.Register)) {
	offset, top := v.GP64(), v.label()
	v.XORQ(offset, offset)
	v.Label(top)
	body(offset)
	v.ADDQ(U8(stepBytes), offset)
	v.CMPQ(offset, size)
	v.JLT(LabelRef(top))
}

// least returns the smallest unsigned 16-bit lane, in the lowest lane.
func (v *vectors) least(of reg.VecVirtual) reg.VecVirtual {
	if v.arm() {
		return v.native(neon.LeastWord, of)
	}
	half, quarter := v.YMM(), v.XMM()
	if v.wide() {
		v.VEXTRACTI64X4(U8(1), of, half)
		v.VPMINUW(of.AsY(), half, half)
	} else {
		half = of
	}
	v.VEXTRACTI128(U8(1), half, quarter)
	v.VPMINUW(half.AsX(), quarter, quarter)
	v.VPHMINPOSUW(quarter, quarter)
	return quarter
}

// stackArgument names a parameter where it lies, which spares a register.
func (v *vectors) stackArgument(name string) Mem {
	basic, err := v.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

// energySum adds probabilities that are held as energies. Without a reach it takes the minimum.
type energySum struct {
	*vectors
	reach reg.VecVirtual
}

func (s energySum) either(a Op, b, result reg.VecVirtual) {
	if s.reach == nil {
		s.VPMINSW(a, b, result)
		return
	}
	overlap := s.apply(s.VPMAXSW, a, b)
	s.VPMINSW(a, b, result)
	s.VPSUBW(result, overlap, overlap)
	s.VPSUBUSW(overlap, s.reach, overlap)
	s.VPMULLW(overlap, overlap, overlap)
	s.VPSRLW(U8(kernel.SoftShift), overlap, overlap)
	s.VPSUBW(overlap, result, result)
}

// total folds DepthStep sums by halves, into the lowest lane.
func (s energySum) total(sums []reg.VecVirtual) Op {
	sum, upper := sums[0], s.vector()
	for half := len(sums) / 2; half > 0; half /= 2 {
		for i := range half {
			s.either(sums[half+i], sums[i], sums[i])
		}
	}
	if s.reach == nil {
		return s.least(sum)
	}
	if s.wide() {
		s.VEXTRACTI64X4(U8(1), sum, upper.AsY())
		s.either(upper, sum, sum)
	}
	if !s.arm() {
		s.VEXTRACTI128(U8(1), sum.AsY(), upper.AsX())
		s.either(upper, sum, sum)
	}
	for bytes := 8; bytes >= 2; bytes /= 2 {
		s.VPSRLDQ(U8(bytes), sum, upper)
		s.either(upper, sum, sum)
	}
	return sum.AsX()
}

// advance moves several chains on by one site. The chains hide each other's
// latency, and give a stored belief time to land before it is loaded askew.
//
// A chain's belief is size bytes and then stepBytes of Impossible, whose second word holds its total.
func advance(v *vectors, name string, soft bool) {
	v.function(name, "func(in, base, out, beliefs, next *int16, links *uint8, couplings *uint32, chains, size, stride, linkStride, ahead, carry int)")
	in, base, out := v.argument("in"), v.argument("base"), v.argument("out")
	beliefs, next, links := v.argument("beliefs"), v.argument("next"), v.argument("links")
	size, aheadIn, aheadBase := v.argument("size"), v.argument("ahead"), v.argument("ahead")
	v.ADDQ(in, aheadIn)
	v.ADDQ(base, aheadBase)
	carry, zero, sum := v.broadcast16(v.argument("carry")), v.zero(), energySum{vectors: v}
	if soft {
		sum.reach = v.splat16(kernel.SoftReach)
	}
	highest := v.splat16(kernel.Impossible)

	v.repeat(v.argument("chains"), func() {
		class := v.GP64()
		v.MOVBQZX(Mem{Base: links}, class)
		v.SHLQ(U8(4), class)
		v.ADDQ(v.stackArgument("couplings"), class)
		entry := func(i int) reg.VecVirtual { return v.apply(v.VPBROADCASTD, Mem{Base: class, Disp: 4 * i}) }
		rise, fall, jump, gain := entry(0), entry(1), entry(2), entry(3)
		total := v.apply(v.VPBROADCASTW, Mem{Base: beliefs, Index: size, Scale: 1, Disp: 4})
		sums := make([]reg.VecVirtual, stepBytes/v.width)
		for i := range sums {
			sums[i] = v.load(highest)
		}

		v.eachStep(size, func(offset reg.Register) {
			v.PREFETCHT0(Mem{Base: aheadIn, Index: offset, Scale: 1})
			v.PREFETCHT0(Mem{Base: aheadBase, Index: offset, Scale: 1})
			for i := range sums {
				at := func(p reg.Register) Mem { return Mem{Base: p, Index: offset, Scale: 1, Disp: i * v.width} }
				message := v.apply(v.VPADDSW, at(beliefs).Offset(-2), rise)
				sum.either(v.apply(v.VPADDSW, at(beliefs).Offset(2), fall), message, message)
				sum.either(at(beliefs), message, message)
				v.VPSUBSW(total, message, message)
				sum.either(jump, message, message)
				if soft {
					v.VPMAXSW(zero, message, message)
				}
				v.VPADDW(message, message, message)
				v.VPMULHUW(gain, message, message)
				v.move(v.apply(v.VPADDSW, at(base), message), at(out))

				v.and(carry, message, message)
				v.VPADDSW(at(in), message, message)
				v.move(message, at(next))
				sum.accumulate(message, sums[i], offset)
			}
		})
		v.VMOVD(sum.total(sums), Mem{Base: next, Index: size, Scale: 1, Disp: 4})

		for _, p := range []reg.Register{in, base, out, aheadIn, aheadBase} {
			v.ADDQ(v.stackArgument("stride"), p)
		}
		v.ADDQ(v.stackArgument("linkStride"), links)
		for _, p := range []reg.Register{beliefs, next} {
			v.LEAQ(Mem{Base: p, Index: size, Scale: 1, Disp: stepBytes}, p)
		}
	})
	v.finish()
}

// accumulate adds a term to a sum that starts as Impossible. A soft sum would
// feel that start, so the term at offset 0 replaces it.
func (s energySum) accumulate(term, sum reg.VecVirtual, offset reg.Register) {
	s.either(term, sum, sum)
	if s.reach != nil {
		later := s.label()
		s.TESTQ(offset, offset)
		s.JNZ(LabelRef(later))
		s.move(term, sum)
		s.Label(later)
	}
}

// broadcast16 returns a vector with a register's low 16 bits in every lane.
func (v *vectors) broadcast16(scalar reg.Register) reg.VecVirtual {
	low := v.XMM()
	v.VMOVQ(scalar, low)
	return v.apply(v.VPBROADCASTW, low)
}
