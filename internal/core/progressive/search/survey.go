package search

import (
	"cmp"
	"slices"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/progressive"
)

const (
	// surveyedLevels is the number of coarse levels that begin with a survey.
	surveyedLevels  = 3
	maxSurveyBlocks = 64
	// maxRise is the most rows by which one survey moves the source.
	maxRise = 32
)

// A landmark is a surveyed block.
type landmark struct {
	x, y, cost int
	vector     kernel.Vector
}

// A finding is what a survey made of the loaded alignment.
type finding struct {
	alignment progressive.Alignment
	// cost is that of the better landmarks.
	cost int
	// distinct means that the rows of its matches stand out from the others.
	distinct bool
}

// survey finds the views' misalignment, the range of shifts and the difference in
// exposure. Where the same rows hold no clear matches, it tries the columns.
func (a *aligner) survey() (progressive.Alignment, error) {
	// Once the rows are known to be level, only the last and sharpest survey is worth its time.
	if a.settled[a.number] && a.level > max(a.s.Levels-surveyedLevels, 1) {
		return a.source.Alignment, nil
	}
	found, err := a.surveyLoaded()
	a.settled[a.number] = found.distinct && distance(int(found.alignment.Misalignment[0]), 0) < 16
	second := a.level == min(max(a.s.Levels-2, 1), a.s.Levels-1) // the coarsest blocks are too large to judge by
	if err != nil || !second || a.moving || a.s.Range != nil || a.settled[a.number] {
		return found.alignment, err
	}
	loaded := a.source.Alignment
	a.s.Align(a.source, progressive.Alignment{Transposed: 1, Exposures: loaded.Exposures})
	turned, err := a.surveyLoaded()
	if 8*turned.cost < 7*found.cost {
		return turned.alignment, err
	}
	a.s.Align(a.source, loaded)
	return found.alignment, err
}

// surveyLoaded matches a few blocks over every shift and rise.
func (a *aligner) surveyLoaded() (f finding, err error) {
	v := a.source.Alignment
	length, breadth := v.Turn(a.s.Width, a.s.Height)
	high := min(length/2, progressive.MaxField)
	if a.moving {
		high = min(length/8+8, 256)
	}
	low := -high
	if r := a.s.Range; r != nil && !a.moving {
		low, high = limitField(r.Min), limitField(r.Max)
	}
	cover(&v, low, high)
	byRise, err := a.findLandmarks(v, min(max(breadth/24, 4), maxRise))
	if err != nil {
		return f, err
	}
	var landmarks []landmark
	v.Misalignment, landmarks, f.distinct = a.bestMisalignment(byRise)
	landmarks, f.cost = better(landmarks)
	if (a.s.Range == nil || a.moving) && a.level < a.s.Levels-1 {
		var shifts []int
		for _, l := range landmarks {
			shifts = append(shifts, l.vector.Shift()>>4)
		}
		slices.Sort(shifts)
		first, last := shifts[len(shifts)/8], shifts[len(shifts)-1-len(shifts)/8]
		margin := (last-first)/2 + length/32
		cover(&v, max(first-margin, low), min(last+margin, high))
	}
	if a.moving {
		v.Reach = int32(min(breadth/48+2, 12))
	}
	for channel := range a.s.Depths {
		if a.source.Image.Has(channel) {
			v.Exposures[channel] = fitExposure(v.Exposures[channel], a.landmarkPairs(channel, landmarks))
		}
	}
	f.alignment = v
	return f, nil
}

// better drops the worst landmarks, since occluded blocks match anywhere, and sums the others' costs.
func better(landmarks []landmark) (kept []landmark, cost int) {
	slices.SortStableFunc(landmarks, func(a, b landmark) int { return cmp.Compare(a.cost, b.cost) })
	kept = landmarks[:(3*len(landmarks)+3)/4]
	for _, l := range kept {
		cost += l.cost - kernel.SweepPenalty
	}
	return kept, cost
}

func limitField(v int) int { return min(max(v, -progressive.MaxField), progressive.MaxField) }

func cover(v *progressive.Alignment, low, high int) {
	v.First, v.Spans = int32(low), int32(max(high-low, 0)/progressive.SpanPixels+1)
}

