package main

import (
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/parallax/parallax/cpu/_gen/neon"
	"github.com/parallax/parallax/internal/core/kernel"
)

func init() {
	files["symbols"] = func(v *vectors) {
		updateSymbols(v)
		addKnown(v)
		addSoft(v)
		firstLeast(v)
	}
}

// A planeRecord is the vectors that updateSymbols keeps for one plane, in scratch memory.
type planeRecord struct{ at reg.Register }

const (
	fieldBit     = iota * 2 // these hold one vector for each value, or side
	fieldSum                //
	fieldBelow              // the lower planes' sum, if the higher ones equal the centre's
	fieldThrough            // the lower planes' sum and this one's fixed part, on a side
	fieldGrowth             // what this plane adds to a side's sum
	fieldStep               // then the mask of the centre's bit
	recordBytes  = iota * 2 * 64
)

func (r planeRecord) field(first, index int) Mem { return Mem{Base: r.at, Disp: (first + index) * 64} }

// trellis emits the steps that the symbol nodes and the E-step share.
type trellis struct{ energySum }

func newTrellis(v *vectors) trellis { return trellis{energySum{v, v.splat16(kernel.SoftReach)}} }

// sum returns the energy of the sum of two probabilities, in a new vector.
func (t trellis) sum(a Op, b reg.VecVirtual) reg.VecVirtual {
	result := t.vector()
	t.either(a, b, result)
	return result
}

// pick returns ifSet in the lanes of mask, and ifClear in the others.
func (t trellis) pick(mask reg.VecVirtual, ifSet Op, ifClear reg.VecVirtual) reg.VecVirtual {
	if !t.wide() {
		result := t.vector()
		t.VPBLENDVB(mask, ifSet, ifClear, result)
		return result
	}
	result := t.load(mask)
	t.VPTERNLOGD(U8(0xac), ifSet, ifClear, result)
	return result
}

// takeBit shifts the lowest bit out of each lane, and returns it as a mask.
func (t trellis) takeBit(from reg.VecVirtual) reg.VecVirtual {
	mask := t.apply(t.VPSLLW, U8(15), from)
	t.VPSRAW(U8(15), mask, mask)
	t.VPSRLW(U8(1), from, from)
	return mask
}

// bitEnergies returns the energies of a 0 and of a 1.
func (t trellis) bitEnergies(belief reg.VecVirtual) (zero, one reg.VecVirtual) {
	scaled := t.apply(t.VPSLLW, U8(kernel.BeliefShift), belief)
	one = t.apply(t.VPMAXSW, t.zero(), scaled)
	return t.apply(t.VPSUBW, scaled, one), one
}

// half returns a register for as many bytes as a vector has 16-bit lanes.
func (v *vectors) half() reg.VecVirtual {
	if v.wide() {
		return v.YMM()
	}
	return v.XMM()
}

// moveHalf loads or stores as many bytes as a vector has 16-bit lanes.
func (v *vectors) moveHalf(from, to Op) {
	if v.arm() {
		v.VMOVQ(from, to)
	} else {
		v.VMOVDQU(from, to)
	}
}

// halfAt returns an operand with such bytes, which reads no more.
func (v *vectors) halfAt(from Mem) Op {
	if !v.arm() {
		return from
	}
	bytes := v.half()
	v.moveHalf(from, bytes)
	return bytes
}

// narrow returns the 16-bit lanes as bytes, saturated.
func (v *vectors) narrow(words reg.VecVirtual) reg.VecVirtual {
	if v.arm() {
		return v.native(neon.Narrow(neon.B, 0), words)
	}
	bytes := v.half()
	if v.wide() {
		v.VPMOVSWB(words, bytes)
		return bytes
	}
	v.VEXTRACTI128(U8(1), words, bytes)
	v.VPACKSSWB(bytes, words.AsX(), bytes)
	return bytes
}

