package joint

import (
	"slices"

	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/internal/core/scheme"
)

// searchFor returns the way to settle a wave's rungs. Streams record the
// outcome, so the searches may change between releases.
func (d *decoder) searchFor(w *wave) func(*wave, []*trial) error {
	switch {
	case !d.job.Feed.Live():
		return d.attempt
	case d.asPublished():
		return d.searchSteps
	case w.learns:
		return d.searchTogether
	}
	return d.searchApart
}

// A cohort is codewords that share a search: they succeed or fail together.
type cohort struct {
	ladder.Search
	trials []*trial
	best   []trial
	latest bool // whether the latest attempt was the best
}

// newCohort starts a search from a guess of the rung, in 1024ths of the columns.
func (d *decoder) newCohort(trials []*trial, guess, margin int) *cohort {
	columns, thrifty := trials[0].columns, d.job.Feed.Thrifty
	rung := min(columns*guess>>10, columns-1)
	family := ladder.Symbols.Suited(columns, rung)
	if thrifty {
		rung -= rung * margin >> 10
	}
	return &cohort{Search: ladder.NewSearch(columns, family, rung, ladder.SearchOptions{Thrifty: thrifty, Series: ladder.Symbols}), trials: trials}
}

// judge reports whether the latest attempt decoded, and if so keeps it as the best.
func (c *cohort) judge(feed *scheme.Feed) bool {
	c.latest = !slices.ContainsFunc(c.trials, func(t *trial) bool { return t.word == nil || !feed.Accepts(t.index, t.word) })
	if c.latest {
		c.best = c.best[:0]
		for _, t := range c.trials {
			c.best = append(c.best, *t)
		}
	}
	return c.latest
}

// restore puts the trials back to the best attempt, or leaves them undecoded if there is none.
func (c *cohort) restore() {
	for i, t := range c.trials {
		if t.word = nil; c.best != nil {
			*t = c.best[i]
		}
	}
}

// guess returns the rate that a wave should need, and how much lower it may be, in 1024ths.
func (d *decoder) guess(w *wave) (rate, margin int) {
	if d.expected == 0 {
		return 768, 256
	}
	const energyOfABit = kernel.EnergyUnit * 693 / 1000
	return min(int(d.expected)*1024/(energyOfABit*w.planes)*17/16+16, 1024), 80
}

// searchTogether finds one rung for codewords that the E-step couples.
func (d *decoder) searchTogether(w *wave, trials []*trial) error {
	rate, margin := d.guess(w)
	c := d.newCohort(trials, rate, margin)
	if err := d.climb(w, c); err != nil || c.latest {
		return err
	}
	// The next wave learns from this one's final state, which must be that of the recorded rungs.
	return d.attempt(w, trials)
}

// searchApart finds each codeword's own rung. They are alike, so the first leads, and the others start from its rung.
func (d *decoder) searchApart(w *wave, trials []*trial) error {
	rate, margin := d.guess(w)
	if len(trials) > 2 {
		leader := trials[0]
		if err := d.climb(w, d.newCohort(trials[:1], rate, margin)); err != nil {
			return err
		}
		rate, margin, trials = (leader.rung<<10+leader.columns-1)/leader.columns, 24, trials[1:]
	}
	cohorts := make([]*cohort, len(trials))
	for i := range cohorts {
		cohorts[i] = d.newCohort(trials[i:i+1], rate, margin)
	}
	return d.climb(w, cohorts...)
}

// climb finishes the cohorts' searches, all in step, and leaves each trial at its best.
// An attempt here is EM over several codewords, where ladder.Climb's is one launch for each.
func (d *decoder) climb(w *wave, cohorts ...*cohort) error {
	for open := slices.Clone(cohorts); len(open) > 0; open = slices.DeleteFunc(open, (*cohort).Done) {
		var trials []*trial
		for _, c := range open {
			for _, t := range c.trials {
				t.family, t.rung = c.Family, (c.Rung*t.columns+c.trials[0].columns/2)/c.trials[0].columns
			}
			trials = append(trials, c.trials...)
		}
		if err := d.attempt(w, trials); err != nil {
			return err
		}
		for _, c := range open {
			c.Record(c.judge(d.job.Feed))
		}
	}
	for _, c := range cohorts {
		if c.restore(); c.best == nil {
			return errUndecodable
		}
	}
	return nil
}
