package main

import (
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/parallax/parallax/internal/core/kernel"
)

// A neighbourhood addresses the colours around a vector of pixels.
type neighbourhood struct {
	*vectors
	rows [5]reg.Register // from two above to two below
}

func (n neighbourhood) at(dx, dy int) Mem { return Mem{Base: n.rows[2+dy], Disp: 4 * dx} }

// censuses returns the texture, and the census of the surface in its place in the links.
func (n neighbourhood) censuses() (texture, surface reg.VecVirtual) {
	weights, ones := n.splat(0x00010201), n.splat16(1)
	brightness := func(dx, dy int) reg.VecVirtual {
		sum := n.load(n.at(dx, dy))
		n.VPMADDUBSW(weights, sum, sum)
		n.VPMADDWD(ones, sum, sum)
		return sum
	}
	appendSign := func(of, census reg.VecVirtual) {
		n.VPSRLD(U8(31), of, of)
		n.VPADDD(census, census, census)
		n.or(of, census, census)
	}
	margin, beyond := n.splat(kernel.CensusMargin), n.splat(kernel.SurfaceReach+1)
	own := brightness(0, 0)
	texture, surface = n.zero(), n.zero()
	for dy := -2; dy <= 2; dy++ {
		for dx := -2; dx <= 2; dx += 2 {
			if dx == 0 && dy == 0 {
				continue
			}
			difference := n.apply(n.VPSUBD, own, brightness(dx, dy))
			appendSign(n.apply(n.VPSUBD, difference, margin), texture)
			appendSign(n.apply(n.VPSUBD, beyond, n.apply(n.VPABSD, difference)), surface)
		}
	}
	gradient := n.apply(n.VPSUBD, brightness(-1, 0), n.apply(n.VPADDD, n.splat(kernel.GradientBias), brightness(1, 0)))
	n.or(n.apply(n.VPSLLD, U8(16), gradient), texture, texture)
	n.VPSLLD(U8(16), surface, surface)
	return texture, surface
}

// denoised works on bytes: the pulls of eight neighbours, with a bias of 128, fit one.
func (n neighbourhood) denoised(dx, dy int) reg.VecVirtual {
	own, pull, reach := n.load(n.at(dx, dy)), n.splat((128+4)*0x01010101), n.splat(kernel.DenoiseReach*0x01010101)
	limited := func(size reg.VecVirtual) reg.VecVirtual {
		return n.apply(n.VPMINUB, n.apply(n.VPSUBUSB, size, reach), size)
	}
	for i := range 9 {
		if i != 4 {
			other := n.load(n.at(dx+i%3-1, dy+i/3-1))
			n.VPADDB(limited(n.apply(n.VPSUBUSB, own, other)), pull, pull)
			n.VPSUBB(limited(n.apply(n.VPSUBUSB, other, own)), pull, pull)
		}
	}
	n.VPSRLW(U8(3), pull, pull)
	n.and(n.splat(0x1f1f1f1f), pull, pull)
	n.VPSUBB(n.splat(128>>3*0x01010101), pull, pull)
	return n.apply(n.VPADDB, pull, own)
}

func (n neighbourhood) contrast(a, b reg.VecVirtual) reg.VecVirtual {
	gaps := n.apply(n.or, n.apply(n.VPSUBUSB, a, b), n.apply(n.VPSUBUSB, b, a))
	n.VPMAXUB(n.apply(n.VPSLLD, U8(16), gaps), gaps, gaps)
	n.VPMAXUB(n.apply(n.VPSLLD, U8(8), gaps), gaps, gaps)
	return n.apply(n.VPSRLD, U8(24), gaps)
}

// describePixels describes count vectors of pixels. top is two rows above the first, and pitch is in bytes.
func describePixels(v *vectors) {
	v.function("describePixels", "func(textures, links, top *uint32, count, pitch int)")
	textures, links := v.argument("textures"), v.argument("links")
	n := neighbourhood{vectors: v, rows: [5]reg.Register{v.argument("top")}}
	for i := 1; i < len(n.rows); i++ {
		n.rows[i] = v.argument("pitch")
		v.ADDQ(n.rows[i-1], n.rows[i])
	}
	v.repeat(v.argument("count"), func() {
		texture, link := n.censuses()
		v.move(texture, Mem{Base: textures})
		own := n.denoised(0, 0)
		v.or(n.contrast(own, n.denoised(-1, 0)), link, link)
		v.or(v.apply(v.VPSLLD, U8(8), n.contrast(own, n.denoised(0, -1))), link, link)
		v.move(link, Mem{Base: links})
		for _, p := range append(n.rows[:], textures, links) {
			v.ADDQ(U8(v.width), p)
		}
	})
	v.finish()
}
