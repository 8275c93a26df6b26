package search

import (
	"math"

	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/progressive"
)

// This file measures a source's misalignment. So that every machine finds
// the same one, products go through mul, which cannot be fused.

func mul(a, b float64) float64 { return float64(a * b) }

// A reading is one block's evidence of the misalignment, in sixteenths of a row.
type reading struct {
	terms          [len(kernel.Misalignment{})]float64
	rise, variance float64
}

func newReading(terms [len(kernel.Misalignment{})]int, rise, variance float64) reading {
	r := reading{rise: rise, variance: variance}
	for i, term := range terms {
		r.terms[i] = float64(term) / (1 << kernel.MisalignmentBits)
	}
	return r
}

// fitMisalignment corrects an alignment by what the level above shows, unless it is near enough.
func (a *aligner) fitMisalignment(v progressive.Alignment) (progressive.Alignment, error) {
	const mostBlocks, leastReadings, rounds = 600, 40, 8
	field, width := a.source.ReadField(a.s.Queue, nil), int(a.source.Field.Width)
	if err := a.s.Queue.Wait(); err != nil {
		return v, err
	}
	// A reading reaches about a row, so a large misalignment is found from the middle outwards.
	var readings []reading
	for range rounds {
		readings = readings[:0]
		for block := 0; block < len(field); block += len(field)/mostBlocks | 1 {
			vector := field[block]
			if v.Misalignment != a.source.Alignment.Misalignment {
				vector = kernel.NewVector(vector.Shift(), 0) // its rise was for the old misalignment
			}
			if r, ok := a.readBlock(block%width*kernel.FieldBlock, block/width*kernel.FieldBlock, vector, &v); ok {
				readings = append(readings, r)
			}
		}
		before := v.Misalignment
		if len(readings) >= leastReadings {
			v.Misalignment = refit(v.Misalignment, readings)
		}
		if v.Misalignment == before {
			break
		}
	}
	return v, nil
}

// isUnrectified reports whether a misalignment is so large that the cameras cannot have been
// rectified. Matches then also stray from it, by amounts that depend on their depth.
func isUnrectified(misalignment kernel.Misalignment) bool {
	const rows = 8
	size := 0
	for _, c := range misalignment {
		size += distance(int(c), 0)
	}
	return size >= 16*rows
}

// readBlock takes a Lucas-Kanade step from a block's vector, in shift, rise and brightness.
func (a *aligner) readBlock(firstX, firstY int, vector kernel.Vector, v *progressive.Alignment) (r reading, ok bool) {
	const points = kernel.FieldBlock * kernel.FieldBlock
	known, exposure := &a.known, v.Exposures[0]
	if firstX+kernel.FieldBlock > known.across || firstY+kernel.FieldBlock > known.down {
		return r, false
	}
	width, height := a.source.Size()
	stepAlong, stepAcross := a.steps()
	centreX, centreY := a.place((2*firstX+kernel.FieldBlock-1)*known.step/2, (2*firstY+kernel.FieldBlock-1)*known.step/2)
	centreX = min(max(centreX+vector.Shift()>>4, 0), width-1)
	rise := vector.Rise() + v.Misalignment.At(centreX, centreY, width, height)

	// The three variables are the slope along, the slope down and the residual.
	var sums [3]int
	var products [3][3]int
	for i := range points {
		x, y := firstX+i%kernel.FieldBlock, firstY+i/kernel.FieldBlock
		atX, atY := a.place(x*known.step, y*known.step)
		atX, atY = 16*atX+vector.Shift(), 16*atY+rise
		if atX < 16 || atY < 16 || atX>>4 >= width-2 || atY>>4 >= height-2 {
			return r, false
		}
		value, along, down := bicubic(a.source.Image.Channels[0], stepAlong, stepAcross, atX, atY)
		gain := 1<<kernel.GainBits + int(exposure.Gain)
		values := [3]int{along * gain >> kernel.GainBits, down * gain >> kernel.GainBits, known.at(0, x, y) - exposure.Apply(value)}
		for m := range values {
			sums[m] += values[m]
			for n := range values {
				products[m][n] += values[m] * values[n]
			}
		}
	}
	covariance := func(a, b int) float64 { return float64(products[a][b] - sums[a]*sums[b]/points) }
	// What remains once a change of shift has explained its part.
	partial := func(a, b int) float64 {
		return covariance(a, b) - mul(covariance(0, a), covariance(0, b))/(covariance(0, 0)+1)
	}
	information := partial(1, 1) + 1
	rows := partial(1, 2) / information
	noise := max(partial(2, 2)-mul(rows, partial(1, 2)), 0)/(points-3) + 1024
	r = newReading(kernel.MisalignmentTerms(centreX, centreY, width, height), float64(rise)+mul(16, rows), mul(256, noise/information)+1)
	return r, math.Abs(rows) < 1.5 && r.variance < 256
}

