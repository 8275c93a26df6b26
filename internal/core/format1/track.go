package format1

import (
	"context"
	"math"
	"slices"
)

const (
	blockSide  = 4
	spanShifts = 32
	spanPixels = spanShifts / phases
	// farPenalty is what a shift costs that no neighbour suggested.
	farPenalty = 200
)

// A vector is a shift in sixteenths of a pixel, and a rise in rows.
type vector struct{ shift, rise int }

// A field has a vector and its cost for each block of a grid.
type field struct {
	grid
	blocks []block
}

type block struct{ shift, rise, cost int32 }

func (b block) vector() vector { return vector{int(b.shift), int(b.rise)} }

// at returns the nearest block.
func (f *field) at(x, y int) block {
	return f.blocks[clamp(y, 0, f.height-1)*f.width+clamp(x, 0, f.width-1)]
}

// disparity gives each pixel its shift from the last field, if there is one.
func (f *field) disparity(width, height int) []float32 {
	shifts := make([]float32, width*height)
	for i := 0; f.blocks != nil && i < len(shifts); i++ {
		shifts[i] = float32(f.at(i%width/blockSide, i/width/blockSide).shift) / 16
	}
	return shifts
}

// window lists the decoded points around a block, back and forth along the rows.
func (p pass) window() (points []offset) {
	radius, backwards := [...]int{23, 19, 13}[p.number], false
	for y := -5; y <= 7; y++ {
		before := len(points)
		for x := -5; x <= 7; x++ {
			if dx, dy := 2*x-3, 2*y-3; p.decoded(x, y) && dx*dx+dy*dy <= 4*radius {
				points = append(points, offset{x, y})
			}
		}
		if backwards {
			slices.Reverse(points[before:])
		}
		backwards = backwards != (len(points) > before)
	}
	return points
}

// track makes the field for a pass from the one before.
func (d *decoder) track(ctx context.Context, p pass, coarsest, keepRises bool) {
	own, window := &d.channels[0], p.window()
	next := field{grid: grid{p.level, (p.width + blockSide - 1) / blockSide, (p.height + blockSide - 1) / blockSide}}
	next.blocks = make([]block, next.width*next.height)
	swept := own.alignment.spans
	if !coarsest {
		swept = min(swept, [...]int{0, 0, 6, 32}[min(p.level, 3)])
	}
	d.eachRow(ctx, next.height, func(y int) {
		t := tracker{phases: own.phases, rowLength: phases * d.Width, points: make([]trackedPoint, len(window))}
		for x := range next.width {
			for i, o := range window {
				px, py := blockSide*x+o.x, blockSide*y+o.y
				t.points[i] = trackedPoint{d.index(p.grid, px, py), own.ranks[p.pixel(px, py, d.Width)] << (16 - own.depth) >> 1}
			}
			if t.best.cost = math.MaxInt32; d.field.blocks != nil {
				t.tryNeighbours(&d.field, p, x, y, keepRises)
			}
			for i := range swept {
				t.try(phases*own.alignment.first+spanShifts*(((3*x+5*y+p.number)*swept+i)%own.alignment.spans), 0, 0, farPenalty)
			}
			next.blocks[y*next.width+x] = t.best
		}
	})
	d.field = next
}

// A tracker searches for one block's vector.
type tracker struct {
	phases    []uint16
	rowLength int
	points    []trackedPoint
	best      block
}

type trackedPoint struct {
	index  int
	sample uint16
}

func (t *tracker) tryNeighbours(previous *field, p pass, x, y int, keepRises bool) {
	const slope, reach = 4, 10
	coarser := previous.level - p.level
	tried := make([]vector, 0, 5) // their shifts are centres, in quarter pixels
	for _, o := range [...]offset{{0, 0}, {-1, 0}, {1, 0}, {0, -1}, {0, 1}} {
		v := previous.at(x>>coarser+o.x, y>>coarser+o.y).vector()
		if v.shift = (v.shift + 4) >> 3 << 1; !keepRises {
			v.rise = 0
		}
		if !slices.ContainsFunc(tried, func(u vector) bool { return u.rise == v.rise && abs(u.shift-v.shift) <= reach }) {
			t.try(v.shift-spanShifts/2, v.rise, slope, 0)
			tried = append(tried, v)
		}
	}
	if p.level >= 2 && p.number > 0 {
		t.try(tried[0].shift-spanShifts/2, tried[0].rise+2*p.number-3, slope, farPenalty)
	}
}

// try measures the span that starts first quarter pixels along, and keeps its best shift if that is better.
func (t *tracker) try(first, rise, slope, penalty int) {
	span := func(p trackedPoint) *[spanShifts]uint16 {
		return (*[spanShifts]uint16)(t.phases[clamp(p.index+first+rise*t.rowLength, 0, len(t.phases)-spanShifts):])
	}
	var costs [spanShifts]int
	for j := range costs {
		costs[j] = penalty + slope*abs(j-spanShifts/2)
	}
	for i, p := range t.points[1:] {
		now, before, change := span(p), span(t.points[i]), p.sample-t.points[i].sample
		for j := range costs {
			d := int(int16(now[j] - before[j] - change))
			costs[j] += min((d^d>>63)-d>>63, 2047) >> 3 // |d|, without a branch
		}
	}
	cost := slices.Min(costs[:])
	if cost >= int(t.best.cost) {
		return
	}
	j := slices.Index(costs[:], cost)
	shift := 4 * (first + j)
	if j > 0 && j < spanShifts-1 { // the vertex of a parabola
		a, b := costs[j-1]-cost, costs[j+1]-cost
		shift += (9*a+b)/(2*(a+b)) - 2
	}
	t.best = block{int32(shift), int32(rise), int32(cost)}
}

// A match is what the field says about a point.
type match struct {
	own, rival  vector
	cost, apart int
}

// match takes a pixel.
func (f *field) match(x, y int) match {
	halfX, halfY := x>>(f.level+1), y>>(f.level+1)
	x, y = halfX>>1, halfY>>1
	otherX, otherY, b := x+halfX&1*2-1, y+halfY&1*2-1, f.at(x, y)
	m, pull := match{own: b.vector(), rival: b.vector(), cost: int(b.cost)}, 8
	for i, neighbour := range [...]block{f.at(otherX, y), f.at(x, otherY), f.at(otherX, otherY)} {
		v := neighbour.vector()
		apart := abs(v.shift-m.own.shift) + 16*abs(v.rise-m.own.rise)
		if apart > m.apart {
			m.rival, m.apart = v, apart
		}
		if apart < 16 {
			pull += [...]int{3, 3, 1}[i] * (v.shift - m.own.shift)
		}
	}
	m.own.shift += pull >> 4
	return m
}
