package joint

import (
	"math"
	"math/bits"
	"sync"

	"github.com/parallax/parallax/internal/core/kernel"
)

// laplacians lists slopes half an octave apart, each with the energy of its
// peak: −ln tanh(s/2) for s nats a level.
var laplacians = [...]laplacian{
	{1, 532}, {2, 488}, {3, 462}, {4, 444}, {6, 418}, {8, 399}, {11, 379}, {16, 355}, {23, 332}, {32, 311},
	{45, 289}, {64, 266}, {91, 244}, {128, 222}, {181, 200}, {256, 178}, {362, 155}, {512, 133}, {724, 112}, {1024, 90},
	{1448, 69}, {2048, 49}, {2896, 32}, {4096, 17}, {5793, 8}, {8192, 2}, {11585, 0}, {16384, 0},
}

// tailShares has the energies of 1 − p and of p, for a tail with a share p of 1/256, 1/32, 1/8 and 1/3.
var tailShares = [...][2]int{{0, 355}, {2, 222}, {9, 133}, {26, 70}}

// tailWidths says how many entries of laplacians a tail may lie below its core.
var tailWidths = [...]int{3, 5, 8}

type laplacian struct{ slope, weight int }

func (l laplacian) energy(distance int) int { return l.weight + distance*l.slope>>kernel.SlopeShift }

// A mixture is a core and a wider tail.
type mixture [kernel.NoiseTerms]laplacian

func newMixture(core, tailWidth int, shares [2]int) mixture {
	m := mixture{laplacians[core], laplacians[max(core-tailWidth, 0)]}
	m[0].weight += shares[0]
	m[1].weight += shares[1]
	return m
}

// A noise is the distribution of a symbol's distance from its prediction, for each class of pixel.
type noise [kernel.NoiseClasses]mixture

// unknownNoise serves until there are residuals to learn from.
func unknownNoise(planes int) (n noise) {
	for class := range n {
		n[class] = newMixture(min(20-class/2+2*(kernel.MaxPlanes-planes), 23), 5, tailShares[3])
	}
	return n
}

func (n *noise) words() (words []uint32) {
	for _, m := range n {
		for _, term := range m {
			words = append(words, uint32(term.weight<<16|term.slope))
		}
	}
	return words
}

// distanceBins hold the distances 0 to 3 singly, and then two bins an octave.
const distanceBins = 24

func binOf(distance int) int {
	if distance < 4 {
		return distance
	}
	shift := bits.Len(uint(distance)) - 2
	return min(2*shift+distance>>shift, distanceBins-1)
}

// middleOf is the distance that stands for a bin.
func middleOf(bin int) int {
	if bin < 4 {
		return bin
	}
	shift := bin/2 - 1
	return (2+bin%2)<<shift + (1<<shift-1)/2
}

type candidate struct {
	mixture
	energies [distanceBins]int64
}

var candidates = sync.OnceValue(func() (all []candidate) {
	for core := range laplacians {
		for _, width := range tailWidths {
			for _, shares := range tailShares {
				c := candidate{mixture: newMixture(core, width, shares)}
				for bin := range c.energies {
					c.energies[bin] = int64(kernel.Either(c.mixture[0].energy(middleOf(bin)), c.mixture[1].energy(middleOf(bin)), kernel.SoftReach))
				}
				all = append(all, c)
			}
		}
	}
	return all
})

// residuals counts decoded symbols by class and distance from their prediction.
type residuals [kernel.NoiseClasses][distanceBins]int64

// fit returns each class's likeliest mixture, and the residuals' total energy under them.
func (r *residuals) fit() (n noise, total int64) {
	for class := range n {
		// Neighbouring classes lend their counts, which matters where a class has few.
		var counts [distanceBins]int64
		for other := range r {
			for bin, count := range r[other] {
				counts[bin] += count << max(12-2*max(other-class, class-other), 0)
			}
		}
		best, least := &candidates()[0], int64(math.MaxInt64)
		for i := range candidates() {
			if c := &candidates()[i]; c.energy(&counts) < least {
				best, least = c, c.energy(&counts)
			}
		}
		n[class], total = best.mixture, total+best.energy(&r[class])
	}
	return n, total
}

func (c *candidate) energy(counts *[distanceBins]int64) (sum int64) {
	for bin, count := range counts {
		sum += count * c.energies[bin]
	}
	return sum
}
