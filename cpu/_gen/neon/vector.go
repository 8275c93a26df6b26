package neon

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// twins are the instructions that NEON has under another name. Three ask a little of a description:
// VPSHUFB's indices are below 16 or above 127, and VPMULHRSW does not square −32768. A shift's count is in every lane.
var twins = map[string]Form{
	"VPADDB": Binary("add", B), "VPADDW": Binary("add", H), "VPADDD": Binary("add", S), "VPADDQ": Binary("add", D),
	"VPSUBB": Binary("sub", B), "VPSUBW": Binary("sub", H), "VPSUBD": Binary("sub", S),
	"VPADDSB": Binary("sqadd", B), "VPADDSW": Binary("sqadd", H), "VPADDUSB": Binary("uqadd", B), "VPADDUSW": Binary("uqadd", H),
	"VPSUBSB": Binary("sqsub", B), "VPSUBSW": Binary("sqsub", H), "VPSUBUSB": Binary("uqsub", B), "VPSUBUSW": Binary("uqsub", H),
	"VPMINSB": Binary("smin", B), "VPMINSW": Binary("smin", H), "VPMINSD": Binary("smin", S),
	"VPMAXSB": Binary("smax", B), "VPMAXSW": Binary("smax", H), "VPMAXSD": Binary("smax", S),
	"VPMINUB": Binary("umin", B), "VPMINUW": Binary("umin", H), "VPMINUD": Binary("umin", S),
	"VPMAXUB": Binary("umax", B), "VPMAXUW": Binary("umax", H), "VPMAXUD": Binary("umax", S),
	"VPCMPEQB": Binary("cmeq", B), "VPCMPEQW": Binary("cmeq", H), "VPCMPEQD": Binary("cmeq", S),
	"VPCMPGTB": Binary("cmgt", B), "VPCMPGTW": Binary("cmgt", H), "VPCMPGTD": Binary("cmgt", S),
	"VPUNPCKLBW": Binary("zip1", B), "VPUNPCKLWD": Binary("zip1", H), "VPUNPCKLDQ": Binary("zip1", S), "VPUNPCKLQDQ": Binary("zip1", D),
	"VPUNPCKHBW": Binary("zip2", B), "VPUNPCKHWD": Binary("zip2", H), "VPUNPCKHDQ": Binary("zip2", S), "VPUNPCKHQDQ": Binary("zip2", D),
	"VPMULLW": Binary("mul", H), "VPMULLD": Binary("mul", S), "VPMULHRSW": Binary("sqrdmulh", H),
	"VPAVGB": Binary("urhadd", B), "VPAVGW": Binary("urhadd", H),
	"VPAND": Binary("and", B), "VPOR": Binary("orr", B), "VPXOR": Binary("eor", B),
	"VPABSB": Unary("abs", B), "VPABSW": Unary("abs", H), "VPABSD": Unary("abs", S),
	"VPSHUFB": lookUp, "VCVTDQ2PS": toFloat, "VADDPS": addFloat, "VMULPS": mulFloat,
}

// shifts names NEON's instructions for a constant count, and for one in a vector.
var shifts = map[string]struct {
	constant, variable string
	size               Size
}{
	"VPSLLW": {"shl", "ushl", H}, "VPSLLD": {"shl", "ushl", S}, "VPSLLVD": {"shl", "ushl", S},
	"VPSRLW": {"ushr", "ushl", H}, "VPSRLD": {"ushr", "ushl", S}, "VPSRLVD": {"ushr", "ushl", S},
	"VPSRAW": {"sshr", "sshl", H}, "VPSRAD": {"sshr", "sshl", S}, "VPSRAVD": {"sshr", "sshl", S},
}

// products are made whole, in two halves, and then joined. VPMADDUBSW's factors must be below 128, and its sums fit.
var products = map[string]struct {
	name string
	size Size
	join Form
}{
	"VPMULHW": {"smull", H, Binary("uzp2", H)}, "VPMULHUW": {"umull", H, Binary("uzp2", H)},
	"VPMADDWD": {"smull", H, Binary("addp", S)}, "VPMADDUBSW": {"umull", B, Binary("addp", H)},
}

var laneSizes = map[string]Size{
	"VPBROADCASTB": B, "VPBROADCASTW": H, "VPBROADCASTD": S, "VBROADCASTSS": S, "VPBROADCASTQ": D,
	"VPACKSSWB": B, "VPACKSSDW": H, "VPEXTRW": H, "VPEXTRD": S, "VMOVD": S, "VMOVQ": D,
	"VPMOVSXBW": B, "VPMOVZXBW": B, "VPMOVSXWD": H, "VPMOVZXWD": H,
}

