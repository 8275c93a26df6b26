package gpu

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
)

// A fakeDriver computes nothing, and fails in the ways that llvmpipe never does.
type fakeDriver struct {
	largest  int // allocation
	software bool
	reset    atomic.Bool
	held     atomic.Bool // submissions stay on the device
	excused  atomic.Bool // but for the next
	inFlight atomic.Int32
	steps    atomic.Int32
}

type fakeArena struct{ *fakeDriver }

func (d *fakeDriver) newArena() arena { return fakeArena{d} }
func (*fakeDriver) close()            {}
func (fakeArena) free()               {}

func (a fakeArena) reserve(blocks []int) error {
	if a.largest > 0 && slices.Max(blocks) > a.largest {
		return engine.ErrTooLarge
	}
	return nil
}

func (a fakeArena) submit(p *plan) error {
	for i := range p.dispatches {
		p.dispatches[i].pieces = 1
	}
	for range p.steps() {
		a.steps.Add(1)
	}
	a.inFlight.Add(1)
	return nil
}

func (a fakeArena) finish(p *plan, timeout time.Duration) (bool, error) {
	if a.held.Load() && !a.excused.Swap(false) {
		time.Sleep(timeout)
		return false, nil
	}
	p.deliver(bytes.Repeat([]byte{1}, p.readBytes))
	a.inFlight.Add(-1)
	if a.reset.Load() {
		return true, engine.ErrDeviceLost
	}
	return true, nil
}

const fakeBlock, fakeMemory = 1 << 20, 3 << 20

