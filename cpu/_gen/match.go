package main

import (
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/parallax/parallax/internal/core/kernel"
)

func init() {
	files["match"] = func(v *vectors) {
		describePixels(v)
		mismatchPixels(v)
		rankSites(v)
		voteSites(v)
	}
}

// eachVector runs body on every vector of a site of size bytes.
func (v *vectors) eachVector(size Op, body func(at func(reg.Register) Mem)) {
	v.eachStep(size, func(offset reg.Register) {
		for disp := 0; disp < stepBytes; disp += v.width {
			body(func(p reg.Register) Mem { return Mem{Base: p, Index: offset, Scale: 1, Disp: disp} })
		}
	})
}

// mismatchPixels fills the sites of count pixels. The partner is five arrays of
// 16-bit features, pitch bytes apart, in the order of the shifts. The energies
// are added to those at start, and capped by those at ceiling. constants holds a
// vector's worth of each weight and table.
func mismatchPixels(v *vectors) {
	v.function("mismatchPixels", "func(out, start, ceiling *int16, colours, textures, links *uint32, partner *uint16, constants *[8][32]uint16, "+
		"count, size, pitch, outStride, startStride, ceilingStride, pixelStride, partnerStride int)")
	out, start, ceiling, constants := v.argument("out"), v.argument("start"), v.argument("ceiling"), v.argument("constants")
	constant := func(i int) Mem { return Mem{Base: constants, Disp: 64 * i} }
	colourWeight, colourSlack, colourLimit := constant(0), constant(1), constant(2)
	gradientWeight, gradientLimit, censusWeight := constant(3), constant(4), constant(5)
	bitCounts, nibbles := v.load(constant(6)), v.load(constant(7))
	partner := [5]reg.Register{v.argument("partner")}
	for i := 1; i < len(partner); i++ {
		partner[i] = v.argument("pitch")
		v.ADDQ(partner[i-1], partner[i])
	}
	pixel := v.GP64()
	v.XORQ(pixel, pixel)

	v.repeat(v.argument("count"), func() {
		half := func(plane string, bytes int) reg.VecVirtual {
			return v.apply(v.VPBROADCASTW, Mem{Base: v.argument(plane), Index: pixel, Scale: 1, Disp: bytes})
		}
		red, blue := half("colours", 0), half("colours", 2)
		green := v.apply(v.VPSRLW, U8(8), red)
		v.VPSLLW(U8(8), red, red)
		v.VPSRLW(U8(8), red, red)
		census, gradient, surface := half("textures", 0), half("textures", 2), half("links", 2)

		v.eachVector(v.stackArgument("size"), func(at func(reg.Register) Mem) {
			energy := v.gap16(red, at(partner[0]))
			v.VPADDW(v.gap16(green, at(partner[1])), energy, energy)
			v.VPADDW(v.gap16(blue, at(partner[2])), energy, energy)
			v.VPSUBUSW(colourSlack, energy, energy)
			v.VPMINSW(colourLimit, energy, energy)
			v.VPMULLW(colourWeight, energy, energy)

			slope := v.gap16(gradient, at(partner[3]))
			v.VPMINSW(gradientLimit, slope, slope)
			v.VPMULLW(gradientWeight, slope, slope)
			v.VPADDW(slope, energy, energy)

			low := v.apply(v.xor, at(partner[4]), census)
			v.and(surface, low, low)
			high := v.apply(v.VPSRLW, U8(4), low)
			for _, bits := range []reg.VecVirtual{low, high} {
				v.and(nibbles, bits, bits)
				v.VPSHUFB(bits, bitCounts, bits)
			}
			v.VPADDB(high, low, low)
			v.VPMADDUBSW(censusWeight, low, low)
			v.VPADDW(low, energy, energy)
			v.VPADDSW(at(start), energy, energy)
			v.move(v.apply(v.VPMINSW, at(ceiling), energy), at(out))
		})

		v.ADDQ(v.stackArgument("outStride"), out)
		v.ADDQ(v.stackArgument("startStride"), start)
		v.ADDQ(v.stackArgument("ceilingStride"), ceiling)
		v.ADDQ(v.stackArgument("pixelStride"), pixel)
		for _, p := range partner {
			v.ADDQ(v.stackArgument("partnerStride"), p)
		}
	})
	v.finish()
}

// rankSites finds each site's best shift and lead. shifts counts from 0.
func rankSites(v *vectors) {
	v.function("rankSites", "func(ranks *uint32, energies *int16, shifts *uint16, count, size int)")
	ranks, energies, shifts, size := v.argument("ranks"), v.argument("energies"), v.argument("shifts"), v.argument("size")
	one, two, highest := v.splat16(1), v.splat16(2), v.splat16(kernel.Impossible)
	// leastWhereZero returns the least value among the lanes whose flag is zero, or Impossible.
	leastWhereZero := func(values reg.Register, flag func(at func(reg.Register) Mem) reg.VecVirtual) reg.VecVirtual {
		least := v.load(highest)
		v.eachVector(size, func(at func(reg.Register) Mem) {
			key := flag(at)
			v.VPMINUW(one, key, key)
			v.VPSLLW(U8(15), key, key)
			v.or(at(values), key, key)
			v.VPMINUW(key, least, least)
		})
		return v.least(least)
	}

	v.repeat(v.argument("count"), func() {
		lowest := v.load(highest)
		v.eachVector(size, func(at func(reg.Register) Mem) {
			v.PREFETCHT0(at(energies).Offset(4096))
			v.VPMINUW(at(energies), lowest, lowest)
		})
		v.VPBROADCASTW(v.least(lowest), lowest)
		best := v.apply(v.VPBROADCASTW, leastWhereZero(shifts, func(at func(reg.Register) Mem) reg.VecVirtual {
			return v.apply(v.xor, at(energies), lowest)
		}))
		lead := leastWhereZero(energies, func(at func(reg.Register) Mem) reg.VecVirtual {
			return v.apply(v.VPSUBUSW, v.gap16(best, at(shifts)), two)
		})
		v.VPSUBW(lowest.AsX(), lead, lead)
		v.VPUNPCKLWD(lead, best.AsX(), lead)
		v.VMOVD(lead, Mem{Base: ranks})
		v.ADDQ(U8(4), ranks)
		v.ADDQ(size, energies)
	})
	v.finish()
}

// voteSites fills the sites of count votes, on top of the energies of padding.
func voteSites(v *vectors) {
	v.function("voteSites", "func(out, padding *int16, votes *uint32, subshifts *uint16, count, size, limit, confirmed, unverified int)")
	out, padding, votes := v.argument("out"), v.argument("padding"), v.argument("votes")
	subshifts, size, limit := v.argument("subshifts"), v.argument("size"), v.broadcast16(v.argument("limit"))
	v.repeat(v.argument("count"), func() {
		scalar := v.argument("confirmed")
		v.CMPW(Mem{Base: votes, Disp: 2}, U8(0))
		v.CMOVQEQ(v.argument("unverified"), scalar)
		voted, weight := v.apply(v.VPBROADCASTW, Mem{Base: votes}), v.broadcast16(scalar)
		v.eachVector(size, func(at func(reg.Register) Mem) {
			energy := v.gap16(voted, at(subshifts))
			v.VPMINSW(limit, energy, energy)
			v.VPMULLW(weight, energy, energy)
			v.move(v.apply(v.VPADDSW, at(padding), energy), at(out))
		})
		v.ADDQ(U8(4), votes)
		v.ADDQ(size, out)
	})
	v.finish()
}
