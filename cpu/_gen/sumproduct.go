package main

import (
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/parallax/parallax/cpu/_gen/neon"
	"github.com/parallax/parallax/internal/core/kernel"
)

func init() {
	files["sumproduct"] = func(v *vectors) {
		updateRows(v)
		decide(v)
	}
}

// An edge leaves two vectors on the stack: its posteriors, and the magnitudes of its extrinsic beliefs.
const stackedBelief, stackedSize, stackedBytes = 0, 64, 128

// A row's state is five vectors. Its messages take the place of its weights and parity.
const (
	stateLeast = 64 * iota
	stateSecond
	stateToLeast
	stateToSecond
	stateToOthers
	stateBytes

	stateWeights, stateParity = stateToLeast, stateToSecond
)

// A rowBatch emits the update of some rows of one layer. Each vector comes in
// as many parts as the 64 lanes need.
type rowBatch struct {
	*vectors
	columns, edges, shuffles, old, oldStride reg.Register
	edge, stack, state                       reg.Register
}

// updateRows equals updateChecks on each row. Except on AVX-512, edges holds offsets into doubled columns.
func updateRows(v *vectors) {
	v.function("updateRows", "func(columns, old *int8, oldStride int, messages *int8, edges *uint16, first int, rowEnds *uint32, syndromes *uint64, rows int, "+
		"stack, states *int8, unreliability *[8]uint64, rule, shuffles *uint8)")
	b := &rowBatch{vectors: v, columns: v.argument("columns"), edges: v.argument("edges"), shuffles: v.argument("shuffles"), oldStride: v.argument("oldStride")}
	b.gather()
	b.conclude()
	b.scatter()
	v.finish()
}

func (b *rowBatch) bytes(value uint8) Mem { return b.constant(int32(uint32(value) * 0x01010101)) }

func (b *rowBatch) parts(part func(at int) reg.VecVirtual) (parts []reg.VecVirtual) {
	for at := 0; at < 64; at += b.width {
		parts = append(parts, part(at))
	}
	return parts
}

func (b *rowBatch) table(rule reg.Register, table int) reg.VecVirtual {
	return b.repeated(Mem{Base: rule, Disp: 16 * table})
}

// eachRow runs row, which must call eachEdge once.
func (b *rowBatch) eachRow(row func(eachEdge func(body func()))) {
	b.edge, b.stack, b.state, b.old = b.argument("first"), b.argument("stack"), b.argument("states"), b.argument("old")
	rowEnds := b.argument("rowEnds")
	b.repeat(b.argument("rows"), func() {
		row(func(body func()) {
			top := b.label()
			b.Label(top)
			body()
			b.ADDQ(b.oldStride, b.old)
			b.SUBQ(I8(-stackedBytes), b.stack)
			b.INCQ(b.edge)
			b.CMPL(b.edge.(reg.GPVirtual).As32(), Mem{Base: rowEnds})
			b.JCS(LabelRef(top))
		})
		b.ADDQ(U8(4), rowEnds)
		b.ADDQ(U32(stateBytes), b.state)
	})
}

// locate returns where the edge's column is and, on AVX-512, the permutation that rotates it forth or back.
func (b *rowBatch) locate(back bool) (column Mem, rotation reg.VecVirtual) {
	offset := b.GP64()
	b.MOVWQZX(Mem{Base: b.edges, Index: b.edge, Scale: 2}, offset)
	if b.wide() {
		shift, step := b.GP64(), int32(64)
		if back {
			step = -64
		}
		b.IMUL3Q(I32(step), offset, shift)
		b.ANDQ(U32(63*64), shift)
		b.ANDQ(I8(-64), offset)
		rotation = b.load(Mem{Base: b.shuffles, Index: shift, Scale: 1})
	} else if back {
		b.ANDQ(I8(-128), offset)
	}
	return Mem{Base: b.columns, Index: offset, Scale: 1}, rotation
}

