package joint

import (
	"slices"

	"github.com/parallax/parallax/internal/core/kernel"
)

// An exposure learns by how much the coded view is brighter than the
// reference, near each block. Two cameras never agree exactly.
type exposure struct {
	width, across, down int
	offsets             []int32 // by block
}

func newExposure(width, height int) exposure {
	across, down := kernel.Blocks(width), kernel.Blocks(height)
	return exposure{width, across, down, make([]int32, across*down)}
}

func (e *exposure) blockOf(pixel uint32) int {
	x, y := pixel%uint32(e.width), pixel/uint32(e.width)
	return int(y/kernel.BlockSide)*e.across + int(x/kernel.BlockSide)
}

func (e *exposure) offset(pixel uint32) int32 { return e.offsets[e.blockOf(pixel)] }

// learn sets each block's offset to the pixels' median miss, plus a robust mean
// of what is left nearby. It replaces each miss by the one that the other pixels would leave.
func (e *exposure) learn(pixels []uint32, misses []int32) {
	// A block's own pixels outweigh its neighbours', and few pixels move it little.
	const ownWeight, priorCount = 8, 24
	sample := slices.Clone(misses[:min(len(misses), 1024)])
	slices.Sort(sample)
	median, reach := sample[len(sample)/2], sample[len(sample)*3/4]-sample[len(sample)/4]+1
	clipped := func(miss int32) int32 { return min(max(miss-median, -reach), reach) }

	type tally struct{ sum, count int32 }
	own, near := make([]tally, len(e.offsets)), make([]tally, len(e.offsets))
	for i, pixel := range pixels {
		t := &own[e.blockOf(pixel)]
		t.sum, t.count = t.sum+clipped(misses[i]), t.count+1
	}
	mean := func(t tally) int32 {
		count := t.count + priorCount
		return median + (t.sum+reach*count+count/2)/count - reach
	}
	for b := range near {
		x, y := b%e.across, b/e.across
		for row := max(y-1, 0); row <= min(y+1, e.down-1); row++ {
			for column := max(x-1, 0); column <= min(x+1, e.across-1); column++ {
				t, weight := own[row*e.across+column], int32(1)
				if row == y && column == x {
					weight = ownWeight
				}
				near[b].sum, near[b].count = near[b].sum+weight*t.sum, near[b].count+weight*t.count
			}
		}
		e.offsets[b] = mean(near[b])
	}
	for i, pixel := range pixels {
		t := near[e.blockOf(pixel)]
		misses[i] -= mean(tally{t.sum - ownWeight*clipped(misses[i]), t.count - ownWeight})
	}
}