// updateSymbols is cpu.symbols for one vector of slots.
func updateSymbols(v *vectors) {
	v.function("updateSymbols", "func(prior, posterior, evidence *int8, mixture *int16, planes, components int, scratch *byte)")
	t := newTrellis(v)
	prior, posterior, evidence := v.argument("prior"), v.argument("posterior"), v.argument("evidence")
	mixture, planes, components := v.argument("mixture"), v.argument("planes"), v.argument("components")
	r, column := planeRecord{v.argument("scratch")}, v.GP64()
	eachPlane := func(body func()) {
		count := v.GP64()
		v.MOVQ(planes, count)
		v.repeat(count, body)
	}

	v.XORQ(column, column)
	never := v.splat16(kernel.Impossible)
	eachPlane(func() {
		belief := v.half()
		v.moveHalf(Mem{Base: posterior, Index: column, Scale: 1}, belief)
		v.VPSUBSB(v.halfAt(Mem{Base: prior, Index: column, Scale: 1}), belief, belief)
		v.moveHalf(belief, Mem{Base: evidence, Index: column, Scale: 1})
		zero, one := t.bitEnergies(v.apply(v.VPMOVSXBW, belief))
		for value, energy := range []reg.VecVirtual{zero, one} {
			v.move(energy, r.field(fieldBit, value))
			v.move(never, r.field(fieldSum, value))
		}
		v.ADDQ(U8(kernel.Lanes), column)
		v.ADDQ(U32(recordBytes), r.at)
	})

	v.repeat(components, func() {
		v.Load(v.Param("scratch"), r.at)
		t.ascend(r, Mem{Base: mixture}, eachPlane)
		t.descend(r, Mem{Base: mixture, Disp: 4 * kernel.Lanes}, eachPlane)
		v.ADDQ(U32(6*kernel.Lanes), mixture)
	})

	v.XORQ(column, column)
	limit := v.splat16(kernel.MaxSymbolPrior)
	low, rounding := v.apply(v.VPSUBW, limit, v.zero()), v.splat16(1<<kernel.BeliefShift/2)
	eachPlane(func() {
		belief := v.apply(v.VPADDW, r.field(fieldSum, 1), rounding)
		v.VPSUBW(r.field(fieldSum, 0), belief, belief)
		v.VPSRAW(U8(kernel.BeliefShift), belief, belief)
		v.VPMINSW(limit, belief, belief)
		v.VPMAXSW(low, belief, belief)
		bytes := v.narrow(belief)
		v.moveHalf(bytes, Mem{Base: prior, Index: column, Scale: 1})
		v.VPADDSB(v.halfAt(Mem{Base: evidence, Index: column, Scale: 1}), bytes, bytes)
		v.moveHalf(bytes, Mem{Base: posterior, Index: column, Scale: 1})
		v.ADDQ(U8(kernel.Lanes), column)
		v.ADDQ(U32(recordBytes), r.at)
	})
	v.finish()
}

// ascend fills the records for one component, and leaves r after the last.
func (t trellis) ascend(r planeRecord, component Mem, eachPlane func(func())) {
	centre, slope, equal := t.load(component), t.load(component.Offset(2*kernel.Lanes)), t.zero()
	away := [2]reg.VecVirtual{t.apply(t.VPSRLW, U8(kernel.SlopeShift), slope), t.apply(t.VPSRLW, U8(kernel.SlopeShift), slope)}
	eachPlane(func() {
		step, mask := t.apply(t.VPSRLW, U8(kernel.SlopeShift), slope), t.takeBit(centre)
		t.VPADDUSW(slope, slope, slope)
		t.move(step, r.field(fieldStep, 0))
		t.move(mask, r.field(fieldStep, 1))

		below := [2]reg.VecVirtual{t.pick(mask, away[0], equal), t.pick(mask, equal, away[1])}
		for value := range below {
			t.move(below[value], r.field(fieldBelow, value))
			t.VPADDW(r.field(fieldBit, value), below[value], below[value])
		}
		t.either(below[0], below[1], equal)

		fixed := t.apply(t.and, mask, step)
		for side := range away {
			t.move(t.apply(t.VPADDW, fixed, away[side]), r.field(fieldThrough, side))
			growth := t.sum(r.field(fieldBit, 1-side), t.apply(t.VPADDW, r.field(fieldBit, side), step))
			t.VPADDW(fixed, growth, growth)
			t.move(growth, r.field(fieldGrowth, side))
			t.VPADDW(growth, away[side], away[side])
			if side == 0 {
				t.VPSUBW(fixed, step, fixed)
			}
		}
		t.ADDQ(U32(recordBytes), r.at)
	})
}

