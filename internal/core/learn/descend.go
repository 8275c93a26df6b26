package learn

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/parallax/parallax/internal/core/matrix"
)

// Neighbouring pixels are so alike that plain Adam learns their differences slowly.
// So it runs in the eigenbases of the covariances of each layer's inputs and of its
// outputs' gradients, as in SOAP (Vyas et al., 2024).

// descent is a layer's state while it learns.
type descent struct {
	// mean and square are Adam's moments, in the bases.
	gradient, partial, mean, square matrix.Matrix
	inputs, outputs                 basis
	// measured is the number of examples in the bases' sums.
	measured float32
	// settled tells which outputs no longer learn.
	settled []bool
}

// A basis has the sums of a covariance, and its eigenvectors as columns and as rows.
type basis struct{ sums, vectors, inverse matrix.Matrix }

func newBasis(size int) basis {
	b := basis{matrix.New(size, size), matrix.New(size, size), matrix.New(size, size)}
	for i := range size {
		b.vectors.Row(i)[i], b.inverse.Row(i)[i] = 1, 1
	}
	return b
}

// refresh finds the eigenvectors of the first rows and columns. The others belong to padding, which must stay apart.
func (b basis) refresh(size int) {
	covariance := mat.NewSymDense(size, nil)
	for i := range size {
		for j, v := range b.sums.Row(i)[:i+1] {
			covariance.SetSym(i, j, float64(v))
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(covariance, true) {
		return // the old basis still serves
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	for i := range size {
		for j, v := range vectors.RawRowView(i) {
			b.vectors.Row(i)[j] = float32(v)
		}
	}
	b.inverse.Transpose(b.vectors)
}

// A Descent says how to take a step.
type Descent struct {
	// Batch is the number of examples, a multiple of 64.
	Batch int
	// Rate is about how far a weight may move.
	Rate     float64
	Momentum float32
	// Refresh is the number of steps between new bases, or 0 to keep the first.
	Refresh int
	// Apart leaves the outputs unrotated, so that none moves only to make up for another.
	Apart bool
}

// Step learns from a batch, and returns the mean bits that its examples cost before.
func (l *Learner) Step(deck *Deck, d Descent) (bits float64) {
	const firstMeasure, memory = 2048, 1 << 15 // examples
	chunks := d.Batch / chunk
	if l.steps == 0 {
		chunks = max(chunks, firstMeasure/chunk)
		for i := range l.layers {
			l.layers[i].allocate()
		}
	}
	var hand [chunk]int32
	for i := range chunks {
		deck.deal(&hand)
		l.forward(deck.examples, &hand)
		bits += l.backward(i%8 == 0 || l.steps == 0) / math.Ln2
	}
	l.steps++
	for i := range l.layers {
		n := &l.layers[i]
		if l.steps == 1 || d.Refresh > 0 && (l.steps%d.Refresh == 0 || l.steps < d.Refresh && l.steps&(l.steps-1) == 0) {
			n.refresh(d.Apart)
			n.forget(min(memory/n.measured, 1))
		}
		n.move(d, l.steps, chunks*chunk)
	}
	return bits / float64(chunks*chunk)
}

func (n *layer) allocate() {
	rows, columns := n.weights.Rows, n.weights.Columns
	n.gradient, n.partial, n.mean, n.square = matrix.New(rows, columns), matrix.New(rows, columns), matrix.New(rows, columns), matrix.New(rows, columns)
	n.inputs, n.outputs, n.settled = newBasis(rows), newBasis(columns), make([]bool, columns)
}

func (n *layer) rotate(m, left, right matrix.Matrix) {
	n.partial.Set(left, m)
	m.Set(n.partial, right)
}

func (n *layer) refresh(apart bool) {
	n.rotate(n.mean, n.inputs.vectors, n.outputs.inverse)
	if n.inputs.refresh(int(n.Inputs)); !apart {
		n.outputs.refresh(int(n.Outputs))
	}
	n.rotate(n.mean, n.inputs.inverse, n.outputs.vectors)
}

func (n *layer) forget(keep float32) {
	for _, sums := range [][]float32{n.inputs.sums.Data, n.outputs.sums.Data} {
		for k := range sums {
			sums[k] = sums[k]*keep + 1e-20 // never so small as to be slow
		}
	}
	n.measured *= keep
}

func (n *layer) move(d Descent, step, examples int) {
	const memory = 0.99
	n.rotate(n.gradient, n.inputs.inverse, n.outputs.vectors)
	debias := float32(math.Sqrt(1-math.Pow(memory, float64(step))) / (1 - math.Pow(float64(d.Momentum), float64(step))))
	size, share := int(n.Inputs*n.Outputs), 1/float32(examples)
	steps, means, squares := n.gradient.Data[:size], n.mean.Data[:size], n.square.Data[:size]
	for k, g := range steps {
		g = g*share + 1e-15
		mean, square := means[k]+(g-means[k])*(1-d.Momentum), squares[k]+(g*g-squares[k])*(1-memory)
		// After a change of basis, a large mean can meet a tiny square.
		means[k], squares[k], steps[k] = mean, square, clamp(debias*mean/(float32(math.Sqrt(float64(square)))+1e-6), -1, 1)
	}
	n.rotate(n.gradient, n.inputs.vectors, n.outputs.inverse)
	for input := range int(n.Inputs) {
		weights := n.weights.Row(input)
		for output, step := range n.gradient.Row(input) {
			if !n.settled[output] {
				weights[output] = clamp(weights[output]-float32(d.Rate)*step, -maxWeight, maxWeight)
			}
		}
	}
	n.transposed.Transpose(n.weights)
	clear(n.gradient.Data)
}
