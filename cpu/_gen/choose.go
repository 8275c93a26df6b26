package main

import (
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/parallax/parallax/internal/core/kernel"
)

// leastKey returns the smallest unsigned 32-bit lane, in the lowest lane.
func (v *vectors) leastKey(of reg.VecVirtual) reg.VecVirtual {
	keys := v.folded(of, v.VPMINUD)
	for bytes := 8; bytes >= 4; bytes /= 2 {
		upper := v.XMM()
		v.VPSRLDQ(U8(bytes), keys, upper)
		v.VPMINUD(upper, keys, keys)
	}
	return keys
}

// rankSites finds each site's first shift of least energy, and leaves the two in a rank. shifts counts from 0.
// lower and upper get the energies from the shift before it, and up to the one after it, if it has both.
func rankSites(v *vectors) {
	v.function("rankSites", "func(ranks, lower, upper *uint32, energies *int16, shifts *uint16, count, size int)")
	ranks, lower, upper := v.argument("ranks"), v.argument("lower"), v.argument("upper")
	energies, shifts, size := v.argument("energies"), v.argument("shifts"), v.argument("size")
	second, lastButOne, site := v.splat16(1), v.minus16(v.apply(v.VPSRLW, U8(1), v.broadcast16(size)), v.words(2)), v.GP64()
	none := v.load(v.constant(-1))
	v.XORQ(site, site)
	v.repeat(v.argument("count"), func() {
		least := v.load(none)
		v.eachVector(size, func(at func(reg.Register) Mem) {
			v.PREFETCHT0(at(energies).Offset(4096))
			keys := v.interleaved(v.load(at(shifts)), v.load(at(energies)))
			v.VPMINUD(v.apply(v.VPMINUD, keys[0], keys[1]), least, least)
		})
		rank, best, pair := v.leastKey(least), v.GP64(), v.GP32()
		v.VMOVD(rank, Mem{Base: ranks, Index: site, Scale: 1})
		v.VPMAXUW(second.AsX(), rank, rank)
		v.VPMINUW(lastButOne.AsX(), rank, rank)
		v.VPEXTRW(U8(0), rank, best.As32())
		for i, out := range []reg.Register{lower, upper} {
			v.MOVL(Mem{Base: energies, Index: best, Scale: 2, Disp: 2*i - 2}, pair)
			v.MOVL(pair, Mem{Base: out, Index: site, Scale: 1})
		}
		v.ADDQ(U8(4), site)
		v.ADDQ(size, energies)
	})
	v.finish()
}

// leadSites replaces the energy in each rank by its lead.
func leadSites(v *vectors) {
	v.function("leadSites", "func(ranks *uint32, energies *int16, shifts *uint16, count, size int)")
	ranks, energies, shifts, size := v.argument("ranks"), v.argument("energies"), v.argument("shifts"), v.argument("size")
	two, highest := v.splat16(2), v.splat16(kernel.Impossible)
	v.repeat(v.argument("count"), func() {
		best, lowest, rival := v.apply(v.VPBROADCASTW, Mem{Base: ranks}), v.apply(v.VPBROADCASTW, Mem{Base: ranks, Disp: 2}), v.load(highest)
		v.eachVector(size, func(at func(reg.Register) Mem) {
			// Shifts within one of the best get the top bit, which puts them above Impossible.
			near := v.apply(v.VPSLLW, U8(15), v.apply(v.VPSRLW, U8(15), v.minus16(v.gap16(best, at(shifts)), two)))
			v.VPMINUW(v.apply(v.or, at(energies), near), rival, rival)
		})
		lead := v.least(rival)
		v.VPSUBW(lowest.AsX(), lead, lead)
		v.VPUNPCKLWD(lead, best.AsX(), lead)
		v.VMOVD(lead, Mem{Base: ranks})
		v.ADDQ(U8(4), ranks)
		v.ADDQ(size, energies)
	})
	v.finish()
}

