package search

import "github.com/parallax/parallax/internal/core/kernel"

// A pair is a sample and its match in the source, both in 15 bits.
type pair struct{ coded, source int }

// landmarkPairs returns a channel's known points around the landmarks, with their matches under the loaded alignment.
func (a *aligner) landmarkPairs(channel int, landmarks []landmark) (pairs []pair) {
	width, height := a.source.Size()
	stepAlong, stepAcross := a.steps()
	for _, l := range landmarks {
		for y := max(2*l.y-1, 0); y < min(2*l.y+3, a.known.down); y++ {
			for x := max(2*l.x-1, 0); x < min(2*l.x+3, a.known.across); x++ {
				along, across := a.place(x*a.known.step, y*a.known.step)
				if along += (l.vector.Shift() + 8) >> 4; along >= 0 && along < width {
					across = min(max(across+(l.vector.Rise()+a.source.Alignment.Misalignment.At(along, across, width, height)+8)>>4, 0), height-1)
					pairs = append(pairs, pair{a.known.at(channel, x, y), int(a.source.Image.Channels[channel][along*stepAlong+across*stepAcross])})
				}
			}
		}
	}
	return pairs
}

// fitExposure returns the exposure that gives the pairs the same mean and
// spread, unless the present one, or none, is near enough.
func fitExposure(present kernel.Exposure, pairs []pair) kernel.Exposure {
	var sum, spread pair
	for _, p := range pairs {
		sum = pair{sum.coded + p.coded, sum.source + p.source}
	}
	n := max(len(pairs), 1)
	mean := pair{sum.coded / n, sum.source / n}
	for _, p := range pairs {
		spread = pair{spread.coded + distance(p.coded, mean.coded), spread.source + distance(p.source, mean.source)}
	}
	const one = 1 << kernel.GainBits
	gain := min(max((spread.coded+n)*one/(spread.source+n), one/8), 8*one)
	for _, e := range [...]kernel.Exposure{present, {}} {
		if distance(one+int(e.Gain), gain) <= gain/32 && distance(e.Apply(mean.source), mean.coded) <= 8<<kernel.OffsetShift {
			return e
		}
	}
	return kernel.Exposure{Gain: int32(gain - one), Offset: int32((mean.coded - mean.source*gain>>kernel.GainBits) >> kernel.OffsetShift)}
}

func distance(a, b int) int { return max(a-b, b-a) }
