package cpu_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/internal/testaid/enginetest"
)

func TestSumProductMatchesTheReference(t *testing.T) { enginetest.Mirrored(t, sumProductAtRandom) }

func sumProductAtRandom(t *testing.T, e engine.Engine) {
	const longest = kernel.MaxColumns
	random := rand.New(rand.NewPCG(1, 2))
	type shape struct{ family, columns, rung, sweeps int }
	// Long rows, no rows, the most rows, and an extension.
	shapes := []shape{
		{ladder.Default.First, longest, 4, 12}, {ladder.Fast.First, 5, 0, 2},
		{ladder.Best.First + 20, longest, longest - 1, 2}, {ladder.Best.Suited(longest, 450), longest, 450, 3},
	}
	for range 80 {
		columns := 1 + random.IntN(1+random.IntN(150))
		shapes = append(shapes, shape{random.IntN(ladder.FamilyCount), columns, random.IntN(columns + 1), random.IntN(8)})
	}
	var loader ladder.Loader
	for i, s := range shapes {
		var memory engine.Layout
		slot := ladder.NewSlot(&memory, s.columns)
		// Beliefs of any value saturate; those that lean towards the word of zeros converge.
		prior, syndromes := make([]int8, s.columns*kernel.Lanes), make([]uint64, s.rung)
		for k := range prior {
			prior[k] = [...]int8{int8(random.Uint32()), int8(random.IntN(40) - 4), int8(120+random.IntN(16)) | int8(random.IntN(2))}[i%3]
		}
		for k := range syndromes {
			if i%3 != 1 {
				syndromes[k] = random.Uint64()
			}
		}
		if err := e.Run(t.Context(), memory.Size(), func(q engine.Queue) error {
			q.Write(slot.Prior, engine.Bytes(prior))
			job := loader.Load(q, slot, ladder.Get(s.family, s.columns), syndromes, ladder.Effort{Sweeps: int32(s.sweeps), Patience: int32(i % 4), Gain: int32(i)})
			job.Limit = [...]int32{job.Limit, kernel.Certain}[i%2]
			resumed := job
			resumed.Fresh, resumed.Sweeps = 0, 2
			q.Launch(&job)
			q.Launch(&resumed)
			return q.Wait()
		}); err != nil {
			t.Fatalf("%+v: %v", s, err)
		}
	}
}

func TestSumProductFollowsTheTanhRule(t *testing.T) {
	const columns, rung, worst, typical = 100, 50, 0.75, 0.2 // nats
	random := rand.New(rand.NewPCG(5, 6))
	code, syndromes := ladder.Get(ladder.Regular, columns), make([]uint64, rung)
	for i := range syndromes {
		syndromes[i] = random.Uint64()
	}
	beliefs, want := make([]int8, columns*kernel.Lanes), make([]float64, columns*kernel.Lanes)
	for i := range beliefs {
		beliefs[i] = int8(random.IntN(81) - 40)
		want[i] = float64(beliefs[i]) / kernel.BeliefUnit
	}
	sumProduct(want, code.Checks(syndromes))

	var memory engine.Layout
	slot := ladder.NewSlot(&memory, columns)
	if err := cpu.New(cpu.Options{Tier: cpu.Plain}).Run(t.Context(), memory.Size(), func(q engine.Queue) error {
		q.Write(slot.Prior, engine.Bytes(beliefs))
		job := new(ladder.Loader).Load(q, slot, code, syndromes, ladder.Effort{Sweeps: 1})
		q.Launch(&job)
		q.Read(slot.Posterior, engine.Bytes(beliefs))
		return q.Wait()
	}); err != nil {
		t.Fatal(err)
	}
	var most, squares float64
	for i, belief := range beliefs {
		miss := math.Abs(float64(belief)/kernel.BeliefUnit - want[i])
		most, squares = max(most, miss), squares+miss*miss
	}
	if rms := math.Sqrt(squares / float64(len(want))); most > worst || rms > typical {
		t.Errorf("posteriors are off by up to %.2f nats, %.3f in the mean square", most, rms)
	}
}

func BenchmarkSumProduct(b *testing.B) {
	const columns, sweeps = kernel.MaxColumns, 30
	random, prior := rand.New(rand.NewPCG(1, 1)), make([]int8, columns*kernel.Lanes)
	for i := range prior {
		prior[i] = int8(random.IntN(21) - 10) // too weak to converge
	}
	for _, tier := range cpu.Tiers() {
		for name, rung := range map[string]int{"long rows": 50, "medium rows": 230, "short rows": 430} {
			b.Run(tier.String()+"/"+name, func(b *testing.B) {
				var memory engine.Layout
				slot, code := ladder.NewSlot(&memory, columns), ladder.Get(ladder.Default.Suited(columns, rung), columns)
				if err := cpu.New(cpu.Options{Tier: tier, Threads: 1}).Run(b.Context(), memory.Size(), func(q engine.Queue) error {
					q.Write(slot.Prior, engine.Bytes(prior))
					job := new(ladder.Loader).Load(q, slot, code, make([]uint64, rung), ladder.Effort{Sweeps: sweeps})
					for b.Loop() {
						q.Launch(&job)
					}
					b.ReportMetric(float64(b.N*sweeps*kernel.Lanes)*float64(job.Edges)/b.Elapsed().Seconds()/1e9, "Gedges/s")
					return q.Wait()
				}); err != nil {
					b.Fatal(err)
				}
			})
		}
	}
}
