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

func TestPropagateMatchesTheReference(t *testing.T) { enginetest.Mirrored(t, propagateAtRandom) }

func propagateAtRandom(t *testing.T, e engine.Engine) {
	random := rand.New(rand.NewPCG(1, 2))
	type shape struct{ family, columns, rung, sweeps int }
	// The first outlasts llvmpipe's loops; the others have no rows, and the most.
	shapes := []shape{{1, kernel.MaxColumns, 4, 30}, {1, 5, 0, 2}, {ladder.Regular, kernel.MaxColumns, kernel.MaxColumns - 1, 2}}
	for range 60 {
		columns := 1 + random.IntN(60)
		shapes = append(shapes, shape{random.IntN(ladder.OriginalCount), columns, random.IntN(columns + 1), random.IntN(8)})
	}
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
			job := slot.Load(q, ladder.Get(s.family, s.columns), syndromes)
			job.Sweeps, job.Patience = int32(s.sweeps), int32(i%4)
			job.Limit = [...]int32{job.Limit, kernel.Certain}[i%2]
			resumed := *job
			resumed.Fresh, resumed.Sweeps = 0, 2
			q.Launch(job)
			q.Launch(&resumed)
			return q.Wait()
		}); err != nil {
			t.Fatalf("%+v: %v", s, err)
		}
	}
}

// sumProduct is one layered sweep by the tanh rule, from no messages.
func sumProduct(beliefs []float64, checks []ladder.Check) {
	for _, check := range checks {
		messages := make([]float64, len(check.Bits))
		for i := range messages {
			product := 1 - 2*float64(check.Value)
			for k, bit := range check.Bits {
				if k != i {
					product *= math.Tanh(beliefs[bit] / 2)
				}
			}
			messages[i] = 2 * math.Atanh(product)
		}
		for i, bit := range check.Bits {
			beliefs[bit] += messages[i]
		}
	}
}

func TestPropagateFollowsSumProduct(t *testing.T) {
	const columns, rung, worst, typical = 100, 50, 0.75, 0.15 // nats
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
		job := slot.Load(q, code, syndromes)
		job.Sweeps = 1
		q.Launch(job)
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

func BenchmarkPropagate(b *testing.B) {
	const rung, sweeps = 150, 30
	code, random := ladder.Get(ladder.Bitplanes.Suited(kernel.MaxColumns, rung), kernel.MaxColumns), rand.New(rand.NewPCG(1, 1))
	prior := make([]int8, kernel.MaxColumns*kernel.Lanes)
	for i := range prior {
		prior[i] = int8(random.IntN(21) - 10) // too weak to converge
	}
	for _, tier := range cpu.Tiers() {
		b.Run(tier.String(), func(b *testing.B) {
			var memory engine.Layout
			slot := ladder.NewSlot(&memory, kernel.MaxColumns)
			if err := cpu.New(cpu.Options{Tier: tier, Threads: 1}).Run(b.Context(), memory.Size(), func(q engine.Queue) error {
				q.Write(slot.Prior, engine.Bytes(prior))
				job := slot.Load(q, code, make([]uint64, rung))
				for job.Sweeps = sweeps; b.Loop(); {
					q.Launch(job)
				}
				b.ReportMetric(float64(b.N*sweeps*kernel.Lanes)*float64(job.Edges)/b.Elapsed().Seconds()/1e9, "Gedges/s")
				return q.Wait()
			}); err != nil {
				b.Fatal(err)
			}
		})
	}
}
