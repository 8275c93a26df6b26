package mirror

import (
	"context"
	"errors"
	"testing"

	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/ladder"
)

// An idle engine ignores launches.
type idle struct{ engine.Engine }

type idleQueue struct{ engine.Queue }

func (idleQueue) Launch(...engine.Job) {}

func (e idle) Run(ctx context.Context, size int, program engine.Program) error {
	return e.Engine.Run(ctx, size, func(q engine.Queue) error { return program(idleQueue{q}) })
}

func TestMirrorTellsRightFromWrong(t *testing.T) {
	var memory engine.Layout
	slot := ladder.NewSlot(&memory, 8)
	program := func(q engine.Queue) error {
		job := slot.Load(q, ladder.Get(ladder.Regular, 8), make([]uint64, 4))
		job.Sweeps = 1
		q.Launch(job)
		return nil // even a program that never waits hears of a mismatch
	}
	right := New(cpu.New(cpu.Options{}))
	if err := right.Run(t.Context(), memory.Size(), program); err != nil || right.Matched()["propagate"] != 1 {
		t.Errorf("matched %v; error %v", right.Matched(), err)
	}
	wrong := New(idle{cpu.New(cpu.Options{})})
	var mismatch *Mismatch
	if err := wrong.Run(t.Context(), memory.Size(), program); !errors.As(err, &mismatch) || len(wrong.Matched()) != 0 {
		t.Errorf("matched %v; error %v", wrong.Matched(), err)
	}
}
