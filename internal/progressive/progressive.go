// Package progressive is the default coding scheme. It decodes a tile from
// coarse to fine, a pass of pixels at a time and each pass from its lowest
// bitplane up, so that every bit's prior comes from both views.
package progressive

import (
	"fmt"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/kernel"
	"github.com/parallax/parallax/internal/ladder"
	"github.com/parallax/parallax/internal/model"
	"github.com/parallax/parallax/internal/scheme"
)

// Scheme implements scheme.Scheme. The fields are for training.
type Scheme struct {
	// Model, if not nil, replaces the released one.
	Model *model.Model
	// Observe, if not nil, is called for each run once it is decoded, with room for
	// its examples. The model then runs even where every syndrome bit is at hand.
	Observe func(q engine.Queue, role model.Role, job *kernel.Predict, examples engine.Addr)
}

// Codewords implements scheme.Scheme: by channel, pass, run and plane.
func (Scheme) Codewords(shape scheme.Shape) (codewords []scheme.Codeword) {
	names := [][]string{{""}, {"gray ", "alpha "}, {"green ", "red ", "blue "}, {"green ", "red ", "blue ", "alpha "}}[len(shape.Depths)-1]
	passes := newPyramid(shape.Width, shape.Height).passes()
	for channel, depth := range shape.Depths {
		for _, p := range passes {
			layer := fmt.Sprintf("%sstride %d", names[channel], 1<<p.level)
			for _, run := range p.runs(depth) {
				like := min(len(codewords), depth) / depth * depth
				codewords = append(codewords, scheme.Codeword{Columns: int(run.Columns), Layer: layer, Samples: int(run.Count), Like: like})
				for range depth - 1 {
					codewords = append(codewords, scheme.Codeword{Columns: int(run.Columns), Layer: layer, Like: like})
				}
			}
		}
	}
	return codewords
}

// Series implements scheme.Scheme.
func (Scheme) Series(scheme.Effort) ladder.Series { return ladder.Bitplanes }

// Encode implements scheme.Scheme.
func (Scheme) Encode(shape scheme.Shape, planes []scheme.Plane, emit func(word []uint64)) {
	most := min(kernel.MaxColumns, shape.Width*shape.Height/kernel.Lanes+1)
	bytes := [2][]byte{make([]byte, most*kernel.Lanes+scheme.BitplaneSlack), make([]byte, most*kernel.Lanes+scheme.BitplaneSlack)}
	var words [8][]uint64
	for i := range words {
		words[i] = make([]uint64, most+7)
	}
	passes := newPyramid(shape.Width, shape.Height).passes()
	for channel, depth := range shape.Depths {
		for _, p := range passes {
			for _, run := range p.runs(depth) {
				p.gather(&planes[channel], run, bytes)
				for plane := range depth {
					if plane%8 == 0 {
						scheme.SplitBitplanes(&words, bytes[plane/8], int(run.Columns))
					}
					emit(words[plane%8][:run.Columns])
				}
			}
		}
	}
}

// gather reads the low and the high bytes of a run's samples, and zeros up to the end of its codewords.
func (p pass) gather(plane *scheme.Plane, run kernel.Run, bytes [2][]byte) {
	for i := 0; i < int(run.Count); {
		row, first := (int(run.First)+i)/p.across, (int(run.First)+i)%p.across
		end := min(i+p.across-first, int(run.Count))
		var high []byte
		if run.Depth > 8 {
			high = bytes[1][i:end]
		}
		plane.Gather(bytes[0][i:end], high, p.x+first*p.step, p.y+row*p.step, p.step)
		i = end
	}
	clear(bytes[0][run.Count:run.Bits()])
	clear(bytes[1][run.Count:run.Bits()])
}