// gather finds each check's parity, its two least magnitudes, and the weights of all against the second.
func (b *rowBatch) gather() {
	syndromes, weight := b.argument("syndromes"), b.table(b.argument("rule"), kernel.Weight)
	b.eachRow(func(eachEdge func(func())) {
		certain := func(int) reg.VecVirtual { return b.load(b.bytes(kernel.Certain)) }
		least, second, bottom := b.parts(certain), b.parts(certain), b.GP64()
		parity := b.parts(func(at int) reg.VecVirtual { return b.spread(Mem{Base: syndromes, Disp: at / 8}, b.shuffles) })
		b.ADDQ(U8(8), syndromes)
		b.MOVQ(b.stack, bottom)
		eachEdge(func() {
			column, rotation := b.locate(false)
			for p := range least {
				at, belief := p*b.width, b.vector()
				if b.wide() {
					b.VPERMB(column, rotation, belief)
				} else {
					b.move(column.Offset(at), belief)
				}
				b.move(belief, Mem{Base: b.stack, Disp: stackedBelief + at})
				extrinsic := b.apply(b.VPSUBSB, Mem{Base: b.old, Disp: at}, belief)
				b.xor(extrinsic, parity[p], parity[p])
				size := b.apply(b.VPABSB, extrinsic)
				b.move(size, Mem{Base: b.stack, Disp: stackedSize + at})
				b.VPMINUB(b.apply(b.VPMAXUB, size, least[p]), second[p], second[p])
				b.VPMINUB(size, least[p], least[p])
			}
		})
		for p := range least {
			b.move(least[p], Mem{Base: b.state, Disp: stateLeast + p*b.width})
			b.move(second[p], Mem{Base: b.state, Disp: stateSecond + p*b.width})
			b.move(parity[p], Mem{Base: b.state, Disp: stateParity + p*b.width})
		}
		b.weigh(bottom, weight, least, second)
	})
}

// weigh sums the weights of the stack from bottom up. A shuffle gives 0 from index 0x80 on, so
// adding 0x70 − second both subtracts and clamps. Only the least magnitude falls below the
// table, and the sum starts from what that loses. NEON's shuffle gives 0 from 0x10 on, and needs no 0x70.
func (b *rowBatch) weigh(bottom reg.Register, weight reg.VecVirtual, least, second []reg.VecVirtual) {
	weightAt := func(size Op, bias reg.VecVirtual) reg.VecVirtual {
		return b.apply(b.VPSHUFB, b.apply(b.VPADDB, size, bias), weight)
	}
	start := uint8(0x70)
	if b.arm() {
		start = 0
	}
	biases := b.parts(func(at int) reg.VecVirtual { return b.apply(b.VPSUBB, second[at/b.width], b.load(b.bytes(start))) })
	sums := b.parts(func(at int) reg.VecVirtual {
		return b.apply(b.VPSUBB, weightAt(least[at/b.width], biases[at/b.width]), b.load(b.bytes(kernel.CheckRule[kernel.Weight][0])))
	})
	top := b.label()
	b.Label(top)
	for p, sum := range sums {
		b.VPADDUSB(weightAt(Mem{Base: bottom, Disp: stackedSize + p*b.width}, biases[p]), sum, sum)
	}
	b.SUBQ(I8(-stackedBytes), bottom)
	b.CMPQ(bottom, b.stack)
	b.JCS(LabelRef(top))
	for p, sum := range sums {
		b.move(sum, Mem{Base: b.state, Disp: stateWeights + p*b.width})
	}
}

// conclude equals checkMessages, and gives the messages the sign of the parity.
func (b *rowBatch) conclude() {
	rule, state, last := b.argument("rule"), b.argument("states"), b.load(b.bytes(15))
	table := func(number int) reg.VecVirtual { return b.table(rule, number) }
	if b.arm() {
		var held []reg.VecVirtual
		for number := range kernel.CheckRule {
			held = append(held, table(number))
		}
		table = func(number int) reg.VecVirtual { return held[number] }
	}
	ruleAt := func(number int, i reg.VecVirtual) reg.VecVirtual {
		return b.apply(b.VPSHUFB, b.apply(b.VPMINUB, last, i), table(number))
	}
	total := Mem{Base: b.argument("unreliability")}
	unreliability, zero := b.load(total), b.zero()
	b.repeat(b.argument("rows"), func() {
		for at := 0; at < 64; at += b.width {
			field := func(offset int) Mem { return Mem{Base: state, Disp: offset + at} }
			stretched := func(offset int) reg.VecVirtual {
				size := b.load(field(offset))
				return b.apply(b.VPADDB, ruleAt(kernel.Stretch, size), size)
			}
			least, second := stretched(stateLeast), stretched(stateSecond)
			others := b.apply(b.VPSUBUSB, b.bytes(2*kernel.CheckRule[kernel.Weight][0]), b.load(field(stateWeights)))
			far := b.apply(b.VPSHUFB, b.apply(b.and, last, b.apply(b.VPSRLW, U8(4), others)), table(kernel.FarLog))
			rest := b.apply(b.VPSUBUSB, b.apply(b.VPMAXUB, ruleAt(kernel.NearLog, others), far), second)
			lesser := b.apply(b.VPMINUB, rest, least)
			all := b.apply(b.VPSUBUSB, ruleAt(kernel.Join, b.apply(b.VPSUBB, lesser, b.apply(b.VPMAXUB, rest, least))), lesser)
			toSecond := b.apply(b.VPMINUB, least, b.apply(b.VPADDB, ruleAt(kernel.Leave, b.apply(b.VPSUBB, all, second)), all))

			negate := b.negation(b.load(field(stateParity)), zero)
			for i, size := range []reg.VecVirtual{rest, toSecond, all} {
				b.VPSUBB(ruleAt(kernel.Shrink, size), size, size)
				if i == 0 {
					lack := b.apply(b.VPSUBUSB, size, b.load(b.bytes(kernel.Assured)))
					b.sumBytes(lack, zero)
					b.VPADDQ(lack, unreliability, unreliability)
				}
				negate(size)
				b.move(size, field(stateToLeast+64*i))
			}
		}
		b.ADDQ(U32(stateBytes), state)
	})
	b.move(unreliability, total)
}

