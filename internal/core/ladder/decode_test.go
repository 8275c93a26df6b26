package ladder

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
)

// A codeword has honest priors, and is its own Supply.
type codeword struct {
	word        []uint64
	priors      []int8
	information float64
	attempts    int
}

// wrongIn65536 is 65536/(1 + exp(size/8)), to within 2%, in integers so that frozen decodes are the same everywhere.
func wrongIn65536(size int) int {
	odds := 1 << 24
	for range size {
		odds = odds * 3615 >> 12
	}
	return int(int64(odds) << 16 / int64(odds+1<<24))
}

// newCodeword draws priors of which a share, in 512ths, is doubtful, and of the rest half are sure.
func newCodeword(r *random, columns, doubtful int) *codeword {
	c := &codeword{word: make([]uint64, columns), priors: make([]int8, columns*kernel.Lanes)}
	var wrong [kernel.MaxPrior + 1]int
	for size := range wrong {
		wrong[size] = wrongIn65536(size)
	}
	for i := range c.priors {
		size, bit := min(30+r.below(132), kernel.MaxPrior), r.below(2)
		if r.below(512) < doubtful {
			size = r.below(2 + (512-doubtful)/24)
		}
		if r.below(1<<16) < wrong[size] {
			size = -size
		}
		c.word[i/kernel.Lanes] |= uint64(bit) << (i % kernel.Lanes)
		c.priors[i] = int8(size * (1 - 2*bit))
		c.information += math.Log2(1 + math.Exp(-float64(size)/kernel.BeliefUnit))
	}
	return c
}

func (c *codeword) syndromes(family, rung int) []uint64 {
	all := make([]uint64, len(c.word))
	Get(family, len(all)).Syndromes(all, c.word)
	return all[:rung]
}

func (c *codeword) Syndromes(trials []*Trial) ([][]uint64, error) {
	c.attempts++
	return [][]uint64{c.syndromes(trials[0].Family, trials[0].Rung)}, nil
}

func (c *codeword) Accepts(_ int, word []uint64) bool { return slices.Equal(word, c.word) }

// decode makes one attempt with the priors that are in the slot.
func (c *codeword) decode(q engine.Queue, slot Slot, family, rung int, sweeps int32) (status [kernel.StatusWords]uint32, edges int32, decoded bool) {
	job, word := new(Loader).Load(q, slot, Get(family, len(c.word)), c.syndromes(family, rung), Effort{Sweeps: sweeps}), make([]uint64, len(c.word))
	q.Launch(&job)
	q.Read(slot.Word, engine.Bytes(word))
	q.Read(slot.Status, engine.Bytes(status[:]))
	return status, job.Edges, q.Wait() == nil && status[kernel.StatusOutcome] == kernel.Converged && c.Accepts(0, word)
}

func withSlot(t *testing.T, use func(q engine.Queue, slot Slot)) {
	t.Helper()
	var memory engine.Layout
	slot := NewSlot(&memory, kernel.MaxColumns)
	if err := cpu.New(cpu.Options{Threads: 1}).Run(t.Context(), memory.Size(), func(q engine.Queue) error {
		use(q, slot)
		return q.Wait()
	}); err != nil {
		t.Fatal(err)
	}
}

func TestEveryFamilyDecodesAsItDid(t *testing.T) {
	const columns, want = 61, "713022fcead22b3a214c130a"
	hash, r := sha256.New(), random(1)
	withSlot(t, func(q engine.Queue, slot Slot) {
		posterior := make([]byte, columns*kernel.Lanes)
		for family := OriginalCount; family < FamilyCount; family++ {
			c, rung := newCodeword(&r, columns, designs[family].Rate*3/4), min(BaseRung(family, columns)+4, columns)
			q.Write(slot.Prior, engine.Bytes(c.priors))
			status, _, decoded := c.decode(q, slot, family, rung, 50)
			if q.Read(slot.Posterior, posterior); !decoded {
				t.Errorf("family %d does not decode", family)
			}
			hash.Write(append(posterior, byte(status[kernel.StatusSweeps])))
		}
	})
	if got := fmt.Sprintf("%.12x", hash.Sum(nil)); got != want {
		t.Errorf("the digest of the posteriors is %s, want %s", got, want)
	}
}

func TestEffortsMeetTheirBudgets(t *testing.T) {
	if cpu.Tiers()[0] == cpu.Plain {
		t.Skip("too slow without SIMD, and every tier gives the same rates")
	}
	// Each budget is for one bit from each of the planes below.
	for series, budget := range map[Series]struct{ excess, edgeUpdates, attempts, searchFactor float64 }{
		Fast: {0.23, 280, 3, 4}, Default: {0.125, 700, 3.5, 5}, Best: {0.062, 2000, 62, 50},
	} {
		const columns, repeats = 450, 4
		planes, r := []int{2, 20, 80, 170, 330, 440}, random(2)
		var excess, updates, searched, attempts float64
		withSlot(t, func(q engine.Queue, slot Slot) {
			for _, doubtful := range slices.Repeat(planes, repeats) {
				c := newCodeword(&r, columns, doubtful)
				q.Write(slot.Prior, engine.Bytes(c.priors))
				trial := &Trial{Search: StartSearch(columns, series.Need(columns, int(c.information)), SearchOptions{Series: series}), Slot: slot}
				if err := Climb(q, c, series.Effort(), []*Trial{trial}); err != nil {
					t.Fatal(err)
				}
				status, edges, decoded := c.decode(q, slot, trial.Family, trial.Rung, series.Effort().Sweeps)
				if !decoded || int(status[kernel.StatusSweeps]) != trial.Sweeps {
					t.Errorf("rung %d of family %d does not repeat its decode", trial.Rung, trial.Family)
				}
				excess += (float64(trial.Rung) - c.information/kernel.Lanes) / columns / repeats
				updates += float64(trial.Sweeps) * float64(edges) / columns / repeats
				searched += float64(trial.EdgeUpdates) / kernel.Lanes / columns / repeats
				attempts += float64(c.attempts) / float64(len(planes)*repeats)
			}
		})
		if excess > budget.excess || updates > budget.edgeUpdates || attempts > budget.attempts || searched > budget.searchFactor*updates {
			t.Errorf("%v: excess %.3f, %.0f edge updates, %.1f attempts with %.1f times the work; want %v", series, excess, updates, attempts, searched/updates, budget)
		}
	}
}

func TestLoadingAllocatesNothing(t *testing.T) {
	code, syndromes, loader := Get(Default.First+20, kernel.MaxColumns), make([]uint64, kernel.MaxColumns), new(Loader)
	word := make([]uint64, kernel.MaxColumns)
	withSlot(t, func(q engine.Queue, slot Slot) {
		if n := testing.AllocsPerRun(3, func() {
			loader.Load(q, slot, code, syndromes[:250], Effort{})
			loader.Load(q, slot, loader.Get(Twisted(Best.First, 9), kernel.MaxColumns), syndromes[:250], Effort{})
			code.SolveInto(word, syndromes)
		}); n != 0 {
			t.Errorf("%v allocations", n)
		}
	})
}
