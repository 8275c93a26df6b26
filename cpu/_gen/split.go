package main

import (
	"github.com/parallax/parallax/cpu/_gen/neon"
	"github.com/parallax/parallax/internal/core/kernel"

	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The encoder's loops are bound by memory beyond AVX2, so they have no wider version.
func init() {
	files["../internal/core/scheme/split"] = func(v *vectors) {
		if !v.wide() {
			splitColumns(v)
			pickBytes(v, "pickEven", 2)
			pickBytes(v, "pickFourth", 4)
		}
	}
}

// splitColumns equals SplitBitplanes for a vector of columns. It leaves a byte of each word in scratch, and then joins those.
func splitColumns(v *vectors) {
	v.function("splitColumns", "func(planes *[8]*uint64, first int, samples *byte, columns int, scratch *byte)")
	row, stride, scratch := v.argument("samples"), v.argument("columns"), v.argument("scratch")
	part, count := v.copied(scratch), v.GP64()
	v.MOVQ(U32(kernel.Lanes/8), count)
	v.repeat(count, func() {
		var lanes [8]reg.VecVirtual
		for i := range lanes {
			lanes[i] = v.load(Mem{Base: row})
			v.ADDQ(stride, row)
		}
		for step, mask := range []int32{0x55555555, 0x33333333, 0x0f0f0f0f} {
			apart := 1 << step
			for a := range lanes {
				if b := a + apart; a&apart == 0 {
					t := v.masked(v.apply(v.xor, lanes[b], v.apply(v.VPSRLW, U8(uint8(apart)), lanes[a])), mask)
					lanes[a], lanes[b] = v.apply(v.xor, lanes[a], v.apply(v.VPSLLW, U8(uint8(apart)), t)), v.apply(v.xor, lanes[b], t)
				}
			}
		}
		for plane, bytes := range lanes {
			v.move(bytes, v.at(part, 8*plane))
		}
		v.ADDQ(U8(v.width), part)
	})
	planes, first := v.argument("planes"), v.argument("first")
	v.MOVQ(U32(8), count)
	v.repeat(count, func() {
		var block [8]reg.VecVirtual
		for i := range block {
			block[i] = v.load(v.at(scratch, i))
		}
		for range 3 {
			before := block
			for i := range 4 {
				block[2*i], block[2*i+1] = v.apply(v.VPUNPCKLBW, before[i+4], before[i]), v.apply(v.VPUNPCKHBW, before[i+4], before[i])
			}
		}
		to := Mem{Base: v.copied(Mem{Base: planes}), Index: first, Scale: 8}
		for i, words := range block {
			if v.VMOVDQU(words.AsX(), to.Offset(16*i)); !v.arm() {
				v.VEXTRACTI128(U8(1), words, to.Offset(16*(8+i)))
			}
		}
		v.ADDQ(U8(8), planes)
		v.ADDQ(U32(8*v.width), scratch)
	})
	v.finish()
}

// pickBytes copies one byte in every stride, a vector at a time. The last vector is at that offset, and may overlap the one before.
func pickBytes(v *vectors, name string, stride int) {
	v.function(name, "func(to *byte, from *byte, last int)")
	to, from, last, at := v.argument("to"), v.argument("from"), v.argument("last"), v.GP64()
	step := func(at reg.Register) {
		source := v.GP64()
		v.LEAQ(Mem{Base: from, Index: at, Scale: uint8(stride)}, source)
		var parts []reg.VecVirtual
		for i := range stride {
			parts = append(parts, v.load(v.at(source, i)))
		}
		for ; len(parts) > 1; parts = parts[2:] {
			even := v.vector()
			if v.arm() {
				v.Instruction(neon.Binary("uzp1", neon.B).On(even, parts[0], parts[1]))
			} else {
				v.VPERMQ(U8(0b11011000), v.apply(v.VPACKUSWB, v.masked(parts[1], 0x00ff00ff), v.masked(parts[0], 0x00ff00ff)), even)
			}
			parts = append(parts, even)
		}
		v.move(parts[0], Mem{Base: to, Index: at, Scale: 1})
	}
	again := v.label()
	v.MOVQ(U32(0), at)
	v.Label(again)
	step(at)
	v.ADDQ(U8(v.width), at)
	v.CMPQ(at, last)
	v.JCS(LabelRef(again))
	step(last)
	v.finish()
}
