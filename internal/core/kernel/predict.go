package kernel

import (
	"math/bits"

	"github.com/parallax/parallax/engine"
)

// The sizes of the pixel model.
const (
	MaxTaps   = 176
	MaxGroups = 26
	MaxLayers = 4
	// MaxUnits bounds a network's taps, features and outputs together.
	MaxUnits = 512
	// OutputGroup divides every layer's number of outputs.
	OutputGroup = 8
	// Units are int16 with UnitBits fractional bits, and weights int16 with WeightBits.
	UnitBits   = 10
	WeightBits = 12
	// MaxContrast bounds the contrast that responses are divided by.
	MaxContrast = 1<<14 - 1
)

// The context follows the tap groups' activities among the features.
const (
	ContextContrast   = iota // its logarithm, in steps of the samples
	ContextHeadroom          // the logarithm of the distance to the highest sample, in contrasts
	ContextBrightness        // the base
	ContextOne               // a constant, which stands in for biases
	ContextFinest            // whether the level is 0
	ContextFine              // whether it is 0 or 1
	ContextFeatures
)

// The last layer gives a gate for each filter, and then these.
const (
	OutputScale    = 0 // two: each component's, in octaves from the contrast
	OutputOdds     = 2 // of the first component, in nats
	OutputOffset   = 3 // from the first component's mean to the second's, in contrasts
	OutputGates    = 4 // three: they add the first filters' responses to that offset
	OutputClipping = 7 // the log of the share of samples that clip, over the first component's, in units of two nats from −ClippingBias
)

// How a TapGroup is centred.
const (
	OnOwnMean  = iota // of its first four taps
	OnLastMean        // the one that the group before it used
	OnZero
)

// A TapGroup is a run of taps that are read and centred alike.
type TapGroup struct {
	Taps int32 // even
	// Subtract, if it is 1, makes each tap the difference between two cells. It is halved so that it
	// cannot saturate, but counts in full in the activity.
	Subtract int32
	Centre   int32
	// Weight is the part, in 64ths, that its activity takes in the point's contrast.
	Weight int32
}

// A Cells says which cells a tap reads for the lattice's first point, as indices among the int16 of the whole memory.
type Cells struct{ First, Second int32 }

// A Layer multiplies the last Inputs units so far by its weights, which are
// int16 in the order [Outputs/OutputGroup][Inputs/2][OutputGroup][2].
type Layer struct{ Inputs, Outputs int32 }

// Weights is the number of the layer's weights.
func (l Layer) Weights() int { return int(l.Inputs) * int(l.Outputs) }

// Weight is the index of a weight among the layer's.
func (l Layer) Weight(output, input int) int {
	return ((output/OutputGroup*(int(l.Inputs)/2)+input/2)*OutputGroup+output%OutputGroup)*2 + input%2
}

// A Network is the shape of the pixel model. Its units are, in order: the filtered taps; the
// responses of layer 0's linear filters to them, over the contrast; the responses' magnitudes;
// an activity for each group; the context; and the outputs of each further layer.
// Those have ReLU, except the last. The mean is the sum of the responses, each times its gate.
type Network struct {
	Groups     [MaxGroups]TapGroup
	GroupCount int32 // even
	TapCount   int32 // of all groups; the filters see the first Layers[0].Inputs
	Layers     [MaxLayers]Layer
	LayerCount int32
}

// Taps is the number of taps that the filters see. The others only count in activities.
func (n *Network) Taps() int { return int(n.Layers[0].Inputs) }

// Filters is the number of linear filters.
func (n *Network) Filters() int { return int(n.Layers[0].Outputs) }

// Features is the number of activities and context features.
func (n *Network) Features() int { return int(n.GroupCount) + ContextFeatures }

// FirstFeature is the number of the first activity's unit.
func (n *Network) FirstFeature() int { return n.Taps() + 2*n.Filters() }

// Weights is the number of weights in all layers.
func (n *Network) Weights() (count int) {
	for _, l := range n.Layers[:n.LayerCount] {
		count += l.Weights()
	}
	return count
}

// Reciprocals holds, for each m, 2^19 / (17 + 2m): one over the middle of the m-th eighth of an octave.
var Reciprocals = [8]int32{30840, 27594, 24966, 22795, 20972, 19418, 18079, 16913}

