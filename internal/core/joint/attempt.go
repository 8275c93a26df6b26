package joint

import (
	"slices"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/ladder"
)

// patience is the number of sweeps without progress after which a search gives up on a rung.
const patience = 16

// A trial is one codeword at one rung.
type trial struct {
	codeword
	family, rung int
	syndromes    []uint64
	// word is the outcome. It is nil unless it meets the syndromes.
	word   []uint64
	status [kernel.StatusWords]uint32
}

func (t *trial) solve() { t.word = ladder.Get(t.family, t.columns).Solve(t.syndromes) }

// supply gets the trials' syndromes: those that they ask for from a live feed,
// and otherwise whatever the stream holds.
func (d *decoder) supply(trials []*trial) error {
	feed := d.job.Feed
	if !feed.Live() {
		for _, t := range trials {
			held := feed.Rungs[t.index]
			t.family, t.rung, t.syndromes = held.Family, len(held.Syndromes), held.Syndromes
		}
		return nil
	}
	requests := make([]*ladder.Trial, len(trials))
	for i, t := range trials {
		requests[i] = &ladder.Trial{Index: t.index}
		requests[i].Family, requests[i].Rung = t.family, t.rung
	}
	syndromes, err := feed.Syndromes(requests)
	for i := range syndromes {
		trials[i].syndromes = syndromes[i]
	}
	return err
}

// attempt decodes the trials from a fresh start. If the wave learns, they must be all of its codewords.
func (d *decoder) attempt(w *wave, trials []*trial) error {
	if err := d.supply(trials); err != nil {
		return err
	}
	if w.learned {
		d.choose(d.settledAt)
		d.blend(w)
		w.learned = false
	}
	var open []*trial
	for _, t := range trials {
		if t.word = nil; t.rung == t.columns {
			t.solve()
		} else {
			open = append(open, t)
		}
	}
	if w.learns && len(open) < len(trials) {
		// Codewords at the top rung give no evidence.
		d.queue.Write(d.evidenceAt, make([]byte, d.waves[w.index].length()*kernel.EvidenceBytes))
	}
	together := d.batch
	if w.learns {
		together = len(trials)
	}
	for batch := range slices.Chunk(open, together) {
		if err := d.iterate(w, batch); err != nil {
			return err
		}
	}
	return nil
}

// iterate runs EM: rounds of belief propagation are its M-step.
func (d *decoder) iterate(w *wave, trials []*trial) error {
	var next, resumed round
	edges := make([]int64, len(trials))
	for i, t := range trials {
		symbols, propagate := d.jobs(w, t, d.codewordsAt[i])
		next.add(*symbols, *propagate)
		symbols.Fresh, propagate.Fresh = 0, 0
		resumed.add(*symbols, *propagate)
		edges[i] = int64(propagate.Edges) * kernel.Lanes
	}

	for iteration := range d.iterations {
		if w.learns && iteration > 0 {
			d.estimate(w)
		}
		for range d.rounds {
			next.launch(d.queue)
			next = resumed
		}
		for i, t := range trials {
			d.queue.Read(d.codewordsAt[i].Status, engine.Bytes(t.status[:]))
		}
		if err := d.queue.Wait(); err != nil {
			return err
		}
		// Coupled codewords fail together.
		if !anyIs(trials, kernel.Running) || w.learns && anyIs(trials, kernel.Stalled) {
			break
		}
	}

	for i, t := range trials {
		d.result.EdgeUpdates += int64(t.status[kernel.StatusSweeps]) * edges[i]
		if t.status[kernel.StatusOutcome] == kernel.Converged {
			t.word = make([]uint64, t.columns)
			d.queue.Read(d.codewordsAt[i].Word, engine.Bytes(t.word))
		}
	}
	return d.queue.Wait()
}

func anyIs(trials []*trial, outcome uint32) bool {
	return slices.ContainsFunc(trials, func(t *trial) bool { return t.status[kernel.StatusOutcome] == outcome })
}

// A round updates the symbol nodes, and then sweeps the checks and bits.
type round struct{ symbols, propagate []engine.Job }

func (r *round) add(symbols kernel.Symbols, propagate kernel.Propagate) {
	r.symbols, r.propagate = append(r.symbols, &symbols), append(r.propagate, &propagate)
}

func (r *round) launch(q engine.Queue) {
	q.Launch(r.symbols...)
	q.Launch(r.propagate...)
}

// jobs loads a trial's code, and returns the jobs of its first round.
func (d *decoder) jobs(w *wave, t *trial, memory ladder.Slot) (*kernel.Symbols, *kernel.Propagate) {
	propagate := memory.Load(d.queue, ladder.Get(t.family, t.columns), t.syndromes)
	propagate.Sweeps, propagate.Limit = int32(d.sweeps), kernel.Certain // the symbol update needs the priors unclamped
	if d.job.Feed.Live() && !d.asPublished() {
		propagate.Patience = patience
	}
	before, components := t.groups.first-d.waves[w.index].first, d.components(w.band)
	return &kernel.Symbols{
		Mixtures: d.mixturesAt.Plus(before * components * kernel.ComponentBytes), Components: int32(components),
		SlotGroups: int32(t.groups.length()), Planes: int32(w.planes),
		Prior: memory.Prior, Posterior: memory.Posterior, Status: memory.Status,
		Evidence: d.evidenceAt.Plus(before * kernel.EvidenceBytes), Fresh: 1,
	}, propagate
}
