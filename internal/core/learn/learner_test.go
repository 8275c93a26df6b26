package learn

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/model"
	"github.com/parallax/parallax/internal/core/scheme"
)

// randomExamples are of 8 bits, with a contrast of about 4 steps. A quarter lie just under white, and many of those clip.
func randomExamples(r *rand.Rand, n *kernel.Network, count int) (examples []int16) {
	const step, top = 256, 255*256 - kernel.SampleBias
	for i := range count {
		example := make([]int16, n.ExampleSize())
		for k := range n.Taps() {
			example[k] = int16(r.NormFloat64() * 2 * step)
		}
		for k := range n.Features() {
			example[n.Taps()+k] = int16(r.NormFloat64() * unitOne / 2)
		}
		tail, base := example[n.Taps()+n.Features():], 0
		if i%4 == 0 {
			base = top - 3*step
		}
		tail[kernel.ExampleBase], tail[kernel.ExampleContrast], tail[kernel.ExampleTop], tail[kernel.ExampleDepth] = int16(base), 64*10, top, 8
		tail[kernel.ExampleSample] = int16(min(base+int(example[0])/step*step+step*(r.IntN(7)-3), top))
		examples = append(examples, example...)
	}
	return examples
}

func testNetwork() *kernel.Network {
	return &model.Released(scheme.Default).Network(model.RoleAt(0)).Network
}

func TestGradientsAreTheCostsSlopes(t *testing.T) {
	r, n := rand.New(rand.NewPCG(1, 1)), testNetwork()
	l, examples := New(n, Random(n, r)), randomExamples(r, n, chunk)
	for i := range l.layers {
		l.layers[i].allocate()
	}
	var all [chunk]int32
	l.NewDeck(examples, 1).deal(&all)
	l.forward(examples, &all)
	l.backward(false)
	for i, layer := range l.layers {
		for output := range int(layer.Outputs) {
			// One output's weights move along their gradient, by little enough that few units cross a bend.
			before, square := slices.Clone(layer.weights.Data), 0.0
			for input := range int(layer.Inputs) {
				square += math.Pow(float64(layer.gradient.Row(input)[output]), 2)
			}
			const distance = 0.01
			natsAt := func(sign float64) float64 {
				defer copy(layer.weights.Data, before)
				for input := range int(layer.Inputs) {
					layer.weights.Row(input)[output] += layer.gradient.Row(input)[output] * float32(sign*distance/math.Sqrt(square+1e-20))
				}
				return l.Bits(examples) * math.Ln2
			}
			if slope, want := (natsAt(1)-natsAt(-1))/(2*distance), math.Sqrt(square); math.Abs(slope-want) > 0.05*want+0.01 {
				t.Errorf("output %d of layer %d has the slope %.3f, but a gradient of %.3f", output, i, slope, want)
			}
		}
	}
}

func TestWeightsSurviveFloatingPoint(t *testing.T) {
	n := model.Released(scheme.Best).Network(model.RoleAt(model.RoleCount - 1))
	if !slices.Equal(New(&n.Network, n.Variants[0]).Weights(), n.Variants[0]) {
		t.Error("a learner that has not learned gives other weights")
	}
}

func TestStepsLearnWhatOtherExamplesShare(t *testing.T) {
	r, n := rand.New(rand.NewPCG(1, 1)), testNetwork()
	l, lessons, trial := New(n, Random(n, r)), randomExamples(r, n, 20000), randomExamples(r, n, 2000)
	deck, before := l.NewDeck(lessons, 1), l.Bits(trial)/2000
	for range 100 {
		l.Step(deck, Descent{Batch: 256, Rate: 0.01, Momentum: 0.8})
	}
	// The first tap leaves seven samples equally likely, which logistic distributions fit only roughly.
	if after := l.Bits(trial) / 2000; after > math.Log2(7)+0.5 || before < after+0.5 {
		t.Errorf("an example costs %.2f bits, and %.2f before", after, before)
	}
}
