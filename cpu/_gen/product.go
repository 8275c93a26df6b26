package main

import (
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// tileBytes is a row of matrix.Tile values.
const tileBytes = 32

func init() {
	files["../internal/core/matrix/product"] = func(v *vectors) {
		productTile(v, "productTile", max(tileBytes/v.width, 1))
		if v.wide() {
			productTile(v, "productTiles", 2)
		} else {
			rectifyRows(v)
		}
	}
}

// productTile adds a·b to eight rows of c by some vectors. Strides are in bytes.
// Products and sums are rounded apart, as in the plain product.
func productTile(v *vectors, name string, count int) {
	v.function(name, "func(c *float32, cRow int, a *float32, aRow int, aStep int, b *float32, bRow int, k int)")
	a, aRow, aStep, b, bRow := v.argument("a"), v.argument("aRow"), v.argument("aStep"), v.argument("b"), v.argument("bRow")
	sums := make([]reg.VecVirtual, 8*count)
	for i := range sums {
		sums[i] = v.zero()
	}
	threeRows, lower := v.GP64(), v.GP64()
	v.LEAQ(Mem{Base: aRow, Index: aRow, Scale: 2}, threeRows)
	v.repeat(v.argument("k"), func() {
		v.LEAQ(Mem{Base: a, Index: aRow, Scale: 4}, lower)
		var values []reg.VecVirtual
		for i := range count {
			values = append(values, v.load(v.at(b, i)))
		}
		for row := range 8 {
			base := []reg.Register{a, lower}[row/4]
			from := []Mem{{Base: base}, {Base: base, Index: aRow, Scale: 1}, {Base: base, Index: aRow, Scale: 2}, {Base: base, Index: threeRows, Scale: 1}}[row%4]
			factor := v.apply(v.VBROADCASTSS, from)
			for i, value := range values {
				v.VADDPS(v.apply(v.VMULPS, factor, value), sums[row*count+i], sums[row*count+i])
			}
		}
		v.ADDQ(aStep, a)
		v.ADDQ(bRow, b)
	})
	c, cRow := v.argument("c"), v.argument("cRow")
	for i, sum := range sums {
		if v.move(v.apply(v.VADDPS, v.at(c, i%count), sum), v.at(c, i%count)); i%count == count-1 {
			v.ADDQ(cRow, c)
		}
	}
	v.finish()
}

// rectifyRows equals the plain rectify, for rows of whole tiles.
func rectifyRows(v *vectors) {
	v.function("rectify", "func(values *float32, signs *float32, rows int, rowBytes int, tiles int)")
	values, signs, rowBytes := v.argument("values"), v.argument("signs"), v.argument("rowBytes")
	v.repeat(v.argument("rows"), func() {
		value, sign := v.copied(values), v.copied(signs)
		v.repeat(v.argument("tiles"), func() {
			for i := range tileBytes / v.width {
				positive := v.right(v.minus(v.zero(), v.greater(v.zero(), v.at(sign, i))), 31)
				v.move(v.apply(v.and, v.at(value, i), positive), v.at(value, i))
			}
			v.ADDQ(U8(tileBytes), value)
			v.ADDQ(U8(tileBytes), sign)
		})
		v.ADDQ(rowBytes, values)
		v.ADDQ(rowBytes, signs)
	})
	v.finish()
}
