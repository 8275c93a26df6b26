package learn

import (
	"math"
	"slices"

	"github.com/parallax/parallax/internal/core/model"
)

// A rounder turns changes to a layer's weights into few and small integers. It takes the
// inputs from the least telling to the most, and leaves each one's error to those after it.
type rounder struct {
	// order has the inputs, most telling first. factor is the Cholesky factor of their covariance, by columns.
	order  []int
	factor [][]float64
}

func newRounder(n *layer) *rounder {
	size, r := int(n.Inputs), new(rounder)
	left := make([]float64, size) // the variance that the inputs so far do not explain
	for i := range left {
		left[i] = float64(n.inputs.sums.Row(i)[i]/n.measured)*(1+1e-4) + 1e-6
	}
	for range size {
		pivot := slices.Index(left, slices.Max(left))
		column, root := make([]float64, size), math.Sqrt(max(left[pivot], 1e-9))
		for i, sum := range n.inputs.sums.Row(pivot)[:size] {
			column[i] = float64(sum / n.measured)
		}
		for _, earlier := range r.factor {
			for i, v := range earlier {
				column[i] -= v * earlier[pivot]
			}
		}
		for i := range column {
			if column[i] /= root; math.IsInf(left[i], -1) {
				column[i] = 0
			}
			left[i] -= column[i] * column[i]
		}
		column[pivot], left[pivot] = root, math.Inf(-1)
		r.order, r.factor = append(r.order, pivot), append(r.factor, column)
	}
	return r
}

// best returns the change whose code and error cost the fewest nats. An error in the output costs
// sensitivity times half its square, and each step that is not zero must gain more than chance.
func (r *rounder) best(wanted []float64, released []float32, sensitivity, chance float64) (best model.Change) {
	least := 0.0
	for _, column := range r.factor {
		miss := 0.0
		for i, v := range column {
			miss += v * wanted[i]
		}
		least += sensitivity * miss * miss / 2
	}
	// A step is best when it is a few times what a weight can be known to.
	middle := r.factor[len(r.factor)/3][r.order[len(r.order)/3]]
	centre := int(math.Round(math.Log2(weightOne * 4 / (middle*math.Sqrt(sensitivity) + 1e-9))))
	for shift := min(max(centre-2, 0), 12); shift <= min(max(centre+1, 0), 12); shift++ {
		if steps, nats := r.round(wanted, released, float64(int(1)<<shift)/weightOne, sensitivity, chance); nats < least {
			best, least = model.Change{Shift: shift, Steps: steps}, nats
		}
	}
	return best
}

func (r *rounder) round(wanted []float64, released []float32, step, sensitivity, chance float64) (steps []int, nats float64) {
	const gapBits = 3 // typically
	steps, nats = make([]int, len(wanted)), (model.ChangeBits+2*gapBits+2)*math.Ln2
	errors := make([]float64, len(wanted))
	for k, input := range slices.Backward(r.order) {
		column, target := r.factor[k], 0.0
		errors[input] = wanted[input]
		for i, v := range column {
			target += v * errors[i]
		}
		cost := func(count float64) float64 {
			miss := target - column[input]*count*step
			return sensitivity * miss * miss / 2
		}
		count := math.Round(target / column[input] / step)
		price := float64(gapBits+1+model.NumberBits(int(math.Abs(count))))*math.Ln2 + chance
		if count == 0 || math.Abs(float64(released[input])+count*step) > maxWeight || math.Abs(count) > 1<<14 || cost(count)+price >= cost(0) {
			count, price = 0, 0
		}
		steps[input], errors[input], nats = int(count), wanted[input]-count*step, nats+cost(count)+price
	}
	return steps, nats
}
