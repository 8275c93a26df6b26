package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/ladder"
)

// A score sums what codewords cost.
type score struct{ bits, information, excess, edgeUpdates float64 }

func (s *score) add(t score) {
	*s = score{s.bits + t.bits, s.information + t.information, s.excess + t.excess, s.edgeUpdates + t.edgeUpdates}
}

// cost trades rate for time, at a price in bits for an edge update.
func (s score) cost(price float64) float64 { return (s.excess + price*s.edgeUpdates) / s.bits }

// A meter runs the real decoder. The CPU's queue does everything at once and cannot fail.
type meter struct {
	q      engine.Queue
	slot   ladder.Slot
	loader ladder.Loader
}

// attempt reports whether the sample, whose priors are in the slot, decodes at a rung.
func (m *meter) attempt(code *ladder.Code, s sample, rung int, effort ladder.Effort) (decoded bool, edgeUpdates float64) {
	syndromes, word, status := make([]uint64, code.Columns), make([]uint64, code.Columns), [kernel.StatusWords]uint32{}
	code.Syndromes(syndromes, s.word)
	job := m.loader.Load(m.q, m.slot, code, syndromes[:rung], effort)
	m.q.Launch(&job)
	m.q.Read(m.slot.Word, engine.Bytes(word))
	m.q.Read(m.slot.Status, engine.Bytes(status[:]))
	return status[kernel.StatusOutcome] == kernel.Converged && slices.Equal(word, s.word),
		float64(status[kernel.StatusSweeps]) * float64(job.Edges) * kernel.Lanes
}

// measure finds the lowest rung at which each sample decodes, starting from a guess at the excess in a long one.
func (m *meter) measure(suited func(columns, rung int) ladder.Design, samples []sample, effort ladder.Effort, guess float64) (total score) {
	for _, s := range samples {
		columns := len(s.word)
		m.q.Write(m.slot.Prior, engine.Bytes(s.priors))
		expected := s.information/kernel.Lanes + guess*float64(columns) + 0.5
		search := ladder.NewSearch(columns, ladder.Regular, int(math.Round(expected)), ladder.SearchOptions{Step: 1})
		var built ladder.Design
		var code *ladder.Code
		var updates float64
		for !search.Done() {
			if search.Rung == columns {
				search.Record(true)
				continue
			}
			if d := suited(columns, search.Rung); d != built {
				built, code = d, d.Build(columns)
			}
			effort.Sweeps = int32(built.Sweeps)
			decoded, work := m.attempt(code, s, search.Rung, effort)
			if decoded {
				updates = work
			}
			search.Record(decoded)
		}
		total.add(score{float64(len(s.priors)), s.information, float64(search.Rung*kernel.Lanes) - s.information, updates})
	}
	return total
}

// calibrate measures what a series loses at each anchor, in long and in short codewords.
func (m *meter) calibrate(p *plan, designs []ladder.Design, r *rand.Rand) (losses []ladder.Loss) {
	suited := func(columns, rung int) ladder.Design { return designs[p.band(columns, rung)] }
	for _, i := range p.anchors {
		served, guess := p.served(i)
		c := p.source.channel(max(served-guess, served/3))
		var scores [2]score
		for k, columns := range []int{ladder.LongColumns, ladder.ShortColumns} {
			samples := make([]sample, 60+100*k)
			for n := range samples {
				samples[n] = c.draw(r, columns-columns/8+r.IntN(columns/4))
			}
			scores[k] = m.measure(suited, samples, p.series.Effort(), guess)
		}
		long, short := scores[0], scores[1]
		units := func(part, whole float64) int { return int(math.Round(part / whole * ladder.LossUnit)) }
		losses = append(losses, ladder.Loss{Information: units(long.information, long.bits), Long: units(long.excess, long.bits), Short: units(short.excess, short.bits)})
	}
	return losses
}
