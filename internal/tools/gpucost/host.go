//go:build unix

package main

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/gpu"
)

// processorTime leaves out the time that other processes take.
func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// A stopwatch is an engine that notes when its first program starts and its last ends.
type stopwatch struct {
	engine.Engine
	mu          sync.Mutex
	first, last time.Duration
}

func (s *stopwatch) Run(ctx context.Context, size int, program engine.Program) error {
	s.note()
	defer s.note()
	return s.Engine.Run(ctx, size, program)
}

func (s *stopwatch) note() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.last = processorTime(); s.first == 0 {
		s.first = s.last
	}
}

// phases are the host's time before, during and after an operation's programs.
type phases [3]time.Duration

// overNull returns the least time of each phase in several runs on one thread, and the traffic of one.
func overNull(ctx context.Context, do operation, repeats int) (least phases, stats gpu.Stats, err error) {
	null, err := gpu.OpenNull(nil)
	if err != nil {
		return least, stats, err
	}
	defer null.Close()
	playback, err := record(ctx, do, null, func(q engine.Queue) engine.Queue { return q })
	if err != nil {
		return least, stats, err
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	least = phases{math.MaxInt64, math.MaxInt64, math.MaxInt64}
	for range repeats {
		null.ResetStats()
		watch, start := &stopwatch{Engine: playback}, processorTime()
		if err := do(ctx, watch); err != nil {
			return least, stats, err
		}
		for i, took := range (phases{watch.first - start, watch.last - watch.first, processorTime() - watch.last}) {
			least[i] = min(least[i], took)
		}
	}
	return least, null.Stats(), nil
}

func reportHost(ctx context.Context, s *subject) error {
	fmt.Printf("%-22s %20s\n%-22s %6s %6s %6s %10s %10s %16s\n", "Over a null driver", "ns a pixel", "", "before", "during", "after", "dispatches", "read-backs", "bytes up a pixel")
	for _, row := range []struct {
		name    string
		do      operation
		repeats int
	}{{"decode", s.decode, 20}, {"pack in a folder", s.pack, 5}, {"pack a lone frame", s.packAlone, 2}} {
		took, stats, err := overNull(ctx, row.do, row.repeats)
		if err != nil {
			return err
		}
		fmt.Printf("  %-20s", row.name)
		for _, phase := range took {
			fmt.Printf(" %6.1f", float64(phase)/s.pixels())
		}
		fmt.Printf(" %10d %10d %16.1f\n", stats.Dispatches, stats.ReadBacks, float64(stats.UploadedBytes)/s.pixels())
	}
	fmt.Print("Before its programs, pack chooses and fits on the CPU. After them, it proves the stream there.\n\n")
	return nil
}
