package cpu

import (
	"slices"

	"github.com/parallax/parallax/internal/core/kernel"
)

func init() {
	register(Plain, func(m *machine, j *kernel.Choose) { chooseWith(m, j, rank) })
	register(Plain, crossCheck)
	register(Plain, vote)
	register(Plain, settle)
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

// rank finds each site's best shift and its lead, and leaves them in the two halves of a word.
func rank(row []int16, depth int, ranks []uint32) {
	for x := range ranks {
		energies := row[x*depth:][:depth]
		best, rival := slices.Index(energies, slices.Min(energies)), int16(kernel.Impossible)
		for d, energy := range energies {
			if abs(d-best) > 1 {
				rival = min(rival, energy)
			}
		}
		ranks[x] = uint32(best) | uint32(rival-energies[best])<<16
	}
}

func chooseWith(m *machine, j *kernel.Choose, rank func(row []int16, depth int, ranks []uint32)) {
	const half = kernel.Subshifts / 2
	m.parallel(int(j.Height), func(y int) {
		row, choices := volumeRow(m, &j.Sweep, j.Volume, y), planeRow(m, &j.Sweep, j.Choices, y)
		rank(row, int(j.Depth), choices)
		for x, ranked := range choices {
			best := int(ranked & 0xffff)
			subshifts := best * kernel.Subshifts
			if best > 0 && best+1 < int(j.Shifts) {
				// The first minimum is strictly below the energy before it.
				at := x*int(j.Depth) + best
				below, above := uint32(row[at-1]-row[at]), uint32(row[at+1]-row[at])
				slope := max(below, above)
				subshifts += int(min((half*(slope+below-above)+slope/2)/slope, kernel.Subshifts-1)) - half
			}
			choices[x] = uint32(newChoice(subshifts, int(ranked>>16)))
		}
	})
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

func settle(m *machine, j *kernel.Settle) {
	s := &kernel.Sweep{Width: j.Width}
	m.parallel(int(j.Height), func(y int) {
		row := func(y int) []uint32 { return planeRow(m, s, j.Choices, min(max(y, 0), int(j.Height)-1)) }
		above, level, below, out := row(y-1), row(y), row(y+1), planeRow(m, s, j.Out, y)
		for x, word := range planeRow(m, s, j.Votes, y) {
			subshifts, lead := median(rowMedian(above, x), rowMedian(level, x), rowMedian(below, x)), choice(word).lead()
			if abs(subshifts-choice(word).subshifts()) > kernel.Subshifts {
				lead = 0
			}
			out[x] = uint32(newChoice(subshifts, lead))
		}
	})
}

func rowMedian(row []uint32, x int) int {
	return median(int(uint16(row[max(x-1, 0)])), int(uint16(row[x])), int(uint16(row[min(x+1, len(row)-1)])))
}

func median(a, b, c int) int { return max(min(a, b), min(max(a, b), c)) }
