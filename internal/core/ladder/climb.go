package ladder

import (
	"slices"
	"sync"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
)

// A Trial is a codeword whose priors are in its slot, and the search for its rung.
type Trial struct {
	Search
	Slot Slot
	// Index names the codeword to the Supply.
	Index int
	// Word is the decoded codeword, once the search is done, and Sweeps what it took, or else what the last failure did.
	Word   []uint64
	Sweeps int
	// EdgeUpdates counts the work of all attempts.
	EdgeUpdates int64
}

// A Supply is the far end of the feedback channel.
type Supply interface {
	// Syndromes returns, for each trial, the first Rung syndrome words of its Family.
	Syndromes(trials []*Trial) ([][]uint64, error)
	// Accepts reports whether a word that meets its syndrome is the right one.
	Accepts(index int, word []uint64) bool
}

// Climb finishes the trials' searches, all in step. Every attempt starts
// afresh, so a decoder that is told the rung repeats the one that succeeded.
// Each family is decoded by the kernel of its own format.
func Climb(q engine.Queue, supply Supply, effort Effort, trials []*Trial) error {
	return ClimbInTurn(q, supply, effort, trials, nil)
}

// ClimbInTurn is Climb for trials whose Slot has only a Prior: they take turns in the slots, if there are any.
// However many they are, it waits once for each attempt of the longest search.
func ClimbInTurn(q engine.Queue, supply Supply, effort Effort, trials []*Trial, slots []Slot) error {
	loader := loaders.Get().(*Loader)
	defer loaders.Put(loader)
	for trials = slices.Clone(trials); len(trials) > 0; trials = slices.DeleteFunc(trials, (*Trial).Done) {
		syndromes, err := supply.Syndromes(trials)
		if err != nil {
			return err
		}
		attempts := make([]attempt, len(trials))
		var turn []*attempt
		for i, t := range trials {
			a, code, slot := &attempts[i], loader.Get(t.Family, t.columns), t.Slot
			if a.word = make([]uint64, t.columns); t.Rung == t.columns {
				code.SolveInto(a.word, syndromes[i])
				continue
			}
			if len(slots) > 0 {
				slot = slots[len(turn)]
				slot.Prior = t.Slot.Prior
			}
			a.job, a.original = loader.Load(q, slot, code, syndromes[i], t.Bound(effort)), t.Family < OriginalCount
			if a.original {
				a.job.Limit = originalLimit(t.columns, t.Rung)
			}
			if turn = append(turn, a); len(turn) == len(slots) {
				launch(q, turn)
				turn = turn[:0]
			}
		}
		launch(q, turn)
		if err := q.Wait(); err != nil {
			return err
		}
		for i, t := range trials {
			attempts[i].record(t, supply)
		}
	}
	return nil
}

var loaders = sync.Pool{New: func() any { return new(Loader) }}

// An attempt is one try at one rung. At the top rung its job is empty.
type attempt struct {
	job      kernel.SumProduct
	original bool // the job is for format 1's kernel
	word     []uint64
	status   [kernel.StatusWords]uint32
}

// launch queues attempts that are in different slots, and the reads that free those.
func launch(q engine.Queue, attempts []*attempt) {
	var jobs, originalJobs []engine.Job
	for _, a := range attempts {
		if a.original {
			originalJobs = append(originalJobs, &a.job.Propagate)
		} else {
			jobs = append(jobs, &a.job)
		}
	}
	q.Launch(originalJobs...)
	q.Launch(jobs...)
	for _, a := range attempts {
		q.Read(a.job.Word, engine.Bytes(a.word))
		q.Read(a.job.Status, engine.Bytes(a.status[:]))
	}
}

func (a *attempt) record(t *Trial, supply Supply) {
	sweeps := int(a.status[kernel.StatusSweeps])
	t.EdgeUpdates += int64(sweeps) * int64(a.job.Edges) * kernel.Lanes
	decoded := a.job.Columns == 0 || a.status[kernel.StatusOutcome] == kernel.Converged && supply.Accepts(t.Index, a.word)
	if decoded {
		t.Word, t.Sweeps = a.word, sweeps
	} else if t.Word == nil {
		t.Sweeps = sweeps
	}
	t.RecordSweeps(decoded, sweeps)
}
