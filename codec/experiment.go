package codec

import (
	"context"
	"errors"
	"fmt"
	"image"

	"github.com/parallax/parallax/internal/core/joint"
	"github.com/parallax/parallax/internal/core/scheme"
	"github.com/parallax/parallax/raster"
)

// A System is one of the three decoders of Varodayan et al. (2007).
type System uint8

// The systems.
const (
	Learning       System = iota // estimates the disparity as it decodes
	Oracle                       // is told each block's least-squares shift
	NoCompensation               // takes every shift to be zero
)

// An Experiment is a variant of the joint scheme's decoder. Its zero value is the one that streams use.
type Experiment struct {
	System System
	// Paper selects the published settings: one wave, whole shifts with a prior
	// of 0.75 on zero, Laplacian noise of known variance, the regular code in
	// PaperSteps steps, and 150 iterations.
	Paper bool
	// IndependentBlocks turns off the diffusion between blocks, as Paper also does.
	IndependentBlocks bool
	// Watch is a pixel whose block fills Outcome.Trace, with Paper and Learning.
	Watch image.Point
}

// An Outcome is what an Experiment measured.
type Outcome struct {
	// Rate is the syndrome bits a pixel, with no headers or checksums.
	Rate float64
	// Bound is the entropy of the oracle's residual, in bits a pixel.
	Bound float64
	// Sweeps is the mean number over the codewords that needed any.
	Sweeps float64
	// OracleShifts holds each 8×8 block's least-squares shift, row by row.
	OracleShifts []int
	// Trace holds the probabilities of the watched block's shifts, from the least, at each iteration.
	Trace [][]float64
}

// PaperSteps is the number of rates in the paper's code.
const PaperSteps = joint.PaperSteps

// Measure finds the rate at which an experiment decodes img. Both views must be
// 8-bit gray and of one size. Of the options it uses Engine, and Range, which it needs.
func Measure(ctx context.Context, img, ref image.Image, e Experiment, o Options) (*Outcome, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	if err := e.check(o.Range); err != nil {
		return nil, err
	}
	var views [2]*raster.Image
	for i, view := range []image.Image{img, ref} {
		m, err := canonical(view)
		if err != nil {
			return nil, err
		}
		if views[i] = m; m == nil || m.Channels != 1 || m.MaxVal != 255 || m.Width != views[0].Width || m.Height != views[0].Height {
			return nil, fmt.Errorf("an experiment needs two 8-bit gray views of one size, and one is %v", m)
		}
	}
	reference := make([]uint16, len(views[1].Pix))
	for i, v := range views[1].Pix {
		reference[i] = uint16(v) << (scheme.ReferenceBits - 8)
	}
	job := &scheme.Job{
		Shape:     scheme.Shape{Width: views[0].Width, Height: views[0].Height, Depths: []int{8}},
		Reference: scheme.Reference{Width: views[0].Width, Height: views[0].Height, Channels: [][]uint16{reference}},
		Engine:    o.engine(), Range: o.Range,
		Out: [][]uint16{make([]uint16, len(reference))},
	}
	decoder, err := joint.NewExperiment(job, views[0].Pix)
	if err != nil {
		return nil, err
	}
	var outcome Outcome
	outcome.OracleShifts, outcome.Bound = decoder.BestShifts()
	e.adjust(decoder)
	outcome.Rate, err = decoder.Run(ctx, func(words [][]uint64) *scheme.Feed {
		camera := &Camera{words: words}
		return &scheme.Feed{Rungs: make([]scheme.Rung, len(words)), Fetch: func(requests []scheme.Request) ([]byte, error) { return fetch(ctx, camera, 0, requests) }}
	})
	if err != nil {
		return nil, err
	}
	outcome.Sweeps, outcome.Trace = decoder.Sweeps(), decoder.Trace()
	return &outcome, nil
}

func (e Experiment) check(shifts *Range) error {
	switch {
	case shifts == nil:
		return errors.New("an experiment needs a range of shifts")
	case e.System > NoCompensation:
		return fmt.Errorf("there is no system %d", e.System)
	case e.Paper && (shifts.Min > 0 || shifts.Max < 0):
		return fmt.Errorf("the paper's prior needs a range that includes 0, not %s", shifts)
	}
	return nil
}

func (e Experiment) adjust(decoder *joint.Experiment) {
	if e.IndependentBlocks {
		decoder.IsolateBlocks()
	}
	if e.System == NoCompensation {
		decoder.IgnoreShifts()
	}
	if e.Paper {
		decoder.FollowPaper(e.Watch)
	}
	if e.System != Learning {
		decoder.TellShifts()
	}
}
