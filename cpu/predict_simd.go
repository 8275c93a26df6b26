//go:build (amd64 || arm64) && !purego

package cpu

import (
	"math"
	"unsafe"

	"github.com/parallax/parallax/internal/core/kernel"
)

// A blockModel runs the pixel model on a vector of cells at a time.
type blockModel struct {
	cells               int
	readRow, readZigzag func(units, frame, even, odd *int16, taps, group *int32, count int)
	finishFeatures      func(features, frame *int16, constants *int32, pairs int)
	filterLayer         func(out, in, weights *int16, pairs, groups int, frame *int16, magnitudes int)
	denseLayer          func(out, in, weights *int16, pairs, groups, floor int)
	mixtures            func(rows *[kernel.MixtureParts]*int16, offset int, responses, outputs *int16, pairs int, frame *int16, constants *int32)
}

// blockConstants is what all points of a job share. Assembly knows its layout.
type blockConstants struct {
	leastContrast, leastActivity, step, contrastBias, top, leastScale, one, level int32
}

// blockScratch is large enough for the allocator to give it whole pages, so it is aligned.
type blockScratch struct {
	units     [kernel.MaxUnits * kernel.RowStep]int16
	frame     [(4 + 3*kernel.MaxGroups) * kernel.RowStep]int16
	constants blockConstants
	rows      [kernel.MixtureParts]*int16
}

var blockScratches pool[blockScratch]

func (b blockModel) predict(m *machine, j *kernel.Predict, part int) {
	s, n := blockScratches.take(), &j.Network
	step, fixed := int32(1)<<(16-j.Depth), fixedContext(j)
	s.constants = blockConstants{step/2 + 2, step/2 + 1, step, int32(4*log2(int(step)) + 512), j.Top, 8 * (16 - j.Depth), int32(fixed[0]), int32(fixed[1]) | int32(fixed[2])<<16}
	cells, weights := view[int16](m, 0, len(m.memory)/2), view[int16](m, j.Weights, n.Weights())
	frame, constants := &s.frame[0], (*int32)(unsafe.Pointer(&s.constants))
	unit := func(number int) *int16 { return &s.units[number*b.cells] }
	taps, filters, read := n.Taps(), n.Filters(), b.readRow
	if j.Half != kernel.BothHalves {
		read = b.readZigzag
	}
	predictRows(m, j, part, func(mixtures rowOfMixtures, across int, offsets [2]int) {
		for i := range s.rows {
			s.rows[i] = &mixtures[i][0]
		}
		for x := 0; x < across; x += b.cells {
			read(unit(0), frame, &cells[offsets[0]+x], &cells[offsets[1]+x], &j.Cells[0].First, &n.Groups[0].Taps, int(n.GroupCount))
			b.finishFeatures(unit(n.FirstFeature()), frame, constants, int(n.GroupCount)/2)
			b.filterLayer(unit(taps), unit(0), &weights[0], taps/2, filters/kernel.OutputGroup, frame, 2*filters*b.cells)
			end, weight := n.FirstFeature()+n.Features(), taps*filters
			for number := int32(1); number < n.LayerCount; number++ {
				l, floor := n.Layers[number], 0
				if number == n.LayerCount-1 {
					floor = math.MinInt16
				}
				b.denseLayer(unit(end), unit(end-int(l.Inputs)), &weights[weight], int(l.Inputs)/2, int(l.Outputs)/kernel.OutputGroup, floor)
				end, weight = end+int(l.Outputs), weight+l.Weights()
			}
			b.mixtures(&s.rows, 2*x, unit(taps), unit(end-filters-kernel.OutputGroup), filters/2, frame, constants)
		}
	})
	clear(s.rows[:])
	blockScratches.Put(s)
}
