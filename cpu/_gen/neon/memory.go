package neon

import (
	"fmt"
	"maps"
	"math/bits"
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	vectorBytes = 16

	loadVector  = "FMOVQ %s, F{0}"
	storeVector = "FMOVQ F{0}, %s"
)

// A sum is a base and a scaled index, which ARM adds apart.
type sum struct {
	base, index reg.ID
	scale       uint8
}

// address returns a register and an offset from it.
func (t *translator) address(m operand.Mem) (base reg.ID, offset int) {
	if m.Base == reg.StaticBase {
		return t.poolBase, t.pool.offset(m)
	}
	if m.Index == nil {
		return m.Base.ID(), m.Disp
	}
	s := sum{m.Base.ID(), m.Index.ID(), m.Scale}
	if _, ok := t.sums[s]; !ok {
		t.sums[s] = t.temporary(reg.KindGP)
		t.assemble(fmt.Sprintf("ADD R{2}<<%d, R{1}, R{0}", bits.TrailingZeros8(s.scale)), t.sums[s], s.base, s.index)
	}
	return t.sums[s], m.Disp
}

// forget drops the sums of a register that has changed.
func (t *translator) forget(changed reg.ID) {
	maps.DeleteFunc(t.sums, func(s sum, _ reg.ID) bool { return s.base == changed || s.index == changed })
}

// pointer is address for the instructions that take no offset.
func (t *translator) pointer(m operand.Mem) reg.ID {
	base, offset := t.address(m)
	if offset == 0 {
		return base
	}
	moved := t.temporary(reg.KindGP)
	t.assemble(fmt.Sprintf("ADD $%d, R{1}, R{0}", offset), moved, base)
	return moved
}

// access emits a load or a store, whose format has a verb for the address.
func (t *translator) access(format string, value reg.ID, m operand.Mem) {
	if m.Base == reg.FramePointer {
		t.assemble(fmt.Sprintf(format, m.Asm()), value)
		return
	}
	base, offset := t.address(m)
	t.assemble(fmt.Sprintf(format, fmt.Sprint(offset, "(R{1})")), value, base)
	t.code[len(t.code)-1].offset = offset
}

// transfer is access for a whole vector.
func (t *translator) transfer(format string, value reg.ID, m operand.Mem) {
	t.access(format, value, m)
	last := &t.code[len(t.code)-1]
	last.whole, last.stores = true, format == storeVector
}

// pairLoads joins loads of adjacent vectors, by moving the later one up past anything but a store.
func pairLoads(code []instruction) []instruction {
	for i := 0; i < len(code); i++ {
		first := code[i]
		if !first.whole || first.stores {
			continue
		}
		for j := i + 1; j < len(code) && !code[j].endsBlock() && !code[j].stores && !code[j].mayWrite(first.registers[1]); j++ {
			later := code[j]
			if first.adjoins(later) && !slices.ContainsFunc(code[i:j], func(between instruction) bool { return slices.Contains(between.registers, later.registers[0]) }) {
				code[i] = paired("FLDPQ %d(R{1}), (F{0}, F{2})", first, later)
				code = slices.Delete(code, j, j+1)
				break
			}
		}
	}
	return code
}

// pairStores joins stores of adjacent vectors that follow each other.
func pairStores(code []instruction) []instruction {
	for i := 0; i+1 < len(code); i++ {
		if code[i].whole && code[i].stores && code[i].adjoins(code[i+1]) {
			code = slices.Replace(code, i, i+2, paired("FSTPQ (F{0}, F{2}), %d(R{1})", code[i], code[i+1]))
		}
	}
	return code
}

// adjoins reports whether one instruction can do both transfers.
func (in instruction) adjoins(other instruction) bool {
	low, high := min(in.offset, other.offset), max(in.offset, other.offset)
	return other.whole && other.stores == in.stores && other.registers[1] == in.registers[1] &&
		high-low == vectorBytes && low%vectorBytes == 0 && low >= -64*vectorBytes && low < 64*vectorBytes
}

func paired(format string, low, high instruction) instruction {
	if low.offset > high.offset {
		low, high = high, low
	}
	return instruction{
		Form: Form{text: fmt.Sprintf(format, low.offset)}, stores: low.stores,
		registers: []reg.ID{low.registers[0], low.registers[1], high.registers[0]},
	}
}