func openFake(t *testing.T, d *fakeDriver) *Engine {
	t.Helper()
	e, err := start(func() (driver, Device, error) {
		return d, Device{Software: d.software, BlockBytes: fakeBlock, MemoryBytes: fakeMemory}, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	return e
}

// passes is a schedule whose length depends on its image.
func passes(n int) engine.Program {
	return func(q engine.Queue) error {
		for range n {
			q.Write(0, make([]byte, 4))
			q.Write(1, make([]byte, 4))
			q.Launch(&kernel.Propagate{}, &kernel.Propagate{})
		}
		q.Read(0, make([]byte, 8))
		q.Read(0, make([]byte, 4))
		return q.Wait()
	}
}

func TestDispatchesAndReadBacksDoNotGrowWithTheBatch(t *testing.T) {
	for _, images := range []int{1, 7, 500} {
		e := openFake(t, new(fakeDriver))
		if err := e.Lockstep(images, func(i int) error {
			return e.Run(t.Context(), 64*(1+i%5), func(q engine.Queue) error { return errors.Join(passes(4-i%3)(q), passes(1)(q)) })
		}); err != nil {
			t.Fatal(err)
		}
		if s := e.Stats(); s.Batches != 1 || s.Programs != int64(images) || s.Dispatches != 2*4+1+3 || s.ReadBacks != 2 {
			t.Errorf("%d images: %+v", images, s)
		}
	}
}

func TestABatchSpansBuffersWithNoMoreBarriers(t *testing.T) {
	d := new(fakeDriver)
	e := openFake(t, d)
	if err := e.Lockstep(2, func(int) error { return e.Run(t.Context(), fakeBlock*3/4, passes(2)) }); err != nil {
		t.Fatal(err)
	}
	if s := e.Stats(); s.Batches != 1 || s.ReadBacks != 1 || s.Dispatches != 2*5 || d.steps.Load() != 5 {
		t.Errorf("%d steps; %+v", d.steps.Load(), s)
	}
}

func TestCancellationDoesNotWaitForTheDevice(t *testing.T) {
	d := new(fakeDriver)
	d.held.Store(true)
	e := openFake(t, d)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for d.inFlight.Load() == 0 {
			time.Sleep(time.Millisecond)
		}
		cancel()
	}()
	word := make([]byte, 4)
	err := e.Run(ctx, 64, func(q engine.Queue) error { q.Read(0, word); return q.Wait() })
	d.held.Store(false)
	if next := e.Run(t.Context(), 64, passes(1)); !errors.Is(err, context.Canceled) || next != nil || word[0] != 0 {
		t.Errorf("got %v, then %v; the abandoned read has %v", err, next, word)
	}
}

func TestProgramBlockedOnTheHostHoldsUpNobody(t *testing.T) {
	e := openFake(t, new(fakeDriver))
	release := make(chan struct{})
	var blocked, joined sync.WaitGroup
	defer blocked.Wait()
	defer close(release)
	for range 2 * overlappedBatches {
		// Each batch has one program that blocks, and one that goes on past it.
		var started sync.WaitGroup
		started.Add(2)
		run := func(then engine.Program) {
			if err := e.Run(t.Context(), 64, func(q engine.Queue) error {
				started.Done()
				started.Wait()
				return errors.Join(passes(1)(q), then(q))
			}); err != nil {
				t.Error(err)
			}
		}
		blocked.Go(func() { run(func(engine.Queue) error { <-release; return nil }) })
		joined.Go(func() { run(passes(2)) })
		joined.Wait()
	}
}

func TestADeviceHasWorkWhileABatchIsOnTheHost(t *testing.T) {
	d := new(fakeDriver)
	d.held.Store(true)
	e, landed := openFake(t, d), make(chan int32, 2)
	var programs sync.WaitGroup
	for range 2 {
		programs.Go(func() {
			if err := e.Run(t.Context(), fakeBlock, func(q engine.Queue) error {
				err := passes(1)(q)
				landed <- d.inFlight.Load()
				return errors.Join(err, passes(1)(q))
			}); err != nil {
				t.Error(err)
			}
		})
	}
	awaitBoth := func() {
		for d.inFlight.Load() < 2 {
			time.Sleep(time.Millisecond)
		}
	}
	awaitBoth()
	d.excused.Store(true)
	if others := <-landed; others != 1 {
		t.Errorf("%d batches are on the device while the first is on the host", others)
	}
	awaitBoth() // its next submission does not wait for the other's end
	d.held.Store(false)
	programs.Wait()
}

func TestBatchesStayWithinTheMemory(t *testing.T) {
	e := openFake(t, new(fakeDriver))
	var programs sync.WaitGroup
	for i := range 40 {
		programs.Go(func() {
			if err := e.Run(t.Context(), fakeBlock>>(i%3), func(q engine.Queue) error {
				defer time.Sleep(3 * patience)
				return passes(1)(q)
			}); err != nil {
				t.Error(err)
			}
		})
	}
	programs.Wait()
	if s := e.Stats(); s.Programs != 40 || s.PeakBytes > fakeMemory {
		t.Errorf("%+v", s)
	}
}

func TestFailedAllocationShrinksTheBatch(t *testing.T) {
	e := openFake(t, &fakeDriver{largest: 4096})
	if err := e.Lockstep(20, func(int) error { return e.Run(t.Context(), 1024, passes(1)) }); err != nil {
		t.Errorf("programs that fit in smaller batches gave %v", err)
	}
	if err := e.Run(t.Context(), 8192, passes(1)); !errors.Is(err, engine.ErrTooLarge) {
		t.Errorf("a program that cannot fit gave %v", err)
	}
	if err := e.Run(t.Context(), 4096, passes(1)); err != nil {
		t.Errorf("the next program gave %v", err)
	}
}

func TestResetFailsEveryProgram(t *testing.T) {
	d := new(fakeDriver)
	d.reset.Store(true)
	e := openFake(t, d)
	run := func(int) error {
		if err := e.Run(t.Context(), fakeBlock/2, passes(1)); !errors.Is(err, engine.ErrDeviceLost) {
			t.Errorf("got %v", err)
		}
		return nil
	}
	_ = e.Lockstep(5, run) // in a batch or waiting for one
	_ = run(0)             // and afterwards
}

func TestCancellationEndsAWait(t *testing.T) {
	e := openFake(t, new(fakeDriver))
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan struct{})
	err := e.Lockstep(2, func(i int) error {
		if i == 0 {
			defer close(ended)
			return e.Run(ctx, 64, passes(1))
		}
		// The device waits for this call, so only cancellation can end the other.
		for parked := false; !parked; time.Sleep(time.Millisecond) {
			e.locked(func() { parked = len(e.pending) == 1 })
		}
		cancel()
		<-ended
		return nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestSoftwareRendererRefusesWhatItWouldCutShort(t *testing.T) {
	program := func(q engine.Queue) error {
		q.Launch(&kernel.Diffuse{Width: 5000, Height: 1, Depth: kernel.MaxDepth, Soft: 1, Axis: kernel.AlongRows})
		return q.Wait()
	}
	if err := openFake(t, new(fakeDriver)).Run(t.Context(), 64, program); err != nil {
		t.Errorf("hardware gave %v", err)
	}
	if err := openFake(t, &fakeDriver{software: true}).Run(t.Context(), 64, program); !errors.Is(err, engine.ErrTooLarge) {
		t.Errorf("a software renderer gave %v", err)
	}
}

func TestClosedEngineRefusesWork(t *testing.T) {
	e := openFake(t, new(fakeDriver))
	if err := errors.Join(e.Close(), e.Run(t.Context(), 64, passes(1))); !errors.Is(err, errClosed) {
		t.Errorf("got %v", err)
	}
}

func TestAdmission(t *testing.T) {
	programs := func(n, size int) []*queue { return slices.Repeat([]*queue{{size: size}}, n) }
	busy := []*batch{{members: programs(100, 1)}}
	for name, c := range map[string]struct {
		scheduler
		waited     time.Duration
		idle, want bool
	}{
		"a lone caller":                   {scheduler{pending: programs(1, 1)}, 0, true, true},
		"the first of a crowd":            {scheduler{pending: programs(1, 1), crowded: true}, 0, true, false},
		"a crowd that has arrived":        {scheduler{pending: programs(9, 1), crowded: true}, patience, true, true},
		"one whose fellow is recording":   {scheduler{pending: programs(1, 1), crowded: true, programs: 2}, patience, true, false},
		"one whose fellow is blocked":     {scheduler{pending: programs(1, 1), crowded: true, programs: 2, lastEntry: time.Time{}.Add(-longestGathering)}, patience, true, true},
		"a few behind a large batch":      {scheduler{pending: programs(9, 1), crowded: true, batches: busy}, patience, false, false},
		"a few behind a blocked batch":    {scheduler{pending: programs(9, 1), crowded: true, batches: busy}, patience, true, true},
		"a few behind an endless batch":   {scheduler{pending: programs(9, 1), crowded: true, batches: busy}, longestQueueing, false, true},
		"all the memory that a batch has": {scheduler{pending: programs(2, fakeBlock), crowded: true, batches: busy}, 0, false, true},
	} {
		c.batchBytes, c.batchPrograms = fakeBlock, fewestPrograms
		if got := c.shouldAdmit(time.Time{}.Add(c.waited), c.idle); got != c.want {
			t.Errorf("%s: admitted is %v", name, got)
		}
	}
}
