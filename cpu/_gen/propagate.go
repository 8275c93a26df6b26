package main

import (
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/parallax/parallax/cpu/_gen/neon"
)

func init() {
	files["propagate"] = func(v *vectors) {
		sweep(v)
		signs(v)
		clampPriors(v)
	}
}

// checkRule holds the constants of the check update.
type checkRule struct {
	*vectors
	correction, last, certain reg.VecVirtual
}

func (r checkRule) boxPlus(a, b Op, result reg.VecVirtual) {
	least, mean := r.apply(r.VPMINUB, a, b), r.apply(r.VPAVGB, a, b)
	gap := r.apply(r.VPSUBB, least, mean)
	r.VPMINUB(r.last, gap, gap)
	r.VPMINUB(r.last, mean, mean)
	r.VPSHUFB(gap, r.correction, gap)
	r.VPSHUFB(mean, r.correction, mean)
	r.VPADDB(mean, least, least)
	r.VPSUBB(gap, least, result)
}

// subtractUnlessCertain turns a posterior into an extrinsic belief.
func (r checkRule) subtractUnlessCertain(belief reg.VecVirtual, message Mem) {
	size := r.apply(r.VPABSB, belief)
	if r.wide() {
		open := r.K()
		r.VPCMPUB(U8(1), r.certain, size, open)
		r.VPSUBSB(message, belief, open, belief)
		return
	}
	r.VPMINUB(r.certain, size, size)
	r.VPCMPEQB(r.certain, size, size)
	r.VPANDN(message, size, size)
	r.VPSUBSB(size, belief, belief)
}

// negateWhere negates the bytes of value where sign, which it overwrites, is negative.
func (r checkRule) negateWhere(value, sign reg.VecVirtual) {
	if r.wide() {
		negative := r.K()
		r.VPMOVB2M(sign, negative)
		r.VPSUBB(value, r.zero(), negative, value)
		return
	}
	if r.arm() {
		r.Instruction(neon.Binary("mul", neon.B).On(value, value, r.unitOfSign(sign)))
		return
	}
	r.VPOR(r.last, sign, sign) // VPSIGNB must not see a zero
	r.VPSIGNB(sign, value, value)
}

// unitOfSign returns −1 for each negative byte and 1 for the others. Only NEON has it.
func (v *vectors) unitOfSign(of reg.VecVirtual) reg.VecVirtual {
	return v.apply(v.or, v.constant(0x01010101), v.native(neon.Shift("sshr", neon.B, 7), of))
}

// bitOfByte has bit i%8 set in byte i.
func (v *vectors) bitOfByte() Mem { return v.constant(0x08040201, 0x80402010-1<<32) }

// spread returns a vector whose bytes are negative where the bits at from are set.
func (v *vectors) spread(from Mem, constants reg.Register) reg.VecVirtual {
	if v.arm() {
		bytes := v.apply(v.VPSHUFB, v.constant(0, 0, 0x01010101, 0x01010101), v.apply(v.VPBROADCASTW, from))
		return v.native(neon.Binary("cmtst", neon.B), bytes, v.bitOfByte())
	}
	result := v.vector()
	if v.wide() {
		bits := v.K()
		v.KMOVQ(from, bits)
		v.VPMOVM2B(bits, result)
		return result
	}
	byteOfLane, bitOfLane := Mem{Base: constants, Disp: 32}, Mem{Base: constants, Disp: 64}
	v.VPBROADCASTD(from, result)
	v.VPSHUFB(byteOfLane, result, result)
	v.VPAND(bitOfLane, result, result)
	v.VPCMPEQB(bitOfLane, result, result)
	return result
}

// signBits returns the signs of a vector's bytes.
func (v *vectors) signBits(of reg.VecVirtual) reg.GPVirtual {
	bits := v.GP64()
	if v.wide() {
		mask := v.K()
		v.VPMOVB2M(of, mask)
		v.KMOVQ(mask, bits)
	} else {
		v.VPMOVMSKB(of, bits.As32())
	}
	return bits
}

// signWord returns the signs of 64 bytes, in the lower half of a vector. Only NEON needs it.
func (v *vectors) signWord(part func(p int) reg.VecVirtual) reg.VecVirtual {
	bits := func(p int) Op { return v.apply(v.and, v.bitOfByte(), v.native(neon.Shift("sshr", neon.B, 7), part(p))) }
	join := func(a, b Op) reg.VecVirtual { return v.native(neon.Binary("addp", neon.B), a, b) }
	nibbles := join(join(bits(0), bits(1)), join(bits(2), bits(3)))
	return join(nibbles, nibbles)
}

