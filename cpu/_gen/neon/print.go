package neon

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mmcloughlin/avo/buildtags"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

const poolSymbol = "constants<>"

// A pool joins the first vectors of a file's constants, so that one register reaches them all.
type pool struct{ globals []*ir.Global }

func (p *pool) offset(constant operand.Mem) int {
	return vectorBytes * slices.IndexFunc(p.globals, func(g *ir.Global) bool { return g.Symbol == constant.Symbol })
}

// A Printer is avo's printer for a file that avo has not compiled.
type Printer struct{ printer.Config }

// Print returns the file's assembly.
func (p Printer) Print(file *ir.File) ([]byte, error) {
	constraints, err := buildtags.Format(file.Constraints)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	fmt.Fprintf(&out, "// %s\n\n%s\n#include \"textflag.h\"\n", p.GeneratedWarning(), constraints)
	var constants pool
	for _, section := range file.Sections {
		if g, ok := section.(*ir.Global); ok {
			constants.globals = append(constants.globals, g)
		}
	}
	for _, f := range file.Functions() {
		code, numbers, err := compile(f, &constants)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.Name, err)
		}
		fmt.Fprintf(&out, "\n// %s\nTEXT ·%s(SB), NOSPLIT, $0-%d\n", f.Stub(), f.Name, f.ArgumentBytes())
		for _, in := range code {
			out.WriteString(in.line(numbers))
		}
	}
	constants.print(&out)
	return out.Bytes(), nil
}

func (p *pool) print(out *bytes.Buffer) {
	if len(p.globals) == 0 {
		return
	}
	out.WriteString("\n")
	for i, g := range p.globals {
		for _, datum := range g.Data {
			if datum.Offset < vectorBytes {
				fmt.Fprintf(out, "DATA %s+%d(SB)/%d, %s\n", poolSymbol, vectorBytes*i+datum.Offset, datum.Value.Bytes(), datum.Value.Asm())
			}
		}
	}
	fmt.Fprintf(out, "GLOBL %s(SB), RODATA|NOPTR, $%d\n", poolSymbol, vectorBytes*len(p.globals))
}

func (in instruction) line(numbers map[reg.ID]int) string {
	if in.label != "" {
		return "\n" + in.label + ":\n"
	}
	if in.Form == move && numbers[in.registers[0]] == numbers[in.registers[1]] {
		return ""
	}
	text, bits := in.text, in.bits
	for i, r := range in.registers {
		text = strings.ReplaceAll(text, "{"+strconv.Itoa(i)+"}", strconv.Itoa(numbers[r]))
		bits |= uint32(numbers[r]) << [...]int{0, 5, 16}[i]
	}
	if in.bits == 0 {
		return "\t" + text + "\n"
	}
	return fmt.Sprintf("\tWORD $0x%08x // %s\n", bits, text)
}
