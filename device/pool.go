package device

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/parallax/parallax/engine"
)

// worthOpening is how long the CPU works alone, so that a short job never pays for a context and its shaders.
const worthOpening = time.Second

// A pool is an engine that spreads programs over GPUs and, if it has one, the CPU.
type pool struct {
	cpu          *member // nil if only GPUs may be used
	worthOpening time.Duration
	open         func() []engine.Engine
	opening      sync.Once
	opened       chan struct{}

	mu         sync.Mutex
	gpus       []*member
	firstBegan time.Time
	// idleSince is when the CPU first had a free thread after the last program came.
	idleSince time.Time
	watching  bool // recallTail is due

	// aloneSpeed is the CPU's before any GPU had work. poor counts the reviews in a row that fell short of it.
	aloneSpeed float64
	horizon    time.Duration // what a GPU's program may take
	reviewed   time.Time
	poor       int
}

func newPool(cpu engine.Engine, open func() []engine.Engine) *pool {
	return &pool{cpu: newMember(cpu, cpu.Parallelism()), worthOpening: worthOpening, open: open, opened: make(chan struct{})}
}

func fixedPool(gpus []engine.Engine) *pool {
	p := &pool{open: func() []engine.Engine { return gpus }, opened: make(chan struct{})}
	<-p.openGPUs()
	return p
}

// openGPUs starts opening them, the first time, and returns a channel that is closed when they are.
func (p *pool) openGPUs() <-chan struct{} {
	p.opening.Do(func() {
		go func() {
			defer close(p.opened)
			gpus := p.open()
			p.mu.Lock()
			defer p.mu.Unlock()
			for _, e := range gpus {
				window := firstWindow
				if p.cpu == nil {
					window = e.Parallelism()
				}
				p.gpus = append(p.gpus, newMember(e, window))
			}
		}()
	})
	return p.opened
}

// Name lists the CPU and the GPUs that have had work, or all the GPUs if there is no CPU.
func (p *pool) Name() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	var names []string
	for _, m := range p.gpus {
		switch {
		case m.retired != "":
			names = append(names, m.Name()+" ("+m.retired+")")
		case m.used || p.cpu == nil:
			names = append(names, m.Name())
		}
	}
	if p.cpu != nil && (p.cpu.used || len(names) == 0) {
		names = append(names, p.cpu.Name())
	}
	return strings.Join(names, " + ")
}

func (p *pool) Parallelism() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	n := 0
	if p.cpu != nil {
		n = p.cpu.Parallelism()
	}
	for _, m := range p.gpus {
		if m.retired == "" {
			n += m.window
		}
	}
	return max(n, 1)
}

func (p *pool) Run(ctx context.Context, size int, program engine.Program) error {
	_, err := p.RunOnMember(ctx, size, program)
	return err
}

// Host implements engine.Pool.
func (p *pool) Host() engine.Engine {
	if p.cpu == nil {
		return nil
	}
	return p.cpu.Engine
}

// Retire implements engine.Pool.
func (p *pool) Retire(faulty engine.Engine) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, m := range p.gpus {
		if m.Engine == faulty {
			m.retired = "faulty"
		}
	}
}

// RunOnMember implements engine.Pool.
func (p *pool) RunOnMember(ctx context.Context, size int, program engine.Program) (engine.Engine, error) {
	m, t, attempt := p.begin(ctx, size)
	err := m.Run(attempt, size, program)
	if t.recall != nil {
		t.recall()
	}
	if p.end(m, t, err) {
		m, err = p.cpu, p.cpu.Run(ctx, size, program)
		p.end(m, t, err)
	}
	return m.Engine, err
}

// begin gives a program to a member, and returns the context to run it in.
func (p *pool) begin(ctx context.Context, size int) (*member, *task, context.Context) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if p.firstBegan.IsZero() {
		p.firstBegan = now
	}
	if now.Sub(p.firstBegan) >= p.worthOpening {
		p.openGPUs()
	}
	m, t := p.choose(), &task{size: size, began: now}
	m.begin(t)
	if p.idleSince = (time.Time{}); m.load() < 1 && m == p.cpu {
		p.idleSince = now
	}
	if p.cpu != nil && m != p.cpu {
		if p.reviewed.IsZero() {
			p.aloneSpeed, p.horizon, p.reviewed = p.cpu.meter.read(), max(backlog, patientPrograms*p.cpu.latency), now
		}
		ctx, t.recall = context.WithCancel(ctx)
		p.watchTail()
	}
	return m, t, ctx
}

// end records how a member's run ended, and reports whether the CPU now has the program.
func (p *pool) end(m *member, t *task, err error) (again bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now, lost := time.Now(), errors.Is(err, engine.ErrDeviceLost)
	if lost {
		m.retired = "lost"
	}
	if !m.tasks[t] { // it was recalled, though perhaps too late
		if err == nil {
			p.cpu.end(t, now, false)
		}
		return err != nil
	}
	if m.end(t, now, err == nil); p.cpu == nil {
		return false
	}
	switch {
	case m == p.cpu:
		if p.idleSince.IsZero() && m.load() < 1 {
			p.idleSince = now
		}
		p.review(now)
		p.recall(now)
	case err == nil:
		p.adapt(m, now.Sub(t.began))
	case lost || errors.Is(err, engine.ErrTooLarge):
		t.began = now
		p.cpu.begin(t)
		return true
	}
	return false
}

// Close does not wait for GPUs that are still opening, or computing what nobody needs: they are closed afterwards.
func (p *pool) Close() error {
	p.opening.Do(func() { close(p.opened) })
	select {
	case <-p.opened:
		if !p.hasAbandoned() {
			return p.closeGPUs()
		}
	default:
	}
	go func() {
		<-p.opened
		_ = p.closeGPUs() // no result depends on it
	}()
	return nil
}

func (p *pool) hasAbandoned() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(p.gpus, func(m *member) bool { return m.abandoned })
}

func (p *pool) closeGPUs() error {
	var failures []error
	for _, m := range p.gpus {
		failures = append(failures, m.Close())
	}
	return errors.Join(failures...)
}