// sumBytes replaces a vector's bytes with 64-bit lanes of the same total.
func (v *vectors) sumBytes(bytes, zero reg.VecVirtual) {
	if v.arm() {
		v.Instruction(neon.SumOfBytes.On(bytes, bytes))
	} else {
		v.VPSADBW(zero, bytes, bytes)
	}
}

// negation returns a function that negates bytes where sign, which it overwrites, is negative.
func (b *rowBatch) negation(sign, zero reg.VecVirtual) func(reg.VecVirtual) {
	if b.wide() {
		negative := b.K()
		b.VPMOVB2M(sign, negative)
		return func(value reg.VecVirtual) { b.VPSUBB(value, zero, negative, value) }
	}
	if b.arm() {
		unit := b.unitOfSign(sign)
		return func(value reg.VecVirtual) { b.Instruction(neon.Binary("mul", neon.B).On(value, value, unit)) }
	}
	b.VPOR(b.bytes(1), sign, sign) // VPSIGNB must not see a zero
	return func(value reg.VecVirtual) { b.VPSIGNB(sign, value, value) }
}

// scatter gives each edge its message.
func (b *rowBatch) scatter() {
	messages, zero := b.argument("messages"), b.zero()
	b.eachRow(func(eachEdge func(func())) {
		// AVX2 has too few registers to hold a row's state.
		field := func(offset, at int) Op { return Mem{Base: b.state, Disp: offset + at} }
		if b.wide() || b.arm() {
			var held []Op
			for offset := 0; offset < stateBytes; offset += b.width {
				held = append(held, b.load(field(offset, 0)))
			}
			field = func(offset, at int) Op { return held[(offset+at)/b.width] }
		}
		eachEdge(func() {
			column, rotation := b.locate(true)
			for at := 0; at < 64; at += b.width {
				size, belief := b.load(Mem{Base: b.stack, Disp: stackedSize + at}), b.load(Mem{Base: b.stack, Disp: stackedBelief + at})
				next := b.whereEqual(size, field(stateSecond, at), field(stateToSecond, at), field(stateToOthers, at))
				next = b.whereEqual(size, field(stateLeast, at), field(stateToLeast, at), next)
				old := b.load(Mem{Base: b.old, Disp: at})
				b.negateWhereLess(next, belief, old, zero)
				updated := b.apply(b.VPADDSB, b.apply(b.VPSUBSB, old, next), belief)
				b.move(b.apply(b.VPADDB, b.apply(b.VPSUBB, belief, old), updated), Mem{Base: messages, Disp: at})
				if b.wide() {
					b.move(b.apply(b.VPERMB, updated, rotation), column)
				} else {
					b.move(updated, column.Offset(at))
					b.move(updated, column.Offset(at+64))
				}
			}
			b.ADDQ(U8(64), messages)
		})
	})
}

// whereEqual returns then in the bytes where x equals y, and otherwise elsewhere.
func (b *rowBatch) whereEqual(x reg.VecVirtual, y, then, otherwise Op) reg.VecVirtual {
	if b.wide() {
		equal := b.K()
		b.VPCMPEQB(y, x, equal)
		return b.apply(b.VPBLENDMB, then, otherwise, equal)
	}
	if IsMem(otherwise) {
		otherwise = b.load(otherwise)
	}
	result := b.apply(b.VPCMPEQB, y, x)
	b.VPBLENDVB(result, then, otherwise, result)
	return result
}

// negateWhereLess negates the bytes of value where x < y.
func (b *rowBatch) negateWhereLess(value, x, y, zero reg.VecVirtual) {
	if b.wide() {
		less := b.K()
		b.VPCMPGTB(x, y, less)
		b.VPSUBB(value, zero, less, value)
		return
	}
	less := b.apply(b.VPCMPGTB, x, y)
	b.VPSUBB(less, b.apply(b.xor, less, value), value)
}

// decide packs the signs of each column's posteriors into a word. Except on AVX-512, the columns are doubled.
func decide(v *vectors) {
	v.function("decide", "func(word *uint64, beliefs *int8, columns int)")
	if v.wide() {
		v.packSigns(64)
	} else {
		v.packSigns(128)
	}
	v.finish()
}