// descend adds one component to the records' sums, and leaves r at the first.
func (t trellis) descend(r planeRecord, weight Mem, eachPlane func(func())) {
	equal, away := t.load(weight), [2]reg.VecVirtual{t.splat16(kernel.Impossible), t.splat16(kernel.Impossible)}
	eachPlane(func() {
		t.SUBQ(U32(recordBytes), r.at)
		var through [2]reg.VecVirtual
		for side := range away {
			through[side] = t.apply(t.VPADDSW, r.field(fieldThrough, side), away[side])
			t.VPADDSW(r.field(fieldGrowth, side), away[side], away[side])
		}
		for value := range through {
			sum := t.sum(through[1-value], t.apply(t.VPADDSW, r.field(fieldStep, 0), through[value]))
			t.either(t.apply(t.VPADDW, r.field(fieldBelow, value), equal), sum, sum)
			t.either(r.field(fieldSum, value), sum, sum)
			t.move(sum, r.field(fieldSum, value))
		}

		mask, zero, one := t.load(r.field(fieldStep, 1)), t.load(r.field(fieldBit, 0)), t.load(r.field(fieldBit, 1))
		left := t.sum(t.pick(mask, away[0], away[1]), t.apply(t.VPADDW, t.pick(mask, zero, one), equal))
		t.move(t.pick(mask, left, away[0]), away[0])
		t.move(t.pick(mask, away[1], left), away[1])
		t.VPADDW(t.pick(mask, one, zero), equal, equal)
	})
}

// eachCandidate adds what energyOf returns for each vector of candidates, capped by the outlier's, to the energies.
func (t trellis) eachCandidate(energyOf func(candidates reg.VecVirtual) reg.VecVirtual) {
	energies, candidates, count := t.argument("energies"), t.argument("candidates"), t.argument("depth")
	outlier, low := t.apply(t.VPBROADCASTW, t.stackArgument("outlier")), t.count("low")
	top := t.label()
	t.Label(top)
	energy := t.sum(outlier, energyOf(t.apply(t.VPSRLW, low, t.load(Mem{Base: candidates}))))
	t.VPMAXSW(t.zero(), energy, energy)
	t.move(t.apply(t.VPADDSW, Mem{Base: energies}, energy), Mem{Base: energies})
	t.ADDQ(U8(t.width), energies)
	t.ADDQ(U8(t.width), candidates)
	t.SUBQ(U8(t.width/2), count)
	t.JNZ(LabelRef(top))
	t.finish()
}

// addKnown is cpu.addKnown.
func addKnown(v *vectors) {
	v.function("addKnown", "func(energies *int16, candidates *uint16, depth, low int, outlier, symbol, step int16)")
	t := newTrellis(v)
	symbol, step := v.apply(v.VPBROADCASTW, v.stackArgument("symbol")), v.apply(v.VPBROADCASTW, v.stackArgument("step"))
	byteMask := v.splat16(0xff)
	t.eachCandidate(func(candidates reg.VecVirtual) reg.VecVirtual {
		distance := v.apply(v.VPSUBW, symbol, v.apply(v.and, byteMask, candidates))
		v.VPABSW(distance, distance)
		return v.apply(v.VPMULLW, step, distance)
	})
}