// A point's mixture of two distributions is four int16.
const (
	MixtureMean       = iota // of the first component, as a plane holds samples
	MixtureSecondMean        // of the second
	MixtureScales            // a byte each, the first's lower: ScaleBias + 8·log₂ of the scale, in the means' units
	MixtureOdds              // two signed bytes, in eighths of a nat: the log of the first's weight over the second's, and over that of clipping
	MixtureParts

	// ScaleBias keeps a scale of a sixteenth of the finest step from being negative.
	ScaleBias = 32
	// MaxScale is the greatest scale.
	MaxScale = ScaleBias + 8*16
	// MaxOdds bounds the magnitude of the odds against the second component.
	MaxOdds = 80
	// MaxClipping bounds that of the odds against clipping.
	MaxClipping = 127
	// ClippingBias is those odds for an output of 0.
	ClippingBias = 64
)

// Predict runs the pixel model: it gives each point of a lattice a mixture.
type Predict struct {
	Grid    Grid
	Lattice int32
	// Half has the points to predict. The first gives the others zeros, and the second leaves them as they are.
	Half Half
	// Depth is the samples' bits, and Top the highest sample as a plane holds it.
	Depth, Top int32
	Network    Network
	Weights    engine.Addr // layer after layer
	Cells      [MaxTaps]Cells
	// Mixtures has the storage of a lattice for each part. Rows are written out to Span, with zeros after the points.
	Mixtures [MixtureParts]engine.Addr
}

// Kernel implements engine.Job.
func (*Predict) Kernel() string { return "predict" }

// A group has PredictWords of shared memory for its points' units.
const (
	PredictWords     = 4096
	MaxPredictPoints = 64
)

// GroupPoints is the number of cells that a group does, a power of two. The
// last layers reuse the room of the taps that only the filters read.
func (j *Predict) GroupPoints() int {
	n := &j.Network
	inputs := n.FirstFeature() + n.Features()
	end, spent := inputs, n.Taps()
	for _, l := range n.Layers[1:n.LayerCount] {
		spent, end = min(spent, end-int(l.Inputs)), end+int(l.Outputs)
	}
	return min(2*PredictWords>>bits.Len(uint(max(inputs, end-spent)-1)), MaxPredictPoints)
}

// Rows is the number of rows to predict. A half has one for each two of the lattice, and zigzags between them.
func (j *Predict) Rows() int {
	_, down := j.Grid.Points(j.Lattice)
	if j.Half != BothHalves {
		return (down + 1) / 2
	}
	return down
}

// Groups implements engine.Job.
func (j *Predict) Groups() int { return groupsFor(j.Grid.Span()*j.Rows(), j.GroupPoints()) }

// Outputs implements engine.Job.
func (j *Predict) Outputs() (spans []engine.Span) {
	for _, at := range j.Mixtures {
		spans = append(spans, j.Grid.storage(at))
	}
	return spans
}

// An example is what the pixel model saw of a point: its taps, its features, and then these, all int16.
const (
	ExampleBase     = iota // the mean of the first group
	ExampleContrast        // 64·log₂ of it
	ExampleSample
	ExampleTop
	ExampleDepth
	ExampleTail
)

// ExampleSize is the number of int16 in an example.
func (n *Network) ExampleSize() int { return (n.Taps() + n.Features() + ExampleTail + 1) &^ 1 }

// Collect gathers examples for training. Only the CPU has this kernel.
type Collect struct {
	Predict Predict
	Samples engine.Addr // the plane, with the lattice committed
	// Examples gets one for every Spacing-th point, from number First. Those that Predict does not have stay as they are.
	Examples       engine.Addr
	First, Spacing int32
}

// Count is the number of examples.
func (j *Collect) Count() int {
	across, down := j.Predict.Grid.Points(j.Predict.Lattice)
	return groupsFor(max(across*down-int(j.First), 0), int(j.Spacing))
}

// Kernel implements engine.Job.
func (*Collect) Kernel() string { return "collect" }

// Groups implements engine.Job.
func (*Collect) Groups() int { return 0 }

// Outputs implements engine.Job.
func (j *Collect) Outputs() []engine.Span {
	return []engine.Span{{At: j.Examples, Bytes: 2 * j.Count() * j.Predict.Network.ExampleSize()}}
}
