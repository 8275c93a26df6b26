package format1

// Costs in this file are −ln of a probability or density, in 64ths of a nat.

const maxPrior = 96

// priors gives the beliefs in one plane of a run, whose lower planes are in ranks.
func (r *run) priors(priors []int8, mixtures []mixture, ranks []uint16, plane, depth int) {
	unit := 20 - depth
	period := unit + plane + 1
	for i := range mixtures {
		m := &mixtures[i]
		var scale, zero, one [2]int
		for c := range scale {
			scale[c] = min(int(m.scale[c]), 8*period-12)
			inverse, shift := inverses[scale[c]&7], scale[c]>>3+5
			distance := abs(int((int32(ranks[i])<<unit - m.mean[c]) << (32 - period) >> (32 - period)))
			z, half := distance*inverse>>shift, inverse<<(period-1)>>shift
			zero[c], one[c] = wrapped(z, half), wrapped(half-z, half)
		}
		handicap := 4*int(m.odds) + (scale[1]-scale[0])*355>>6
		priors[r.bit(i)] = int8(clamp((either(one[0], one[1]+handicap)-either(zero[0], zero[1]+handicap)+4)>>3, -maxPrior, maxPrior))
	}
	for i := r.count; i < len(priors); i++ {
		priors[r.bit(i)] = maxPrior
	}
}

var inverses = [8]int{2048, 1878, 1722, 1579, 1448, 1328, 1218, 1117}

// wrapped sums a logistic density over the three nearest of z + 2k·half.
func wrapped(z, half int) int { return either(either(logistic(z), logistic(2*half-z)), 2*half+z) }

func logistic(z int) int { return z + 2*soft(z) }

// either is the cost of a sum of two probabilities.
func either(a, b int) int { return min(a, b) - soft(abs(a-b)) }

// soft follows ln(1 + e^−x).
func soft(x int) int {
	t := max(285-x, 0)
	return t * t >> 2 * t >> 17
}
