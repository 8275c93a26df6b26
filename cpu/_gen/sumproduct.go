package main

import (
	"encoding/binary"

	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/parallax/parallax/cpu/_gen/neon"
	"github.com/parallax/parallax/internal/core/kernel"
)

func init() {
	files["sumproduct"] = func(v *vectors) {
		sweepTeams(v)
		decide(v)
		restore(v)
	}
}

// The scratch memory has a row's state, for the instruction sets that lack the registers, and then a stack.
const (
	stateLeast = 64 * iota
	stateSecond
	stateParity
	stateBytes = 6 * 64
)

// An edge leaves two vectors on the stack: its posteriors, and the magnitudes of its extrinsic beliefs.
const stackedBelief, stackedSize, stackedBytes = 0, 64, 128

// The fields of cpu's plannedEdge and team.
const (
	edgeColumn, edgeTurn, edgeBytes = 0, 2, 4
	teamRows, teamEdges, teamBytes  = 0, 2, 4
)

// A bundle has a vector for each part of each row of a team. Working through a bundle one
// instruction at a time keeps independent work together, which a processor needs to stay busy.
type bundle []Op

// A team emits the update of some rows of one length and one layer. Their edges alternate.
type team struct {
	*vectors
	rows                                                        int
	columns, messages, edges, syndromes, scratch, shuffles, top reg.Register
	unreliability                                               reg.VecVirtual
}

// sweepTeams equals updateChecks on each row. The last team has no rows.
func sweepTeams(v *vectors) {
	v.function("sweepTeams", "func(columns, messages *int8, edges, teams *uint16, syndromes *uint64, scratch *int8, shuffles *uint8, unreliability *[8]uint64)")
	t := &team{
		vectors: v, columns: v.argument("columns"), messages: v.argument("messages"), edges: v.argument("edges"),
		syndromes: v.argument("syndromes"), scratch: v.argument("scratch"), shuffles: v.argument("shuffles"), unreliability: v.zero(),
	}
	teams, next, most := v.argument("teams"), v.label(), 1
	if v.wide() {
		most = 3
	}
	v.Label(next)
	for t.rows = most; t.rows > 0; t.rows-- {
		fewer, top := v.label(), v.GP64()
		v.CMPW(Mem{Base: teams, Disp: teamRows}, U16(t.rows))
		v.JNE(LabelRef(fewer))
		v.MOVWQZX(Mem{Base: teams, Disp: teamEdges}, top)
		v.IMUL3Q(I32(stackedBytes), top, top)
		v.ADDQ(t.scratch, top)
		v.ADDQ(U8(teamBytes), teams)
		t.top = top
		t.update()
		v.JMP(LabelRef(next))
		v.Label(fewer)
	}
	v.move(t.unreliability, Mem{Base: v.argument("unreliability")})
	v.finish()
}

func (t *team) update() {
	least, second, parity := t.gather()
	if parity = t.keep(parity, stateParity); t.wide() {
		parity = t.each(func(i, _, _ int) Op {
			negative := t.K()
			t.VPMOVB2M(parity[i], negative)
			return negative
		})
	}
	keptLeast, keptSecond := t.keep(least, stateLeast), t.keep(second, stateSecond)
	weights := t.weigh(least, second)
	t.scatter(keptLeast, keptSecond, t.conclude(keptLeast, keptSecond, weights, parity))
}

func (t *team) bytes(value uint8) Mem { return t.constant(int32(uint32(value) * 0x01010101)) }

func (t *team) table(number int) reg.VecVirtual {
	var words [4]int32
	for i := range words {
		words[i] = int32(binary.LittleEndian.Uint32(kernel.CheckRule[number][4*i:]))
	}
	return t.load(t.constant(words[:]...))
}

// each makes a bundle. The part of entry i starts at byte at of its row.
func (t *team) each(entry func(i, row, at int) Op) (b bundle) {
	for row := range t.rows {
		for at := 0; at < 64; at += t.width {
			b = append(b, entry(len(b), row, at))
		}
	}
	return b
}

