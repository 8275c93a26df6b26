package search

import (
	"context"
	"slices"

	"github.com/parallax/parallax/internal/core/model"
	"github.com/parallax/parallax/internal/core/progressive"
	"github.com/parallax/parallax/internal/core/scheme"
)

// An Appraisal is what a decoded frame says about pulling the next ones.
type Appraisal struct {
	// Offered are the sources that the frame had, and Pays those that were worth using.
	Offered, Pays model.Sources
	// Weights has the best for each subset of Offered.
	Weights [1 << model.SourceCount][]byte
	// Alignments has the reference's, by tile and level.
	Alignments [][]progressive.Alignment
}

// Appraise studies a frame with weights to choose from, which may be nil, and should not have been fitted on it.
func Appraise(ctx context.Context, f Frame, effort scheme.Effort, fitted *Fitted) (*Appraisal, error) {
	// A live decoder has to find the previous frame's motion, so that must save this share of the bits.
	const previousShare = 0.02
	// Fitted weights must save this share, since they may suit only the frames that they were fitted on.
	const fittedShare = 0.005
	st := Study{Model: model.Released(effort), Samples: trials(f.Sources, f.Points)}
	parameters, err := f.study(ctx, &st, f.Sources, nil)
	if err != nil {
		return nil, err
	}
	a := &Appraisal{Offered: f.Sources}
	for _, p := range parameters {
		a.Alignments = append(a.Alignments, slices.Clone(p.Alignments[model.Reference]))
	}
	var least float64
	for i, sample := range st.Samples {
		// Weights cost a link nothing, but sources are compared without them, as only some have been fitted.
		choice, _ := Chooser{}.cheapest(st.Model, []*Sample{sample}, nil)
		bits := sample.Bits(st.Model, choice.Weights)
		if a.Weights[sample.Sources] = choice.Weights; fitted != nil && fitted.Weights[sample.Sources] != nil && sample.Bits(st.Model, fitted.Weights[sample.Sources]) < bits*(1-fittedShare) {
			a.Weights[sample.Sources] = fitted.Weights[sample.Sources]
		}
		if sample.Sources.Has(model.Previous) {
			bits *= 1 + previousShare
		}
		if i == 0 || bits < least {
			a.Pays, least = sample.Sources, bits
		}
	}
	return a, nil
}
