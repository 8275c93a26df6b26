package cpu

import (
	"math"
	"math/bits"

	"github.com/parallax/parallax/internal/core/kernel"
)

func init() { spanFunc(spanCosts).register(Plain) }

// A span is what a spanFunc reads and writes. Assembly knows its layout.
type span struct {
	costs [kernel.SpanShifts]uint16
	// start has the penalty of each shift.
	start [kernel.SpanShifts]uint16
	// cells and samples locate each point of the window, from the block's first
	// cell and from the span's first sample of the reference.
	cells, samples [kernel.MaxWindow]int64
}

// A spanFunc fills s.costs for the first n points, and returns the least cost<<8 | its first shift.
type spanFunc func(s *span, n int, cells []int16, cell int, reference []uint16, sample int) int

func spanCosts(s *span, n int, cells []int16, cell int, reference []uint16, sample int) int {
	best := math.MaxInt
	for shift := range s.costs {
		difference := func(point int) int16 {
			return int16(reference[sample+int(s.samples[point])+shift]) - cells[cell+int(s.cells[point])]>>1
		}
		cost, last := int(s.start[shift]), difference(0)
		for point := 1; point < n; point++ {
			next := difference(point)
			cost, last = cost+min(abs(int(next-last)), kernel.MismatchCap)>>kernel.MismatchShift, next
		}
		s.costs[shift], best = uint16(cost), min(best, cost<<8|shift)
	}
	return best
}

// A tracker searches rows of blocks.
type tracker struct {
	*kernel.Track
	measure   spanFunc
	cells     []int16
	reference []uint16
	previous  []kernel.Vector

	near, swept, clamped span
	lowest, highest      int // of near.samples

	// The current block, and its best match so far in sixteenths of a pixel and in rows.
	cell, sample      int
	cost, shift, rise int
}

var trackers pool[tracker]

func trackBands(j *kernel.Track) int {
	return bands(int(j.Out.Height), int(j.Out.Width)*int(j.Swept+2), 1024)
}

func (measure spanFunc) register(tier Tier) { registerParts(tier, trackBands, measure.track) }

func (measure spanFunc) track(m *machine, j *kernel.Track, part int) {
	t := trackers.take()
	t.Track, t.measure, t.cells = j, measure, view[int16](m, 0, len(m.memory)/2)
	t.reference, t.previous = view[uint16](m, j.Reference.At, int(j.Reference.Size)), view[kernel.Vector](m, j.Previous.At, j.Previous.Blocks())
	for shift := range t.near.start {
		t.near.start[shift], t.swept.start[shift] = uint16(kernel.SlopePenalty*abs(shift-kernel.SpanShifts/2)), kernel.SweepPenalty
	}
	out, costs := view[kernel.Vector](m, j.Out.At, j.Out.Blocks()), view[int32](m, j.Costs, j.Out.Blocks()*int(j.KeepCosts))
	spacing, width, blocks := int(j.Spacing), int(j.Out.Width), kernel.FieldOver(j.Grid, 0)
	for y, end := band(int(j.Out.Height), trackBands(j), part); y < end; y++ {
		row := min(y*spacing+spacing/2, int(blocks.Height)-1)
		t.startRow(row)
		for x := range width {
			if out[y*width+x] = t.search(min(x*spacing+spacing/2, int(blocks.Width)-1), row); j.KeepCosts != 0 {
				costs[y*width+x] = int32(t.cost)
			}
		}
	}
	t.Track, t.cells, t.reference, t.previous = nil, nil, nil, nil
	trackers.Put(t)
}

func (t *tracker) startRow(y int) {
	t.lowest, t.highest = math.MaxInt, math.MinInt
	for i, tap := range t.Window[:t.WindowSize] {
		row := kernel.FieldBlock*y + int(tap.Y)
		sample := t.Reference.Index(int(tap.X)<<t.Grid.Level, t.Grid.Inside(row)<<t.Grid.Level)
		t.near.cells[i], t.near.samples[i] = int64(t.Grid.Point(t.Samples, int(tap.X), row)), int64(sample)
		t.lowest, t.highest = min(t.lowest, sample), max(t.highest, sample)
	}
	t.swept.cells, t.swept.samples = t.near.cells, t.near.samples
}

