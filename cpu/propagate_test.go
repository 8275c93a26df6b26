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

var propagateKernel checkKernel = func(q engine.Queue, slot ladder.Slot, code *ladder.Code, syndromes []uint64, effort ladder.Effort) (engine.Job, *kernel.Propagate) {
	job := slot.Load(q, code, syndromes)
	job.Sweeps, job.Patience = effort.Sweeps, effort.Patience
	return job, job
}

func TestPropagateMatchesTheReference(t *testing.T) {
	enginetest.Mirrored(t, func(t *testing.T, e engine.Engine) {
		random := rand.New(rand.NewPCG(1, 2))
		// The first outlasts llvmpipe's loops; the others have no rows, and the most.
		shapes := []codeShape{{1, kernel.MaxColumns, 4, 30}, {1, 5, 0, 2}, {ladder.Regular, kernel.MaxColumns, kernel.MaxColumns - 1, 2}}
		for range 60 {
			columns := 1 + random.IntN(60)
			shapes = append(shapes, codeShape{random.IntN(ladder.OriginalCount), columns, random.IntN(columns + 1), random.IntN(8)})
		}
		propagateKernel.decodeAtRandom(t, e, random, shapes)
	})
}

func TestPropagateFollowsTheTanhRule(t *testing.T) { propagateKernel.followTanhRule(t, 0.75, 0.15) }

func BenchmarkPropagate(b *testing.B) {
	for _, tier := range cpu.Tiers() {
		b.Run(tier.String(), func(b *testing.B) { propagateKernel.benchmark(b, tier, ladder.Bitplanes, 150) })
	}
}
