package main

import (
	"github.com/parallax/parallax/internal/core/kernel"

	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	files["resample"] = func(v *vectors) {
		interpolateRow(v)
		alignStep(v)
	}
}

// interpolateRow filters steps × width/2 pixels. Each 16 bytes of a load hold
// one pixel's eight taps, and give its four phases.
func interpolateRow(v *vectors) {
	v.function("interpolateRow", "func(out *uint16, padded *uint16, steps int)")
	out, padded, steps := v.argument("out"), v.argument("padded"), v.argument("steps")
	phaseSums := v.phaseFilters()
	filter := func(pixel int) reg.VecVirtual {
		return v.right(phaseSums(v.load(Mem{Base: padded, Disp: 2 * pixel})), kernel.FilterBits)
	}
	v.repeat(steps, func() {
		for pixel := 0; pixel < 8; pixel += 2 {
			samples := v.apply(v.VPMAXSW, v.constant(0), v.apply(v.VPACKSSDW, filter(pixel+1), filter(pixel)))
			for part := range v.width / 16 {
				if to := (Mem{Base: out, Disp: 8 * (8*part + pixel)}); v.wide() {
					v.VEXTRACTI32X4(U8(part), samples, to)
				} else if v.arm() {
					v.move(samples, to)
				} else {
					v.VEXTRACTI128(U8(part), samples, to)
				}
			}
		}
		v.ADDQ(U8(v.width), padded)
		v.ADDQ(U32(4*v.width), out)
	})
	v.finish()
}

// phaseFilters returns a function that gives the rounded sums of each phase's filter over eight taps.
func (v *vectors) phaseFilters() func(taps reg.VecVirtual) Op {
	weight := func(phase, tap int) int32 { return int32(uint16(kernel.PhaseFilter(phase)[tap])) }
	var weights []reg.VecVirtual
	if v.arm() {
		for tap := range 8 {
			weights = append(weights, v.load(v.constant(weight(0, tap)|weight(1, tap)<<16, weight(2, tap)|weight(3, tap)<<16)))
		}
		return func(taps reg.VecVirtual) Op {
			sum := v.load(v.constant(1 << (kernel.FilterBits - 1)))
			for tap, w := range weights {
				v.addMultiple([]reg.VecVirtual{sum}, w, taps, tap)
			}
			return sum
		}
	}
	for tap := 0; tap < 8; tap += 2 {
		var phases []int32
		for phase := range kernel.Phases {
			phases = append(phases, weight(phase, tap)|weight(phase, tap+1)<<16)
		}
		weights = append(weights, v.load(v.constant(phases...)))
	}
	return func(taps reg.VecVirtual) Op {
		sum := Op(v.constant(1 << (kernel.FilterBits - 1)))
		for pair, w := range weights {
			sum = v.plus(v.products(v.apply(v.VPSHUFD, U8(0b01010101*pair), taps), w), sum)
		}
		return sum
	}
}

// alignStep equals the plain alignStep.
func alignStep(v *vectors) {
	v.function("alignStep", "func(out *uint16, in *uint16, rows *[8]int, filter *[8]int16, gain int, offset int)")
	out, in, rows, filter := v.argument("out"), v.argument("in"), v.argument("rows"), v.argument("filter")
	gain, offset, first := v.broadcast("gain"), v.left(v.broadcast("offset"), kernel.OffsetShift), v.GP64()
	for at := 0; at < 2*kernel.MisalignmentStep; at += v.width {
		row := func(tap int) reg.VecVirtual {
			v.MOVQ(Mem{Base: rows, Disp: 8 * tap}, first)
			return v.load(Mem{Base: in, Index: first, Scale: 2, Disp: at})
		}
		sums := [2]reg.VecVirtual{v.load(v.constant(1 << (kernel.FilterBits - 1))), v.load(v.constant(1 << (kernel.FilterBits - 1)))}
		if v.arm() {
			weights := v.load(Mem{Base: filter})
			for tap := range 8 {
				v.addMultiple(sums[:], row(tap), weights, tap)
			}
		} else {
			for pair := range 4 {
				weights := v.field(filter, pair)
				for half, samples := range v.interleaved(row(2*pair), row(2*pair+1)) {
					v.addProducts(sums[half], samples, weights)
				}
			}
		}
		for half, sum := range sums {
			sum = v.right(sum, kernel.FilterBits)
			sums[half] = v.plus(v.plus(v.right(v.times(sum, gain), kernel.GainBits), sum), offset)
		}
		v.move(v.apply(v.VPMAXSW, v.constant(0), v.joined(sums)), Mem{Base: out, Disp: at})
	}
	v.finish()
}