// refineRanks turns count vectors of ranks into choices. keep masks their high halves, and last is the last shift.
func refineRanks(v *vectors) {
	const subshiftBits = 4
	v.function("refineRanks", "func(ranks, lower, upper *uint32, count, last, keep int)")
	ranks, lower, upper := v.argument("ranks"), v.argument("lower"), v.argument("upper")
	last, keep := v.broadcast("last"), v.broadcast("keep")
	v.repeat(v.argument("count"), func() {
		rank, before := v.load(Mem{Base: ranks}), v.load(Mem{Base: lower})
		best, own := v.masked(rank, 0xffff), v.right(before, 16)
		below, above := v.minus(v.masked(before, 0xffff), own), v.minus(v.right(v.load(Mem{Base: upper}), 16), own)
		slope := v.greater(below, above)
		// Long division, which subtracts a bit that does not fit from a quotient of all ones.
		rest, missing := v.plus(v.left(v.minus(v.plus(slope, below), above), subshiftBits-1), v.right(slope, 1)), v.zero()
		for bit := subshiftBits - 1; bit >= 0; bit-- {
			less := v.minus(rest, v.left(slope, uint8(bit)))
			rest, missing = v.apply(v.VPMINUD, less, rest), v.plus(v.plus(missing, missing), v.right(less, 31))
		}
		inner := v.right(v.apply(v.and, v.minus(v.zero(), best), v.minus(best, last)), 31)
		fraction := v.apply(v.and, inner, v.plus(missing, v.constant(kernel.Subshifts/2-1)))
		v.move(v.apply(v.or, v.apply(v.and, keep, rank), v.plus(v.left(best, subshiftBits), fraction)), Mem{Base: ranks})
		for _, p := range []reg.Register{ranks, lower, upper} {
			v.ADDQ(U8(v.width), p)
		}
	})
	v.finish()
}

// voteSites fills the sites of count votes, on top of the energies of padding.
func voteSites(v *vectors) {
	v.function("voteSites", "func(out, padding *int16, votes *uint32, subshifts *uint16, count, size, limit, confirmed, unverified int)")
	out, padding, votes := v.argument("out"), v.argument("padding"), v.argument("votes")
	subshifts, size, limit := v.argument("subshifts"), v.argument("size"), v.broadcast16(v.argument("limit"))
	v.repeat(v.argument("count"), func() {
		scalar := v.argument("confirmed")
		v.CMPW(Mem{Base: votes, Disp: 2}, U8(0))
		v.CMOVQEQ(v.argument("unverified"), scalar)
		voted, weight := v.apply(v.VPBROADCASTW, Mem{Base: votes}), v.broadcast16(scalar)
		v.eachVector(size, func(at func(reg.Register) Mem) {
			energy := v.gap16(voted, at(subshifts))
			v.VPMINSW(limit, energy, energy)
			v.VPMULLW(weight, energy, energy)
			v.move(v.apply(v.VPADDSW, at(padding), energy), at(out))
		})
		v.ADDQ(U8(4), votes)
		v.ADDQ(size, out)
	})
	v.finish()
}

// settlePixels settles count vectors of pixels, each of which has a neighbour to either side.
func settlePixels(v *vectors) {
	v.function("settlePixels", "func(out, votes, above, level, below *uint32, count int)")
	out, votes := v.argument("out"), v.argument("votes")
	rows := []reg.Register{v.argument("above"), v.argument("level"), v.argument("below")}
	median := func(of func(i int) reg.VecVirtual) reg.VecVirtual {
		a, b := of(0), of(1)
		return v.apply(v.VPMAXUW, v.apply(v.VPMINUW, a, b), v.apply(v.VPMINUW, v.apply(v.VPMAXUW, a, b), of(2)))
	}
	v.repeat(v.argument("count"), func() {
		subshifts := v.masked(median(func(row int) reg.VecVirtual {
			return median(func(i int) reg.VecVirtual { return v.load(Mem{Base: rows[row], Disp: 4 * (i - 1)}) })
		}), 0xffff)
		vote := v.load(Mem{Base: votes})
		near := v.right(v.minus(v.size(v.minus(subshifts, v.masked(vote, 0xffff))), v.constant(kernel.Subshifts+1)), 31)
		v.move(v.apply(v.or, subshifts, v.apply(v.and, vote, v.left(near, 16))), Mem{Base: out})
		for _, p := range append(rows, out, votes) {
			v.ADDQ(U8(v.width), p)
		}
	})
	v.finish()
}
