package joint

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/scheme"
	"github.com/parallax/parallax/raster"
)

// shifts are the candidates that a block chooses from: least + c/steps.
type shifts struct{ least, most, steps int }

func newShifts(r raster.Range, width, finestCandidates int) (shifts, error) {
	// Further shifts would only repeat the reference's edge.
	s := shifts{min(max(r.Min, 1-width), width-1), min(max(r.Max, 1-width), width-1), 4}
	for s.steps > 1 && s.count() > finestCandidates {
		s.steps /= 2
	}
	if s.least > s.most || s.count() > kernel.MaxDepth {
		return s, fmt.Errorf("the range %d:%d must hold from 1 to %d shifts for the joint scheme", r.Min, r.Max, kernel.MaxDepth)
	}
	return s, nil
}

func (s shifts) count() int { return (s.most-s.least)*s.steps + 1 }

// stride is the length of a row of a lookup.
func (s shifts) stride(width int) int { return (width+1)*s.steps + s.count() }

// lookupLength includes the samples that only pad a volume's last site.
func (s shifts) lookupLength(shape scheme.Shape) int {
	return (shape.Height*s.stride(shape.Width) + kernel.VolumeDepth(s.count()) + 1) &^ 1
}

func (s shifts) parameters() []byte {
	return binary.AppendUvarint(binary.AppendVarint(nil, int64(s.least)), uint64(s.most-s.least))
}

var errParameters = fmt.Errorf("%w: its range of shifts is malformed", scheme.ErrUndecodable)

func parseRange(parameters []byte, width int) (raster.Range, error) {
	least, n := binary.Varint(parameters)
	if n <= 0 {
		return raster.Range{}, errParameters
	}
	extent, m := binary.Uvarint(parameters[n:])
	if m <= 0 || n+m != len(parameters) || extent >= kernel.MaxDepth || least <= -int64(width) || least >= int64(width)-int64(extent) {
		return raster.Range{}, errParameters
	}
	return raster.Range{Min: int(least), Max: int(least) + int(extent)}, nil
}

// interpolation has the weights, in 128ths, of pixels x−1 to x+2 for each quarter of a pixel past x.
var interpolation = [4][4]int{{0, 128, 0, 0}, {-9, 111, 29, -3}, {-8, 72, 72, -8}, {-3, 29, 111, -9}}

// lookup lays out one channel of the reference as kernel.Lookup describes, in the channel's own levels.
func (s shifts) lookup(job *scheme.Job, channel int) []uint16 {
	stride, depth := s.stride(job.Width), job.Depths[channel]
	samples := make([]uint16, s.lookupLength(job.Shape))
	pixels := (stride + s.steps - 1) / s.steps
	padded := make([]int, pixels+3)
	shift := scheme.ReferenceBits + 7 - depth
	for y := range job.Height {
		source := job.Reference.Row(channel, y)
		for i := range padded {
			padded[i] = int(source[min(max(job.Reference.Left+i+s.least-2, 0), len(source)-1)])
		}
		row := samples[y*stride:][:stride]
		for phase := range s.steps {
			w := interpolation[phase*4/s.steps]
			for x, i := 0, phase; i < stride; x, i = x+1, i+s.steps {
				p := padded[x:][:4]
				sum := w[0]*p[0] + w[1]*p[1] + w[2]*p[2] + w[3]*p[3]
				row[i] = uint16(min(max((sum+1<<shift/2)>>shift, 0), 1<<depth-1))
			}
		}
	}
	return samples
}

// flatLookup stands in for a channel that the reference lacks: the median of some of the channel's samples.
func (s shifts) flatLookup(shape scheme.Shape, samples []uint16) []uint16 {
	slices.Sort(samples)
	return slices.Repeat(samples[len(samples)/2:][:1], s.lookupLength(shape))
}
