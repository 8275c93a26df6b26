package format1

const maxBasePoints = 1024

// A grid is the pixels of a tile whose coordinates are multiples of 2^level.
type grid struct{ level, width, height int }

// A pass is the points of a grid that are decoded together.
type pass struct {
	grid
	number       int
	x, y, step   int // its first point, and the distance between them
	across, down int
}

// base is the number of the pass that has the whole of the coarsest grid.
const base = -1

// passLattices is the order in which a level's lattices follow lattice 0.
var passLattices = [3]int{3, 1, 2}

// passes lists the base and every pass, in the order of the stream.
func passes(width, height int) []pass {
	grids := []grid{{0, width, height}}
	for g := grids[0]; g.width*g.height > maxBasePoints; grids = append(grids, g) {
		g = grid{g.level + 1, (g.width + 1) / 2, (g.height + 1) / 2}
	}
	top := grids[len(grids)-1]
	all := []pass{{top, base, 0, 0, 1, top.width, top.height}}
	for level := top.level - 1; level >= 0; level-- {
		for number, lattice := range passLattices {
			g, x, y := grids[level], lattice&1, lattice>>1
			all = append(all, pass{g, number, x, y, 2, (g.width + 1 - x) / 2, (g.height + 1 - y) / 2})
		}
	}
	return all
}

// decoded reports whether a point's lattice is known when the pass begins.
func (p pass) decoded(x, y int) bool {
	lattice := y&1<<1 | x&1
	return lattice == 0 || p.number > 0 && lattice == passLattices[0] || p.number > 1 && lattice == passLattices[1]
}

// nearest returns the coordinate below size that is nearest to v and has its parity, or else 0.
func nearest(v, size int) int {
	if size == 1 {
		return 0
	}
	return clamp(v, v&1, size-1-(size-1-v)&1)
}

// pixel returns the pixel that a read of a point gives, in a tile that is stride wide.
func (g grid) pixel(x, y, stride int) int {
	if uint(x) >= uint(g.width) || uint(y) >= uint(g.height) {
		if g.width == 1 && x&1 == 1 || g.height == 1 && y&1 == 1 { // the lattice has no points
			x, y = x&^1, y&^1
		}
		x, y = nearest(x, g.width), nearest(y, g.height)
	}
	return (y*stride + x) << g.level
}

// A run is the points of a pass that share codewords, one for each bitplane.
type run struct {
	pass
	first, count, columns int
}

func (p pass) runs() []run {
	points := p.across * p.down
	words := (points + lanes - 1) / lanes
	runs := make([]run, (words+maxColumns-1)/maxColumns)
	for i := range runs {
		columns := (words + len(runs) - 1) / len(runs)
		runs[i] = run{p, i * columns * lanes, min(points-i*columns*lanes, columns*lanes), columns}
	}
	return runs
}

// point returns the run's i-th.
func (r *run) point(i int) (x, y int) {
	return r.x + (r.first+i)%r.across*r.step, r.y + (r.first+i)/r.across*r.step
}

// bit is the place of the run's i-th point in its codewords.
func (r *run) bit(i int) int {
	return int(uint32(i)%uint32(r.columns)*lanes + uint32(i)/uint32(r.columns))
}
