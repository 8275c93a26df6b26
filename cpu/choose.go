package cpu

import (
	"slices"

	"github.com/parallax/parallax/internal/core/kernel"
)

func init() {
	register(Plain, choose)
	register(Plain, crossCheck)
	register(Plain, vote)
	register(Plain, func(m *machine, j *kernel.Settle) { settleWith(m, j, settlingRow.settleAll) })
}

// A choice is a word of a plane of choices or votes.
type choice uint32

func newChoice(subshifts, lead int) choice { return choice(subshifts | lead<<16) }

func (c choice) subshifts() int { return int(c & 0xffff) }
func (c choice) lead() int      { return int(c >> 16) }

// partnerColumn returns the column that the choice of column x points at, if the partner has it.
func (c choice) partnerColumn(s *kernel.Sweep, x int) (column int, seen bool) {
	position := int32(x)*s.Baseline - (s.First+int32(c.subshifts()+kernel.Subshifts/2)/kernel.Subshifts)*s.Spacing
	return int((position + s.Baseline/2) / s.Baseline), position >= 0 && position <= (s.Width-1)*s.Baseline
}

func choose(m *machine, j *kernel.Choose) {
	m.parallel(int(j.Height), func(y int) {
		row, choices := volumeRow(m, &j.Sweep, j.Volume, y), planeRow(m, &j.Sweep, j.Choices, y)
		for x := range choices {
			energies := row[x*int(j.Depth):][:j.Depth]
			best, lead := slices.Index(energies, slices.Min(energies)), 0
			if j.Leads != 0 {
				lead = leadOf(energies, best)
			}
			choices[x] = uint32(newChoice(best*kernel.Subshifts+fractionOf(energies[:j.Shifts], best), lead))
		}
	})
}

func leadOf(energies []int16, best int) int {
	rival := int16(kernel.Impossible)
	for d, energy := range energies {
		if abs(d-best) > 1 {
			rival = min(rival, energy)
		}
	}
	return int(rival - energies[best])
}

// fractionOf is in subshifts.
func fractionOf(energies []int16, best int) int {
	const half = kernel.Subshifts / 2
	if best == 0 || best+1 >= len(energies) {
		return 0
	}
	// The first minimum is strictly below the energy before it.
	below, above := int(energies[best-1]-energies[best]), int(energies[best+1]-energies[best])
	slope := max(below, above)
	return min((half*(slope+below-above)+slope/2)/slope, kernel.Subshifts-1) - half
}

func crossCheck(m *machine, j *kernel.CrossCheck) {
	const none = 1 << 16
	m.parallel(int(j.Height), func(y int) {
		choices, partner := planeRow(m, &j.Sweep, j.Choices, y), planeRow(m, &j.Sweep, j.PartnerChoices, y)
		votes := planeRow(m, &j.Sweep, j.Votes, y)
		for x := range choices {
			c := choice(choices[x])
			lead := 0
			if at, seen := c.partnerColumn(&j.Sweep, x); seen && abs(choice(partner[at]).subshifts()-c.subshifts()) <= int(j.Tolerance) {
				lead = max(c.lead(), 1)
			}
			votes[x] = uint32(newChoice(c.subshifts(), lead))
		}

		for start := 0; start < len(votes); start++ {
			end := start
			for end < len(votes) && choice(votes[end]).lead() == 0 {
				end++
			}
			for x := start; x < end; x++ {
				farther := none
				for _, side := range [...]int{start - 1, end} {
					if side >= 0 && side < len(votes) && abs(side-x) <= int(j.Shifts) {
						farther = min(farther, choice(votes[side]).subshifts())
					}
				}
				if farther != none {
					votes[x] = uint32(newChoice(farther, 0))
				}
			}
			start = end
		}
	})
}

func vote(m *machine, j *kernel.Vote) {
	m.parallel(int(j.Height), func(y int) {
		out := volumeRow(m, &j.Sweep, j.Out, y)
		for x, word := range planeRow(m, &j.Sweep, j.Votes, y) {
			energies, weight := out[x*int(j.Depth):][:j.Depth], j.Confirmed
			if choice(word).lead() == 0 {
				weight = j.Unverified
			}
			for d := range int(j.Shifts) {
				energies[d] = int16(int(weight) * min(abs(d*kernel.Subshifts-choice(word).subshifts()), int(j.Limit)))
			}
			ruleOut(energies[j.Shifts:])
		}
	})
}

// A settlingRow is a row of Settle's job, with the choices around it.
type settlingRow struct{ out, votes, above, level, below []uint32 }

func settleWith(m *machine, j *kernel.Settle, settleRow func(settlingRow)) {
	s := &kernel.Sweep{Width: j.Width}
	m.parallel(int(j.Height), func(y int) {
		row := func(y int) []uint32 { return planeRow(m, s, j.Choices, min(max(y, 0), int(j.Height)-1)) }
		settleRow(settlingRow{planeRow(m, s, j.Out, y), planeRow(m, s, j.Votes, y), row(y - 1), row(y), row(y + 1)})
	})
}

func (r settlingRow) settleAll() {
	for x := range r.out {
		r.settle(x)
	}
}

func (r settlingRow) settle(x int) {
	subshifts, vote := median(rowMedian(r.above, x), rowMedian(r.level, x), rowMedian(r.below, x)), choice(r.votes[x])
	lead := vote.lead()
	if abs(subshifts-vote.subshifts()) > kernel.Subshifts {
		lead = 0
	}
	r.out[x] = uint32(newChoice(subshifts, lead))
}

func rowMedian(row []uint32, x int) int {
	return median(int(uint16(row[max(x-1, 0)])), int(uint16(row[x])), int(uint16(row[min(x+1, len(row)-1)])))
}

func median(a, b, c int) int { return max(min(a, b), min(max(a, b), c)) }
