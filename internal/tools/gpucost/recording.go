//go:build unix

package main

import (
	"bytes"
	"context"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
)

// A recording has what each of an operation's programs read from the CPU, by the program's signature.
type recording map[uint64][][]byte

// A signer tells programs apart, in whatever order they run, by what they write before they first wait.
type signer struct {
	engine.Queue
	signature uint64
	waited    bool
}

func (s *signer) Write(at engine.Addr, data []byte) {
	const sample = 256
	if s.Queue.Write(at, data); !s.waited {
		s.signature = xxh3.HashSeed(data[:min(len(data), sample)], s.signature)
	}
}

func (s *signer) Wait() error {
	s.waited = true
	return s.Queue.Wait()
}

// A recorder keeps what a program reads from the CPU's queue.
type recorder struct {
	signer
	reads [][]byte
}

func (r *recorder) Read(at engine.Addr, data []byte) {
	r.Queue.Read(at, data)
	r.reads = append(r.reads, bytes.Clone(data))
}

// A studio is an engine that records one program at a time, through a queue that wrap may change.
type studio struct {
	engine.Engine
	wrap        func(engine.Queue) engine.Queue
	recording   recording
	parallelism int // of the engine that will play it back, which the programs may go by
	mu          sync.Mutex
}

func (s *studio) Parallelism() int { return s.parallelism }

func (s *studio) Run(ctx context.Context, size int, program engine.Program) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.Engine.Run(ctx, size, func(q engine.Queue) error {
		r := &recorder{signer: signer{Queue: s.wrap(q)}}
		err := program(r)
		s.recording[r.signature] = r.reads
		return err
	})
}

// record runs an operation on the CPU, and returns an engine on which it takes the same course.
func record(ctx context.Context, do operation, null engine.Engine, wrap func(engine.Queue) engine.Queue) (engine.Engine, error) {
	s := &studio{Engine: cpu.New(cpu.Options{}), wrap: wrap, recording: recording{}, parallelism: null.Parallelism()}
	return &playback{null, s.recording}, do(ctx, s)
}

// A player answers a program's reads from a recording, so that it takes its real course over a null driver.
type player struct {
	signer
	recording recording
	answered  int
	waiting   [][]byte
}

func (p *player) Read(at engine.Addr, data []byte) {
	p.Queue.Read(at, data)
	p.waiting = append(p.waiting, data)
}

func (p *player) Wait() error {
	err := p.signer.Wait()
	for i, data := range p.waiting {
		copy(data, p.recording[p.signature][p.answered+i])
	}
	p.answered, p.waiting = p.answered+len(p.waiting), p.waiting[:0]
	return err
}

// A playback is an engine whose programs get players.
type playback struct {
	engine.Engine
	recording recording
}

func (p *playback) Run(ctx context.Context, size int, program engine.Program) error {
	return p.Engine.Run(ctx, size, func(q engine.Queue) error {
		return program(&player{signer: signer{Queue: q}, recording: p.recording})
	})
}
