//go:build (amd64 || arm64) && !purego

package cpu

import (
	"slices"

	"github.com/parallax/parallax/internal/core/kernel"
)

type warpRowFunc func(out *int16, vectors int, own, other *int32, reference *uint16, arguments *int32)

// A rowWarper warps lanes cells at a time, with the function for the job's BetweenRows.
type rowWarper struct {
	lanes int
	row   [2]warpRowFunc
}

// warpArguments describes a row. Assembly knows its layout.
type warpArguments struct {
	weights                          [3][2]int32 // of the three neighbours, for even and odd cells
	reach, first, step, stride, last int32
}

type warpScratch struct {
	arguments warpArguments
	// blocks has the field's rows above, at and below the current one, from one block before the first.
	blocks [3][]int32
}

var warpScratches pool[warpScratch]

func (w rowWarper) warp(m *machine, j *kernel.Warp, part int) {
	s, r := warpScratches.take(), &j.Reference
	defer warpScratches.Put(s)
	field, reference := view[int32](m, j.Field.At, j.Field.Blocks()), view[uint16](m, r.At, int(r.Size))
	s.arguments = warpArguments{step: 2 * r.StepX << j.Grid.Level, stride: r.Stride, last: r.Size - 2}
	if j.Follow == kernel.FollowMatch {
		s.arguments.reach = kernel.SlantReach
	}
	warpRows(m, j, part, func(out []int16, x, y int) {
		if x == 0 && y%kernel.FieldBlock == 0 {
			s.loadBlocks(j, field, y/kernel.FieldBlock)
		}
		dy, wy := towardsNeighbour(y)
		for cell := range 2 {
			_, wx := towardsNeighbour(x + 2*cell)
			a := &s.arguments.weights
			a[0][cell], a[1][cell], a[2][cell] = int32(wx*(8-wy)), int32((8-wx)*wy), int32(wx*wy)
		}
		s.arguments.first = int32(r.Index(x<<j.Grid.Level, y<<j.Grid.Level))
		w.row[j.BetweenRows](&out[0], (len(out)+w.lanes-1)/w.lanes, &s.blocks[1][0], &s.blocks[1+dy][0], &reference[0], &s.arguments.weights[0][0])
	})
}

// loadBlocks prepares a row of blocks. For any vector but the match, it leaves that in the middle row.
func (s *warpScratch) loadBlocks(j *kernel.Warp, field []int32, y int) {
	const slack = 32 // the last vector's reads
	width := int(kernel.FieldOver(j.Grid, 0).Width)
	for i := range s.blocks {
		row := slices.Grow(s.blocks[i][:0], width+slack)[:width+slack]
		if s.blocks[i] = row; j.Follow == kernel.FollowNothing {
			clear(row)
			continue
		}
		copy(row[1:], field[min(max(y+i-1, 0), int(j.Field.Height)-1)*width:][:width])
		row[0], row[width+1] = row[1], row[width]
	}
	if j.Follow != kernel.FollowLeast && j.Follow != kernel.FollowMost {
		return
	}
	flip := kernel.FollowLeast - j.Follow // all ones reverse the order
	above, own, below := s.blocks[0][:width+2], s.blocks[1][:width+2], s.blocks[2][:width+2]
	column := func(x int) int32 { return min(above[x]^flip, own[x]^flip, below[x]^flip) }
	left, middle := column(0), column(1)
	for x := 2; x < len(own); x++ {
		right := column(x)
		own[x-1], left, middle = min(left, middle, right)^flip, middle, right
	}
}
