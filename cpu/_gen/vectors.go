package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/parallax/parallax/cpu/_gen/neon"
)

// vectors emits instructions for one vector width, and hides where the instruction sets differ.
// For NEON it emits AVX2's instructions on 16 bytes, which package neon translates.
type vectors struct {
	*build.Context
	width  int // bytes
	suffix string
	labels int
	// constants holds the file's read-only vectors.
	constants map[[16]int32]Mem
}

func (v *vectors) wide() bool { return v.width == 64 }
func (v *vectors) arm() bool  { return v.width == 16 }

// function starts a function whose name ends in the instruction set's.
func (v *vectors) function(name, signature string) {
	v.Function(name + v.suffix)
	v.Attributes(attr.NOSPLIT)
	v.SignatureExpr(signature)
	v.Pragma("noescape")
}

func (v *vectors) finish() {
	v.VZEROUPPER()
	v.RET()
}

// argument loads a pointer or an int parameter.
func (v *vectors) argument(name string) reg.Register { return v.Load(v.Param(name), v.GP64()) }

func (v *vectors) label() string {
	v.labels++
	return fmt.Sprint("l", v.labels)
}

// repeat runs body count times, at least once, and leaves count at zero.
func (v *vectors) repeat(count reg.Register, body func()) {
	top := v.label()
	v.Label(top)
	body()
	v.DECQ(count)
	v.JNZ(LabelRef(top))
}

func (v *vectors) vector() reg.VecVirtual {
	if v.wide() {
		return v.ZMM()
	} else if v.arm() {
		return v.XMM()
	}
	return v.YMM()
}

// apply returns a new vector that holds instruction(operands...).
func (v *vectors) apply(instruction func(...Op), operands ...Op) reg.VecVirtual {
	result := v.vector()
	instruction(append(operands, result)...)
	return result
}

// native is apply for an instruction of NEON's own, with the sources in ARM's order.
func (v *vectors) native(form neon.Form, sources ...Op) reg.VecVirtual {
	result := v.vector()
	v.Instruction(form.On(result, sources...))
	return result
}

func (v *vectors) move(from, to Op) {
	if v.wide() {
		v.VMOVDQU64(from, to)
	} else {
		v.VMOVDQU(from, to)
	}
}

func (v *vectors) load(from Op) reg.VecVirtual {
	result := v.vector()
	v.move(from, result)
	return result
}

// repeated returns a vector with copies of 16 bytes.
func (v *vectors) repeated(from Mem) reg.VecVirtual {
	if v.arm() {
		return v.load(from)
	}
	result := v.vector()
	if v.wide() {
		v.VBROADCASTI32X4(from, result)
	} else {
		v.VBROADCASTI128(from, result)
	}
	return result
}

func (v *vectors) bitwise(narrow func(a, b, c Op), wide func(...Op), operands []Op) {
	if v.wide() {
		wide(operands...)
	} else {
		narrow(operands[0], operands[1], operands[2])
	}
}

func (v *vectors) and(operands ...Op) { v.bitwise(v.VPAND, v.VPANDD, operands) }
func (v *vectors) or(operands ...Op)  { v.bitwise(v.VPOR, v.VPORD, operands) }
func (v *vectors) xor(operands ...Op) { v.bitwise(v.VPXOR, v.VPXORD, operands) }

// zero returns a vector of zeros.
func (v *vectors) zero() reg.VecVirtual {
	result := v.vector()
	v.xor(result, result, result)
	return result
}

// splat returns a vector with the value in every 32-bit lane.
func (v *vectors) splat(value uint32) reg.VecVirtual {
	if v.arm() {
		return v.load(v.constant(int32(value)))
	}
	scalar, low := v.GP32(), v.XMM()
	v.MOVL(U32(value), scalar)
	v.VMOVD(scalar, low)
	return v.apply(v.VPBROADCASTD, low)
}
