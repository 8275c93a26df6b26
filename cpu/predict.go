package cpu

import (
	"math"
	"slices"

	"github.com/parallax/parallax/internal/core/kernel"
)

func init() {
	registerParts(Plain, predictBands, predict)
	register(Plain, collect)
}

func predictBands(j *kernel.Predict) int { return bands(j.Rows(), j.Grid.Span(), 2048) }

// A rowOfMixtures has each part of a row's points.
type rowOfMixtures [kernel.MixtureParts][]int16

var zigzags pool[rowOfMixtures]

// predictRows calls row for each row of a band, with the offsets of the rows that its even and its odd points are in.
// It clears what follows the points.
func predictRows(m *machine, j *kernel.Predict, part int, row func(mixtures rowOfMixtures, across int, offsets [2]int)) {
	across, down := j.Grid.Points(j.Lattice)
	span, stride, zigzag := j.Grid.Span(), j.Grid.Stride(), zigzags.take()
	defer zigzags.Put(zigzag)
	rowAt := func(y int) (mixtures rowOfMixtures) {
		for i, at := range j.Mixtures {
			l := latticeOf(m, j.Grid, at, across, down)
			mixtures[i] = l.row(y)
		}
		return mixtures
	}
	predictInto := func(mixtures rowOfMixtures, even, odd int) {
		row(mixtures, across, [2]int{min(even, down-1) * stride, min(odd, down-1) * stride})
		for _, cells := range mixtures {
			clear(cells[across:])
		}
	}
	for y, end := band(j.Rows(), predictBands(j), part); y < end; y++ {
		if j.Half == kernel.BothHalves {
			predictInto(rowAt(y), y, y)
			continue
		}
		for i, cells := range zigzag {
			zigzag[i] = slices.Grow(cells[:0], span)[:span]
		}
		rows := [2]int{2*y + int(j.Half-kernel.FirstHalf), 2*y + int(kernel.SecondHalf-j.Half)}
		predictInto(*zigzag, rows[0], rows[1])
		for first, own := range rows {
			if own < down {
				rowAt(own).take(*zigzag, first, j.Half == kernel.FirstHalf)
			}
		}
	}
}

// take copies every second point from the first on.
func (to rowOfMixtures) take(from rowOfMixtures, first int, clearOthers bool) {
	for i, cells := range to {
		if clearOthers {
			clear(cells)
		}
		for x, values := first, from[i][:len(cells)]; x < len(cells); x += 2 {
			cells[x] = values[x]
		}
	}
}

func predict(m *machine, j *kernel.Predict, part int) {
	n := &j.Network
	cells, weights := view[int16](m, 0, len(m.memory)/2), view[int16](m, j.Weights, n.Weights())
	var units [kernel.MaxUnits]int16
	predictRows(m, j, part, func(mixtures rowOfMixtures, across int, offsets [2]int) {
		for x := range across {
			f := readFeatures(j, cells, offsets[x&1]+x, units[:], units[n.FirstFeature():])
			outputs := runNetwork(n, weights, units[:], f)
			for i, value := range f.mixture(j, units[n.Taps():][:n.Filters()], outputs) {
				mixtures[i][x] = int16(value)
			}
		}
	})
}

// runNetwork fills the units that follow from the taps and the features, and returns the last layer's.
func runNetwork(n *kernel.Network, weights, units []int16, f frame) (outputs []int16) {
	var sums [kernel.MaxUnits]int32
	multiply(sums[:], n.Layers[0], weights, units)
	responses, magnitudes := units[n.Taps():], units[n.Taps()+n.Filters():]
	for i, sum := range sums[:n.Filters()] {
		response := (saturate16(int(sum)>>(f.contrast>>6+kernel.WeightBits-kernel.UnitBits))*int(kernel.Reciprocals[f.contrast>>3&7]) + 1<<14) >> 15
		responses[i], magnitudes[i] = int16(response), int16(abs(response))
	}
	end := n.FirstFeature() + n.Features()
	for number := int32(1); number < n.LayerCount; number++ {
		l, floor := n.Layers[number], 0
		if weights = weights[n.Layers[number-1].Weights():]; number == n.LayerCount-1 {
			floor = math.MinInt16
		}
		multiply(sums[:], l, weights, units[end-int(l.Inputs):])
		outputs, end = units[end:][:l.Outputs], end+int(l.Outputs)
		for i := range outputs {
			outputs[i] = int16(max(saturate16(int(sums[i])>>kernel.WeightBits), floor))
		}
	}
	return outputs
}

