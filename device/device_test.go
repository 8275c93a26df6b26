package device

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/gpu"
)

// A fake is an engine that counts its programs, and may fail them.
type fake struct {
	name    string
	failure error
	runs    atomic.Int32
	closed  atomic.Bool
}

func (f *fake) Name() string   { return f.name }
func (*fake) Parallelism() int { return 4 }
func (f *fake) Close() error   { f.closed.Store(true); return nil }

func (f *fake) Run(_ context.Context, _ int, program engine.Program) error {
	if f.runs.Add(1); f.failure != nil {
		return f.failure
	}
	return program(nil)
}

func nothing(engine.Queue) error { return nil }

func opener(gpus ...engine.Engine) func() []engine.Engine {
	return func() []engine.Engine { return gpus }
}

// busyPool is one whose CPU is fully taken, so that the GPU gets the work.
func busyPool(cpu, gpu engine.Engine) *pool {
	p := newPool(cpu, opener(gpu))
	<-p.openGPUs()
	for p.cpu.latency = time.Hour; p.cpu.load() < 1; {
		p.cpu.begin(new(task))
	}
	return p
}

func TestSmallJobNeverWaitsForAContext(t *testing.T) {
	cpu, asked, never := &fake{name: "cpu"}, make(chan struct{}), make(chan struct{})
	defer close(never)
	p := newPool(cpu, func() []engine.Engine { close(asked); <-never; return nil })
	if err := p.Run(t.Context(), 64, nothing); err != nil {
		t.Fatal(err)
	}
	p.worthOpening = 0
	if err := errors.Join(p.Run(t.Context(), 64, nothing), p.Run(t.Context(), 64, nothing)); err != nil {
		t.Fatal(err)
	}
	<-asked
	if err := p.Close(); err != nil || cpu.runs.Load() != 3 || p.Name() != "cpu" {
		t.Errorf("%d runs on %q; error %v", cpu.runs.Load(), p.Name(), err)
	}
}

func TestBatchUsesEveryDevice(t *testing.T) {
	cpu, a, b := &fake{name: "cpu"}, &fake{name: "a"}, &fake{name: "b"}
	p := newPool(cpu, opener(a, b))
	<-p.openGPUs()
	p.cpu.latency = time.Hour
	var programs, started sync.WaitGroup
	started.Add(p.Parallelism())
	for range p.Parallelism() {
		programs.Go(func() {
			if err := p.Run(t.Context(), 64, func(engine.Queue) error { started.Done(); started.Wait(); return nil }); err != nil {
				t.Error(err)
			}
		})
	}
	programs.Wait()
	if got := [...]int32{cpu.runs.Load(), a.runs.Load(), b.runs.Load()}; got != [...]int32{4, 4, 4} || p.Name() != "a + b + cpu" {
		t.Errorf("runs %v on %q", got, p.Name())
	}
	if err := p.Close(); err != nil || !a.closed.Load() || !b.closed.Load() {
		t.Errorf("the GPUs are still open; error %v", err)
	}
}

func TestFailedProgramRunsAgainOnTheCPU(t *testing.T) {
	for failure, tries := range map[error]int32{engine.ErrTooLarge: 2, engine.ErrDeviceLost: 1} {
		cpu, gpu := &fake{name: "cpu"}, &fake{name: "gpu", failure: failure}
		p := busyPool(cpu, gpu)
		err := errors.Join(p.Run(t.Context(), 64, nothing), p.Run(t.Context(), 64, nothing))
		if err != nil || gpu.runs.Load() != tries || cpu.runs.Load() != 2 {
			t.Errorf("%v: %d runs on the GPU and %d on the CPU; error %v", failure, gpu.runs.Load(), cpu.runs.Load(), err)
		}
	}
}

func TestOtherFailuresAreFinal(t *testing.T) {
	damaged := errors.New("damaged")
	cpu := &fake{}
	if err := busyPool(cpu, &fake{failure: damaged}).Run(t.Context(), 64, nothing); !errors.Is(err, damaged) || cpu.runs.Load() != 0 {
		t.Errorf("%d runs on the CPU; error %v", cpu.runs.Load(), err)
	}
	p := fixedPool([]engine.Engine{&fake{failure: engine.ErrDeviceLost}})
	for range 2 {
		if err := p.Run(t.Context(), 64, nothing); !errors.Is(err, engine.ErrDeviceLost) {
			t.Errorf("a pool without the CPU gave %v", err)
		}
	}
}

func TestChoices(t *testing.T) {
	for _, choice := range []string{"GPU", "gpu:", "gpu:-1", "gpu:x", "0", "cuda"} {
		if _, err := Open(choice, 0); !errors.Is(err, ErrChoice) {
			t.Errorf("%q gave %v", choice, err)
		}
	}
	if _, err := Open("gpu:999", 0); err == nil || errors.Is(err, ErrChoice) {
		t.Errorf("a missing GPU gave %v", err)
	}
	e, err := Open("auto", 1)
	if err == nil {
		err = errors.Join(e.Run(t.Context(), 64, nothing), e.Close())
	}
	if err != nil || strings.Contains(e.Name(), "software") {
		t.Errorf("auto ran on %q; error %v", e.Name(), err)
	}
}

func TestAdvice(t *testing.T) {
	software, nvidia := gpu.Device{Software: true}, gpu.Device{Vendor: "NVIDIA Corporation"}
	if advice := advise([]gpu.Device{software}, true); !strings.Contains(advice, "NVIDIA_DRIVER_CAPABILITIES") {
		t.Errorf("a hidden NVIDIA GPU gets %q", advice)
	}
	if advice := advise([]gpu.Device{software, {Problem: "no driver"}}, false); !strings.Contains(advice, "No hardware GPU") {
		t.Errorf("a software renderer gets %q", advice)
	}
	if advice := advise([]gpu.Device{nvidia, software}, true); advice != "" {
		t.Errorf("a working GPU gets %q", advice)
	}
}
