package device

import (
	"context"
	"time"

	"github.com/parallax/parallax/engine"
)

// A member is one of a pool's engines, with what has been measured of it. The pool's lock guards it.
type member struct {
	engine.Engine
	tasks map[*task]bool
	used  bool
	// retired says why it gets no more work, or is empty.
	retired string
	// window is the number of programs that it may have at once.
	window int
	// abandoned is set once a program has been taken back, which it may still be computing.
	abandoned bool

	// latency is how long its programs have lately taken, and size their memory, which stands for their work.
	latency time.Duration
	size    float64
	meter   meter
}

// A task is a program that a member is running.
type task struct {
	size  int
	began time.Time
	// recall, if not nil, interrupts it so that the CPU can start it again.
	recall context.CancelFunc
}

func newMember(e engine.Engine, window int) *member {
	return &member{Engine: e, tasks: map[*task]bool{}, window: min(window, e.Parallelism())}
}

// load is the share of the member's window that is taken.
func (m *member) load() float64 { return float64(len(m.tasks)) / float64(m.window) }

// expects returns how long a program should take, or 0 if none has finished.
func (m *member) expects(size int) time.Duration {
	return time.Duration(float64(m.latency) * float64(size+1) / (m.size + 1))
}

func (m *member) begin(t *task) {
	m.meter.advance(t.began, len(m.tasks) > 0)
	m.tasks[t], m.used = true, true
}

func (m *member) end(t *task, now time.Time, finished bool) {
	m.meter.advance(now, true)
	if delete(m.tasks, t); !finished {
		return
	}
	const memory = 4 // programs
	if m.latency == 0 {
		m.latency, m.size = now.Sub(t.began), float64(t.size)
	}
	m.latency += (now.Sub(t.began) - m.latency) / memory
	m.size += (float64(t.size) - m.size) / memory
	m.meter.bytes += float64(t.size)
}

// A meter measures a member's speed over the time in which it has work.
type meter struct {
	bytes float64
	busy  time.Duration
	last  time.Time
}

func (m *meter) advance(now time.Time, busy bool) {
	if busy {
		m.busy += now.Sub(m.last)
	}
	m.last = now
}

// read returns the bytes of programs finished in a second, and starts again.
func (m *meter) read() float64 {
	speed := m.bytes / max(m.busy, 1).Seconds()
	m.bytes, m.busy = 0, 0
	return speed
}
