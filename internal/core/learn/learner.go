// Package learn trains the pixel model's networks in floating point: from scratch
// for a release, and from the released weights for a user's camera. Only its
// results, which are integers, reach a stream.
package learn

import (
	"math"
	"math/rand/v2"

	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/matrix"
)

// chunk is the number of examples that pass through the network together.
const chunk = 64

const (
	unitOne   = 1 << kernel.UnitBits
	weightOne = 1 << kernel.WeightBits
	// maxWeight and maxResponse keep a network within what its integer form can hold.
	maxWeight   = 7.99
	maxResponse = 24
)

// A Learner is a network in floating point.
type Learner struct {
	shape  kernel.Network
	layers []layer
	// units and gradients have a row for each example of a chunk, laid out as kernel.Network says.
	units, gradients matrix.Matrix
	examples         []int16
	targets          [chunk]target
	steps            int
}

// A layer's matrices have their inputs rounded up, with weights of zero.
type layer struct {
	kernel.Layer
	input, output int // its first units
	// weights has a row for each input, and transposed one for each output.
	weights, transposed matrix.Matrix
	descent
}

// New returns a learner that starts from a network's weights.
func New(shape *kernel.Network, weights []int16) *Learner {
	l, end := &Learner{shape: *shape, examples: make([]int16, chunk*shape.ExampleSize())}, shape.Taps()
	for i, size := range shape.Layers[:shape.LayerCount] {
		inputs, outputs := matrix.Round(int(size.Inputs)), int(size.Outputs)
		n := layer{Layer: size, input: end - int(size.Inputs), output: end, weights: matrix.New(inputs, outputs), transposed: matrix.New(outputs, inputs)}
		for input := range int(size.Inputs) {
			for output := range outputs {
				n.weights.Data[input*outputs+output] = float32(weights[size.Weight(output, input)]) / weightOne
			}
		}
		n.transposed.Transpose(n.weights)
		if end += outputs; i == 0 {
			end = shape.FirstFeature() + shape.Features()
		}
		l.layers, weights = append(l.layers, n), weights[size.Weights():]
	}
	// An odd number of cache lines keeps the rows out of each other's sets.
	stride := ((end+matrix.Tile+15)/16 | 1) * 16
	l.units, l.gradients = matrix.New(chunk, stride), matrix.New(chunk, stride)
	return l
}

// Random returns weights to start training from.
func Random(shape *kernel.Network, r *rand.Rand) []int16 {
	l := New(shape, make([]int16, shape.Weights()))
	for i, n := range l.layers {
		deviation := 1 / math.Sqrt(float64(n.Inputs))
		if i == len(l.layers)-1 {
			deviation /= 20
		}
		for k := range int(n.Inputs * n.Outputs) {
			n.weights.Data[k] = float32(r.NormFloat64() * deviation / 2)
		}
	}
	// The first filter starts as the mean, and the second component as the wider one.
	last := &l.layers[len(l.layers)-1]
	biases, rest := last.weights.Row(shape.FirstFeature()+int(shape.GroupCount)+kernel.ContextOne-last.input), shape.Filters()
	biases[0], biases[rest+kernel.OutputScale], biases[rest+kernel.OutputOdds] = 0.5, -0.7, 0.5
	return l.Weights()
}

// Weights returns the weights as kernel.Predict reads them.
func (l *Learner) Weights() []int16 {
	all := make([]int16, l.shape.Weights())
	weights := all
	for _, n := range l.layers {
		for input := range int(n.Inputs) {
			for output, w := range n.weights.Row(input) {
				weights[n.Weight(output, input)] = int16(math.Round(float64(w) * weightOne))
			}
		}
		weights = weights[n.Weights():]
	}
	return all
}

// Count is the number of examples in what kernel.Collect gave.
func (l *Learner) Count(examples []int16) int { return len(examples) / l.shape.ExampleSize() }

// Bits returns what the examples cost in all.
func (l *Learner) Bits(examples []int16) (bits float64) {
	var order [chunk]int32
	for first, count := 0, l.Count(examples); first < count; first += chunk {
		for i := range order {
			order[i] = int32(min(first+i, count-1))
		}
		l.forward(examples, &order)
		for i := range min(chunk, count-first) {
			bits += l.cost(i) / math.Ln2
		}
	}
	return bits
}

// forward fills the units of some examples.
func (l *Learner) forward(examples []int16, order *[chunk]int32) {
	size, taps, filters, features := l.shape.ExampleSize(), l.shape.Taps(), l.shape.Filters(), l.shape.Features()
	clear(l.units.Data)
	for i, number := range order { // a loop of its own, so that the cache misses overlap
		copy(l.examples[i*size:][:size], examples[int(number)*size:])
	}
	for i := range order {
		example, row := l.examples[i*size:][:size], l.units.Row(i)
		l.targets[i] = newTarget(example[taps+features:])
		scale(row[:taps], example, 1/l.targets[i].contrast)
		scale(row[l.shape.FirstFeature():][:features], example[taps:], 1.0/unitOne)
	}
	for i := range l.layers {
		n := &l.layers[i]
		outputs, weights := l.units.Slice(n.output, int(n.Outputs)), n.weights
		weights.Rows = int(n.Inputs)
		outputs.Add(l.units.Slice(n.input, weights.Rows), weights)
		if i > 0 && i < len(l.layers)-1 {
			outputs.Rectify(outputs)
		}
		for row := 0; i == 0 && row < chunk; row++ {
			responses, magnitudes := outputs.Row(row), l.units.Row(row)[taps+filters:][:filters]
			for k, v := range responses {
				if magnitudes[k] = absolute(v); magnitudes[k] > maxResponse {
					responses[k], magnitudes[k] = withSign(maxResponse, v), maxResponse
				}
			}
		}
	}
}

func scale(to []float32, from []int16, factor float32) {
	for i, v := range from[:len(to)] {
		to[i] = float32(v) * factor
	}
}

const signBit = 1 << 31

func absolute(v float32) float32 { return math.Float32frombits(math.Float32bits(v) &^ signBit) }

// withSign negates v if sign is negative.
func withSign(v, sign float32) float32 {
	return math.Float32frombits(math.Float32bits(v) ^ math.Float32bits(sign)&signBit)
}

// backward follows forward. It adds to each layer's gradient, and to its covariances if asked, and returns the examples' nats.
func (l *Learner) backward(measure bool) (nats float64) {
	clear(l.gradients.Data)
	for i := range chunk {
		nats += l.cost(i)
	}
	taps, filters := l.shape.Taps(), l.shape.Filters()
	for i := len(l.layers) - 1; i >= 0; i-- {
		n := &l.layers[i]
		inputs, outputs := l.units.Slice(n.input, n.weights.Rows), l.gradients.Slice(n.output, int(n.Outputs))
		if i > 0 && i < len(l.layers)-1 {
			outputs.Rectify(l.units.Slice(n.output, int(n.Outputs)))
		}
		for row := 0; i == 0 && row < chunk; row++ {
			own, responses, magnitudes := outputs.Row(row), l.units.Row(row)[taps:][:filters], l.gradients.Row(row)[taps+filters:][:filters]
			for k, v := range responses {
				own[k] += withSign(magnitudes[k], v)
			}
		}
		n.gradient.AddTransposed(inputs, outputs)
		if measure {
			n.inputs.sums.AddTransposed(inputs, inputs)
			n.outputs.sums.AddTransposed(outputs, outputs)
			n.measured += chunk
		}
		if i > 0 {
			l.gradients.Slice(n.input, n.weights.Rows).Add(outputs, n.transposed)
		}
	}
	return nats
}