// bicubic interpolates at sixteenths of a pixel, and gives the slopes there for a whole pixel.
func bicubic(samples []uint16, stepX, stepY, x, y int) (value, along, down int) {
	weights := func(t int) (at, slope [4]int) { // Catmull-Rom, in 2^13ths and 2^9ths
		return [4]int{t * (t*(32-t) - 256), t*t*(3*t-80) + 8192, t * (t*(64-3*t) + 256), t * t * (t - 16)},
			[4]int{t*(64-3*t) - 256, t * (9*t - 160), t*(128-9*t) + 256, t * (3*t - 32)}
	}
	atX, slopeX := weights(x & 15)
	atY, slopeY := weights(y & 15)
	for row := range 4 {
		var level, slope int
		for i := range 4 {
			sample := samples[(y>>4+row-1)*stepY+(x>>4+i-1)*stepX]
			level, slope = level+atX[i]*int(sample), slope+slopeX[i]*int(sample)
		}
		value, along, down = value+atY[row]*level, along+atY[row]*slope, down+slopeY[row]*level
	}
	return value >> 26, along >> 22, down >> 22
}

type coefficients = [len(kernel.Misalignment{})]float64

func coefficientsOf(misalignment kernel.Misalignment) (c coefficients) {
	for i, v := range misalignment {
		c[i] = float64(v)
	}
	return c
}

func (r *reading) under(c *coefficients) (rise float64) {
	for i, term := range r.terms {
		rise += mul(c[i], term)
	}
	return rise
}

// refit fits the polynomial by least squares, trusting outliers less and less.
// Moving the reference costs time, so a small or doubtful change is not made.
func refit(misalignment kernel.Misalignment, readings []reading) kernel.Misalignment {
	const leastChange, leastEvidence, prior = 0.7, 60, 1.0 / (32 * 32) // sixteenths of a row
	old := coefficientsOf(misalignment)
	fit, evidence, total := old, 0.0, 0.0
	for _, slack := range []float64{1024, 256, 64, 16, 4, 1, 0, 0} {
		var equations [len(fit)][len(fit) + 1]float64
		evidence, total = 0, 0
		for i := range readings {
			r := &readings[i]
			miss, change := r.rise-r.under(&fit), r.under(&fit)-r.under(&old)
			weight := 1 / (r.variance + slack + mul(miss, miss/4))
			evidence, total = evidence+mul(weight, mul(change, change)), total+weight
			for a, term := range r.terms {
				for b, other := range r.terms {
					equations[a][b] += mul(mul(weight, term), other)
				}
				equations[a][len(fit)] += mul(mul(weight, term), r.rise)
			}
		}
		for a := range equations {
			equations[a][a] += prior
			equations[a][len(fit)] += mul(prior, old[a])
		}
		fit = solveEquations(&equations)
	}
	if evidence < leastEvidence || evidence < mul(total, leastChange*leastChange) {
		return misalignment
	}
	for i, c := range fit {
		misalignment[i] = int32(min(max(math.Round(c), -progressive.MaxField), progressive.MaxField))
	}
	return misalignment
}

// solveEquations eliminates without pivoting, as the matrix is positive definite.
// gonum's solvers may round differently from machine to machine.
func solveEquations(m *[len(coefficients{})][len(coefficients{}) + 1]float64) (x coefficients) {
	for pivot := range m {
		for row := range m {
			for factor, i := m[row][pivot]/m[pivot][pivot], pivot; row != pivot && i <= len(m); i++ {
				m[row][i] -= mul(factor, m[pivot][i])
			}
		}
	}
	for i := range x {
		x[i] = m[i][len(m)] / m[i][i]
	}
	return x
}
