package device

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/parallax/parallax/engine"
)

const (
	// worthOpening is how long the CPU works alone: about what a context and its shaders cost.
	worthOpening = 500 * time.Millisecond
	// worthWaiting is the memory of a program so large that it waits for a GPU.
	worthWaiting = 256 << 20
)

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
}

type member struct {
	engine.Engine
	running int
	used    bool
	// retired says why it gets no more work, or is empty.
	retired string
}

// load is the share of the member's capacity that is taken.
func (m *member) load() float64 { return float64(m.running) / float64(m.Parallelism()) }

func newPool(cpu engine.Engine, open func() []engine.Engine) *pool {
	return &pool{cpu: &member{Engine: cpu}, worthOpening: worthOpening, open: open, opened: make(chan struct{})}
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
				p.gpus = append(p.gpus, &member{Engine: e})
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
			n += m.Parallelism()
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
	large := size >= worthWaiting
	if large {
		select {
		case <-p.openGPUs():
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	m := p.take(large)
	err := m.Run(ctx, size, program)
	lost := errors.Is(err, engine.ErrDeviceLost)
	p.mu.Lock()
	m.running--
	if lost {
		m.retired = "lost"
	}
	again := p.cpu != nil && m != p.cpu && (lost || errors.Is(err, engine.ErrTooLarge))
	if again {
		p.cpu.used = true
	}
	p.mu.Unlock()
	if again {
		return p.cpu.Engine, p.cpu.Run(ctx, size, program)
	}
	return m.Engine, err
}

// take chooses a program's member. A GPU gains only on batches and large
// images, and a weak one not even then, so the CPU has the first pick. It
// leaves half of its threads to feed the GPUs and to read and write files.
func (p *pool) take(large bool) *member {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.firstBegan.IsZero() {
		p.firstBegan = time.Now()
	}
	if time.Since(p.firstBegan) >= p.worthOpening {
		p.openGPUs()
	}
	var best *member
	for _, m := range p.gpus {
		if m.retired == "" && (best == nil || m.load() < best.load()) {
			best = m
		}
	}
	switch {
	case p.cpu != nil && (best == nil || !large && p.cpu.load() < 0.5):
		best = p.cpu
	case best == nil:
		best = p.gpus[0] // all are retired; this one says why
	}
	best.running++
	best.used = true
	return best
}

// Close does not wait for GPUs that are still opening: they are closed once they are open.
func (p *pool) Close() error {
	p.opening.Do(func() { close(p.opened) })
	select {
	case <-p.opened:
		return p.closeGPUs()
	default:
		go func() {
			<-p.opened
			_ = p.closeGPUs() // they never ran a program
		}()
		return nil
	}
}

func (p *pool) closeGPUs() error {
	var failures []error
	for _, m := range p.gpus {
		failures = append(failures, m.Close())
	}
	return errors.Join(failures...)
}
