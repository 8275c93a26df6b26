package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/ldpc"
)

const schemeLDPC = "ldpc"

// propagation times belief propagation alone, on the longest codewords, with their priors already on the device.
func propagation(on subject) timing {
	const columns, crossover, rung = kernel.MaxColumns, 0.05, 190 // 1.3 times the bound
	trial := func(ctx context.Context, batch int) (w work, err error) {
		bits, llr := symmetricSource(rand.New(rand.NewPCG(1, 1)), ldpc.MaxLength, crossover)
		var word, syndromes [columns]uint64
		priors := make([]int8, len(bits))
		for i, bit := range bits {
			word[i/kernel.Lanes] |= uint64(bit) << (i % kernel.Lanes)
			priors[i] = int8(llr[i] * kernel.BeliefUnit)
		}
		code := ladder.Get(ladder.Symmetric.Suited(columns, rung), columns)
		code.Syndromes(syndromes[:], word[:])
		var memory engine.Layout
		slots := make([]ladder.Slot, batch)
		for i := range slots {
			slots[i] = ladder.NewSlot(&memory, columns)
		}
		words, statuses, edges := make([][columns]uint64, batch), make([][kernel.StatusWords]uint32, batch), int64(0)
		err = on.Run(ctx, memory.Size(), func(q engine.Queue) error {
			jobs, loader := make([]engine.Job, batch), new(ladder.Loader)
			for i, slot := range slots {
				q.Write(slot.Prior, engine.Bytes(priors))
				job := loader.Load(q, slot, code, syndromes[:rung], ladder.Effort{Sweeps: 50})
				jobs[i], edges = &job, int64(job.Edges)*kernel.Lanes
			}
			if err := q.Wait(); err != nil {
				return err
			}
			start := time.Now()
			q.Launch(jobs...)
			for i, slot := range slots {
				q.Read(slot.Word, engine.Bytes(words[i][:]))
				q.Read(slot.Status, engine.Bytes(statuses[i][:]))
			}
			err := q.Wait()
			w.took = time.Since(start)
			return err
		})
		for i := 0; i < batch && err == nil; i++ {
			if w.edgeUpdates += edges * int64(statuses[i][kernel.StatusSweeps]); words[i] != word {
				err = fmt.Errorf("codeword %d: %w", i, errWrong)
			}
		}
		return w, err
	}
	warmUp := func(ctx context.Context) error { _, err := trial(ctx, 1); return err }
	return timing{subject: on, scheme: schemeLDPC, operation: "propagate", largestBatch: 16 * on.Parallelism(), warmUp: warmUp, trial: trial}
}
