package shaders_test

import (
	"testing"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/internal/testaid/enginetest"
)

func TestBoxCorrectionFallsInSingleSteps(t *testing.T) {
	for k, correction := range kernel.BoxCorrection[1:] {
		if fall := int(kernel.BoxCorrection[k]) - int(correction); fall != 0 && fall != 1 {
			t.Errorf("BoxCorrection falls by %d at %d, which propagate.comp cannot express", fall, k+1)
		}
	}
}

// BenchmarkPropagate times a batch of codewords that never converge.
func BenchmarkPropagate(b *testing.B) {
	e := enginetest.GPU(b)
	const rung, sweeps = 150, 10
	code := ladder.Get(ladder.Bitplanes.Suited(kernel.MaxColumns, rung), kernel.MaxColumns)
	var memory engine.Layout
	slots := make([]ladder.Slot, 4*e.Parallelism())
	for i := range slots {
		slots[i] = ladder.NewSlot(&memory, kernel.MaxColumns)
	}
	syndromes := make([]uint64, rung)
	syndromes[0] = 1
	var edges int
	if err := e.Run(b.Context(), memory.Size(), func(q engine.Queue) error {
		jobs := make([]engine.Job, len(slots))
		for i, slot := range slots {
			q.Write(slot.Prior, make([]byte, kernel.MaxColumns*kernel.Lanes))
			job := slot.Load(q, code, syndromes)
			job.Sweeps, jobs[i], edges = sweeps, job, int(job.Edges)
		}
		q.Launch(jobs...)
		err := q.Wait()
		for err == nil && b.Loop() {
			q.Launch(jobs...)
			err = q.Wait()
		}
		return err
	}); err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(float64(b.N*len(slots)*edges*kernel.Lanes*sweeps)/b.Elapsed().Seconds()/1e9, "Gedges/s")
}
