package joint

import (
	"slices"

	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/scheme"
	"github.com/parallax/parallax/raster"
)

// findRange bounds the shifts by matching the pilots, which are known in
// samples. Streams record its result, so it may change between releases.
//
// Each square window votes for the shift that fits its pilots best, if that
// shift stands out from the others.
func findRange(job *scheme.Job, pilots []uint32, samples []uint16) raster.Range {
	const side, fewestPilots, worstMismatch = 5 * kernel.BlockSide, 12, 16 << (scheme.ReferenceBits - 8)
	reach := min(job.Width/2, kernel.MaxDepth*3/8)
	across := (job.Width + side - 1) / side
	windows := make([][]uint32, across*((job.Height+side-1)/side))
	for _, pixel := range pilots {
		at := int(pixel)/job.Width/side*across + int(pixel)%job.Width/side
		windows[at] = append(windows[at], pixel)
	}

	var votes []int
	costs := make([]int32, 2*reach+1)
	for _, window := range windows {
		if len(window) < fewestPilots {
			continue
		}
		clear(costs)
		for _, pixel := range window {
			x, y := int(pixel)%job.Width, int(pixel)/job.Width
			row := job.Reference.Row(0, y)[job.Reference.Left:][:job.Width]
			sample := int32(samples[pixel]) << scheme.ReferenceBits >> job.Depths[0]
			for i := range costs {
				difference := sample - int32(row[min(max(x+i-reach, 0), job.Width-1)])
				costs[i] += min(max(difference, -difference), worstMismatch)
			}
		}
		if best, ok := standsOut(costs); ok {
			votes = append(votes, best-reach)
		}
	}
	if len(votes) == 0 {
		return raster.Range{Min: -min(reach, 15), Max: min(reach, 15)}
	}
	slices.Sort(votes)
	strays := len(votes) / 40
	least, most := votes[strays], votes[len(votes)-1-strays]
	margin := 7 + (most-least)/8
	return raster.Range{Min: least - margin, Max: most + margin}
}

// standsOut returns the lowest cost's index, and whether every distant one is clearly higher.
func standsOut(costs []int32) (best int, ok bool) {
	best = slices.Index(costs, slices.Min(costs))
	for i, cost := range costs {
		if max(i-best, best-i) > 3 && 3*cost <= 4*costs[best] {
			return best, false
		}
	}
	return best, true
}
