package codec

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
)

// A watch is an engine that notes which devices other than the CPU do its work.
// A faulty driver computes wrongly without saying so, and only the CPU can show it.
type watch struct {
	engine.Engine
	mu   sync.Mutex
	gpus []engine.Engine
}

// hostOf returns the CPU engine that checks e's work.
func hostOf(e engine.Engine) engine.Engine {
	switch e := e.(type) {
	case *cpu.Engine:
		return e
	case engine.Pool:
		if host := e.Host(); host != nil {
			return host
		}
	}
	return defaultEngine
}

// run makes an attempt on e. If a GPU took part in one that found damage, the CPU
// makes another, and if that finds none the GPU is retired and named in dst.
func (w *watch) run(dst *Result, e engine.Engine, attempt func(engine.Engine) error) error {
	w.Engine = e
	err := attempt(w)
	suspects := w.gpus
	w.Engine, w.gpus = nil, w.gpus[:0]
	if len(suspects) == 0 || !errors.Is(err, ErrDamaged) {
		return err
	}
	if err := attempt(hostOf(e)); err != nil {
		return err
	}
	for _, gpu := range suspects {
		dst.Warnings = append(dst.Warnings, fmt.Sprintf("%s is faulty: it miscomputed, and the CPU did its work again", gpu.Name()))
		if pool, ok := e.(engine.Pool); ok {
			pool.Retire(gpu)
		}
	}
	return nil
}

// Run implements engine.Engine.
func (w *watch) Run(ctx context.Context, size int, program engine.Program) (err error) {
	member := w.Engine
	pool, pooled := member.(engine.Pool)
	if pooled {
		member, err = pool.RunOnMember(ctx, size, program)
	} else {
		err = member.Run(ctx, size, program)
	}
	if _, trusted := member.(*cpu.Engine); !trusted && member != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		if len(w.gpus) == 0 || pooled && !slices.Contains(w.gpus, member) {
			w.gpus = append(w.gpus, member)
		}
	}
	return err
}