func (t *team) all(op Op) bundle { return t.each(func(_, _, _ int) Op { return op }) }

// across applies an instruction to each entry of two bundles. Only the first may be in memory.
func (t *team) across(instruction func(...Op), a, b bundle) bundle {
	return t.each(func(i, _, _ int) Op { return t.apply(instruction, a[i], b[i]) })
}

// keep moves a bundle to memory unless there are registers to spare.
func (t *team) keep(b bundle, field int) bundle {
	if t.wide() {
		return b
	}
	return t.each(func(i, _, at int) Op {
		place := Mem{Base: t.scratch, Disp: field + at}
		t.move(b[i], place)
		return place
	})
}

func (t *team) inRegister(op Op) reg.VecVirtual {
	if IsMem(op) {
		return t.load(op)
	}
	return op.(reg.VecVirtual)
}

func (t *team) inRegisters(b bundle) bundle {
	return t.each(func(i, _, _ int) Op { return t.inRegister(b[i]) })
}

// eachStep runs body for each step along the rows, with where the edges of a row are stacked.
func (t *team) eachStep(body func(stacked func(row int) Mem)) {
	stack, again := t.copied(t.scratch), t.label()
	t.Label(again)
	body(func(row int) Mem { return Mem{Base: stack, Disp: stateBytes + row*stackedBytes} })
	t.ADDQ(U32(t.rows*stackedBytes), stack)
	t.CMPQ(stack, t.top)
	t.JCS(LabelRef(again))
}

func (v *vectors) indexed(base reg.Register, index Mem) Mem {
	offset := v.GP64()
	v.MOVWQZX(index, offset)
	return Mem{Base: base, Index: offset, Scale: 1}
}

// reader returns a function that loads the parts of an edge's column in the edge's rotation.
func (v *vectors) reader(columns, shuffles reg.Register, edge Mem) func(at int) reg.VecVirtual {
	if v.wide() {
		rotation := v.load(v.indexed(shuffles, edge.Offset(edgeTurn)))
		return func(int) reg.VecVirtual {
			return v.apply(v.VPERMB, v.indexed(columns, edge.Offset(edgeColumn)), rotation)
		}
	}
	window := v.indexed(columns, edge.Offset(edgeTurn))
	return func(at int) reg.VecVirtual { return v.load(window.Offset(at)) }
}

// gather finds each check's two least magnitudes and its parity.
func (t *team) gather() (least, second, parity bundle) {
	certain := func(_, _, _ int) Op { return t.load(t.bytes(kernel.Certain)) }
	least, second = t.each(certain), t.each(certain)
	parity = t.each(func(_, row, at int) Op { return t.spread(Mem{Base: t.syndromes, Disp: 8*row + at/8}, t.shuffles) })
	t.ADDQ(U8(8*t.rows), t.syndromes)
	edge, message := t.copied(t.edges), t.copied(t.messages)
	t.eachStep(func(stacked func(int) Mem) {
		var read func(int) reg.VecVirtual
		t.each(func(i, row, at int) Op {
			if at == 0 {
				read = t.reader(t.columns, t.shuffles, Mem{Base: edge, Disp: row * edgeBytes})
			}
			belief := read(at)
			t.move(belief, stacked(row).Offset(stackedBelief+at))
			extrinsic := t.apply(t.VPSUBSB, Mem{Base: message, Disp: 64*row + at}, belief)
			t.xor(extrinsic, parity[i], parity[i])
			size := t.apply(t.VPABSB, extrinsic)
			t.move(size, stacked(row).Offset(stackedSize+at))
			t.VPMINUB(t.apply(t.VPMAXUB, size, least[i]), second[i], second[i])
			t.VPMINUB(size, least[i], least[i])
			return nil
		})
		t.ADDQ(U8(edgeBytes*t.rows), edge)
		t.ADDQ(U32(64*t.rows), message)
	})
	return least, second, parity
}