func (t *tracker) search(x, y int) kernel.Vector {
	t.cell, t.sample = x*kernel.FieldBlock/2, x*kernel.FieldBlock*int(t.Reference.StepX)<<t.Grid.Level
	if t.cost = math.MaxInt; t.Previous.Width > 0 {
		t.tryCandidates(x, y)
	}
	if t.Swept > 0 {
		r := &t.Range
		number := uint32((3*x+5*y+int(t.Turn))*int(t.Swept)) % uint32(r.Spans*r.Rises)
		along, rise := int32(number%uint32(r.Spans)), int32(number/uint32(r.Spans))
		for range t.Swept {
			t.try(&t.swept, int(r.FirstShift+kernel.SpanShifts*along), int(r.FirstRise+rise), 0)
			if along++; along == r.Spans {
				along, rise = 0, (rise+1)%r.Rises
			}
		}
	}
	if t.Probe == 0 {
		return kernel.NewVector(t.shift, 16*t.rise)
	}
	fraction := t.probe()
	return kernel.NewVector(t.shift, 16*t.rise+fraction)
}

func spanCentre(shift int) int { return (shift + 4) >> 3 << 1 }

func (t *tracker) tryCandidates(x, y int) {
	var tried [len(kernel.Candidates)]struct{ centre, rise int }
	count, coarser := 0, uint(t.Previous.Level-t.Grid.Level)&1
	width, height := int(t.Previous.Width), int(t.Previous.Height)
	const none = math.MinInt >> 16
	var keys [len(tried)]int
	for i, n := range &kernel.Candidates {
		v := t.previous[min(max(y>>coarser+int(n.Y), 0), height-1)*width+min(max(x>>coarser+int(n.X), 0), width-1)]
		c := &tried[count]
		c.centre, c.rise = spanCentre(v.Shift()), (v.Rise()+8)>>4*int(t.KeepRises)
		// Which candidates are new is too random for branches.
		key, near := c.rise<<20+c.centre, 0
		for _, earlier := range keys[:i] {
			near |= (key - earlier - kernel.SpanReach - 1) & (earlier - key - kernel.SpanReach - 1)
		}
		keys[i] = key + near>>(bits.UintSize-1)&none
		count += 1 + near>>(bits.UintSize-1)
	}
	for _, c := range tried[:count] {
		t.try(&t.near, c.centre-kernel.SpanShifts/2, c.rise, 0)
	}
}

// probe tries the rows beside the best, and returns the sixteenths of a row that their costs add to the winner.
func (t *tracker) probe() int {
	first, rise, middle := spanCentre(t.shift)-kernel.SpanShifts/2, t.rise, t.cost
	// The worse the match, the more of any difference is noise.
	penalty := kernel.ProbePenalty + 3*middle>>4
	above, below := t.try(&t.near, first, rise-1, penalty), t.try(&t.near, first, rise+1, penalty)
	if t.rise != rise {
		return 4 * (rise - t.rise)
	}
	// The vertex of a V through the three costs.
	above, below = max(above-middle, 0), max(below-middle, 0)
	steeper := max(above, below) + kernel.ProbePenalty + 3*middle>>1
	return (8*(above-below)+8*steeper+steeper/2)/steeper - 8
}

// try measures the span that starts first quarter pixels along, keeps its best
// shift if that is better by more than the penalty, and returns its cost.
func (t *tracker) try(s *span, first, rise, penalty int) int {
	sample, last := t.sample+first+rise*int(t.Reference.Stride), len(t.reference)-kernel.SpanShifts
	if sample+t.lowest < 0 || sample+t.highest > last {
		t.clamped.start, t.clamped.cells = s.start, s.cells
		for i, offset := range s.samples[:t.WindowSize] {
			t.clamped.samples[i] = int64(min(max(sample+int(offset), 0), last))
		}
		s, sample = &t.clamped, 0
	}
	best := t.measure(s, int(t.WindowSize), t.cells, t.cell, t.reference, sample)
	cost, at := best>>8, best&255
	if cost+penalty >= t.cost {
		return cost
	}
	t.cost, t.shift, t.rise = cost, 4*(first+at), rise
	if at > 0 && at < kernel.SpanShifts-1 {
		// The vertex of a parabola, rounded to a sixteenth of a pixel. The first least cost has a higher one before it.
		before, after := uint32(s.costs[at-1])-uint32(cost), uint32(s.costs[at+1])-uint32(cost)
		t.shift += int((9*before+after)/(2*(before+after))) - 2
	}
	return cost
}
