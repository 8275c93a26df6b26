package cpu

import (
	"math"
	"slices"

	"github.com/parallax/parallax/internal/core/kernel"
)

func init() { resampler{alignStep, interpolateRow}.register(Plain) }

// A resampler holds the two filters of kernel.Resample. Both work in whole steps of MisalignmentStep pixels.
type resampler struct {
	// align filters one step down the rows that start at those indices.
	align func(out, in []uint16, rows *[8]int, filter *[8]int16, exposure kernel.Exposure)
	// interpolate fills out from a row that starts three pixels early.
	interpolate func(out, padded []uint16)
}

func alignStep(out, in []uint16, rows *[8]int, filter *[8]int16, exposure kernel.Exposure) {
	for x := range kernel.MisalignmentStep {
		sum := 1 << (kernel.FilterBits - 1)
		for tap, weight := range filter {
			sum += int(weight) * int(in[rows[tap]+x])
		}
		out[x] = uint16(min(max(exposure.Apply(sum>>kernel.FilterBits), 0), math.MaxInt16))
	}
}

func interpolateRow(out, padded []uint16) {
	for i := range out {
		sum := 1 << (kernel.FilterBits - 1)
		for tap, weight := range kernel.PhaseFilter(i % kernel.Phases) {
			sum += int(weight) * int(padded[i/kernel.Phases+tap])
		}
		out[i] = uint16(min(max(sum>>kernel.FilterBits, 0), math.MaxInt16))
	}
}

func resampleBands(j *kernel.Resample) int { return bands(int(j.Height), int(j.Width), 1<<15) }

func (r resampler) register(tier Tier) { registerParts(tier, resampleBands, r.resample) }

type resampleScratch struct {
	padded      []uint16
	coordinates []int
	rows        [8]int
	tail        [kernel.Phases * kernel.MisalignmentStep]uint16
}

var resampleScratches pool[resampleScratch]

func (r resampler) resample(m *machine, j *kernel.Resample, part int) {
	const before = 3
	width, height := int(j.Width), int(j.Height)
	// The last step of a row reads into the next, or past the last.
	in, out := view[uint16](m, j.In, width*height+kernel.MisalignmentStep), view[uint16](m, j.Out, kernel.Phases*width*height)
	s := resampleScratches.take()
	defer resampleScratches.Put(s)
	s.padded, s.coordinates = slices.Grow(s.padded[:0], width+3*kernel.MisalignmentStep)[:width+3*kernel.MisalignmentStep], s.coordinates[:0]
	for x := 0; x < width; x += kernel.MisalignmentStep {
		s.coordinates = append(s.coordinates, kernel.MisalignmentCoordinate(x, width))
	}
	whole := width &^ (kernel.MisalignmentStep - 1)
	for y, end := band(height, resampleBands(j), part); y < end; y++ {
		if j.Misalignment == (kernel.Misalignment{}) && j.Exposure == (kernel.Exposure{}) {
			copy(s.padded[before:], in[y*width:][:width])
		} else {
			r.alignRow(s, s.padded[before:], in, j, y)
		}
		fill(s.padded[:before], s.padded[before])
		fill(s.padded[before+width:][:8], s.padded[before+width-1])
		row := out[kernel.Phases*y*width:][:kernel.Phases*width]
		r.interpolate(row[:kernel.Phases*whole], s.padded)
		r.interpolate(s.tail[:], s.padded[whole:])
		copy(row[kernel.Phases*whole:], s.tail[:])
	}
}

func (r resampler) alignRow(s *resampleScratch, out, in []uint16, j *kernel.Resample, y int) {
	width, height := int(j.Width), int(j.Height)
	misalignment, last := j.Misalignment.Row(kernel.MisalignmentCoordinate(y, height)), math.MinInt
	for step, u := range s.coordinates {
		rise := misalignment.At(u)
		if rise>>4 != last {
			last = rise >> 4
			for tap := range s.rows {
				s.rows[tap] = min(max(y+last+tap-3, 0), height-1) * width
			}
		}
		r.align(out[step*kernel.MisalignmentStep:], in[step*kernel.MisalignmentStep:], &s.rows, &kernel.InterpolationFilter[rise&15], j.Exposure)
	}
}
