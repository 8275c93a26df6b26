package cpu

import "github.com/parallax/parallax/internal/core/kernel"

func init() { register(Plain, reconcile) }

func reconcile(m *machine, j *kernel.Reconcile) {
	halved, lastRow := &kernel.Sweep{Width: (j.Width + 1) / 2}, int(j.Height+j.Odd-1)/2
	offset, highest := int(2*j.GuideFirst-j.First)*kernel.Subshifts, int(j.Shifts-1)*kernel.Subshifts
	m.parallel(int(j.Height), func(y int) {
		choices, votes := planeRow(m, &j.Sweep, j.Choices, y), planeRow(m, &j.Sweep, j.Votes, y)
		y += int(j.Odd)
		guides, nearRow := planeRow(m, halved, j.Guide, y/2), planeRow(m, &j.Sweep, j.PartnerChoices, y/2)
		farRow := planeRow(m, &j.Sweep, j.PartnerChoices, min(max(y/2-1+y%2*2, 0), lastRow))
		for x, word := range choices {
			own, guide := choice(word), choice(guides[x/2])
			guided := 2*guide.subshifts() + offset
			confirmed := guide.lead() != 0 && abs(guided-own.subshifts()) <= int(j.GuideTolerance)
			if !confirmed {
				at, seen := own.partnerColumn(&j.Sweep, x)
				confirmed = seen && abs(betweenRows(choice(nearRow[at]), choice(farRow[at]))-own.subshifts()) <= int(j.Tolerance)
			}
			if confirmed {
				votes[x] = uint32(newChoice(own.subshifts(), max(own.lead(), 1)))
			} else {
				votes[x] = uint32(newChoice(min(max(guided, 0), highest), 0))
			}
		}
	})
}

// betweenRows returns the subshifts a quarter of the way from near to far, if one surface joins them.
func betweenRows(near, far choice) int {
	if abs(near.subshifts()-far.subshifts()) > kernel.SlopeReach {
		return near.subshifts()
	}
	return (3*near.subshifts() + far.subshifts() + 2) / 4
}
