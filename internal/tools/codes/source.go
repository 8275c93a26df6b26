package main

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/parallax/parallax/internal/core/kernel"
)

// A sample is a codeword as its decoder meets it.
type sample struct {
	word        []uint64
	priors      []int8
	information float64 // bits
}

// A source makes priors.
type source struct {
	// reliability draws that of one bit, in nats. Its entropy grows with noise.
	reliability func(r *rand.Rand, noise float64) float64
	// blunders is the chance that a bit is wrong however reliable it seems.
	blunders float64
}

var (
	// symmetric is the binary symmetric source, with priors that straddle its reliability.
	symmetric = source{reliability: func(r *rand.Rand, noise float64) float64 { return 1/noise + (r.Float64()-0.5)/kernel.BeliefUnit }}
	// bitplane matches the planes of photographs, given the planes below.
	bitplane = source{reliability: wrappedResidual, blunders: 5e-5}
)

// wrappedResidual has logistic residuals whose scale varies from pixel to pixel, wrapped around one period.
func wrappedResidual(r *rand.Rand, noise float64) float64 {
	logSpread := min(max(0.8-0.25*math.Log(noise/0.7), 0.5), 0.8) // of the scale: less where all is texture
	residual := distuv.Logistic{S: noise * math.Exp(logSpread*r.NormFloat64()) / 16}
	if residual.S > 0.5 {
		return 0
	}
	offset := residual.Quantile(r.Float64())
	offset -= math.Round(offset)
	density := func(at float64) (sum float64) {
		for period := -4.0; period <= 4; period++ {
			t := math.Exp(-math.Abs(at+period) / residual.S)
			sum += t / ((1 + t) * (1 + t))
		}
		return sum + 1e-300
	}
	return math.Abs(math.Log(density(offset) / density(offset-math.Copysign(0.5, offset))))
}

// A population is the number of bits with each magnitude of prior, as shares of the whole.
type population [kernel.MaxPrior + 1]float64

func (s source) population(noise float64, draws int) (p population) {
	r := rand.New(rand.NewPCG(1, 1))
	for range draws {
		p[int(min(max(s.reliability(r, noise), 0)*kernel.BeliefUnit+0.5, kernel.MaxPrior))] += 1 / float64(draws)
	}
	return p
}

// cost is the information, in bits, in a bit with that belief in its true value.
func cost(belief int) float64 { return math.Log2(1 + math.Exp(-float64(belief)/kernel.BeliefUnit)) }

func errorRate(size int) float64 { return 1 / (1 + math.Exp(float64(size)/kernel.BeliefUnit)) }

// A channel draws codewords of one entropy.
type channel struct {
	beliefs []int8 // in the true value, in their proportions
	costs   [256]float64
}

// channel finds the noise at which the source has that many bits of entropy a bit.
func (s source) channel(entropy float64) *channel {
	low, high := 0.01, 40.0
	for range 13 {
		noise, sum := math.Sqrt(low*high), 0.0
		for size, share := range s.population(noise, 4000) {
			sum += share * (errorRate(size)*cost(-size) + (1-errorRate(size))*cost(size))
		}
		if sum < entropy {
			low = noise
		} else {
			high = noise
		}
	}
	const resolution = 1 << 18
	c, p, below := new(channel), s.population(low, 20000), 0.0
	for belief := -kernel.MaxPrior; belief <= kernel.MaxPrior; belief++ {
		size := max(belief, -belief)
		wrong := errorRate(size) + s.blunders*min(entropy/0.02, 1)
		switch {
		case belief < 0:
			below += p[size] * wrong
		case belief > 0:
			below += p[size] * (1 - wrong)
		default:
			below += p[size]
		}
		for float64(len(c.beliefs)) < below*resolution-0.5 {
			c.beliefs = append(c.beliefs, int8(belief))
		}
		c.costs[uint8(belief)] = cost(belief)
	}
	return c
}

func (c *channel) draw(r *rand.Rand, columns int) sample {
	out := sample{word: make([]uint64, columns), priors: make([]int8, columns*kernel.Lanes)}
	for column := range out.word {
		out.word[column] = r.Uint64()
		for lane := range kernel.Lanes {
			belief := c.beliefs[r.IntN(len(c.beliefs))]
			out.information += c.costs[uint8(belief)]
			out.priors[column*kernel.Lanes+lane] = belief * (1 - 2*int8(out.word[column]>>lane&1))
		}
	}
	return out
}

// imageLike draws codewords with lengths like an image's: a fifth of their bits are in short ones.
func (c *channel) imageLike(r *rand.Rand, pairs int) (samples []sample) {
	for range pairs {
		samples = append(samples, c.draw(r, longColumns(r)), c.draw(r, 20+r.IntN(150)))
	}
	return samples
}
