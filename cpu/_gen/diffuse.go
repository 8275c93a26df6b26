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

// eachStep runs body on every stepBytes of a site of size bytes. The first
// step stands outside the loop, since most sites have no other.
func (v *vectors) eachStep(size Op, body func(at func(reg.Register) Mem, first bool)) {
	body(func(p reg.Register) Mem { return Mem{Base: p} }, true)
	offset, top, done := v.GP64(), v.label(), v.label()
	v.CMPQ(size, U8(stepBytes))
	v.JEQ(LabelRef(done))
	v.MOVQ(U32(stepBytes), offset)
	v.Label(top)
	body(func(p reg.Register) Mem { return Mem{Base: p, Index: offset, Scale: 1} }, false)
	v.ADDQ(U8(stepBytes), offset)
	v.CMPQ(offset, size)
	v.JLT(LabelRef(top))
	v.Label(done)
}

// eachVector is eachStep for every vector.
func (v *vectors) eachVector(size Op, body func(at func(reg.Register) Mem)) {
	v.eachStep(size, func(at func(reg.Register) Mem, _ bool) {
		for disp := 0; disp < stepBytes; disp += v.width {
			body(func(p reg.Register) Mem { return at(p).Offset(disp) })
		}
	})
}

// folded combines a vector's parts of 16 bytes into one.
func (v *vectors) folded(of reg.VecVirtual, combine func(...Op)) reg.VecVirtual {
	if v.arm() {
		return of
	}
	half, quarter := v.YMM(), v.XMM()
	if v.wide() {
		v.VEXTRACTI64X4(U8(1), of, half)
		combine(of.AsY(), half, half)
	} else {
		half = of
	}
	v.VEXTRACTI128(U8(1), half, quarter)
	combine(half.AsX(), quarter, quarter)
	return quarter
}

// least returns the smallest unsigned 16-bit lane, in the lowest lane.
func (v *vectors) least(of reg.VecVirtual) reg.VecVirtual {
	if v.arm() {
		return v.native(neon.LeastWord, of)
	}
	quarter := v.folded(of, v.VPMINUW)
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

// advance moves several chains on by some sites. The chains hide each other's
// latency, and give a stored belief time to land before it is loaded askew.
//
// A chain's belief is size bytes and then stepBytes of Impossible, whose third word holds its total.
// beliefs and next change places after every site. A pitch leads from one chain to the next, and
// a turn from beyond the last chain to the next site of the first.
func advance(v *vectors, name string, soft bool) {
	v.function(name, "func(in, base, out, beliefs, next *int16, links *uint8, couplings *uint32, sites, chains, size, ahead, carry, "+
		"inPitch, basePitch, outPitch, linkPitch, inTurn, baseTurn, outTurn, linkTurn, beliefTurn int)")
	in, base, out := v.argument("in"), v.argument("base"), v.argument("out")
	beliefs, next, links := v.argument("beliefs"), v.argument("next"), v.argument("links")
	size, ahead := v.argument("size"), v.argument("ahead")
	v.ADDQ(in, ahead)
	carry, zero, sum := v.broadcast16(v.argument("carry")), v.zero(), energySum{vectors: v}
	if soft {
		sum.reach = v.splat16(kernel.SoftReach)
	}
	moveOn := func(by string) {
		v.ADDQ(v.stackArgument("in"+by), in)
		v.ADDQ(v.stackArgument("in"+by), ahead)
		v.ADDQ(v.stackArgument("base"+by), base)
		v.ADDQ(v.stackArgument("out"+by), out)
		v.ADDQ(v.stackArgument("link"+by), links)
	}

	visit := func() {
		class := v.GP64()
		v.MOVBQZX(Mem{Base: links}, class)
		v.SHLQ(U8(4), class)
		v.ADDQ(v.stackArgument("couplings"), class)
		entry := func(i int) reg.VecVirtual { return v.apply(v.VPBROADCASTD, Mem{Base: class, Disp: 4 * i}) }
		rise, fall, jump, gain := entry(0), entry(1), entry(2), entry(3)
		total := v.apply(v.VPBROADCASTW, Mem{Base: beliefs, Index: size, Scale: 1, Disp: 4})
		sums := make([]reg.VecVirtual, stepBytes/v.width)

		v.eachStep(size, func(step func(reg.Register) Mem, first bool) {
			v.PREFETCHT0(step(ahead))
			for i := range sums {
				at := func(p reg.Register) Mem { return step(p).Offset(i * v.width) }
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
				result := v.apply(v.VPADDSW, at(base), message)

				v.and(carry, message, message)
				v.VPADDSW(at(in), message, message)
				v.move(result, at(out)) // which may be in
				v.move(message, at(next))
				if first {
					sums[i] = message
				} else {
					sum.either(message, sums[i], sums[i])
				}
			}
		})
		v.VMOVD(sum.total(sums), Mem{Base: next, Index: size, Scale: 1, Disp: 4})

		moveOn("Pitch")
		for _, p := range []reg.Register{beliefs, next} {
			v.LEAQ(Mem{Base: p, Index: size, Scale: 1, Disp: stepBytes}, p)
		}
	}

	v.repeat(v.argument("sites"), func() {
		v.repeat(v.argument("chains"), visit)
		moveOn("Turn")
		written := v.copied(next)
		v.MOVQ(beliefs, next)
		v.MOVQ(written, beliefs)
		v.ADDQ(v.stackArgument("beliefTurn"), beliefs)
		v.ADDQ(v.stackArgument("beliefTurn"), next)
	})
	v.finish()
}

// broadcast16 returns a vector with a register's low 16 bits in every lane.
func (v *vectors) broadcast16(scalar reg.Register) reg.VecVirtual {
	low := v.XMM()
	v.VMOVQ(scalar, low)
	return v.apply(v.VPBROADCASTW, low)
}
