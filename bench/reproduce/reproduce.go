// Package reproduce repeats the experiments of the two papers behind Parallax,
// and writes their tables and figures beside the published ones:
//
//   - Varodayan, Mavlankar, Flierl and Girod, "Distributed Grayscale Stereo Image
//     Coding with Unsupervised Learning of Disparity" (2007);
//   - Lee, Park and Lee, "A New Stereo Matching Algorithm Based on Bayesian Model".
package reproduce

import (
	"cmp"
	"context"
	"fmt"
	"image"

	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/stereo"
)

// Options say what to run on. The zero value uses generated scenes and the CPU.
type Options struct {
	Engine engine.Engine
	// Views, from left to right, replace the generated scenes: two, or an odd
	// number that are evenly spaced. The random dots are always generated.
	Views []image.Image
	// Range and Baseline describe the views as in stereo.Options.
	Range    *stereo.Range
	Baseline int
	// Truth, if not nil, scores the matchers on the views wherever Mask, if not nil, is true.
	Truth *stereo.Map
	Mask  []bool
	// Seed chooses the generated scenes and dots.
	Seed uint64
	// Trials is how many of those each experiment runs on. 0 means DefaultTrials.
	Trials int
	// Progress, if not nil, is told as each experiment starts.
	Progress func(experiment string)
}

// The default and the limit of Options.Trials.
const (
	DefaultTrials = 5
	MaxTrials     = 100
)

// A Report holds the results of the first trial, and leads to the others. They are the same on every engine.
type Report struct {
	// Generated is false if Options.Views took the place of the generated scenes.
	Generated bool
	// Coded is the view that Table I codes against each of the Pairs' references.
	Coded *image.Gray
	Pairs []Pair
	// Evolution is Figure 6, and Dots is Figures 7 and 8.
	Evolution Evolution
	Dots      Dots
	// Matches are the matching paper's Figures 3 and 4.
	Matches [2]Matches
	// Seed is Options.Seed.
	Seed uint64

	// seed is the first of those that this trial's scenes take.
	seed  uint64
	later []*Report
}

// Trials returns r and the later trials. With Options.Views, those hold only the experiments on random dots.
func (r *Report) Trials() []*Report { return append([]*Report{r}, r.later...) }

// viewTrials are those that have Table I, Figure 6 and the matching paper's Figure 4.
func (r *Report) viewTrials() []*Report {
	if r.Generated {
		return r.Trials()
	}
	return []*Report{r}
}

// Run does all the experiments.
func Run(ctx context.Context, o Options) (*Report, error) {
	const seedsPerTrial = 16
	if o.Trials = cmp.Or(o.Trials, DefaultTrials); o.Trials < 1 || o.Trials > MaxTrials {
		return nil, fmt.Errorf("the trials must be from 1 to %d, not %d", MaxTrials, o.Trials)
	}
	if o.Engine == nil {
		o.Engine = cpu.New(cpu.Options{})
	}
	trials := make([]*Report, o.Trials)
	for i := range trials {
		r := &Report{Generated: len(o.Views) == 0, Seed: o.Seed, seed: (o.Seed*MaxTrials + uint64(i)) * seedsPerTrial}
		trials[i] = r
		for _, experiment := range []struct {
			name    string
			onViews bool
			run     func(context.Context, Options) error
		}{
			// The user's views are matched first, which also checks them and bounds their shifts.
			{"matching views", true, r.matchViews},
			{"matching dots", false, r.matchDots},
			{"Table I and Figure 6", true, r.codeViews},
			{"Figures 7 and 8", false, r.codeDots},
		} {
			if experiment.onViews && !r.Generated && i > 0 {
				continue
			}
			if o.Progress != nil {
				o.Progress(fmt.Sprintf("%s, trial %d of %d", experiment.name, i+1, o.Trials))
			}
			if err := experiment.run(ctx, o); err != nil {
				return nil, err
			}
		}
	}
	trials[0].later = trials[1:]
	return trials[0], nil
}
