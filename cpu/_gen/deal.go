package main

import (
	"github.com/parallax/parallax/internal/core/kernel"

	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	files["deal"] = func(v *vectors) {
		transpose(v)
		assemble(v)
		subtract(v)
		zip(v)
	}
}

// transpose equals the plain transpose. Each 16 bytes of eight vectors hold a block of 8 × 8.
func transpose(v *vectors) {
	v.function("transpose", "func(to *int16, offsets *int32, groups int, from *int16, strideBytes int)")
	to, offsets, from, stride := v.argument("to"), v.argument("offsets"), v.argument("from"), v.argument("strideBytes")
	eight, twentyFour := v.GP64(), v.GP64()
	v.IMUL3Q(U8(8), stride, eight)
	v.IMUL3Q(U8(24), stride, twentyFour)
	v.repeat(v.argument("groups"), func() {
		row := v.copied(from)
		for at := 0; at < 2*kernel.Lanes; at += v.width {
			var block [8]reg.VecVirtual
			for i := range block {
				block[i] = v.vector()
				if v.wide() {
					v.VBROADCASTI32X4(Mem{Base: row}, block[i])
					v.VINSERTI32X4(U8(1), Mem{Base: row, Index: eight, Scale: 1}, block[i], block[i])
					v.VINSERTI32X4(U8(2), Mem{Base: row, Index: eight, Scale: 2}, block[i], block[i])
					v.VINSERTI32X4(U8(3), Mem{Base: row, Index: twentyFour, Scale: 1}, block[i], block[i])
				} else if v.arm() {
					v.move(Mem{Base: row}, block[i])
				} else {
					v.VBROADCASTI128(Mem{Base: row}, block[i])
					v.VINSERTI128(U8(1), Mem{Base: row, Index: eight, Scale: 1}, block[i], block[i])
				}
				v.ADDQ(stride, row)
			}
			if !v.arm() {
				v.ADDQ(map[bool]reg.Register{false: eight, true: twentyFour}[v.wide()], row)
			}
			// Three perfect shuffles transpose eight rows.
			for range 3 {
				before := block
				for i := range 4 {
					copy(block[2*i:], new(v.interleaved(before[i], before[i+4]))[:])
				}
			}
			for i, column := range block {
				offset := v.GP64()
				v.MOVLQSX(Mem{Base: offsets, Disp: 4 * i}, offset)
				v.move(column, Mem{Base: to, Index: offset, Scale: 2, Disp: at})
			}
		}
		v.ADDQ(U8(16), from)
		v.ADDQ(U8(32), offsets)
	})
	v.finish()
}

// assemble equals the plain assemble.
func assemble(v *vectors) {
	v.function("assemble", "func(to *int16, words *uint64, slots *int32, count int, strideBytes int, depth int)")
	to, words, slots, stride := v.argument("to"), v.argument("words"), v.argument("slots"), v.argument("strideBytes")
	v.repeat(v.argument("count"), func() {
		word := v.GP64()
		v.MOVLQSX(Mem{Base: slots}, word)
		v.LEAQ(Mem{Base: words, Index: word, Scale: 8}, word)
		var samples []reg.VecVirtual
		for range 2 * kernel.Lanes / v.width {
			samples = append(samples, v.zero())
		}
		v.repeat(v.argument("depth"), func() {
			for part, sum := range samples {
				v.shiftInBits(sum, Mem{Base: word, Disp: part * v.width / 16})
			}
			v.ADDQ(stride, word)
		})
		for part, sum := range samples {
			v.move(v.unbiased(sum), Mem{Base: to, Disp: part * v.width})
		}
		v.ADDQ(U32(2*kernel.Lanes), to)
		v.ADDQ(U8(4), slots)
	})
	v.finish()
}

// subtract equals the plain subtract.
func subtract(v *vectors) {
	v.function("subtract", "func(out *int16, a *int16, b *int16, bytes int)")
	out, a, b := v.argument("out"), v.argument("a"), v.argument("b")
	v.eachVector(v.argument("bytes"), func(at func(reg.Register) Mem) {
		v.move(v.apply(v.VPSUBSW, at(b), v.load(at(a))), at(out))
	})
	v.finish()
}

// zip equals the plain zip.
func zip(v *vectors) {
	v.function("zip", "func(out *int16, even *int16, odd *int16, vectors int, flip int, shift int)")
	out, even, odd := v.argument("out"), v.argument("even"), v.argument("odd")
	flip, shift := v.broadcast16(v.argument("flip")), v.count("shift")
	v.repeat(v.argument("vectors"), func() {
		both := v.apply(v.or, v.apply(v.VPMOVZXWD, Mem{Base: even}), v.left(v.apply(v.VPMOVZXWD, Mem{Base: odd}), 16))
		v.move(v.apply(v.VPSRLW, shift, v.apply(v.xor, flip, both)), Mem{Base: out})
		v.ADDQ(U8(v.width), out)
		v.ADDQ(U8(v.width/2), even)
		v.ADDQ(U8(v.width/2), odd)
	})
	v.finish()
}
