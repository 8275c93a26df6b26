package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/internal/core/model"
	"github.com/parallax/parallax/internal/core/progressive"
	"github.com/parallax/parallax/internal/core/scheme"
)

// Live implements scheme.Reader for one tile of a camera that is elsewhere, where every word
// and every round trip is paid for.
type Live struct {
	progressive.Scheme
	// History is read and then updated. Until it has a frame, Similar is read in its place.
	History, Similar *History
	// Alignments are the reference's, by level. If there are none, they are found.
	Alignments []progressive.Alignment
	// Prompt asks ahead for what later codewords will need. That costs a few percent more words, and saves most round trips.
	Prompt bool
}

// What a round trip is worth. A backlog's frames share theirs.
const (
	thriftyWords     = 1.5
	promptShare      = 0.002 // of the tile's words at full rate
	leastPromptWords = 16
)

// A puller is a climber that cannot come down.
type puller struct {
	climber
	Live
	forecaster *forecaster
	// price is the words that a round trip is worth.
	price float64
	// begun tells which codewords have had their priors, and so need no forecast.
	begun []bool
}

// Decode implements scheme.Reader.
func (l Live) Decode(ctx context.Context, job *scheme.Job) (*scheme.Result, error) {
	p := scheme.Kept[puller](job.Scratch)
	s := &p.schedule
	defer func() { s.Job, s.Queue, p.Live = nil, nil, Live{} }()
	s.Job, s.Model, s.Planes, s.Alignments, p.series, p.Live = job, model.Released(job.Effort), p, p, l.Series(job.Effort), l
	p.alignments.Reset(job)
	if err := s.Run(ctx); err != nil {
		return nil, err
	}
	l.History.keep(p.forecaster.finish())
	return p.conclude(), nil
}

// Alignment implements progressive.AlignmentSource. A previous frame's motion is its own, so that is always measured.
func (p *puller) Alignment(s *progressive.Schedule, source model.Source, level int) (progressive.Alignment, error) {
	if source != model.Reference || len(p.Alignments) != s.Levels {
		return p.alignments.Alignment(s, source, level)
	}
	p.alignments.Alignments[source][level] = p.Alignments[level]
	return p.Alignments[level], nil
}

// Start implements progressive.PlaneSource.
func (p *puller) Start(s *progressive.Schedule) {
	p.climber.Start(s)
	p.begun = make([]bool, len(s.Feed.Rungs))
	var before *record
	if p.Prompt { // a backlog's frames need not be alike
		before = cmp.Or(p.History.recall(s.Depths), p.Similar.recall(s.Depths))
	}
	if p.forecaster, p.price = newForecaster(p.Codewords(s.Shape), s.Depths, before), thriftyWords; p.Prompt {
		p.price = max(promptShare*float64(p.forecaster.columns()), leastPromptWords)
	}
}

// Base implements progressive.PlaneSource. The first request is for every channel's base.
func (p *puller) Base(s *progressive.Schedule, step *progressive.Step) ([]uint64, error) {
	if step.First == 0 {
		var bases []*ladder.Trial
		for _, depth := range s.Depths {
			for range depth {
				p.begun[len(bases)] = true
				bases = append(bases, p.trial(len(bases), ladder.Regular, int(step.Pass.Columns)))
			}
		}
		if err := p.ask(s.Feed, bases); err != nil {
			return nil, err
		}
	}
	return p.climber.Base(s, step)
}

// Pass implements progressive.PlaneSource.
func (p *puller) Pass(s *progressive.Schedule, step *progressive.Step) error {
	s.Predict(step)
	s.Deal(step)
	for plane := range step.Depth {
		if err := p.pullPlane(s, step, plane); err != nil {
			return err
		}
	}
	return nil
}

func (p *puller) pullPlane(s *progressive.Schedule, step *progressive.Step, plane int) error {
	numbers := slices.Collect(step.Numbers())
	count := len(numbers)
	words := func(measured uint32) float64 {
		return min(float64(p.series.Need(int(step.Pass.Columns), int(measured/kernel.BitUnit)))/kernel.Lanes, float64(step.Pass.Columns))
	}
	measures, err := p.loadPriors(s, step, plane)
	if err != nil {
		return err
	}
	expected, needed := make([]float64, count), make([]float64, count)
	codewords, climbs := make([]int, count), make([]climb, count)
	for i, m := range measures {
		codewords[i], expected[i] = step.Codeword(plane, numbers[i]), words(m.entropy)
		climbs[i] = climb{codeword: codewords[i], slot: p.slots[numbers[i]], estimate: p.forecaster.weigh(codewords[i], expected[i]), failed: -1}
		p.begun[codewords[i]] = true
	}
	if err := p.decode(s, climbs); err != nil {
		return err
	}
	for i, c := range climbs {
		s.Feed.Settle(c.Index, c.Family, c.Rung, c.Word)
		s.Queue.Write(s.Words(step, plane, numbers[i]), engine.Bytes(c.Word))
	}
	if measures, err = p.measure(s, step, plane); err != nil {
		return err
	}
	for i, m := range measures {
		if needed[i] = max(words(m.information), float64(climbs[i].failed)); s.MeasureIdeal {
			p.result.IdealBits += float64(m.information) / kernel.BitUnit
		}
	}
	p.forecaster.learn(codewords, expected, needed)
	return nil
}

