package cpu_test

import (
	"math/rand/v2"
	"testing"

	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/internal/testaid/enginetest"
)

var sumProductKernel checkKernel = func(q engine.Queue, slot ladder.Slot, code *ladder.Code, syndromes []uint64, effort ladder.Effort) (engine.Job, *kernel.Propagate) {
	job := new(ladder.Loader).Load(q, slot, code, syndromes, effort)
	return &job, &job.Propagate
}

func TestSumProductMatchesTheReference(t *testing.T) {
	enginetest.Mirrored(t, func(t *testing.T, e engine.Engine) {
		const longest = kernel.MaxColumns
		random := rand.New(rand.NewPCG(1, 2))
		// Long rows, no rows, the most rows, and an extension.
		shapes := []codeShape{
			{ladder.Default.First, longest, 4, 12}, {ladder.Fast.First, 5, 0, 2},
			{ladder.Best.First + 20, longest, longest - 1, 2}, {ladder.Best.Suited(longest, 450), longest, 450, 3},
		}
		for range 80 {
			columns := 1 + random.IntN(1+random.IntN(150))
			shapes = append(shapes, codeShape{random.IntN(ladder.FamilyCount), columns, random.IntN(columns + 1), random.IntN(8)})
		}
		sumProductKernel.decodeAtRandom(t, e, random, shapes)
	})
}

func TestSumProductFollowsTheTanhRule(t *testing.T) { sumProductKernel.followTanhRule(t, 0.75, 0.2) }

func BenchmarkSumProduct(b *testing.B) {
	for _, tier := range cpu.Tiers() {
		for name, rung := range map[string]int{"long rows": 50, "medium rows": 230, "short rows": 430} {
			b.Run(tier.String()+"/"+name, func(b *testing.B) { sumProductKernel.benchmark(b, tier, ladder.Default, rung) })
		}
	}
}
