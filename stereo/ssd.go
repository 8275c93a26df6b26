package stereo

import (
	"context"
	"iter"
	"slices"

	"golang.org/x/sync/errgroup"
)

// partners yields every view but the reference.
func (r *rig) partners() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range r.views {
			if i != r.reference() && !yield(i) {
				return
			}
		}
	}
}

// squaredDifferences writes those of intensity, for each pixel of a row and each
// shift. The partner is interpolated linearly, and its edges repeat.
func (r *rig) squaredDifferences(y, partner int, shifts Range, squares []int32) {
	other := r.row(r.views[partner], y)
	// between holds the partner at every 1/baseline of a column.
	between := make([]int32, (r.width-1)*r.baseline+1)
	for i := range between {
		x, part := i/r.baseline, i%r.baseline
		sum := intensity(other[x])*(r.baseline-part) + intensity(other[min(x+1, r.width-1)])*part
		between[i] = int32((sum + r.baseline/2) / r.baseline)
	}
	spacing := partner - r.reference()
	for x, colour := range r.row(r.views[r.reference()], y) {
		own, position := int32(intensity(colour)), x*r.baseline-shifts.Min*spacing
		squares := squares[x*shifts.Count():][:shifts.Count()]
		for d := range squares {
			difference := own - between[min(max(position-d*spacing, 0), len(between)-1)]
			squares[d] = difference * difference
		}
	}
}

// windowReach makes the window 7×7. The edges of the view cut it short.
const windowReach = 3

// matchWindows is the SSD method. Its sums need 32 bits, so it runs on the host, with running sums.
func (r *rig) matchWindows(ctx context.Context, threads int, result *Result) error {
	const bandRows, mostThreads = 64, 16
	var bands errgroup.Group
	bands.SetLimit(min(threads, mostThreads))
	for top := 0; top < r.height; top += bandRows {
		bands.Go(func() error { return r.matchBand(ctx, top, min(top+bandRows, r.height), result) })
	}
	return bands.Wait()
}

func (r *rig) matchBand(ctx context.Context, top, bottom int, result *Result) error {
	shifts := result.Range.Count()
	squares, columns, window := make([]int32, r.width*shifts), make([]int32, r.width*shifts), make([]int32, shifts)
	addRow := func(y int, sign int32) {
		if y < max(top-windowReach, 0) || y >= r.height {
			return
		}
		for partner := range r.partners() {
			r.squaredDifferences(y, partner, result.Range, squares)
			addScaled(columns, squares, sign)
		}
	}
	addColumn := func(x int, sign int32) {
		if x >= 0 && x < r.width {
			addScaled(window, columns[x*shifts:], sign)
		}
	}
	for y := top - 2*windowReach; y < bottom && ctx.Err() == nil; y++ {
		addRow(y+windowReach, 1)
		addRow(y-windowReach-1, -1)
		clear(window)
		for x := -windowReach; x < r.width && y >= top; x++ {
			addColumn(x+windowReach, 1)
			addColumn(x-windowReach-1, -1)
			if x >= 0 {
				result.Disparity.Values[y*r.width+x] = float32(result.Range.Min + slices.Index(window, slices.Min(window)))
			}
		}
	}
	return ctx.Err()
}

func addScaled(sums, terms []int32, scale int32) {
	for i, term := range terms[:len(sums)] {
		sums[i] += scale * term
	}
}