// findLandmarks returns each block's best match at each rise, from the highest.
func (a *aligner) findLandmarks(v progressive.Alignment, reach int) ([][]landmark, error) {
	blocks, spacing := kernel.FieldOver(a.s.Grid(a.level), a.surveyed), int32(0)
	out := blocks
	for spacing == 0 || out.Blocks() > maxSurveyBlocks {
		spacing++
		out.Width, out.Height = max(blocks.Width/spacing, 1), max(blocks.Height/spacing, 1)
	}
	v.Reach = 0
	byRise := make([][]landmark, 2*reach+1)
	for i := range byRise {
		job := a.s.Sweep(a.source, &v, a.level, 0)
		job.Out, job.Spacing, job.Range.FirstRise = out, spacing, int32(i-reach)
		job.Out.At, job.Costs, job.KeepCosts = out.At.Plus(4*i*out.Blocks()), a.costs.Plus(4*i*out.Blocks()), 1
		a.s.Add(job)
	}
	a.s.Launch()
	vectors, costs := make([]kernel.Vector, len(byRise)*out.Blocks()), make([]int32, len(byRise)*out.Blocks())
	a.s.Queue.Read(a.surveyed, engine.Bytes(vectors))
	a.s.Queue.Read(a.costs, engine.Bytes(costs))
	if err := a.s.Queue.Wait(); err != nil {
		return nil, err
	}
	for i, vector := range vectors {
		rise, block := i/out.Blocks(), int32(i%out.Blocks())
		x, y := min(block%out.Width*spacing+spacing/2, blocks.Width-1), min(block/out.Width*spacing+spacing/2, blocks.Height-1)
		byRise[rise] = append(byRise[rise], landmark{int(x), int(y), int(costs[i]), vector})
	}
	return byRise, nil
}

// bestMisalignment tries the loaded misalignment, its moves by whole rows, and a fit to
// each block's best rise. It returns the one that matches best, its matches, and whether those stand out.
func (a *aligner) bestMisalignment(byRise [][]landmark) (best kernel.Misalignment, landmarks []landmark, distinct bool) {
	old, middle := a.source.Alignment.Misalignment, len(byRise)/2
	width, height := a.source.Size()
	place := func(l landmark) (x, y int) {
		x, y = a.place((kernel.FieldBlock*l.x+1)<<a.level, (kernel.FieldBlock*l.y+1)<<a.level)
		return min(max(x+l.vector.Shift()>>4, 0), width-1), y
	}
	favourites := slices.Clone(byRise[middle])
	var candidates []kernel.Misalignment
	for _, row := range byRise {
		moved := old
		moved[0] = int32(limitField(int(old[0]) + row[0].vector.Rise()))
		candidates = append(candidates, moved)
		for i, l := range row {
			if l.cost < favourites[i].cost {
				favourites[i] = l
			}
		}
	}
	readings := make([]reading, len(favourites))
	for i, l := range favourites {
		x, y := place(l)
		readings[i] = newReading(kernel.MisalignmentTerms(x, y, width, height), float64(old.At(x, y, width, height)+l.vector.Rise()), 64)
	}

	match := func(misalignment kernel.Misalignment) (matches []landmark, total int) {
		for i, l := range favourites {
			x, y := place(l)
			rise := (misalignment.At(x, y, width, height) - old.At(x, y, width, height) + 8) >> 4
			matches = append(matches, byRise[min(max(middle+rise, 0), len(byRise)-1)][i])
			total += matches[i].cost
		}
		return matches, total
	}
	best = old
	landmarks, least := match(old)
	// Most pairs are rectified, and fitMisalignment finds what is slight, so a change must be more than chance.
	typical, scatter := rowTotals(byRise)
	bound := least - 3*scatter
	for i, misalignment := range append(candidates, refit(old, readings)) {
		matches, total := match(misalignment)
		if i == len(candidates) { // a fit to the favourites flatters itself
			total += 4 * scatter
		}
		if total < min(bound, least) {
			best, landmarks, least = misalignment, matches, total
		}
	}
	return best, landmarks, typical-least > 6*scatter
}

// rowTotals returns the median of the rises' total costs, and how much chance makes those of neighbouring rises differ.
func rowTotals(byRise [][]landmark) (typical, scatter int) {
	totals, steps := make([]int, len(byRise)), make([]int, len(byRise)-1)
	for i, row := range byRise {
		for _, l := range row {
			totals[i] += l.cost
		}
		if i > 0 {
			steps[i-1] = distance(totals[i], totals[i-1])
		}
	}
	slices.Sort(totals)
	slices.Sort(steps)
	return totals[len(totals)/2], steps[len(steps)/2] + 1
}
