package stereo

import (
	"math"
	"slices"
)

const (
	// bandRows is the step of the borders between zones.
	bandRows = 16
	// strayPixels of a guide's band may lie beyond its range on each side.
	strayPixels = 8
	// rangeMargin covers the guide's error, in shifts.
	rangeMargin = 3
	// pixelWork is what a pixel costs besides its shifts, as a number of shifts.
	pixelWork = 24
)

// zones divides the rows into strips that each consider only the shifts that the
// guide finds there: a road has none far below the horizon, and few near above it.
// Of all divisions, it is the one with the least work.
func (g guide) zones(height int, all Range) (zones []strip) {
	needs := make([]Range, (height+bandRows-1)/bandRows)
	for band := range needs {
		needs[band] = g.needs(band, all)
	}
	// Entry i is the last zone of the best division of the first i bands.
	last, work := make([]strip, len(needs)+1), make([]int, len(needs)+1)
	for end := 1; end <= len(needs); end++ {
		work[end] = math.MaxInt
		// A zone also covers the bands that it overlaps.
		shifts := union(needs[end-1], needs[min(end, len(needs)-1)])
		for first := end - 1; first >= max(end-tallestStrip/bandRows, 0); first-- {
			shifts = union(shifts, needs[max(first-1, 0)])
			s := strip{first: first * bandRows, end: min(end*bandRows, height), shifts: widened(shifts, all)}
			s.top, s.bottom = max(s.first-defaultOverlap, 0), min(s.end+defaultOverlap, height)
			if total := work[first] + s.rows()*(depthOf(s.shifts)+pixelWork); total <= work[end] {
				last[end], work[end] = s, total
			}
		}
	}
	for end := len(needs); end > 0; end = last[end].first / bandRows {
		zones = append(zones, last[end])
	}
	slices.Reverse(zones)
	return zones
}

// needs returns the shifts that a band needs. If little of it is confirmed, it needs all.
func (g guide) needs(band int, all Range) Range {
	const rows = bandRows / 2
	counts, confirmed := make([]int, g.shifts.Count()), 0
	for _, c := range g.choices[band*rows*g.width : min((band+1)*rows, g.height)*g.width] {
		if c.lead() > 0 {
			counts[nearestShift(c.subshifts())]++
			confirmed++
		}
	}
	if confirmed <= 2*strayPixels {
		return all
	}
	low, high := 0, len(counts)-1
	for beyond := counts[low]; beyond <= strayPixels; beyond += counts[low] {
		low++
	}
	for beyond := counts[high]; beyond <= strayPixels; beyond += counts[high] {
		high--
	}
	return Range{Min: max(2*(g.shifts.Min+low)-rangeMargin, all.Min), Max: min(2*(g.shifts.Min+high)+rangeMargin, all.Max)}
}

func union(r, other Range) Range {
	return Range{Min: min(r.Min, other.Min), Max: max(r.Max, other.Max)}
}

// widened adds the shifts that a volume has room for anyway, as far as they are among all.
func widened(r, all Range) Range {
	count := min(depthOf(r), all.Count())
	first := min(max(r.Min-(count-r.Count())/2, all.Min), all.Max-count+1)
	return Range{Min: first, Max: first + count - 1}
}
