// Package neon translates kernels that are described with AVX2's instructions on
// 16-byte vectors into Go assembly for ARMv8.0. Where NEON has a better way, a
// description gives a Form instead.
package neon

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
)

// A Size is the base 2 logarithm of a lane's bytes.
type Size uint32

// The sizes of lanes, by ARM's letters.
const (
	B Size = iota
	H
	S
	D
)

func (s Size) letter() string { return "bhsd"[s : s+1] }
func (s Size) whole() string  { return fmt.Sprint(16>>s, s.letter()) }

// half names the lower half of a vector or, for an instruction that takes the upper, the whole.
func (s Size) half(upper int) string { return fmt.Sprint(8<<upper>>s, s.letter()) }

// A Form is an instruction without its registers, for which {0} to {2} stand in its text.
// Go 1.26's assembler lacks most vector instructions, so these are encoded here, and their text is ARM's.
type Form struct {
	text string
	bits uint32 // zero if the text is for Go's assembler
	// byLane says that the last register must be one of the first sixteen.
	byLane bool
}

// Asm implements operand.Op.
func (f Form) Asm() string { return f.text }

const nativeOpcode = "NEON"

// On returns the instruction for a description. The sources may be in memory.
func (f Form) On(result operand.Op, sources ...operand.Op) *ir.Instruction {
	return &ir.Instruction{Opcode: nativeOpcode, Operands: append([]operand.Op{f, result}, sources...)}
}

// opcodes has the encodings for the smallest lanes and, where there is a choice, for the lower half.
var opcodes = map[string]uint32{
	"add": 0x4e208400, "sqadd": 0x4e200c00, "uqadd": 0x6e200c00, "addp": 0x4e20bc00, "urhadd": 0x6e201400,
	"sub": 0x6e208400, "sqsub": 0x4e202c00, "uqsub": 0x6e202c00, "sabd": 0x4e207400, "uabd": 0x6e207400,
	"smax": 0x4e206400, "smin": 0x4e206c00, "umax": 0x6e206400, "umin": 0x6e206c00,
	"mul": 0x4e209c00, "sqdmulh": 0x4e20b400, "sqrdmulh": 0x6e20b400,
	"cmeq": 0x6e208c00, "cmgt": 0x4e203400, "cmtst": 0x4e208c00, "sshl": 0x4e204400, "ushl": 0x6e204400,
	"and": 0x4e201c00, "bic": 0x4e601c00, "orr": 0x4ea01c00, "orn": 0x4ee01c00, "eor": 0x6e201c00, "bsl": 0x6e601c00,
	"zip1": 0x4e003800, "zip2": 0x4e007800, "uzp1": 0x4e001800, "uzp2": 0x4e005800,
	"abs": 0x4e20b800, "neg": 0x6e20b800, "cnt": 0x4e205800,
	"shl": 0x4f005400, "sshr": 0x4f000400, "ushr": 0x6f000400, "usra": 0x6f001400,
	"smull": 0x0e20c000, "umull": 0x2e20c000, "sxtl": 0x0f00a400, "uxtl": 0x2f00a400,
}

func encoded(bits uint32, format string, values ...any) Form {
	return Form{text: fmt.Sprintf(format, values...), bits: bits}
}

func opcode(name string) uint32 {
	bits, ok := opcodes[name]
	if !ok {
		panic("no encoding for " + name)
	}
	return bits
}

func two(upper int) string { return strings.Repeat("2", upper) }

// Binary combines two vectors, lane by lane.
func Binary(name string, s Size) Form {
	return encoded(opcode(name)|uint32(s)<<22, "%s v{0}.%s, v{1}.%[2]s, v{2}.%[2]s", name, s.whole())
}

// Unary changes each lane of a vector.
func Unary(name string, s Size) Form {
	return encoded(opcode(name)|uint32(s)<<22, "%s v{0}.%s, v{1}.%[2]s", name, s.whole())
}

