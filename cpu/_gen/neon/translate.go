package neon

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// An instruction is a label, a branch, or a Form with virtual registers, of which any result is the first.
type instruction struct {
	Form
	registers     []reg.ID
	label, target string
	// whole marks the transfer of one vector, offset bytes from the second register.
	whole, stores bool
	offset        int
}

func (in instruction) endsBlock() bool { return in.label != "" || in.target != "" }

func (in instruction) mayWrite(r reg.ID) bool { return len(in.registers) > 0 && in.registers[0] == r }

// A translator turns one function into ARM's instructions.
type translator struct {
	code        []instruction
	err         error
	temporaries reg.Index
	sums        map[sum]reg.ID // that this block has made

	pool     *pool
	poolBase reg.ID
	// held has the constants that stay in registers. The others are loaded at constantUses.
	held         map[operand.Mem]reg.ID
	constantUses []constantUse
}

type constantUse struct {
	constant operand.Mem
	at       int
}

// compile translates a function, and keeps as many of its loops' constants in registers as fit.
func compile(f *ir.Function, p *pool) ([]instruction, map[reg.ID]int, error) {
	t := translate(f, p, nil)
	if t.err != nil {
		return nil, nil, t.err
	}
	for held := t.loopConstants(); ; held = held[:len(held)-1] {
		code := translate(f, p, held).code
		for _, code := range [][]instruction{pairStores(pairLoads(slices.Clone(code))), code} {
			if numbers, ok := allocate(code); ok {
				return code, numbers, nil
			}
		}
		if len(held) == 0 {
			return nil, nil, errors.New("NEON has too few registers")
		}
	}
}

func translate(f *ir.Function, p *pool, held []operand.Mem) *translator {
	t := &translator{pool: p, sums: map[sum]reg.ID{}, held: map[operand.Mem]reg.ID{}}
	t.poolBase = t.temporary(reg.KindGP)
	t.assemble("MOVD $"+poolSymbol+"(SB), R{0}", t.poolBase)
	for _, constant := range held {
		t.held[constant] = t.vector(constant)
	}
	for i, node := range f.Nodes {
		switch node := node.(type) {
		case ir.Label:
			t.code = append(t.code, instruction{label: string(node)})
			clear(t.sums)
		case *ir.Instruction:
			next, _ := f.Nodes[min(i+1, len(f.Nodes)-1)].(*ir.Instruction)
			t.translateInstruction(node, next != nil && next.IsConditional)
		}
	}
	if !slices.ContainsFunc(t.code[1:], func(in instruction) bool { return slices.Contains(in.registers, t.poolBase) }) {
		t.code = t.code[1:]
	}
	return t
}

func (t *translator) translateInstruction(in *ir.Instruction, tested bool) {
	if name, ok := branches[in.Opcode]; ok {
		target := in.Operands[0].Asm()
		t.code = append(t.code, instruction{Form: Form{text: name + " " + target}, target: target})
	} else if in.Opcode == nativeOpcode {
		registers := []reg.ID{id(in.Operands[1])}
		for _, source := range in.Operands[2:] {
			registers = append(registers, t.vector(source))
		}
		t.emit(in.Operands[0].(Form), registers...)
	} else if in.Opcode[0] == 'V' {
		t.translateVector(in.Opcode, in.Operands)
	} else {
		t.translateScalar(in.Opcode, in.Operands, tested)
	}
	for _, changed := range in.OutputRegisters() {
		t.forget(changed.ID())
	}
}

// loopConstants lists the constants that loops load, the most used first.
func (t *translator) loopConstants() (constants []operand.Mem) {
	uses, all := map[operand.Mem]int{}, loops(t.code)
	for _, use := range t.constantUses {
		for _, loop := range all {
			if loop.contains(use.at) {
				if uses[use.constant]++; uses[use.constant] == 1 {
					constants = append(constants, use.constant)
				}
			}
		}
	}
	slices.SortStableFunc(constants, func(a, b operand.Mem) int { return cmp.Compare(uses[b], uses[a]) })
	return constants
}

// temporary returns a new register. They count down, and avo's count up.
func (t *translator) temporary(kind reg.Kind) reg.ID {
	t.temporaries++
	return reg.NewVirtual(math.MaxUint16-t.temporaries, kind, reg.S64).ID()
}

func (t *translator) emit(f Form, registers ...reg.ID) {
	t.code = append(t.code, instruction{Form: f, registers: registers})
}

// assemble emits an instruction that Go's assembler knows.
func (t *translator) assemble(text string, registers ...reg.ID) {
	t.emit(Form{text: text}, registers...)
}