// countNegative adds the number of negative bytes to total.
func (v *vectors) countNegative(parts []reg.VecVirtual, total reg.Register) {
	if v.arm() {
		counts, count := v.zero(), v.GP64()
		for _, part := range parts {
			v.Instruction(neon.Shift("usra", neon.B, 7).On(counts, part))
		}
		v.VMOVQ(v.native(neon.SumOfBytes, counts), count)
		v.ADDQ(count, total)
		return
	}
	for _, part := range parts {
		count := v.signBits(part)
		v.POPCNTQ(count, count)
		v.ADDQ(count, total)
	}
}

// A sweeper emits the update of one row of checks. Each of its vectors comes in
// as many parts as the 64 lanes need.
type sweeper struct {
	checkRule
	columns, messages, offsets, stack reg.Register
	parity, unsettled                 []reg.VecVirtual
}

func (s *sweeper) parts(part func(p, at int) reg.VecVirtual) (parts []reg.VecVirtual) {
	for at := 0; at < 64; at += s.width {
		parts = append(parts, part(len(parts), at))
	}
	return parts
}

// locate returns where an edge's rotated column and its messages are.
func (s *sweeper) locate(edge reg.Register) (offset, message reg.GPVirtual) {
	offset, message = s.GP64(), s.GP64()
	s.MOVWQZX(Mem{Base: s.offsets, Index: edge, Scale: 2}, offset)
	s.IMUL3Q(U8(64), edge, message)
	return offset, message
}

// read saves an edge's extrinsic belief, and the chain so far, in a slot of the stack.
func (s *sweeper) read(edge reg.Register, slot int, chain []reg.VecVirtual) {
	offset, message := s.locate(edge)
	s.parts(func(p, at int) reg.VecVirtual {
		belief := s.load(Mem{Base: s.columns, Index: offset, Scale: 1, Disp: at})
		s.xor(belief, s.unsettled[p], s.unsettled[p])
		s.subtractUnlessCertain(belief, Mem{Base: s.messages, Index: message, Scale: 1, Disp: at})
		s.xor(belief, s.parity[p], s.parity[p])
		s.move(belief, Mem{Base: s.stack, Disp: 128*slot + at})
		s.move(chain[p], Mem{Base: s.stack, Disp: 128*slot + 64 + at})
		s.boxPlus(chain[p], s.apply(s.VPABSB, belief), chain[p])
		return belief
	})
}

// write updates the edge that read put in a slot, from the chain that comes the other way.
func (s *sweeper) write(edge reg.Register, slot int, chain []reg.VecVirtual) {
	offset, message := s.locate(edge)
	results := s.parts(func(p, at int) reg.VecVirtual {
		belief, updated := s.load(Mem{Base: s.stack, Disp: 128*slot + at}), s.vector()
		s.boxPlus(s.load(Mem{Base: s.stack, Disp: 128*slot + 64 + at}), chain[p], updated)
		s.boxPlus(chain[p], s.apply(s.VPABSB, belief), chain[p])
		s.negateWhere(updated, s.apply(s.xor, belief, s.parity[p]))
		s.VPADDSB(belief, updated, updated)
		s.move(s.apply(s.VPSUBB, belief, updated), Mem{Base: s.messages, Index: message, Scale: 1, Disp: at})
		s.or(s.apply(s.xor, Mem{Base: s.columns, Index: offset, Scale: 1, Disp: at}, updated), s.unsettled[p], s.unsettled[p])
		return updated
	})
	s.ANDQ(I8(-128), offset)
	for p, updated := range results {
		s.move(updated, Mem{Base: s.columns, Index: offset, Scale: 1, Disp: p * s.width})
		s.move(updated, Mem{Base: s.columns, Index: offset, Scale: 1, Disp: p*s.width + 64})
	}
}

