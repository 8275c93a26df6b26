package format1

import (
	_ "embed"
	"encoding/binary"
	"math"
	"sync"
)

//go:embed model1.bin
var model1 []byte

const (
	contextFeatures = 6
	// group divides every layer's number of outputs.
	group     = 8
	maxInputs = 256
)

// A network is two hidden layers and the output layer.
type network [3]layer

// networks is indexed like stencils, and then by pass.
var networks = sync.OnceValue(func() *[2][3][3]network {
	all, b := new([2][3][3]network), model1
	for alone := range all {
		for guides, lines := range stencils[alone] {
			features := contextFeatures
			for _, l := range lines {
				for _, s := range l.groups {
					features += len(s.taps) + 1
				}
			}
			features = (features + 7) &^ 7
			for pass := range all[alone][guides] {
				n, first, second := &all[alone][guides][pass], int(binary.LittleEndian.Uint32(b)), int(binary.LittleEndian.Uint32(b[4:]))
				b = n[0].parse(b[8:], features, first)
				b = n[1].parse(b, first, second)
				b = n[2].parse(b, features+second, group)
			}
		}
	}
	return all
})

// A layer keeps the weights of two outputs in each word, so that one multiplication serves both.
type layer struct {
	inputs int
	biases []int32
	// weights is indexed by group of outputs, then input.
	weights [][maxInputs][group / 2]int64
	// While the inputs' sum of squares is under safeEnergy, no output's sum can spill into its neighbour's.
	safeEnergy int64
}

func (l *layer) parse(b []byte, inputs, outputs int) (rest []byte) {
	*l = layer{inputs, make([]int32, outputs), make([][maxInputs][group / 2]int64, outputs/group), math.MaxInt64}
	for o := range outputs {
		l.biases[o] = int32(binary.LittleEndian.Uint32(b[4*o:]))
		energy := int64(1)
		for i := range inputs {
			w := int64(int16(binary.LittleEndian.Uint16(b[4*outputs+2*((o/group*(inputs/2)+i/2)*group*2+o%group*2+i%2):])))
			l.weights[o/group][i][o%group/2] += w << (o % 2 * 32)
			energy += w * w
		}
		l.safeEnergy = min(l.safeEnergy, 1<<62/energy)
	}
	return b[outputs*(4+2*inputs):]
}

// A term is an input that is not zero. About half of a hidden layer's are.
type term struct {
	value int32
	input uint8
}

// apply computes the layer, and raises its outputs to floor.
func (l *layer) apply(out, in []int16, floor int16) {
	var all [maxInputs]term
	n, energy := 0, int64(0)
	for i, v := range in[:l.inputs] {
		all[uint8(n)] = term{int32(v), uint8(i)}
		energy += int64(v) * int64(v)
		n += int(uint16(v|-v) >> 15) // one unless v is zero, without a branch
	}
	for g := range l.weights {
		var sums [group]int32
		if energy < l.safeEnergy {
			addProducts(&sums, &l.weights[g], all[:n])
		} else {
			for i := range n { // one product always fits
				addProducts(&sums, &l.weights[g], all[i:i+1])
			}
		}
		for o, sum := range sums {
			out[g*group+o] = max(saturate16(int((sum+l.biases[g*group+o])>>12)), floor)
		}
	}
}

// addProducts wraps at 32 bits, provided that the terms' own sums fit.
func addProducts(sums *[group]int32, weights *[maxInputs][group / 2]int64, terms []term) {
	var a, b, c, d int64 // separate variables stay in registers
	for _, t := range terms {
		v, w := int64(t.value), &weights[t.input]
		a, b, c, d = a+v*w[0], b+v*w[1], c+v*w[2], d+v*w[3]
	}
	for i, pair := range [...]int64{a, b, c, d} {
		sums[2*i] += int32(pair)
		sums[2*i+1] += int32((pair - int64(int32(pair))) >> 32)
	}
}