// translateVector translates an instruction whose operands are in Go's order: the result is last, and the first source before it.
func (t *translator) translateVector(opcode string, ops []operand.Op) {
	last := len(ops) - 1
	if opcode == "VPXOR" && ops[0] == ops[1] {
		t.emit(zero, id(ops[2]))
	} else if form, ok := twins[opcode]; ok {
		registers := []reg.ID{id(ops[last])}
		for i := last - 1; i >= 0; i-- {
			registers = append(registers, t.vector(ops[i]))
		}
		t.emit(form, registers...)
	} else if shift, ok := shifts[opcode]; ok {
		if operand.IsIMM8(ops[0]) {
			t.emit(Shift(shift.constant, shift.size, number(ops[0])), id(ops[2]), t.vector(ops[1]))
			return
		}
		count := t.vector(ops[0])
		if shift.constant != "shl" {
			count = t.result(Unary("neg", shift.size), count)
		}
		t.emit(Binary(shift.variable, shift.size), id(ops[2]), id(ops[1]), count)
	} else if p, ok := products[opcode]; ok {
		a, b := id(ops[1]), t.vector(ops[0])
		t.emit(p.join, id(ops[2]), t.result(long(p.name, p.size, 0), a, b), t.result(long(p.name, p.size, 1), a, b))
	} else {
		t.translateIrregular(opcode, laneSizes[opcode], ops)
	}
}

func (t *translator) translateIrregular(opcode string, size Size, ops []operand.Op) {
	switch opcode {
	case "VMOVDQU":
		t.moveVector(ops[0], ops[1])
	case "VMOVD", "VMOVQ":
		t.moveLane(size, ops[0], ops[1])
	case "VPBROADCASTB", "VPBROADCASTW", "VPBROADCASTD", "VBROADCASTSS", "VPBROADCASTQ":
		if from, ok := ops[0].(operand.Mem); !ok {
			t.emit(repeatLane(size, 0), id(ops[1]), id(ops[0]))
		} else if from.Base == reg.FramePointer {
			t.emit(repeatScalar(size), id(ops[1]), t.scalar(signedLoads[size], from))
		} else {
			t.emit(repeatMemory(size), id(ops[1]), t.pointer(from))
		}
	case "VPMOVSXBW", "VPMOVSXWD", "VPMOVZXBW", "VPMOVZXWD":
		from := ops[0]
		if operand.IsMem(from) {
			t.moveLane(D, from, ops[1])
			from = ops[1]
		}
		t.emit(widen(map[byte]string{'S': "sxtl", 'Z': "uxtl"}[opcode[5]], size), id(ops[1]), id(from))
	case "VPACKSSWB", "VPACKSSDW":
		both := t.result(Narrow(size, 0), id(ops[1]))
		t.emit(Narrow(size, 1), both, t.vector(ops[0]))
		t.emit(move, id(ops[2]), both)
	case "VPANDN":
		t.emit(Binary("bic", B), id(ops[2]), t.vector(ops[0]), id(ops[1]))
	case "VPBLENDVB": // by a mask of whole bytes
		chosen := id(ops[3])
		if ops[0] != ops[3] {
			chosen = t.result(move, id(ops[0]))
		}
		t.emit(Binary("bsl", B), chosen, t.vector(ops[1]), id(ops[2]))
		t.emit(move, id(ops[3]), chosen)
	case "VPSRLDQ":
		t.emit(extract(number(ops[0])), id(ops[2]), id(ops[1]), t.result(zero))
	case "VPEXTRW", "VPEXTRD":
		t.emit(extractLane(size, number(ops[0])), id(ops[2]), id(ops[1]))
	case "VPINSRD": // from memory
		address := t.pointer(ops[1].(operand.Mem))
		t.emit(move, id(ops[3]), id(ops[2]))
		t.emit(loadLane(number(ops[0])), id(ops[3]), address)
	case "VZEROUPPER":
	default:
		t.refuse(opcode)
	}
}

func (t *translator) moveVector(from, to operand.Op) {
	if m, ok := from.(operand.Mem); ok {
		t.transfer(loadVector, id(to), m)
	} else if m, ok := to.(operand.Mem); ok {
		t.transfer(storeVector, id(from), m)
	} else {
		t.emit(move, id(to), id(from))
	}
}

// moveLane moves a vector's lowest lane to or from memory or a scalar.
func (t *translator) moveLane(size Size, from, to operand.Op) {
	name := map[Size]string{S: "FMOVS", D: "FMOVD"}[size]
	if m, ok := from.(operand.Mem); ok {
		t.access(name+" %s, F{0}", id(to), m)
	} else if m, ok := to.(operand.Mem); ok {
		t.access(name+" F{0}, %s", id(from), m)
		t.code[len(t.code)-1].stores = true
	} else if id(to).Kind() == reg.KindVector {
		t.assemble(name+" R{1}, F{0}", id(to), id(from))
	} else {
		t.assemble(name+" F{1}, R{0}", id(to), id(from))
	}
}

// vector returns a register with the operand's value.
func (t *translator) vector(op operand.Op) reg.ID {
	m, ok := op.(operand.Mem)
	if !ok {
		return id(op)
	}
	if m.Base == reg.StaticBase {
		if held, ok := t.held[m]; ok {
			return held
		}
		t.constantUses = append(t.constantUses, constantUse{m, len(t.code)})
	}
	loaded := t.temporary(reg.KindVector)
	t.transfer(loadVector, loaded, m)
	return loaded
}

// result emits an instruction that writes a new vector.
func (t *translator) result(f Form, sources ...reg.ID) reg.ID {
	result := t.temporary(reg.KindVector)
	t.emit(f, append([]reg.ID{result}, sources...)...)
	return result
}

func (t *translator) refuse(opcode string) {
	t.err = fmt.Errorf("%s has no translation for NEON: add one, or give NEON its own body", opcode)
}