// A climb is the attempts on one codeword.
type climb struct {
	codeword int
	slot     ladder.Slot
	*ladder.Trial
	estimate
	// failed is the last rung that failed, or −1.
	failed, failures int
}

func (c *climb) done() bool { return c.Trial != nil && c.Word != nil }

// decode tries the words at hand where they stand a chance, and asks for more until the codewords decode.
func (p *puller) decode(s *progressive.Schedule, climbs []climb) error {
	for {
		var ready, short []*ladder.Trial
		for i := range climbs {
			if c := &climbs[i]; !c.done() {
				var held bool
				if c.Trial, held = p.next(s.Feed, c); held {
					ready = append(ready, c.Trial)
				} else {
					short = append(short, c.Trial)
				}
				c.Slot = c.slot
			}
		}
		if len(ready) == 0 && len(short) == 0 {
			return nil
		}
		if len(ready) == 0 { // otherwise they go first, so that their failures share the round trip
			if err := p.ask(s.Feed, short); err != nil {
				return err
			}
			ready = short
		}
		rungs := make([]int, len(ready))
		for i, t := range ready {
			rungs[i] = t.Rung
		}
		if err := ladder.Climb(s.Queue, s.Feed, p.series.Effort(), ready); err != nil {
			return err
		}
		for i, t := range ready {
			if p.result.EdgeUpdates += t.EdgeUpdates; t.Word == nil {
				c := &climbs[slices.IndexFunc(climbs, func(c climb) bool { return c.Trial == t })]
				c.failed, c.failures = rungs[i], c.failures+1
			}
		}
	}
}

// next returns a codeword's next attempt, and whether its words are at hand.
func (p *puller) next(feed *scheme.Feed, c *climb) (t *ladder.Trial, held bool) {
	// Words that fall this many deviations short are not worth an attempt, and that many failures mean a bad estimate.
	const hopeless, patience = 1.5, 3
	family, rung, asked := feed.Held(c.codeword)
	if asked && rung > c.failed && float64(rung) >= c.words-hopeless*c.deviation {
		return p.trial(c.codeword, family, rung), true
	}
	z := c.margin(p.price)
	stride := max(max(z, 0.5)*c.deviation, 1)
	if p.Prompt {
		stride *= math.Exp2(float64(c.failures - 1))
	} else {
		stride *= math.Pow(1.5, float64(max(c.failures-patience, 0)))
	}
	words := c.words + z*c.deviation
	if c.failures > 0 {
		words = max(words, float64(c.failed)+stride)
	}
	return p.raised(feed, c.codeword, words), false
}

// raised returns an attempt with about that many words, which keeps those at hand if it can.
func (p *puller) raised(feed *scheme.Feed, codeword int, words float64) *ladder.Trial {
	columns := p.forecaster.codewords[codeword].Columns
	rung := int(min(max(math.Round(words), 0), float64(columns)))
	family, held, asked := feed.Held(codeword)
	// A family that is used far above its rate often fails right up to the top.
	if outgrown := rung > ladder.BaseRung(family, columns)*13/8+4 && rung < columns/2; asked && held > 0 && !outgrown {
		return p.trial(codeword, family, max(rung, held))
	}
	if rung = max(rung, held); !p.series.IsWorthDecoding(columns, rung) {
		rung = columns
	}
	return p.trial(codeword, p.series.Suited(columns, rung), rung)
}

func (p *puller) trial(codeword, family, rung int) *ladder.Trial {
	return &ladder.Trial{Search: ladder.FixedSearch(p.forecaster.codewords[codeword].Columns, family, rung), Index: codeword}
}

// ask makes one round trip for the words of some trials, and if prompt for those that later codewords seem to lack.
func (p *puller) ask(feed *scheme.Feed, trials []*ladder.Trial) error {
	const (
		// With a margin below leastMargin, it is cheaper to wait for a codeword's priors.
		leastMargin = 0.7
		// slack keeps forecasts that only waver from adding words at each round trip.
		slack = 0.7
	)
	f := p.forecaster
	trials = trials[:len(trials):len(trials)]
	for codeword, end := 0, f.horizon(trials[0].Index); codeword < end && p.Prompt; codeword++ {
		if p.begun[codeword] {
			continue
		}
		e := f.foretell(codeword)
		z := e.margin(p.price)
		_, held, asked := feed.Held(codeword)
		if z < leastMargin || asked && float64(held) >= e.words+(z-slack)*e.deviation {
			continue
		}
		if trials = append(trials, p.raised(feed, codeword, e.words+z*e.deviation)); !asked {
			f.foretold[codeword] = e
		}
	}
	_, err := feed.Syndromes(slices.SortedFunc(slices.Values(trials), func(a, b *ladder.Trial) int { return a.Index - b.Index }))
	return err
}
