// Package joint is the scheme of Varodayan, Mavlankar, Flierl and Girod (2007):
// all bitplanes of a pixel are decoded together, while the decoder learns the
// disparity by expectation maximisation. docs/joint.md specifies it.
package joint

import (
	"context"

	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/internal/core/scheme"
)

// Scheme is the joint scheme, which is the same in every format.
type Scheme struct{}

// Codewords implements scheme.Scheme.
func (Scheme) Codewords(shape scheme.Shape) []scheme.Codeword {
	return newLayout(shape, streams.waveEnds).describe()
}

// Encode implements scheme.Scheme.
func (Scheme) Encode(shape scheme.Shape, planes []scheme.Plane, emit func(word []uint64)) {
	newLayout(shape, streams.waveEnds).encode(planes, emit)
}

// Series implements scheme.Scheme.
func (Scheme) Series(scheme.Effort) ladder.Series { return ladder.Symbols }

// Decode implements scheme.Scheme.
func (Scheme) Decode(ctx context.Context, job *scheme.Job) (*scheme.Result, error) {
	return decode(ctx, job, &streams)
}

// settings are the choices that experiments vary. Streams depend on each value in streams.
type settings struct {
	// waveEnds says after how many 64ths of the pixels each wave ends. With
	// more than one wave, the first is sent whole: its pixels are the pilots.
	waveEnds []int
	// learningWaves is the number of waves in which the E-step runs between sweeps.
	learningWaves int
	// Shifts are tried in quarters or halves of a pixel if that makes no more candidates than this.
	finestCandidates int

	// An attempt is iterations of EM. Each has rounds of one symbol update and some sweeps.
	iterations, rounds, sweeps int

	slope, outlier int32 // of kernel.Likelihoods
	diffuses       bool  // whether neighbouring blocks inform each other
	choices        int32 // of kernel.Shortlist

	// experiment is nil for real streams.
	experiment *Experiment
}

var streams = settings{
	waveEnds: []int{1, 4, 16, 64}, learningWaves: 2, finestCandidates: 128,
	iterations: 8, rounds: 6, sweeps: 2,
	slope: 512, outlier: 7 * kernel.EnergyUnit, diffuses: true, choices: 2,
}
