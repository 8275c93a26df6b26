//go:build unix

package main

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"runtime"
	"syscall"
	"time"

	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/gpu"
)

// A recorder keeps what a program reads from the CPU's queue.
type recorder struct {
	engine.Queue
	reads [][]byte
}

func (r *recorder) Read(at engine.Addr, data []byte) {
	r.Queue.Read(at, data)
	r.reads = append(r.reads, bytes.Clone(data))
}

// A player answers a program's reads from a recording, so that it takes its real course over a null driver.
type player struct {
	engine.Queue
	reads, waiting [][]byte
}

func (p *player) Read(at engine.Addr, data []byte) {
	p.Queue.Read(at, data)
	p.waiting = append(p.waiting, data)
}

func (p *player) Wait() error {
	err := p.Queue.Wait()
	for i, data := range p.waiting {
		copy(data, p.reads[i])
	}
	p.reads, p.waiting = p.reads[len(p.waiting):], p.waiting[:0]
	return err
}

// processorTime leaves out the time that other processes take.
func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// leastTime is that of the quickest of several runs on one thread.
func leastTime(run func() error) (time.Duration, error) {
	const repeats = 5
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	least := time.Duration(math.MaxInt64)
	for range repeats {
		start := processorTime()
		if err := run(); err != nil {
			return 0, err
		}
		least = min(least, processorTime()-start)
	}
	return least, nil
}

// overNull returns the host's time for an operation, and its traffic.
func overNull(ctx context.Context, do operation) (time.Duration, gpu.Stats, error) {
	var r recorder
	if err := do(ctx, &tap{cpu.New(cpu.Options{}), func(q engine.Queue) engine.Queue { r.Queue = q; return &r }}); err != nil {
		return 0, gpu.Stats{}, err
	}
	null, err := gpu.OpenNull()
	if err != nil {
		return 0, gpu.Stats{}, err
	}
	defer null.Close()
	took, err := leastTime(func() error {
		p := &player{reads: r.reads}
		null.ResetStats()
		return do(ctx, &tap{null, func(q engine.Queue) engine.Queue { p.Queue = q; return p }})
	})
	return took, null.Stats(), err
}

func reportHost(ctx context.Context, s *subject) error {
	host := cpu.New(cpu.Options{Threads: 1})
	proof, err := leastTime(func() error { return s.decode(ctx, host) })
	if err != nil {
		return err
	}
	fmt.Printf("%-28s %10s %10s %10s %16s\n", "Over a null driver", "ns a pixel", "dispatches", "read-backs", "bytes up a pixel")
	for _, row := range []struct {
		name   string
		do     operation
		except time.Duration
	}{{"decode", s.decode, 0}, {"pack, less the CPU's proof", s.pack, proof}} {
		took, stats, err := overNull(ctx, row.do)
		if err != nil {
			return err
		}
		fmt.Printf("  %-26s %10.1f %10d %10d %16.1f\n", row.name, float64(took-row.except)/s.pixels(), stats.Dispatches, stats.ReadBacks, float64(stats.UploadedBytes)/s.pixels())
	}
	fmt.Printf("  %-26s %10.1f\n\n", "decode on the CPU instead", float64(proof)/s.pixels())
	return nil
}
