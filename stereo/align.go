package stereo

import (
	"context"
	"math"

	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/model"
	"github.com/parallax/parallax/internal/core/progressive/search"
	"github.com/parallax/parallax/internal/core/scheme"
)

const (
	// The decoder's search is given views of at most this size, as it is when decoding.
	studiedPixels, studiedSide = 2 << 20, 8192
	// leastAlignedSide leaves it enough blocks.
	leastAlignedSide = 64
	// leastMoved rows are worth resampling for.
	leastMoved = 0.4
	// sampleShift widens a level to the decoder's samples.
	sampleShift = scheme.ReferenceBits - 8
)

// looksMisaligned is a quick test: little is confirmed, or in some quarter of
// the views, what is confirmed fits the row above or below clearly better than its own.
func (p preparation) looksMisaligned() bool {
	const samplesAcross, fewest = 48, 100
	r, g := p.rig, p.guide
	if min(r.width, r.height) < leastAlignedSide {
		return false
	}
	if g.confirmed() < leastTrusted {
		return true
	}
	own, other, spacing := r.views[r.reference()], r.views[r.checker()], r.checker()-r.reference()
	// Differences between rows do not depend on the exposure's offset.
	slope := func(v view, x, y int) int { return intensity(r.row(v, y+1)[x]) - intensity(r.row(v, y-1)[x]) }
	var quarters [4]struct {
		samples int
		misfits [3]int
	}
	for y := 2; y < r.height-2; y += r.height/samplesAcross + 1 {
		for x := 0; x < r.width; x += r.width/samplesAcross + 1 {
			pixel := y/2*g.width + x/2
			at := x - nearestShift(2*g.disparity(pixel)*spacing/r.baseline)
			if g.choices[pixel].lead() == 0 || at < 0 || at >= r.width {
				continue
			}
			q := &quarters[2*y/r.height*2+2*x/r.width]
			q.samples++
			for i := range q.misfits {
				gap := slope(own, x, y) - slope(other, at, y+i-1)
				q.misfits[i] += max(gap, -gap)
			}
		}
	}
	for _, q := range quarters {
		if q.samples >= fewest && 8*min(q.misfits[0], q.misfits[2]) < 7*q.misfits[1] {
			return true
		}
	}
	return false
}

// aligned returns the views with their rows in line with the reference's, and the most rows by which that moved one.
func (r *rig) aligned(ctx context.Context, e engine.Engine) (_ *rig, moved float64, _ error) {
	studied, factor := r, 1
	for ; studied.width*studied.height > studiedPixels || max(studied.width, studied.height) > studiedSide; factor *= 2 {
		studied = studied.halfHeight().halfWidth()
	}
	out := &rig{width: r.width, height: r.height, baseline: r.baseline}
	for i, v := range r.views {
		var (
			misalignment kernel.Misalignment
			err          error
		)
		if i != r.reference() {
			if misalignment, err = studied.findMisalignment(ctx, e.Parallelism(), i); err != nil {
				return nil, 0, err
			}
		}
		if misalignment == (kernel.Misalignment{}) {
			out.views = append(out.views, v)
			continue
		}
		for term := range misalignment {
			misalignment[term] *= int32(factor)
		}
		colours, err := r.rectified(ctx, e, v, misalignment)
		if err != nil {
			return nil, 0, err
		}
		out.addView(func(y int, row []uint32) { copy(row, colours[y*r.width:]) })
		moved = max(moved, r.largestRise(misalignment))
	}
	return out, moved, nil
}

// findMisalignment measures a view against the reference as the decoder does. That search runs on the CPU alone.
func (r *rig) findMisalignment(ctx context.Context, threads, partner int) (kernel.Misalignment, error) {
	known, guesses := make([]byte, r.width*r.height), make([]uint16, r.width*r.height)
	for y := range r.height {
		other := r.row(r.views[partner], y)
		for x, colour := range r.row(r.views[r.reference()], y) {
			known[y*r.width+x], guesses[y*r.width+x] = byte(intensity(colour)), uint16(intensity(other[x])<<sampleShift)
		}
	}
	study := search.Study{Model: model.Released(scheme.Default)}
	found, err := study.Tile(ctx, scheme.Job{
		Shape:     scheme.Shape{Width: r.width, Height: r.height, Depths: []int{8}, Tops: []int{math.MaxUint8}, Guides: [][]int{nil}},
		Engine:    cpu.New(cpu.Options{Threads: threads}),
		Known:     []scheme.Plane{{Pix: known, PixelBytes: 1, RowBytes: r.width}},
		Reference: scheme.Reference{Width: r.width, Height: r.height, Channels: [][]uint16{guesses}},
	})
	alignments := found.Alignments[model.Reference]
	if err != nil || len(alignments) == 0 || alignments[0].Transposed != 0 {
		return kernel.Misalignment{}, err
	}
	return alignments[0].Misalignment, nil
}

// rectified undoes a view's misalignment, and returns its colours with no border.
func (r *rig) rectified(ctx context.Context, e engine.Engine, v view, misalignment kernel.Misalignment) ([]uint32, error) {
	pixels := r.width * r.height
	// The kernel reads a step beyond the last row.
	samples, phases, colours := make([]uint16, (pixels+kernel.MisalignmentStep+1)&^1), make([]uint16, kernel.Phases*pixels), make([]uint32, pixels)
	var l engine.Layout
	job := &kernel.Resample{In: l.Alloc(2 * len(samples)), Out: l.Alloc(2 * len(phases)), Width: int32(r.width), Height: int32(r.height), Misalignment: misalignment}
	return colours, e.Run(ctx, l.Size(), func(q engine.Queue) error {
		clear(colours)
		for c := range channels {
			for y := range r.height {
				for x, colour := range r.row(v, y) {
					samples[y*r.width+x] = uint16(channel(colour, c) << sampleShift)
				}
			}
			q.Write(job.In, engine.Bytes(samples))
			q.Launch(job)
			q.Read(job.Out, engine.Bytes(phases))
			if err := q.Wait(); err != nil {
				return err
			}
			for i := range colours {
				colours[i] |= min((uint32(phases[kernel.Phases*i])+1<<(sampleShift-1))>>sampleShift, math.MaxUint8) << (8 * c)
			}
		}
		return nil
	})
}

// largestRise is in rows. It leaves out the view's rim, where the misalignment is extrapolated.
func (r *rig) largestRise(misalignment kernel.Misalignment) float64 {
	const parts, sixteenths = 6, 16
	largest := 0
	for y := 1; y < parts; y++ {
		for x := 1; x < parts; x++ {
			rise := misalignment.At(x*r.width/parts, y*r.height/parts, r.width, r.height)
			largest = max(largest, rise, -rise)
		}
	}
	return float64(largest) / sixteenths
}