// weigh sums the weights of the stacked magnitudes against the second least. A shuffle gives 0 from index 0x80 on, so
// adding 0x70 − second both subtracts and clamps. Only the least magnitude falls below the
// table, and the sum starts from what that loses. NEON's shuffle gives 0 from 0x10 on, and needs no 0x70.
func (t *team) weigh(least, second bundle) bundle {
	start := uint8(0x70)
	if t.arm() {
		start = 0
	}
	weight, biases := t.all(t.table(kernel.Weight)), t.across(t.VPSUBB, second, t.all(t.load(t.bytes(start))))
	weightsOf := func(sizes bundle) bundle { return t.across(t.VPSHUFB, t.across(t.VPADDB, sizes, biases), weight) }
	sums := t.across(t.VPSUBB, weightsOf(least), t.all(t.load(t.bytes(kernel.CheckRule[kernel.Weight][0]))))
	t.eachStep(func(stacked func(int) Mem) {
		for i, w := range weightsOf(t.each(func(_, row, at int) Op { return stacked(row).Offset(stackedSize + at) })) {
			t.VPADDUSB(w, sums[i], sums[i])
		}
	})
	return sums
}

// conclude equals checkMessages, and gives the messages the sign of the parity.
func (t *team) conclude(least, second, weights, parity bundle) (messages [3]bundle) {
	last := t.all(t.load(t.bytes(15)))
	rule := func(number int, indices bundle) bundle {
		return t.across(t.VPSHUFB, t.across(t.VPMINUB, indices, last), t.all(t.table(number)))
	}
	stretched := func(sizes bundle) bundle { return t.across(t.VPADDB, sizes, rule(kernel.Stretch, sizes)) }
	others := t.across(t.VPSUBUSB, t.all(t.bytes(2*kernel.CheckRule[kernel.Weight][0])), weights)
	far := t.across(t.VPSHUFB, t.across(t.and, last, t.across(t.VPSRLW, t.all(U8(4)), others)), t.all(t.table(kernel.FarLog)))
	lost := t.across(t.VPMAXUB, rule(kernel.NearLog, others), far)
	second, least = stretched(second), stretched(least)
	rest := t.across(t.VPSUBUSB, lost, second)
	lesser := t.across(t.VPMINUB, rest, least)
	all := t.across(t.VPSUBUSB, rule(kernel.Join, t.across(t.VPSUBB, lesser, t.across(t.VPMAXUB, rest, least))), lesser)
	toSecond := t.across(t.VPMINUB, least, t.across(t.VPADDB, rule(kernel.Leave, t.across(t.VPSUBB, all, second)), all))
	for i, sizes := range []bundle{rest, toSecond, all} {
		messages[i] = t.across(t.VPSUBB, rule(kernel.Shrink, sizes), sizes)
	}

	zero := t.zero()
	for _, lack := range t.across(t.VPSUBUSB, messages[0], t.all(t.load(t.bytes(kernel.Assured)))) {
		t.sumBytes(t.inRegister(lack), zero)
		t.VPADDQ(lack, t.unreliability, t.unreliability)
	}
	for i, sign := range parity {
		negate := t.negation(sign, zero)
		for _, sizes := range messages {
			negate(t.inRegister(sizes[i]))
		}
	}
	return messages
}

// sumBytes replaces a vector's bytes with 64-bit lanes of the same total.
func (v *vectors) sumBytes(bytes, zero reg.VecVirtual) {
	if v.arm() {
		v.Instruction(neon.SumOfBytes.On(bytes, bytes))
	} else {
		v.VPSADBW(zero, bytes, bytes)
	}
}