// row works from both ends to the middle and out again. That gives the same
// messages as one pass each way, and two chains hide each other's latency.
func (s *sweeper) row(first reg.Register, end Mem) {
	neutral := func(_, _ int) reg.VecVirtual { return s.load(s.certain) }
	forward, backward, low, high := s.parts(neutral), s.parts(neutral), s.GP64(), s.GP64()
	inwards, middle, outwards, done := s.label(), s.label(), s.label(), s.label()
	s.MOVQ(first, low)
	s.MOVL(end, high.As32())
	s.DECQ(high)
	s.CMPQ(low, high)
	s.JEQ(LabelRef(middle))
	s.Label(inwards)
	s.read(low, 0, forward)
	s.read(high, 1, backward)
	s.ADDQ(U32(256), s.stack)
	s.INCQ(low)
	s.DECQ(high)
	s.CMPQ(low, high)
	s.JLT(LabelRef(inwards))
	s.JGT(LabelRef(outwards))

	s.Label(middle)
	s.read(low, 0, forward)
	s.write(low, 0, backward)
	s.CMPQ(low, first)
	s.JEQ(LabelRef(done))

	s.Label(outwards)
	s.SUBQ(U32(256), s.stack)
	s.DECQ(low)
	s.INCQ(high)
	s.write(low, 0, backward)
	s.write(high, 1, forward)
	s.CMPQ(low, first)
	s.JGT(LabelRef(outwards))
	s.Label(done)
}

// sweep equals the plain sweep. A column is stored twice over, so that any
// rotation of it is one load, and stays in the rotation of its latest edge.
func sweep(v *vectors) {
	v.function("sweep", "func(columns *int8, messages *int8, offsets *uint16, rowEnds *uint32, syndromes *uint64, rows int, stack *int8, constants *[96]uint8) int")
	s := &sweeper{columns: v.argument("columns"), messages: v.argument("messages"), offsets: v.argument("offsets"), stack: v.argument("stack")}
	rowEnds, syndromes, constants := v.argument("rowEnds"), v.argument("syndromes"), v.argument("constants")
	s.checkRule = checkRule{v, v.repeated(Mem{Base: constants}), v.splat(0x0f0f0f0f), v.splat(0x7f7f7f7f)}
	violated, first := v.GP64(), v.GP64()
	v.XORQ(violated, violated)
	v.XORQ(first, first)
	v.repeat(v.argument("rows"), func() {
		s.parity = s.parts(func(_, at int) reg.VecVirtual {
			return v.spread(Mem{Base: syndromes, Disp: at / 8}, v.argument("constants"))
		})
		s.unsettled = s.parts(func(p, _ int) reg.VecVirtual { return v.load(s.parity[p]) })
		s.row(first, Mem{Base: rowEnds})
		v.countNegative(s.unsettled, violated)
		v.MOVL(Mem{Base: rowEnds}, first.As32())
		v.ADDQ(U8(4), rowEnds)
		v.ADDQ(U8(8), syndromes)
	})
	v.Store(violated, v.ReturnIndex(0))
	v.finish()
}

// signs packs the signs of each column's beliefs into a word.
func signs(v *vectors) {
	v.function("signs", "func(word *uint64, beliefs *int8, columns int)")
	v.packSigns(64)
	v.finish()
}

// packSigns is the body of signs, for columns that are stride bytes apart.
func (v *vectors) packSigns(stride int) {
	word, beliefs, columns := v.argument("word"), v.argument("beliefs"), v.argument("columns")
	v.repeat(columns, func() {
		part := func(p int) reg.VecVirtual { return v.load(v.at(beliefs, p)) }
		switch {
		case v.arm():
			v.VMOVQ(v.signWord(part), Mem{Base: word})
		case v.wide():
			v.MOVQ(v.signBits(part(0)), Mem{Base: word})
		default:
			for p := range 2 {
				v.MOVL(v.signBits(part(p)).As32(), Mem{Base: word, Disp: 4 * p})
			}
		}
		v.ADDQ(Imm(uint64(stride)), beliefs)
		v.ADDQ(U8(8), word)
	})
}

// clampPriors copies beliefs and clamps them to ±limit.
func clampPriors(v *vectors) {
	v.function("clamp", "func(posterior *int8, prior *int8, columns int, limit int)")
	posterior, prior, columns := v.argument("posterior"), v.argument("prior"), v.argument("columns")
	high := v.apply(v.VPBROADCASTB, v.broadcast("limit").AsX())
	low := v.apply(v.VPSUBB, high, v.zero())
	v.repeat(columns, func() {
		for at := 0; at < 64; at += v.width {
			v.move(v.apply(v.VPMINSB, high, v.apply(v.VPMAXSB, Mem{Base: prior, Disp: at}, low)), Mem{Base: posterior, Disp: at})
		}
		v.ADDQ(U8(64), prior)
		v.ADDQ(U8(64), posterior)
	})
	v.finish()
}
