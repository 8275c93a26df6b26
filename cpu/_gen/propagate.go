package main

import (
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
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
	r.VPOR(r.last, sign, sign) // VPSIGNB must not see a zero
	r.VPSIGNB(sign, value, value)
}

// spread returns a vector whose bytes are negative where the bits at from are set.
func (v *vectors) spread(from Mem, constants reg.Register) reg.VecVirtual {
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
	s.checkRule = checkRule{v, v.vector(), v.splat(0x0f0f0f0f), v.splat(0x7f7f7f7f)}
	if v.wide() {
		v.VBROADCASTI32X4(Mem{Base: constants}, s.correction)
	} else {
		v.VBROADCASTI128(Mem{Base: constants}, s.correction)
	}
	violated, first := v.GP64(), v.GP64()
	v.XORQ(violated, violated)
	v.XORQ(first, first)
	v.repeat(v.argument("rows"), func() {
		s.parity = s.parts(func(_, at int) reg.VecVirtual {
			return v.spread(Mem{Base: syndromes, Disp: at / 8}, v.argument("constants"))
		})
		s.unsettled = s.parts(func(p, _ int) reg.VecVirtual { return v.load(s.parity[p]) })
		s.row(first, Mem{Base: rowEnds})
		for _, part := range s.unsettled {
			count := v.signBits(part)
			v.POPCNTQ(count, count)
			v.ADDQ(count, violated)
		}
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
		for at := 0; at < 64; at += v.width {
			if bits := v.signBits(v.load(Mem{Base: beliefs, Disp: at})); v.wide() {
				v.MOVQ(bits, Mem{Base: word})
			} else {
				v.MOVL(bits.As32(), Mem{Base: word, Disp: at / 8})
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
