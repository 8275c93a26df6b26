package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	files["match"] = func(v *vectors) {
		describePixels(v)
		mismatchPixels(v)
		splitFeatures(v, "splitRightwards", 1)
		splitFeatures(v, "splitLeftwards", -1)
		rankSites(v)
		leadSites(v)
		refineRanks(v)
		voteSites(v)
		settlePixels(v)
	}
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

// splitFeatures writes count vectors of pixels as mismatchPixels wants its partner. With a
// direction of −1 it reads from right to left, and colours and textures point at the first vector's left end.
func splitFeatures(v *vectors, name string, direction int) {
	v.function(name, "func(arrays *uint16, colours, textures *uint32, count, pitch int)")
	arrays, colours, textures := v.argument("arrays"), v.argument("colours"), v.argument("textures")
	order := make([]int32, v.width/4)
	for i := range order {
		order[i] = int32(i)
	}
	if direction < 0 {
		slices.Reverse(order)
	}
	permutation := v.permutation(order...)
	v.repeat(v.argument("count"), func() {
		colour, texture, array := v.permuted(Mem{Base: colours}, permutation), v.permuted(Mem{Base: textures}, permutation), v.copied(arrays)
		for _, feature := range []reg.VecVirtual{
			v.masked(colour, 0xff), v.masked(v.right(colour, 8), 0xff), v.right(colour, 16), v.right(texture, 16), v.masked(texture, 0xffff),
		} {
			v.storeWords(feature, Mem{Base: array})
			v.ADDQ(v.stackArgument("pitch"), array)
		}
		v.ADDQ(U8(v.width/2), arrays)
		v.ADDQ(I8(direction*v.width), colours)
		v.ADDQ(I8(direction*v.width), textures)
	})
	v.finish()
}
