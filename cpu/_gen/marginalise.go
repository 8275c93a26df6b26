package main

import (
	"encoding/binary"
	"math/bits"

	"github.com/parallax/parallax/cpu/_gen/neon"
	"github.com/parallax/parallax/internal/core/kernel"

	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() { files["marginalise"] = priors }

// costs holds the constant of the cost arithmetic.
type costs struct {
	*vectors
	reach reg.VecVirtual
}

func (c costs) twiceSoftPlus(x Op) reg.VecVirtual {
	t := c.apply(c.VPSUBUSW, x, c.reach)
	if c.arm() {
		// NEON's high product is signed and doubled. The halves of t give ⌊t²/4⌋.
		half := c.apply(c.VPSRLW, U8(1), t)
		return c.apply(c.VPSRLW, U8(1), c.native(neon.Binary("sqdmulh", neon.H), c.apply(c.VPMULLW, half, c.minus16(t, half)), t))
	}
	scaled := c.apply(c.VPSLLW, U8(7), t)
	return c.highProduct(c.highProduct(scaled, scaled), t)
}

func (c costs) either(a, b Op) reg.VecVirtual {
	return c.minus16(c.lesser16(a, b), c.apply(c.VPSRLW, U8(1), c.twiceSoftPlus(c.gap16(a, b))))
}

func (c costs) wrapped(z, period Op) reg.VecVirtual {
	logistic := func(z Op) reg.VecVirtual { return c.plus16(z, c.twiceSoftPlus(z)) }
	return c.either(c.either(logistic(z), logistic(c.minus16(period, z))), c.plus16(period, z))
}

// lookupBytes indexes a table of eight by the lowest three bits of each byte.
func (v *vectors) lookupBytes(table [8]uint8, index Op) reg.VecVirtual {
	low, high := int32(binary.LittleEndian.Uint32(table[:])), int32(binary.LittleEndian.Uint32(table[4:]))
	return v.apply(v.VPSHUFB, v.masked(index, 0x07070707), v.load(v.constant(low, high)))
}

// bytesOf returns the low and the high byte of each lane.
func (v *vectors) bytesOf(a Op) [2]reg.VecVirtual {
	return [2]reg.VecVirtual{v.masked(a, 0x00ff00ff), v.apply(v.VPSRLW, U8(8), a)}
}

// The fields of priorConstants, in words.
const (
	priorFlatScales = iota
	priorTop
	priorTopBit
	priorSign
	priorUnitSharpness
)

// priors equals the plain marginalise.
func priors(v *vectors) {
	v.function("priors", "func(out *int8, mixtures *int16, words *uint64, columns int, strideBytes int, plane int, shift int, constants *int32)")
	out, mixtures, words, stride := v.argument("out"), v.argument("mixtures"), v.argument("words"), v.argument("strideBytes")
	c, shift := costs{v, v.load(v.words(kernel.CostReach))}, v.count("shift")
	constants := v.argument("constants")
	parts := v.GP64()
	v.repeat(v.argument("columns"), func() {
		v.MOVQ(U32(2*kernel.Lanes/v.width), parts)
		v.repeat(parts, func() {
			part := func(number int) Mem { return Mem{Base: mixtures, Disp: number * 2 * kernel.Lanes} }
			low, word, planes, done := v.zero(), v.copied(words), v.argument("plane"), v.label()
			v.TESTQ(planes, planes)
			v.JZ(LabelRef(done))
			v.repeat(planes, func() {
				v.shiftInBits(low, Mem{Base: word})
				v.ADDQ(stride, word)
			})
			v.Label(done)
			low = v.apply(v.or, v.field(constants, priorTopBit), v.apply(v.VPSRLW, U8(1), low))

			sharpness := v.apply(v.VPSUBUSB, part(kernel.MixtureScales), v.field(constants, priorFlatScales))
			capped := v.apply(v.VPMINUB, v.words(kernel.MaxSharpness*0x101), sharpness)
			steps := v.bytesOf(v.lookupBytes(kernel.HalfPeriods, capped))
			octaves := v.bytesOf(v.lookupBytes([8]uint8{1, 2, 4, 8, 16, 32, 64, 128}, v.apply(v.VPSRLW, U8(3), capped)))
			var near, far [2]reg.VecVirtual
			for i := range 2 {
				half := v.apply(v.VPMULLW, steps[i], octaves[i])
				period := v.plus16(half, half)
				distance := v.size16(v.minus16(low, v.apply(v.VPSLLW, shift, v.unbiased(v.load(part(kernel.MixtureMean+i))))))
				z := v.highProduct(distance, period)
				near[i], far[i] = c.wrapped(z, period), c.wrapped(v.minus16(half, z), period)
			}
			each := v.bytesOf(sharpness)
			// The odds are in the upper byte.
			cost := func(odds, sharpness Op) reg.VecVirtual {
				return v.plus16(v.apply(v.VPMULHW, v.words(355<<3), v.apply(v.VPSLLW, U8(7), sharpness)), v.apply(v.VPSRAW, U8(5), odds))
			}
			odds := v.load(part(kernel.MixtureOdds))
			handicap := cost(v.apply(v.VPSLLW, U8(8), odds), v.minus16(each[0], each[1]))
			differs := v.apply(v.VPMINUW, v.words(1), v.apply(v.xor, v.field(constants, priorTop), low))
			clipping := v.plus16(cost(v.masked(odds, ^0x00ff00ff), v.plus16(each[0], v.field(constants, priorUnitSharpness))), v.apply(v.VPSLLW, U8(uint8(bits.Len(kernel.Unreachable)-1)), differs))
			belief := v.minus16(c.either(far[0], v.plus16(far[1], handicap)), c.either(c.either(near[0], v.plus16(near[1], handicap)), clipping))
			belief = v.apply(v.VPSRAW, U8(3), v.plus16(belief, v.words(4)))
			belief = v.lesser16(v.apply(v.VPMAXSW, v.words(-kernel.MaxPrior), belief), v.words(kernel.MaxPrior))
			v.storeBytes(v.apply(v.VPMULLW, v.field(constants, priorSign), belief), Mem{Base: out})
			v.ADDQ(U8(v.width), mixtures)
			v.ADDQ(U8(v.width/2), out)
			v.ADDQ(U8(v.width/16), words)
		})
		v.ADDQ(U32(kernel.ColumnMixtureBytes-2*kernel.Lanes), mixtures)
	})
	v.finish()
}