// multiply gives a layer's sums, which wrap.
func multiply(sums []int32, l kernel.Layer, weights, inputs []int16) {
	for first := 0; first < int(l.Outputs); first += kernel.OutputGroup {
		var s0, s1, s2, s3, s4, s5, s6, s7 int32
		for i := 0; i < int(l.Inputs); i += 2 {
			a, b, w := int32(inputs[i]), int32(inputs[i+1]), (*[2 * kernel.OutputGroup]int16)(weights)
			s0, s1 = s0+a*int32(w[0])+b*int32(w[1]), s1+a*int32(w[2])+b*int32(w[3])
			s2, s3 = s2+a*int32(w[4])+b*int32(w[5]), s3+a*int32(w[6])+b*int32(w[7])
			s4, s5 = s4+a*int32(w[8])+b*int32(w[9]), s5+a*int32(w[10])+b*int32(w[11])
			s6, s7 = s6+a*int32(w[12])+b*int32(w[13]), s7+a*int32(w[14])+b*int32(w[15])
			weights = weights[len(w):]
		}
		*(*[kernel.OutputGroup]int32)(sums[first:]) = [...]int32{s0, s1, s2, s3, s4, s5, s6, s7}
	}
}

// mixture turns the network's responses and outputs into a point's mixture.
func (f frame) mixture(j *kernel.Predict, responses, outputs []int16) (parts [kernel.MixtureParts]int) {
	gated := func(gates []int16) int {
		sum := int32(0) // it wraps
		for i, gate := range gates {
			sum += int32(gate) * int32(responses[i])
		}
		return int(sum >> kernel.UnitBits)
	}
	mean := func(offset int) int {
		halves := saturate16(offset) * (17 + 2*(f.contrast>>3&7)) >> (13 - f.contrast>>6)
		return min(max(f.base+(halves+1)>>1, -kernel.SampleBias), int(j.Top))
	}
	gates, rest := outputs[:len(responses)], outputs[len(responses):]
	scale := func(component int) int {
		return min(max(f.contrast>>3+kernel.ScaleBias+(int(rest[kernel.OutputScale+component])+64)>>7, 8*(16-int(j.Depth))), kernel.MaxScale)
	}
	offset := gated(gates)
	parts[kernel.MixtureMean] = mean(offset)
	parts[kernel.MixtureSecondMean] = mean(offset + int(rest[kernel.OutputOffset]) + gated(rest[kernel.OutputGates:kernel.OutputClipping]))
	parts[kernel.MixtureScales] = scale(0) | scale(1)<<8
	odds := min(max((int(rest[kernel.OutputOdds])+64)>>7, -kernel.MaxOdds), kernel.MaxOdds)
	clipping := min(max(kernel.ClippingBias-int(rest[kernel.OutputClipping])>>6, -kernel.MaxClipping), kernel.MaxClipping)
	parts[kernel.MixtureOdds] = odds&0xff | clipping<<8
	return parts
}

func collect(m *machine, j *kernel.Collect) {
	p := &j.Predict
	size, samples := p.Network.ExampleSize(), planeLattice(m, p.Grid, j.Samples, p.Lattice)
	cells, examples := view[int16](m, 0, len(m.memory)/2), view[int16](m, j.Examples, j.Count()*size)
	for point := int(j.First); len(examples) > 0; point, examples = point+int(j.Spacing), examples[size:] {
		x, y := point%samples.across, point/samples.across
		if !p.Half.Has(x, y) {
			continue
		}
		examples[size-1] = 0 // it may be padding
		f := readFeatures(p, cells, y*samples.stride+x, examples, examples[p.Network.Taps():])
		tail := examples[p.Network.Taps()+p.Network.Features():]
		tail[kernel.ExampleBase], tail[kernel.ExampleContrast], tail[kernel.ExampleSample] = int16(f.base), int16(f.contrast), samples.row(y)[x]
		tail[kernel.ExampleTop], tail[kernel.ExampleDepth] = int16(p.Top), int16(p.Depth)
	}
}
