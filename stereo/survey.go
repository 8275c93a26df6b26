package stereo

import (
	"context"
	"math"
	"slices"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
)

// A survey is a small sketch by texture alone. It finds the range, and how the views' exposures differ.
const (
	// The widths of reduced views. Exposure needs fewer pixels than a small, near object does.
	exposureWidth = 96
	rangeWidth    = 192
	// leastFactor keeps a survey a small part of the work.
	leastFactor = 4

	// sureLead is the lead, for each partner, from which a survey believes a pixel.
	sureLead = 215

	// The smallest patch that counts covers 1/patchShare of a survey, or if need be about 1/largestPatchShare.
	patchShare, largestPatchShare = 300, 30
	// Cameras seldom converge, so negative disparities count only if there is one for every
	// negativeShare positive ones. Those within negativeSlack pixels of zero are neither.
	negativeSlack, negativeShare = 2, 30
)

func (s *sketch) isSure(pixel int) bool { return s.choices[pixel].lead() >= sureLead*s.sideViews() }

// survey looks at the given shifts or else at those of either sign, as long as half of the outermost view overlaps the reference.
func (r *rig) survey(ctx context.Context, e engine.Engine, given *Range) (*sketch, Range, error) {
	if given != nil {
		shifts, err := r.reachable(*given)
		if err != nil {
			return nil, shifts, err
		}
		factor := max(r.width/exposureWidth, leastFactor)
		s, err := r.reduced(factor).sketched(ctx, e, textureEvidence, factor, Range{Min: shifts.Min - factor, Max: shifts.Max + factor})
		return s, shifts, err
	}
	factor := max((r.width+rangeWidth-1)/rangeWidth, min(r.width/exposureWidth, leastFactor))
	limit := min(r.width*r.baseline/r.sideViews()/2+factor, (MaxShifts/2-1)*factor)
	s, err := r.reduced(factor).sketched(ctx, e, textureEvidence, factor, Range{Min: -limit, Max: limit})
	if err != nil {
		return nil, Range{}, err
	}
	// Repeated texture makes small false patches far away. A range that is too wide to match does without them.
	for share := patchShare; ; share /= 2 {
		found, err := r.reachable(s.rangeOf(s.patchDisparities(share)))
		if err == nil || share < largestPatchShare {
			return s, found, err
		}
	}
}

// rangeOf returns the full-size shifts that hold some of the sketch's disparities, with a margin.
func (s *sketch) rangeOf(disparities []int) Range {
	if len(disparities) == 0 {
		return Range{Min: -s.factor - 1, Max: s.factor + 1}
	}
	negative, positive, floor := 0, 0, math.MinInt
	for _, d := range disparities {
		if d*s.factor < -negativeSlack*kernel.Subshifts {
			negative++
		} else if d*s.factor > negativeSlack*kernel.Subshifts {
			positive++
		}
	}
	low, high := nearestShift(slices.Min(disparities)), nearestShift(slices.Max(disparities))
	if negative*negativeShare < positive {
		low, floor = max(low, 0), 0
	}
	margin := s.factor + 1 + (high-low)*s.factor/10
	return Range{Min: max(low*s.factor-margin, floor), Max: high*s.factor + margin}
}

// patchDisparities returns those of the patches of sure pixels that cover at least 1/share of the sketch.
func (s *sketch) patchDisparities(share int) (disparities []int) {
	seen := make([]bool, len(s.choices))
	for start := range seen {
		if patch := s.patch(start, seen); len(patch) >= len(s.choices)/share {
			for _, i := range patch {
				disparities = append(disparities, s.disparity(i))
			}
		}
	}
	return disparities
}

// patch returns the unseen, sure pixels that one smooth surface joins to start, and marks them seen.
func (s *sketch) patch(start int, seen []bool) (pixels []int) {
	join := func(from, i int) {
		if gap := s.disparity(i) - s.disparity(from); !seen[i] && s.isSure(i) && max(gap, -gap) <= kernel.Subshifts {
			seen[i], pixels = true, append(pixels, i)
		}
	}
	join(start, start)
	for visited := 0; visited < len(pixels); {
		i := pixels[visited]
		x := i % s.width
		visited++
		join(i, i-min(x, 1))
		join(i, i+min(s.width-1-x, 1))
		join(i, max(i-s.width, x))
		join(i, min(i+s.width, len(seen)-s.width+x))
	}
	return pixels
}
