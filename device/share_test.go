package device

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/parallax/parallax/engine"
)

// A simulated engine runs so many programs at once, each in a fixed time on the test's own clock.
type simulated struct {
	name        string
	slots       chan struct{}
	each        time.Duration
	parallelism int
	// host, if not nil, is the CPU, of which each program also takes hostTime.
	host     *simulated
	hostTime time.Duration
}

func (s *simulated) Name() string     { return s.name }
func (s *simulated) Parallelism() int { return s.parallelism }
func (*simulated) Close() error       { return nil }

func (s *simulated) Run(ctx context.Context, _ int, _ engine.Program) error {
	if s.host != nil {
		if err := s.host.occupy(ctx, s.hostTime); err != nil {
			return err
		}
	}
	return s.occupy(ctx, s.each)
}

func (s *simulated) occupy(ctx context.Context, d time.Duration) error {
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
	case <-ctx.Done():
	}
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// runBatch keeps as many programs going as the engine asks for, as the command line does.
func runBatch(t *testing.T, e engine.Engine, programs int) time.Duration {
	start, ended := time.Now(), make(chan struct{}, programs)
	var running atomic.Int32
	var all sync.WaitGroup
	for range programs {
		for int(running.Load()) >= e.Parallelism() {
			<-ended
		}
		running.Add(1)
		all.Go(func() {
			if err := e.Run(t.Context(), 1<<20, nil); err != nil {
				t.Error(err)
			}
			running.Add(-1)
			ended <- struct{}{}
		})
	}
	all.Wait()
	return time.Since(start)
}

func TestAutoSharesByMeasuredSpeed(t *testing.T) {
	const threads, each, ms = 4, 40 * time.Millisecond, time.Millisecond
	for name, c := range map[string]struct {
		programs, slots int
		each, hostTime  time.Duration
		most            float64 // of the CPU's time alone
		retired         bool
	}{
		"a large card":            {programs: 20000, slots: 512, each: 300 * ms, most: 0.1},
		"a card like the CPU":     {programs: 4000, slots: 16, each: 160 * ms, most: 0.55},
		"a weak card":             {programs: 400, slots: 1, each: 500 * ms, most: 1.01},
		"a card that hangs":       {programs: 400, slots: 1, each: time.Hour, most: 1.01},
		"a job that ends at once": {programs: 120, slots: 512, each: 900 * ms, most: 1.02},
		"a driver that hogs":      {programs: 8000, slots: 512, each: 10 * ms, hostTime: 80 * ms, most: 1.1, retired: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				cpu := &simulated{name: "cpu", slots: make(chan struct{}, threads), each: each, parallelism: threads}
				gpu := &simulated{name: "gpu", slots: make(chan struct{}, c.slots), each: c.each, parallelism: 1024}
				if c.hostTime > 0 {
					gpu.host, gpu.hostTime = cpu, c.hostTime
				}
				p := newPool(cpu, opener(gpu))
				share := runBatch(t, p, c.programs).Seconds() / (each.Seconds() * float64(c.programs) / threads)
				if share > c.most || strings.Contains(p.Name(), "no faster") != c.retired {
					t.Errorf("%s took %.3f of the CPU's time", p.Name(), share)
				}
			})
		})
	}
}
