package cpu_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/ladder"
)

// This file holds what the tests of both kernels of belief propagation share.

// A checkKernel loads a code, and returns the kernel's job and the part of it that both kernels have.
type checkKernel func(q engine.Queue, slot ladder.Slot, code *ladder.Code, syndromes []uint64, effort ladder.Effort) (engine.Job, *kernel.Propagate)

type codeShape struct{ family, columns, rung, sweeps int }

// withPriors runs a program on a slot that holds the priors.
func withPriors(tb testing.TB, e engine.Engine, priors []int8, program func(engine.Queue, ladder.Slot)) error {
	tb.Helper()
	var memory engine.Layout
	slot := ladder.NewSlot(&memory, len(priors)/kernel.Lanes)
	return e.Run(tb.Context(), memory.Size(), func(q engine.Queue) error {
		q.Write(slot.Prior, engine.Bytes(priors))
		program(q, slot)
		return q.Wait()
	})
}

func drawn[T any](n int, draw func() T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = draw()
	}
	return values
}

// decodeAtRandom starts and then resumes a decode of each shape.
func (load checkKernel) decodeAtRandom(t *testing.T, e engine.Engine, random *rand.Rand, shapes []codeShape) {
	t.Helper()
	for i, s := range shapes {
		// Beliefs of any value saturate; those that lean towards the word of zeros converge.
		priors := drawn(s.columns*kernel.Lanes, func() int8 {
			return [...]int8{int8(random.Uint32()), int8(random.IntN(40) - 4), int8(120+random.IntN(16)) | int8(random.IntN(2))}[i%3]
		})
		syndromes := drawn(s.rung, random.Uint64)
		if i%3 == 1 {
			clear(syndromes)
		}
		if err := withPriors(t, e, priors, func(q engine.Queue, slot ladder.Slot) {
			prepare := func(sweeps int) (engine.Job, *kernel.Propagate) {
				job, common := load(q, slot, ladder.Get(s.family, s.columns), syndromes, ladder.Effort{Sweeps: int32(sweeps), Patience: int32(i % 4), Gain: int32(i)})
				common.Limit = [...]int32{common.Limit, kernel.Certain}[i%2]
				return job, common
			}
			fresh, _ := prepare(s.sweeps)
			resumed, common := prepare(2)
			common.Fresh = 0
			q.Launch(fresh)
			q.Launch(resumed)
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

// followTanhRule bounds the errors of one sweep's posteriors, in nats.
func (load checkKernel) followTanhRule(t *testing.T, worst, typical float64) {
	t.Helper()
	const columns, rung = 100, 50
	random := rand.New(rand.NewPCG(5, 6))
	code, syndromes := ladder.Get(ladder.Regular, columns), drawn(rung, random.Uint64)
	beliefs := drawn(columns*kernel.Lanes, func() int8 { return int8(random.IntN(81) - 40) })
	want := make([]float64, len(beliefs))
	for i, belief := range beliefs {
		want[i] = float64(belief) / kernel.BeliefUnit
	}
	sumProduct(want, code.Checks(syndromes))

	if err := withPriors(t, cpu.New(cpu.Options{Tier: cpu.Plain}), beliefs, func(q engine.Queue, slot ladder.Slot) {
		job, _ := load(q, slot, code, syndromes, ladder.Effort{Sweeps: 1})
		q.Launch(job)
		q.Read(slot.Posterior, engine.Bytes(beliefs))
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

// benchmark times sweeps of the longest codeword, whose priors are too weak to converge.
func (load checkKernel) benchmark(b *testing.B, tier cpu.Tier, series ladder.Series, rung int) {
	b.Helper()
	const columns, sweeps = kernel.MaxColumns, 30
	random := rand.New(rand.NewPCG(1, 1))
	priors := drawn(columns*kernel.Lanes, func() int8 { return int8(random.IntN(21) - 10) })
	if err := withPriors(b, cpu.New(cpu.Options{Tier: tier, Threads: 1}), priors, func(q engine.Queue, slot ladder.Slot) {
		job, common := load(q, slot, ladder.Get(series.Suited(columns, rung), columns), make([]uint64, rung), ladder.Effort{Sweeps: sweeps})
		for b.Loop() {
			q.Launch(job)
		}
		b.ReportMetric(float64(b.N*sweeps*kernel.Lanes)*float64(common.Edges)/b.Elapsed().Seconds()/1e9, "Gedges/s")
	}); err != nil {
		b.Fatal(err)
	}
}
