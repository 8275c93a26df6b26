package cpu

import (
	"math/bits"
	"slices"

	"github.com/parallax/parallax/internal/core/kernel"
)

func init() {
	register(Plain, func(m *machine, j *kernel.Shortlist) { shortlist(m, j, firstLeast) })
	register(Plain, blend)
}

// firstLeast returns the index of the first of the lowest energies.
func firstLeast(energies []int16) int { return slices.Index(energies, slices.Min(energies)) }

func shortlist(m *machine, j *kernel.Shortlist, find func([]int16) int) {
	sites, depth, count := int(j.Sites), int(j.Depth), int(j.Count)
	posterior, settled := view[int16](m, j.Posterior, sites*depth), view[int16](m, j.Settled, sites*depth)
	choices := view[uint32](m, j.Choices, sites*(count+1))
	remaining := make([]int16, depth)
	for site := range sites {
		copy(remaining, posterior[site*depth:])
		var chosen, energy [kernel.MaxChoices]int
		total := kernel.Impossible
		for k := range count {
			best := find(remaining)
			least := remaining[best]
			for c := max(best-int(j.Apart), 0); c < min(best+int(j.Apart)+1, depth); c++ {
				remaining[c] = kernel.Impossible
			}
			chosen[k], energy[k], total = best, int(least), softEither(total, int(least))
		}
		out := choices[site*(count+1):]
		for k := range count {
			out[k] = uint32(min(energy[k]-total, kernel.MaxWeight)<<16 | chosen[k])
		}
		out[count] = uint32(settled[site*depth+chosen[0]])
	}
}

// noiseClass has two classes an octave of activity.
func noiseClass(activity int) int {
	square := uint(activity+2) * uint(activity+2)
	return min(bits.Len(square)-3, kernel.NoiseClasses-1)
}

func blend(m *machine, j *kernel.Blend) {
	const groupsAPart = 64
	groups, components := int(j.SlotGroups), int(j.Components)
	pixels, hints := view[uint32](m, j.Pixels, groups*kernel.Lanes), view[int32](m, j.Hints, groups*kernel.Lanes)
	guesses := view[uint32](m, j.Guesses, groups*kernel.Lanes)
	mixtures := view[int16](m, j.Mixtures, groups*components*kernel.ComponentBytes/2)
	reference := view[uint16](m, j.Reference, int(j.Height)*int(j.Stride))
	across, count, stride, steps := kernel.Blocks(j.Width), int(j.Count), int(j.Stride), int(j.Steps)
	choices := view[uint32](m, j.Choices, across*kernel.Blocks(j.Height)*(count+1))
	noise := view[uint32](m, j.Noise, kernel.NoiseClasses*kernel.NoiseTerms)

	m.parallel((groups+groupsAPart-1)/groupsAPart, func(part int) {
		for slot := part * groupsAPart * kernel.Lanes; slot < min((part+1)*groupsAPart, groups)*kernel.Lanes; slot++ {
			mixture := mixtures[slot/kernel.Lanes*components*3*kernel.Lanes+slot%kernel.Lanes:]
			set := func(k, centre, slope, weight int) {
				c := mixture[k*3*kernel.Lanes:][:2*kernel.Lanes+1]
				c[0], c[kernel.Lanes], c[2*kernel.Lanes] = int16(centre), int16(slope), int16(min(weight, kernel.MaxWeight))
			}
			if pixels[slot] == kernel.NoPixel {
				for k := range components {
					set(k, 0, kernel.MaxSlope/2, 0)
				}
				guesses[slot] = 0
				continue
			}
			x, y := int(pixels[slot]%uint32(j.Width)), int(pixels[slot]/uint32(j.Width))
			block := choices[(y/kernel.BlockSide*across+x/kernel.BlockSide)*(count+1):][:count+1]
			origin := y*stride + (x+1)*steps
			at := origin + int(block[0]&0xffff)
			up, down := at-min(y, 1)*stride, at+min(int(j.Height)-1-y, 1)*stride
			slant := 2*abs(int(reference[at+steps])-int(reference[at-steps])) + abs(int(reference[down])-int(reference[up]))
			class := noiseClass(slant>>(j.Excess+1) + int(block[count])*int(j.MisfitGain)>>8 + int(hints[slot]&0xff))
			guesses[slot] = uint32(class<<16) | uint32(reference[at])

			for k := range components {
				choice, term := block[0], noise[class*kernel.NoiseTerms]
				if k < kernel.NoiseTerms {
					term = noise[class*kernel.NoiseTerms+k]
				} else {
					choice = block[k-kernel.NoiseTerms+1]
				}
				// A centre outside the symbol's range acts from its edge, with less weight.
				wanted := (int(reference[origin+int(choice&0xffff)]) + int(hints[slot]>>8)) >> j.Low
				centre, slope := min(max(wanted, 0), 1<<j.Planes-1), int(term&0xffff)
				set(k, centre, slope, int(term>>16+choice>>16)+min(abs(wanted-centre), 1<<16)*slope>>kernel.SlopeShift)
			}
		}
	})
}
