package cpu

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/parallax/parallax/engine"
)

// linger is how long a thread with nothing to do watches for more. A frame has hundreds
// of launches, each shorter than the time that waking a sleeping thread takes.
const linger = 300 * time.Microsecond

// A partFunc does one of the independent parts of a job.
type partFunc func(m *machine, job engine.Job, part int)

// A loop is a number of parts that threads take in turn.
type loop struct {
	job   engine.Job
	part  partFunc
	parts int

	next, helpers atomic.Int32
}

// A crew is the idle threads that help one program.
type crew struct {
	mu          sync.Mutex
	open, spare []*loop
	offers      atomic.Uint32 // counts the loops opened, so that watching costs no lock
	helpers     atomic.Int32
	dismissed   atomic.Bool
}

// spread calls part for 0 to n−1, with the help of any threads that other programs leave idle.
func (m *machine) spread(job engine.Job, n int, part partFunc) {
	if n == 1 || m.threads == 1 {
		for i := range n {
			part(m, job, i)
		}
		return
	}
	l := m.crew.offer(job, n, part)
	for i := int(l.next.Add(1)) - 1; i < n; i = int(l.next.Add(1)) - 1 {
		for int(m.crew.helpers.Load()) < n-1-i && m.claimThread() {
			m.crew.helpers.Add(1)
			go m.help()
		}
		part(m, job, i)
	}
	m.crew.withdraw(l)
	for idle := time.Now(); l.helpers.Load() > 0; {
		if m.joinAny() {
			idle = time.Now()
		} else if time.Since(idle) > linger {
			time.Sleep(linger / 4)
		} else {
			runtime.Gosched()
		}
	}
	m.crew.recycle(l)
}

// parallel is spread for a closure.
func (m *machine) parallel(n int, part func(i int)) {
	m.spread(nil, n, func(_ *machine, _ engine.Job, i int) { part(i) })
}

func (c *crew) offer(job engine.Job, n int, part partFunc) (l *loop) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if last := len(c.spare) - 1; last >= 0 {
		l, c.spare = c.spare[last], c.spare[:last]
	} else {
		l = new(loop)
	}
	l.job, l.part, l.parts = job, part, n
	l.next.Store(0)
	c.open = append(c.open, l)
	c.offers.Add(1)
	return l
}

func (c *crew) withdraw(l *loop) {
	c.mu.Lock()
	defer c.mu.Unlock()
	at := slices.Index(c.open, l)
	c.open = slices.Delete(c.open, at, at+1)
}

func (c *crew) recycle(l *loop) {
	c.mu.Lock()
	defer c.mu.Unlock()
	l.job, l.part, c.spare = nil, nil, append(c.spare, l)
}

// joinAny works on the oldest loop that has parts left, and reports whether there was one.
func (m *machine) joinAny() bool {
	m.crew.mu.Lock()
	at := slices.IndexFunc(m.crew.open, func(l *loop) bool { return int(l.next.Load()) < l.parts })
	if at < 0 {
		m.crew.mu.Unlock()
		return false
	}
	l := m.crew.open[at]
	l.helpers.Add(1)
	m.crew.mu.Unlock()
	defer l.helpers.Add(-1)
	for i := int(l.next.Add(1)) - 1; i < l.parts; i = int(l.next.Add(1)) - 1 {
		l.part(m, l.job, i)
	}
	return true
}

// help serves the program until it has no work for a while, or another program wants the thread.
func (m *machine) help() {
	defer m.busy.Add(-1)
	defer m.crew.helpers.Add(-1)
	for {
		seen := m.crew.offers.Load()
		if m.joinAny() && int(m.busy.Load()) <= m.threads {
			continue
		}
		for idle := time.Now(); ; runtime.Gosched() {
			if int(m.busy.Load()) > m.threads || m.crew.dismissed.Load() || time.Since(idle) > linger {
				return
			}
			if m.crew.offers.Load() != seen {
				break
			}
		}
	}
}

func (e *Engine) claimThread() bool {
	busy := e.busy.Load()
	return int(busy) < e.threads && e.busy.CompareAndSwap(busy, busy+1)
}
