package cpu

import "github.com/parallax/parallax/internal/core/kernel"

func init() { registerParts(Plain, warpBands, warp) }

// warpBands cuts a grid between rows of blocks.
func warpBands(j *kernel.Warp) int {
	return bands(int(kernel.FieldOver(j.Grid, 0).Height), kernel.FieldBlock*int(j.Grid.Width), 1<<14)
}

// warpRows calls row for each row of a lattice in a band, with the grid's coordinates of its first point, and pads it.
func warpRows(m *machine, j *kernel.Warp, part int, row func(out []int16, x, y int)) {
	var lattices [4]lattice
	for i := range lattices {
		lattices[i] = planeLattice(m, j.Grid, j.Out, int32(i))
	}
	first, end := band(int(kernel.FieldOver(j.Grid, 0).Height), warpBands(j), part)
	for y := kernel.FieldBlock * first; y < min(kernel.FieldBlock*end, int(j.Grid.Height)); y++ {
		for x := range min(2, int(j.Grid.Width)) {
			l := &lattices[y&1<<1|x]
			row(l.row(y >> 1)[:l.across], x, y)
			l.pad(y >> 1)
		}
	}
}

func warp(m *machine, j *kernel.Warp, part int) {
	field, r := view[kernel.Vector](m, j.Field.At, j.Field.Blocks()), &j.Reference
	reference := view[uint16](m, r.At, int(r.Size))
	warpRows(m, j, part, func(out []int16, first, y int) {
		for cell := range out {
			x := first + 2*cell
			shift, rise := followField(j, field, x, y)
			along := func(row int) int {
				at := min(max(r.Index(x<<j.Grid.Level, y<<j.Grid.Level)+shift>>2+row*int(r.Stride), 0), int(r.Size)-2)
				return int(reference[at])*(4-shift&3) + int(reference[at+1])*(shift&3)
			}
			value := along(rise >> 4)
			if j.BetweenRows != 0 {
				value += (along(rise>>4+1) - value) * (rise & 15) >> 4
			}
			out[cell] = int16(value>>1 - kernel.SampleBias)
		}
	})
}

// followField returns a point's vector.
func followField(j *kernel.Warp, field []kernel.Vector, x, y int) (shift, rise int) {
	if j.Follow == kernel.FollowNothing {
		return 0, 0
	}
	width, height := int(j.Field.Width), int(j.Field.Height)
	block := func(dx, dy int) kernel.Vector {
		return field[min(max(y/kernel.FieldBlock+dy, 0), height-1)*width+min(max(x/kernel.FieldBlock+dx, 0), width-1)]
	}
	own := block(0, 0)
	if j.Follow != kernel.FollowMatch {
		for i := range 9 {
			if v := block(i%3-1, i/3-1); v < own == (j.Follow == kernel.FollowLeast) {
				own = v
			}
		}
		return own.Shift(), own.Rise()
	}
	// Bilinear interpolation between the centres of the four nearest blocks.
	dx, wx := towardsNeighbour(x)
	dy, wy := towardsNeighbour(y)
	for _, n := range [...]struct{ dx, dy, weight int }{{dx, 0, wx * (8 - wy)}, {0, dy, (8 - wx) * wy}, {dx, dy, wx * wy}} {
		v := block(n.dx, n.dy)
		if along, across := v.Shift()-own.Shift(), v.Rise()-own.Rise(); abs(along)+abs(across) < kernel.SlantReach {
			shift, rise = shift+n.weight*along, rise+n.weight*across
		}
	}
	return own.Shift() + (shift+32)>>6, own.Rise() + (rise+32)>>6
}

// towardsNeighbour gives the side of a point's nearer neighbouring block, and the eighths of the way to its centre.
func towardsNeighbour(at int) (side, eighths int) {
	return at&2 - 1, abs(2*(at&3) - 3)
}
