package stereo

import (
	"math"
	"slices"
)

// equalize returns the full views with their levels mapped, so that each channel has the
// reference's mean and spread over the pixels that the sketch is sure of.
func (s *sketch) equalize(full *rig) *rig {
	equalized := *full
	equalized.views = slices.Clone(full.views)
	for i, v := range full.views {
		if i == s.reference() {
			continue
		}
		var levels [channels][256]uint32
		matters := false
		for c, pair := range s.exposures(i) {
			for level := range levels[c] {
				corrected := pair.correct(level)
				levels[c][level] = uint32(corrected) << (8 * c)
				matters = matters || max(corrected-level, level-corrected) > unnoticed && pair[1].covers(level)
			}
		}
		if matters {
			mapped := make(view, len(v))
			equalized.views[i] = mapped
			for at, colour := range v {
				mapped[at] = levels[0][uint8(colour)] | levels[1][uint8(colour>>8)] | levels[2][uint8(colour>>16)]
			}
		}
	}
	return &equalized
}

// unnoticed is a difference of levels that is within the sketch's own error.
const unnoticed = 4

// exposures measures each channel of the reference and of a partner, where they show the same thing.
func (s *sketch) exposures(partner int) (pairs [channels]exposurePair) {
	spacing := partner - s.reference()
	for y := range s.height {
		own, other := s.row(s.views[s.reference()], y), s.row(s.views[partner], y)
		for x := range s.width {
			at := x - nearestShift(s.disparity(y*s.width+x)*spacing/s.baseline)
			if !s.isSure(y*s.width+x) || at < 0 || at >= s.width {
				continue
			}
			for c := range channels {
				if a, b := channel(own[x], c), channel(other[at], c); max(a, b) < 255 {
					pairs[c][0].add(a)
					pairs[c][1].add(b)
				}
			}
		}
	}
	return pairs
}

// moments sum levels. They are integers, so that every machine makes the same correction.
type moments struct{ count, sum, squares int64 }

func (m *moments) add(level int) {
	m.count, m.sum, m.squares = m.count+1, m.sum+int64(level), m.squares+int64(level*level)
}

// The mean and the spread are in 1/momentUnit of a level.
const momentUnit = 256

func (m moments) mean() int64 { return momentUnit * m.sum / max(m.count, 1) }

// spread is at least one level, so that flat views have equal spreads.
func (m moments) spread() int64 {
	variance := momentUnit*momentUnit*m.squares/max(m.count, 1) - m.mean()*m.mean()
	return max(int64(math.Sqrt(float64(variance))), momentUnit)
}

func (m moments) covers(level int) bool {
	gap := momentUnit*int64(level) - m.mean()
	return max(gap, -gap) <= 2*m.spread()
}

// An exposurePair holds the reference's moments and then a partner's.
type exposurePair [2]moments

// correct returns the reference's level for one of the partner's.
func (p exposurePair) correct(level int) int {
	const fewest = 100
	if p[0].count < fewest {
		return level
	}
	corrected := p[0].mean() + (momentUnit*int64(level)-p[1].mean())*p[0].spread()/p[1].spread()
	return int(min(max((corrected+momentUnit/2)/momentUnit, 0), 255))
}
