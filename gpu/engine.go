// Package gpu is the engine on OpenGL 4.3 compute shaders.
//
// Concurrent Run calls gather into batches. A batch's programs share a few storage
// buffers, record their operations, and park in Wait. The device's thread then
// merges their queues kernel by kernel, so a batch costs as many dispatches and
// read-backs as one image does. Batches take turns: one computes while the
// programs of another run on the host.
//
// OpenGL needs cgo and a build tag: egl for headless Linux, or glfw for a hidden
// window. In other builds Open and Devices return ErrNotBuilt.
package gpu

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/parallax/parallax/engine"
)

// Options configure an Engine. The zero value opens device 0 with all that it offers.
type Options struct {
	// Device is an index into the result of Devices.
	Device int
	// HardwareOnly refuses a software renderer with ErrSoftware, if possible without loading it.
	HardwareOnly bool
	// Precompile has Open compile every shader, so that no program waits for one.
	Precompile bool
	// Rewrite, if not nil, changes each shader's source. It is for tools that instrument them.
	Rewrite func(kernel, source string) (string, error)
	// MinimumLimits uses no more than OpenGL 4.3 promises. It is for tests.
	MinimumLimits bool
	// Poison fills each batch's memory with garbage first. It is for tests.
	Poison bool
}

// An Engine runs programs on one OpenGL device.
type Engine struct {
	device Device
	driver driver
	wake   chan struct{} // tells the device's thread that something below has changed
	closed chan struct{}
	timed  atomic.Bool

	mu sync.Mutex
	scheduler
	stats Stats
}

var errClosed = errors.New("the GPU engine is closed")

// Open creates a context on a thread of its own.
func Open(o Options) (*Engine, error) {
	return start(func() (driver, Device, error) { return openDriver(o) })
}

func start(open func() (driver, Device, error)) (*Engine, error) {
	e := &Engine{wake: make(chan struct{}, 1), closed: make(chan struct{}), scheduler: scheduler{crowded: true}}
	opened := make(chan error)
	go func() {
		// Never unlocked: the thread ends with the goroutine, and the driver's state with it.
		runtime.LockOSThread()
		defer close(e.closed)
		var err error
		e.driver, e.device, err = open()
		e.fit(e.device)
		opened <- err
		if err == nil {
			defer e.driver.close()
			e.serve()
		}
	}()
	if err := <-opened; err != nil {
		return nil, err
	}
	return e, nil
}

// Name implements engine.Engine.
func (e *Engine) Name() string { return e.device.String() }

// Device describes the device.
func (e *Engine) Device() Device { return e.device }

// Parallelism implements engine.Engine.
func (e *Engine) Parallelism() int {
	if e.device.Software {
		return runtime.GOMAXPROCS(0)
	}
	return overlappedBatches * e.batchPrograms
}

// Run implements engine.Engine.
func (e *Engine) Run(ctx context.Context, size int, program engine.Program) error {
	if size > e.device.BlockBytes {
		return fmt.Errorf("%w: it needs %d MiB, and %s addresses %d MiB",
			engine.ErrTooLarge, (size-1)>>20+1, e.device.Renderer, e.device.BlockBytes>>20)
	}
	q := newQueue(ctx, e, size)
	e.locked(func() { e.enter(time.Now()) })
	defer e.change(func() { e.leave(q, time.Now()) })
	runtime.Gosched() // on a busy host, lets the programs that were started with this one enter before it seems alone
	return program(q)
}

// Lockstep calls work(0) to work(n−1) concurrently, and holds the device until
// each has parked in a Wait or returned. Batches then do not depend on timing,
// which makes Stats repeatable. The calls must not wait for each other.
func (e *Engine) Lockstep(n int, work func(i int) error) error {
	e.change(func() { e.lockstep += n })
	failures := make([]error, n)
	var calls sync.WaitGroup
	for i := range n {
		calls.Go(func() {
			defer e.change(func() { e.lockstep-- })
			failures[i] = work(i)
		})
	}
	calls.Wait()
	return errors.Join(failures...)
}

// Close implements engine.Engine. Programs that are still running fail.
func (e *Engine) Close() error {
	e.change(func() { e.stop(errClosed) })
	<-e.closed
	return nil
}

// change updates the scheduler and has the device's thread look at it again.
func (e *Engine) change(update func()) {
	e.locked(update)
	select {
	case e.wake <- struct{}{}:
	default:
	}
}

func (e *Engine) locked(f func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	f()
}
