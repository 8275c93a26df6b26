package neon

import (
	"fmt"
	"strconv"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

var (
	branches = map[string]string{
		"JMP": "B", "JEQ": "BEQ", "JZ": "BEQ", "JNE": "BNE", "JNZ": "BNE",
		"JLT": "BLT", "JLE": "BLE", "JGT": "BGT", "JGE": "BGE", "JCS": "BLO", "JCC": "BHS", "JHI": "BHI", "JLS": "BLS",
	}
	arithmetic = map[string]string{
		"ADDQ": "ADD", "SUBQ": "SUB", "ANDQ": "AND", "ORQ": "ORR", "XORQ": "EOR", "IMULQ": "MUL", "SHLQ": "LSL", "SHRQ": "LSR", "SARQ": "ASR",
	}
	scalarMoves = map[string]string{
		"MOVQ": "MOVD", "MOVL": "MOVWU", "MOVLQSX": "MOVW", "MOVWQZX": "MOVHU", "MOVWQSX": "MOVH", "MOVBQZX": "MOVBU", "MOVBQSX": "MOVB",
	}
	signedLoads = [...]string{B: "MOVB", H: "MOVH", S: "MOVW", D: "MOVD"}
)

// translateScalar sets the flags only for comparisons, and for arithmetic that is tested at once.
func (t *translator) translateScalar(opcode string, ops []operand.Op, tested bool) {
	if name, ok := arithmetic[opcode]; ok {
		if tested {
			name += "S"
		}
		if opcode == "XORQ" && ops[0] == ops[1] {
			t.assemble("MOVD ZR, R{0}", id(ops[1]))
		} else {
			t.combine(name, "MOVD", ops[0], id(ops[1]))
		}
		return
	}
	if name, ok := scalarMoves[opcode]; ok {
		if to, ok := ops[1].(operand.Mem); ok {
			t.access(name+" R{0}, %s", id(ops[0]), to)
			t.code[len(t.code)-1].stores = true
		} else {
			t.load(name, ops[0], id(ops[1]))
		}
		return
	}
	switch opcode {
	case "INCQ":
		t.translateScalar("ADDQ", []operand.Op{operand.U8(1), ops[0]}, tested)
	case "DECQ":
		t.translateScalar("SUBQ", []operand.Op{operand.U8(1), ops[0]}, tested)
	case "IMUL3Q":
		t.assemble("MUL R{2}, R{1}, R{0}", id(ops[2]), t.scalar("MOVD", ops[1]), t.scalar("MOVD", ops[0]))
	case "LEAQ":
		base, offset := t.address(ops[0].(operand.Mem))
		t.assemble(fmt.Sprintf("ADD $%d, R{1}, R{0}", offset), id(ops[1]), base)
	case "CMPQ":
		t.combine("CMP", "MOVD", ops[1], t.scalar("MOVD", ops[0]))
	case "CMPL":
		t.combine("CMPW", "MOVW", ops[1], t.scalar("MOVW", ops[0]))
	case "CMPW": // of memory with a constant
		t.combine("CMPW", "MOVH", ops[1], t.scalar("MOVH", ops[0]))
	case "TESTQ":
		t.combine("TST", "MOVD", ops[0], t.scalar("MOVD", ops[1]))
	case "CMOVQEQ":
		t.assemble("CSEL EQ, R{1}, R{0}, R{0}", id(ops[1]), t.scalar("MOVD", ops[0]))
	case "BSFQ":
		from := t.scalar("MOVD", ops[0])
		t.assemble("CMP $0, R{0}", from)
		t.assemble("RBIT R{1}, R{0}", id(ops[1]), from)
		t.assemble("CLZ R{0}, R{0}", id(ops[1]))
	case "PREFETCHT0":
		t.assemble("PRFM (R{0}), PLDL1KEEP", t.pointer(ops[0].(operand.Mem)))
	case "RET":
		t.assemble("RET")
	default:
		t.refuse(opcode)
	}
}

func (t *translator) combine(name, load string, source operand.Op, target reg.ID) {
	if _, ok := source.(operand.Constant); ok {
		t.assemble(fmt.Sprintf("%s $%d, R{0}", name, number(source)), target)
	} else {
		t.assemble(name+" R{1}, R{0}", target, t.scalar(load, source))
	}
}

func (t *translator) load(name string, from operand.Op, to reg.ID) {
	switch from := from.(type) {
	case operand.Mem:
		t.access(name+" %s, R{0}", to, from)
	case operand.Constant:
		t.assemble(fmt.Sprintf("MOVD $%d, R{0}", number(from)), to)
	default:
		t.assemble(name+" R{1}, R{0}", to, id(from))
	}
}

// scalar returns a register with the operand's value.
func (t *translator) scalar(load string, op operand.Op) reg.ID {
	if r, ok := op.(reg.Register); ok {
		return r.ID()
	}
	loaded := t.temporary(reg.KindGP)
	t.load(load, op, loaded)
	return loaded
}

func id(op operand.Op) reg.ID { return op.(reg.Register).ID() }

func number(constant operand.Op) int {
	value, err := strconv.ParseInt(constant.Asm()[1:], 0, 64)
	if err != nil {
		panic(err)
	}
	return int(value)
}