// negation returns a function that negates bytes where the parity is odd.
func (t *team) negation(parity Op, zero reg.VecVirtual) func(reg.VecVirtual) {
	if t.wide() {
		return func(value reg.VecVirtual) { t.VPSUBB(value, zero, parity, value) }
	}
	sign := t.load(parity)
	if t.arm() {
		unit := t.unitOfSign(sign)
		return func(value reg.VecVirtual) { t.Instruction(neon.Binary("mul", neon.B).On(value, value, unit)) }
	}
	t.VPOR(t.bytes(1), sign, sign) // VPSIGNB must not see a zero
	return func(value reg.VecVirtual) { t.VPSIGNB(sign, value, value) }
}

// scatter gives each edge its message, and leaves its column in its rotation.
func (t *team) scatter(least, second bundle, messages [3]bundle) {
	least, second = t.inRegisters(least), t.inRegisters(second)
	zero := t.zero()
	t.eachStep(func(stacked func(int) Mem) {
		var column Mem
		t.each(func(i, row, at int) Op {
			if at == 0 {
				column = t.indexed(t.columns, Mem{Base: t.edges, Disp: row*edgeBytes + edgeColumn})
			}
			size, belief := t.load(stacked(row).Offset(stackedSize+at)), t.load(stacked(row).Offset(stackedBelief+at))
			next := t.pick(size, least[i], second[i], messages[0][i], messages[1][i], messages[2][i])
			message := Mem{Base: t.messages, Disp: 64*row + at}
			old := t.load(message)
			t.negateWhereLess(next, belief, old, zero)
			updated := t.apply(t.VPADDSB, t.apply(t.VPSUBSB, old, next), belief)
			t.move(t.apply(t.VPADDB, t.apply(t.VPSUBB, belief, old), updated), message)
			if t.move(updated, column.Offset(at)); !t.wide() {
				t.move(updated, column.Offset(at+64))
			}
			return nil
		})
		t.ADDQ(U8(edgeBytes*t.rows), t.edges)
		t.ADDQ(U32(64*t.rows), t.messages)
	})
}

// pick returns the message for each magnitude, and may overwrite those.
func (t *team) pick(size reg.VecVirtual, least, second, toLeast, toSecond, toOthers Op) reg.VecVirtual {
	if t.wide() {
		isLeast, isSecond := t.K(), t.K()
		t.VPCMPEQB(second, size, isSecond)
		t.VPCMPEQB(least, size, isLeast)
		t.VPBLENDMB(toSecond, toOthers, isSecond, size)
		t.VPBLENDMB(toLeast, size, isLeast, size)
		return size
	}
	whereEqual := func(to, then Op, otherwise reg.VecVirtual) reg.VecVirtual {
		result := t.apply(t.VPCMPEQB, to, size)
		t.VPBLENDVB(result, then, otherwise, result)
		return result
	}
	return whereEqual(least, toLeast, whereEqual(second, toSecond, t.inRegister(toOthers)))
}

// negateWhereLess negates the bytes of value where x < y.
func (t *team) negateWhereLess(value, x, y, zero reg.VecVirtual) {
	if t.wide() {
		less := t.K()
		t.VPCMPGTB(x, y, less)
		t.VPSUBB(value, zero, less, value)
		return
	}
	less := t.apply(t.VPCMPGTB, x, y)
	t.VPSUBB(less, t.apply(t.xor, less, value), value)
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

// restore writes the column of each edge, in the edge's rotation.
func restore(v *vectors) {
	v.function("restore", "func(posterior, columns *int8, edges *uint16, count int, shuffles *uint8)")
	posterior, columns, edge, shuffles := v.argument("posterior"), v.argument("columns"), v.argument("edges"), v.argument("shuffles")
	v.repeat(v.argument("count"), func() {
		read := v.reader(columns, shuffles, Mem{Base: edge})
		for at := 0; at < 64; at += v.width {
			v.move(read(at), Mem{Base: posterior, Disp: at})
		}
		v.ADDQ(U8(edgeBytes), edge)
		v.ADDQ(U8(64), posterior)
	})
	v.finish()
}
