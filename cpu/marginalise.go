package cpu

import (
	"encoding/binary"

	"github.com/parallax/parallax/internal/core/kernel"
)

func init() {
	register(Plain, marginalise)
	register(Plain, measure)
}

// planeWords returns a job's codewords of the planes below its own, and the distance between them.
func planeWords(m *machine, j *kernel.Marginalise) (words []uint64, stride int) {
	stride = int(j.PlaneStride) / 2
	return view[uint64](m, j.Words, int(j.Plane)*stride+int(j.Columns)), stride
}

// flatScale is the scale from which the bits of a job's plane are as good as uniform.
func flatScale(j *kernel.Marginalise) int {
	return kernel.ScaleBias + 8*int(17-j.Depth+j.Plane) - kernel.FlatScale
}

// unitSharpness turns a sharpness into the eighths of an octave by which a scale is below one step.
func unitSharpness(j *kernel.Marginalise) int { return kernel.FlatScale - 8*int(j.Plane+1) }

func marginalise(m *machine, j *kernel.Marginalise) {
	mixtures, priors := view[int16](m, j.Mixtures, int(j.Columns)*kernel.ColumnMixtureBytes/2), view[int8](m, j.Prior, int(j.Columns)*kernel.Lanes)
	words, stride := planeWords(m, j)
	topBit := j.Top >> j.Plane & 1
	for bit := range priors {
		column, lane := bit/kernel.Lanes, bit%kernel.Lanes
		part := func(number int) int16 { return mixtures[(column*kernel.MixtureParts+number)*kernel.Lanes+lane] }
		// A sample is near if its bit is the top's, and otherwise far.
		near := lowBits(words[column:], stride, lane, int(j.Plane), int(j.Depth)) + int16(topBit<<(16-j.Depth+j.Plane))
		var nearCosts, farCosts, sharpness [2]int
		for c := range 2 {
			// The samples that have these low bits recur with a period, which is scaled to 2^16.
			distance := abs(int((near - part(kernel.MixtureMean+c)) << (j.Depth - 1 - j.Plane)))
			sharpness[c] = max(flatScale(j)-int(uint8(part(kernel.MixtureScales)>>(8*c))), 0)
			capped := min(sharpness[c], kernel.MaxSharpness)
			half := int(kernel.HalfPeriods[capped&7]) << (capped >> 3)
			z := distance * 2 * half >> 16
			nearCosts[c], farCosts[c] = wrappedCost(z, half), wrappedCost(half-z, half)
		}
		// The second component is less likely by its odds, and lower by its width. Clipping has no width.
		handicap := 8*int(int8(part(kernel.MixtureOdds))) + ((sharpness[0]-sharpness[1])*355)>>6
		clipping := 8*int(part(kernel.MixtureOdds)>>8) + ((sharpness[0]+unitSharpness(j))*355)>>6
		if rank := (int32(near) + kernel.SampleBias) >> (16 - j.Depth); rank != j.Top&(2<<j.Plane-1) {
			clipping += kernel.Unreachable
		}
		belief := eitherCost(farCosts[0], farCosts[1]+handicap) - eitherCost(eitherCost(nearCosts[0], nearCosts[1]+handicap), clipping)
		priors[bit] = int8((1 - 2*int(topBit)) * min(max((belief+4)>>3, -kernel.MaxPrior), kernel.MaxPrior))
	}
}

// wrappedCost is the cost of a logistic distribution at z and at its images, two halves apart.
func wrappedCost(z, half int) int {
	logistic := func(z int) int { return z + twiceSoftPlus(z) }
	return eitherCost(eitherCost(logistic(z), logistic(2*half-z)), 2*half+z)
}

// eitherCost is the cost of one of two events.
func eitherCost(a, b int) int { return min(a, b) - twiceSoftPlus(abs(a-b))>>1 }

// twiceSoftPlus is about 2·ln(1 + exp(−x)).
func twiceSoftPlus(x int) int {
	t := max(kernel.CostReach-x, 0)
	return t * t >> 2 * t >> 16
}

// bitCosts holds, by a prior in favour of a bit's value, the entropy and above it the information.
var bitCosts = func() (table [256]uint64) {
	for i := range table {
		belief := int(int8(i))
		information := int(kernel.BeliefSurprise[abs(belief)]) + kernel.SurpriseStep*max(-belief, 0)
		table[i] = uint64(kernel.BeliefEntropy[abs(belief)]) | uint64(information)<<32
	}
	return table
}()

// byteMasks has all ones in byte i where bit i is set.
var byteMasks = func() (table [256]uint64) {
	for i := range table {
		for bit := range 8 {
			table[i] |= uint64(i>>bit&1) * 0xff << (8 * bit)
		}
	}
	return table
}()

func measure(m *machine, j *kernel.Measure) {
	const ones, signs = 0x0101010101010101, 0x8080808080808080
	priors, sum := view[byte](m, j.Prior, int(j.Columns)*kernel.Lanes), uint64(0)
	for i, bits := range view[byte](m, j.Word, 8*int(j.Columns)) {
		// Negate the priors of the ones, eight at a time.
		b := binary.LittleEndian.Uint64(priors[8*i:]) ^ byteMasks[bits]
		b = (b&^signs + byteMasks[bits]&ones) ^ b&signs
		sum += bitCosts[byte(b)] + bitCosts[byte(b>>8)] + bitCosts[byte(b>>16)] + bitCosts[byte(b>>24)] +
			bitCosts[byte(b>>32)] + bitCosts[byte(b>>40)] + bitCosts[byte(b>>48)] + bitCosts[b>>56]
	}
	out := view[uint32](m, j.Out, 2)
	out[0], out[1] = uint32(sum), uint32(sum>>32)
}