// addSoft is cpu.addSoft. Its scratch holds rows of 64 bytes with a pair of equal 16-bit
// values for each plane: first the beliefs and the steps, then what it derives from them.
func addSoft(v *vectors) {
	v.function("addSoft", "func(energies *int16, candidates *uint16, depth, low, planes int, outlier int16, scratch *[7][16]uint32)")
	const beliefs, steps, bit, growth, totals = 0, 1, 2, 4, 6
	t := newTrellis(v)
	scratch, planes := v.argument("scratch"), v.argument("planes")
	row := func(i int) Mem { return Mem{Base: scratch, Disp: 64 * i} }
	plane := v.GP64()
	ofPlane := func(i int) reg.VecVirtual { return v.apply(v.VPBROADCASTD, row(i).Idx(plane, 4)) }
	eachPlane := func(body func()) {
		top := v.label()
		v.XORQ(plane, plane)
		v.Label(top)
		body()
		v.INCQ(plane)
		v.CMPQ(plane, planes)
		v.JNE(LabelRef(top))
	}

	for at := 0; at < 4*kernel.MaxPlanes; at += v.width {
		part := func(i int) Mem { return row(i).Offset(at) }
		zero, one := t.bitEnergies(v.load(part(beliefs)))
		step := v.load(part(steps))
		v.move(zero, part(bit))
		v.move(one, part(bit+1))
		v.move(t.sum(one, v.apply(v.VPADDW, zero, step)), part(growth))
		v.move(v.apply(v.VPADDW, t.sum(zero, v.apply(v.VPADDW, one, step)), step), part(growth+1))
		v.move(t.sum(zero, one), part(totals))
	}
	total := v.zero()
	eachPlane(func() { v.VPADDW(ofPlane(totals), total, total) })

	t.eachCandidate(func(centre reg.VecVirtual) reg.VecVirtual {
		equal, away := v.zero(), [2]reg.VecVirtual{v.apply(v.VPBROADCASTD, row(steps)), v.apply(v.VPBROADCASTD, row(steps))}
		eachPlane(func() {
			mask := t.takeBit(centre)
			t.either(
				v.apply(v.VPADDW, ofPlane(bit), t.pick(mask, away[0], equal)),
				v.apply(v.VPADDW, ofPlane(bit+1), t.pick(mask, equal, away[1])), equal)
			fixed := v.apply(v.and, ofPlane(steps), mask)
			v.VPADDW(v.apply(v.VPADDW, fixed, ofPlane(growth)), away[0], away[0])
			v.VPADDW(v.apply(v.VPSUBW, fixed, ofPlane(growth+1)), away[1], away[1])
		})
		return v.apply(v.VPSUBW, total, equal)
	})
}

// firstLeast is cpu.firstLeast, for a whole number of vectors.
func firstLeast(v *vectors) {
	v.function("firstLeast", "func(energies *int16, count int) int")
	energies, count := v.argument("energies"), v.argument("count")
	lowest, index, matches := v.splat16(kernel.Impossible), v.GP64(), v.GP64()
	v.XORQ(index, index)
	scan, search := v.label(), v.label()
	v.Label(scan)
	v.VPMINUW(Mem{Base: energies, Index: index, Scale: 2}, lowest, lowest)
	v.ADDQ(U8(v.width/2), index)
	v.CMPQ(index, count)
	v.JLT(LabelRef(scan))

	wanted, equal, lanes, laneBitsLog := v.YMM(), v.YMM(), 16, 1
	if v.arm() {
		wanted, equal, lanes, laneBitsLog = v.vector(), v.vector(), 8, 3
	}
	v.VPBROADCASTW(v.least(lowest), wanted)
	v.MOVQ(I32(-lanes), index)
	v.Label(search)
	v.ADDQ(U8(lanes), index)
	v.VPCMPEQW(Mem{Base: energies, Index: index, Scale: 2}, wanted, equal)
	if v.arm() {
		v.VMOVQ(v.narrow(equal), matches)
	} else {
		v.VPMOVMSKB(equal, matches.As32())
	}
	v.BSFQ(matches, matches)
	v.JZ(LabelRef(search))
	v.SHRQ(U8(laneBitsLog), matches)
	v.ADDQ(matches, index)
	v.Store(index, v.ReturnIndex(0))
	v.finish()
}