// Shift shifts each lane by a constant.
func Shift(name string, s Size, bits int) Form {
	field := 16<<s - bits
	if name == "shl" {
		field = 8<<s + bits
	} else if bits == 0 {
		return move
	}
	return encoded(opcode(name)|uint32(field)<<16, "%s v{0}.%s, v{1}.%[2]s, #%d", name, s.whole(), bits)
}

// Narrow saturates signed lanes to size s, into the result's lower (0) or upper (1) half.
func Narrow(s Size, upper int) Form {
	return encoded(0x0e214800|uint32(upper)<<30|uint32(s)<<22, "sqxtn%s v{0}.%s, v{1}.%s", two(upper), s.half(upper), (s + 1).whole())
}

// TimesLane multiplies a half of a vector of int16 by one lane of another, into int32. With add, it adds to the result.
func TimesLane(add bool, upper, lane int) Form {
	name, bits := "smull", uint32(0x0f40a000)
	if add {
		name, bits = "smlal", 0x0f402000
	}
	f := encoded(bits|uint32(upper<<30|lane>>2<<11|lane&3<<20), "%s%s v{0}.4s, v{1}.%s, v{2}.h[%d]", name, two(upper), H.half(upper), lane)
	f.byLane = true
	return f
}

func long(name string, s Size, upper int) Form {
	return encoded(opcode(name)|uint32(upper)<<30|uint32(s)<<22, "%s%s v{0}.%s, v{1}.%s, v{2}.%[4]s", name, two(upper), (s + 1).whole(), s.half(upper))
}

func widen(name string, s Size) Form {
	return encoded(opcode(name)|8<<s<<16, "%s v{0}.%s, v{1}.%s", name, (s + 1).whole(), s.half(0))
}

func laneField(s Size, lane int) uint32 { return uint32(2*lane+1) << s << 16 }

func repeatLane(s Size, lane int) Form {
	return encoded(0x4e000400|laneField(s, lane), "dup v{0}.%s, v{1}.%s[%d]", s.whole(), s.letter(), lane)
}

func repeatScalar(s Size) Form {
	return encoded(0x4e000c00|laneField(s, 0), "dup v{0}.%s, w{1}", s.whole())
}

func repeatMemory(s Size) Form {
	return encoded(0x4d40c000|uint32(s)<<10, "ld1r {v{0}.%s}, [x{1}]", s.whole())
}

func extractLane(s Size, lane int) Form {
	return encoded(0x0e003c00|laneField(s, lane), "umov w{0}, v{1}.%s[%d]", s.letter(), lane)
}

func loadLane(lane int) Form {
	return encoded(uint32(0x0d408000|lane>>1<<30|lane&1<<12), "ld1 {v{0}.s}[%d], [x{1}]", lane)
}

func extract(bytes int) Form {
	return encoded(uint32(0x6e000000|bytes<<11), "ext v{0}.16b, v{1}.16b, v{2}.16b, #%d", bytes)
}

// These leave their result in the lowest lane, and zeros in the others.
var (
	LeastWord  = encoded(0x6e71a800, "uminv h{0}, v{1}.8h")
	SumOfBytes = encoded(0x6e303800, "uaddlv h{0}, v{1}.16b")
)

var (
	move     = Form{text: "VMOV V{1}.B16, V{0}.B16"}
	zero     = encoded(0x6f00e400, "movi v{0}.2d, #0")
	lookUp   = encoded(0x4e000000, "tbl v{0}.16b, {v{1}.16b}, v{2}.16b")
	toFloat  = encoded(0x4e21d800, "scvtf v{0}.4s, v{1}.4s")
	addFloat = encoded(0x4e20d400, "fadd v{0}.4s, v{1}.4s, v{2}.4s")
	mulFloat = encoded(0x6e20dc00, "fmul v{0}.4s, v{1}.4s, v{2}.4s")
)
