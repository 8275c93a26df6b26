// Package mirror holds an engine to the plain reference, launch by launch.
package mirror

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"sync"

	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
)

// An Engine runs every operation on another engine and on the plain reference,
// and fails with a *Mismatch as soon as a job's Outputs differ.
type Engine struct {
	engine.Engine
	reference engine.Engine

	mu      sync.Mutex
	matched map[string]int
}

// New returns a mirror of the subject. Closing it closes the subject.
func New(subject engine.Engine) *Engine {
	return &Engine{Engine: subject, reference: cpu.New(cpu.Options{Tier: cpu.Plain}), matched: map[string]int{}}
}

// Matched counts, by kernel, the jobs whose outputs were identical.
func (e *Engine) Matched() map[string]int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return maps.Clone(e.matched)
}

// A Mismatch is the first difference from the reference.
type Mismatch struct {
	Job       engine.Job
	Output    int // an index into Job.Outputs
	Got, Want []byte
}

func (m *Mismatch) Error() string {
	first, wrong := 0, 0
	for i := len(m.Got) - 1; i >= 0; i-- {
		if m.Got[i] != m.Want[i] {
			first, wrong = i, wrong+1
		}
	}
	end := min(first+16, len(m.Got))
	return fmt.Sprintf("kernel %s differs from the reference in %d of output %d's %d bytes; from byte %d it has % x, not % x (job %+v)",
		m.Job.Kernel(), wrong, m.Output, len(m.Got), first, m.Got[first:end], m.Want[first:end], m.Job)
}

// Run implements engine.Engine. Both memories start with the same garbage.
func (e *Engine) Run(ctx context.Context, size int, program engine.Program) error {
	return e.Engine.Run(ctx, size, func(subject engine.Queue) error {
		return e.reference.Run(ctx, size, func(reference engine.Queue) error {
			q := &queue{engine: e, subject: subject, reference: reference}
			garbage := make([]byte, size&^3)
			if _, err := rand.NewChaCha8([32]byte{}).Read(garbage); err != nil {
				return err
			}
			q.Write(0, garbage)
			err := program(q)
			return cmp.Or(q.err, err)
		})
	})
}

type queue struct {
	engine             *Engine
	subject, reference engine.Queue
	err                error
}

func (q *queue) Write(at engine.Addr, data []byte) {
	q.subject.Write(at, data)
	q.reference.Write(at, data)
}

func (q *queue) Read(at engine.Addr, data []byte) { q.subject.Read(at, data) }

func (q *queue) Wait() error {
	q.err = cmp.Or(q.err, q.subject.Wait(), q.reference.Wait())
	return q.err
}

func (q *queue) Launch(jobs ...engine.Job) {
	if q.err != nil || len(jobs) == 0 {
		return
	}
	q.subject.Launch(jobs...)
	q.reference.Launch(jobs...)
	var outputs []Mismatch
	for _, job := range jobs {
		for i, span := range job.Outputs() {
			words := (span.Bytes + 3) &^ 3
			got, want := make([]byte, words), make([]byte, words)
			q.subject.Read(span.At, got)
			q.reference.Read(span.At, want)
			outputs = append(outputs, Mismatch{Job: job, Output: i, Got: got[:span.Bytes], Want: want[:span.Bytes]})
		}
	}
	if q.Wait() != nil {
		return
	}
	for _, output := range outputs {
		if !bytes.Equal(output.Got, output.Want) {
			q.err = &output
			return
		}
	}
	q.engine.mu.Lock()
	defer q.engine.mu.Unlock()
	q.engine.matched[jobs[0].Kernel()] += len(jobs)
}
