package learn

import (
	"math"

	"github.com/parallax/parallax/internal/core/kernel"
)

// A target is what an example had to predict. Positions count steps of the samples from the base.
type target struct {
	// contrast is in the units of a plane, and stretch in steps.
	contrast, stretch float32
	// octave is the log₂, in steps, of the scale that an output of 0 gives.
	octave            float32
	sample, low, high float32
}

func newTarget(tail []int16) target {
	eighths, bits := int(tail[kernel.ExampleContrast])>>3, 16-int(tail[kernel.ExampleDepth])
	contrast, perStep := float32((17+2*(eighths&7))<<(eighths>>3))/16, 1/float32(int(1)<<bits)
	from := func(cell int16) float32 { return float32(int(cell)-int(tail[kernel.ExampleBase])) * perStep }
	return target{contrast, contrast * perStep, float32(eighths)/8 - float32(bits), from(tail[kernel.ExampleSample]), from(-kernel.SampleBias), from(tail[kernel.ExampleTop])}
}

// A mass is a component's density summed over some samples, and its derivatives by the mean and by the log of the scale.
type mass struct{ value, byMean, byScale float32 }

// add takes in the density of a logistic distribution at a distance from its mean.
func (m *mass) add(distance, inverseScale float32) {
	z := distance * inverseScale
	tail := exp2(-absolute(z) * math.Log2E)
	share := 1 / (1 + tail)
	density, slope := tail*share*share*inverseScale, withSign((1-tail)*share, z)
	m.value, m.byMean, m.byScale = m.value+density, m.byMean+density*slope*inverseScale, m.byScale+density*(slope*z-1)
}

// cost returns the nats of one example of the chunk, and sets the gradients of its outputs and responses.
// As in kernel.Marginalise, a sample's probability is its density over that of all samples.
func (l *Learner) cost(example int) float64 {
	const (
		leastOctave = -4
		// From this scale on, the densities of all samples sum to one.
		wideOctave = -1
		// A decoder never quite rules a sample out.
		leastDensity = 1e-8
		// Rare sharp examples would otherwise drown the rest.
		maxGradient     = 4
		maxClippingNats = kernel.MaxClipping / 8.0
	)
	t, taps, filters, last := &l.targets[example], l.shape.Taps(), l.shape.Filters(), l.layers[len(l.layers)-1].output
	units, gradients := l.units.Row(example), l.gradients.Row(example)
	responses, gates, rest := units[taps:][:filters], units[last:][:filters], units[last+filters:][:kernel.OutputGroup]
	offset, further := dot(responses, gates), rest[kernel.OutputOffset]
	for k, gate := range rest[kernel.OutputGates:kernel.OutputClipping] {
		further += gate * responses[k]
	}
	second := 1 / (1 + exp2(clamp(rest[kernel.OutputOdds], -10, 10)*math.Log2E))
	weights, means := [2]float32{1 - second, second}, [2]float32{offset * t.stretch, (offset + further) * t.stretch}
	var at, all [2]mass
	for c := range 2 {
		octave := clamp(t.octave+rest[kernel.OutputScale+c], leastOctave, 16)
		distance, inverse := t.sample-clamp(means[c], t.low, t.high), exp2(-octave)
		if at[c].add(distance, inverse); octave >= wideOctave {
			all[c].value = 1
			continue
		}
		for d := distance - float32(math.Floor(float64(distance))) - 3; d < 3; d++ {
			all[c].add(d, inverse)
		}
	}
	// The share of the samples that clip is relative to the first component's.
	clippingNats := kernel.ClippingBias/8 - 2*rest[kernel.OutputClipping]
	clipping, clipped := exp2(-clamp(clippingNats, -maxClippingNats, maxClippingNats)*math.Log2E), float32(0)
	if t.sample == t.high {
		clipped = clipping
	}
	firstAt, firstAll := at[0].value+clipped, all[0].value+clipping
	density, total := weights[0]*firstAt+weights[1]*at[1].value+leastDensity, weights[0]*firstAll+weights[1]*all[1].value+leastDensity
	perDensity, perTotal := 1/density, 1/total

	restGradients := gradients[last+filters:][:kernel.OutputGroup]
	var byOffset [2]float32
	for c, weight := range weights {
		byOffset[c] = inside(clamp(weight*(all[c].byMean*perTotal-at[c].byMean*perDensity)*t.stretch, -maxGradient, maxGradient), means[c], t.low, t.high)
		byScale := weight * (all[c].byScale*perTotal - at[c].byScale*perDensity) * math.Ln2
		restGradients[kernel.OutputScale+c] = inside(clamp(byScale, -maxGradient, maxGradient), t.octave+rest[kernel.OutputScale+c], leastOctave, 16)
	}
	byOdds := weights[0] * weights[1] * ((firstAll-all[1].value)*perTotal - (firstAt-at[1].value)*perDensity)
	byClipping := 2 * weights[0] * (clipping*perTotal - clipped*perDensity)
	restGradients[kernel.OutputClipping] = inside(byClipping, -clippingNats, -maxClippingNats, maxClippingNats)
	restGradients[kernel.OutputOdds], restGradients[kernel.OutputOffset] = inside(byOdds, rest[kernel.OutputOdds], -10, 10), byOffset[1]
	both, byGate, byResponse := byOffset[0]+byOffset[1], gradients[last:][:filters], gradients[taps:][:filters]
	for k, response := range responses {
		byGate[k], byResponse[k] = both*response, both*gates[k]
	}
	for k, gate := range rest[kernel.OutputGates:kernel.OutputClipping] {
		restGradients[kernel.OutputGates+k], byResponse[k] = byOffset[1]*responses[k], byResponse[k]+byOffset[1]*gate
	}
	return math.Log(float64(total * perDensity))
}

// inside drops a gradient that would take a clamped value further out.
func inside(gradient, value, low, high float32) float32 {
	if value < low && gradient > 0 || value > high && gradient < 0 {
		return 0
	}
	return gradient
}

func dot(a, b []float32) float32 {
	var even, odd float32
	for i := 0; i+1 < len(a); i += 2 {
		even, odd = even+a[i]*b[i], odd+a[i+1]*b[i+1]
	}
	return even + odd
}

// clamp is quicker than min and max, which mind the signs of zeros.
func clamp(v, low, high float32) float32 {
	if v < low {
		return low
	}
	if v > high {
		return high
	}
	return v
}

// exp2 is right to a hundredth of a percent, and never so small as to slow the products that follow.
func exp2(x float32) float32 {
	x = clamp(x, -50, 50) + 127
	whole := int32(x)
	f := x - float32(whole)
	return math.Float32frombits(uint32(whole)<<23) * (1 + f*(0.695502+f*(0.22627+f*0.078024)))
}
