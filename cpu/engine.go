// Package cpu is the engine in Go. Every kernel has a plain reference, which
// defines it, and the hot ones have bit-identical AVX2, AVX-512 and NEON versions.
package cpu

//go:generate go run -C _gen .

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/parallax/parallax/engine"
)

// Options configure an Engine. The zero value uses every core and the best instructions.
type Options struct {
	// Threads bounds the threads that work on one image. 0 means GOMAXPROCS.
	Threads int
	// Tier bounds the instruction set. A tier that the CPU lacks gives the best one it has.
	Tier Tier
}

// An Engine runs programs on the calling goroutine, and spreads each launch
// over the threads that other programs leave idle.
type Engine struct {
	tier    Tier
	threads int
	busy    atomic.Int32 // programs and their helpers
	queues  sync.Pool
}

// New returns an engine. It holds no resources, so closing it is optional.
func New(o Options) *Engine {
	e := &Engine{tier: o.Tier, threads: o.Threads}
	if tiers := Tiers(); !slices.Contains(tiers, e.tier) {
		e.tier = tiers[0]
	}
	if e.threads <= 0 {
		e.threads = runtime.GOMAXPROCS(0)
	}
	return e
}

// Name implements engine.Engine.
func (e *Engine) Name() string {
	if e.threads == 1 {
		return fmt.Sprintf("CPU (%s, 1 thread)", e.tier)
	}
	return fmt.Sprintf("CPU (%s, %d threads)", e.tier, e.threads)
}

// Parallelism implements engine.Engine.
func (e *Engine) Parallelism() int { return e.threads }

// Close implements engine.Engine.
func (*Engine) Close() error { return nil }

// Run implements engine.Engine.
func (e *Engine) Run(ctx context.Context, size int, program engine.Program) error {
	if int64(size) > maxMemory {
		return engine.ErrTooLarge
	}
	block := takeMemory(size)
	defer returnMemory(block)
	q, ok := e.queues.Get().(*queue)
	if !ok {
		q = &queue{machine: machine{Engine: e}}
		q.runJob = func(m *machine, _ engine.Job, i int) { q.kernel(m, q.jobs[i]) }
	}
	q.ctx, q.memory = ctx, (*block)[:size:size]
	q.crew.dismissed.Store(false)
	e.busy.Add(1)
	defer func() {
		e.busy.Add(-1)
		q.crew.dismissed.Store(true)
		q.ctx, q.memory, q.jobs = nil, nil, nil
		e.queues.Put(q)
	}()
	return program(q)
}

// A machine is what a kernel sees: one program's memory and the engine's threads.
type machine struct {
	*Engine
	memory []byte
	crew   crew
}

// A queue executes every operation at once.
type queue struct {
	machine
	ctx context.Context

	// The launch in progress.
	kernel kernelFunc
	jobs   []engine.Job
	runJob partFunc
}

func (q *queue) Write(at engine.Addr, data []byte) { copy(view[byte](&q.machine, at, len(data)), data) }

func (q *queue) Read(at engine.Addr, data []byte) { copy(data, view[byte](&q.machine, at, len(data))) }

func (q *queue) Wait() error { return q.ctx.Err() }

func (q *queue) Launch(jobs ...engine.Job) {
	if len(jobs) == 0 || q.ctx.Err() != nil {
		return
	}
	q.kernel, q.jobs = lookup(jobs[0].Kernel(), q.tier), jobs
	q.spread(nil, len(jobs), q.runJob)
}
