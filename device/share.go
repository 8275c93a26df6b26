package device

import "time"

// How auto shares programs. A GPU gets only those that the CPU has no thread for,
// and gives them back when the CPU runs out, so a slow one delays nothing.
const (
	// A GPU's window starts at firstWindow, and follows what it can finish within
	// backlog, or within patientPrograms of the CPU's programs if that is longer.
	firstWindow     = 8
	backlog         = time.Second
	patientPrograms = 4

	// The CPU has run out when a thread has waited for a quarter of a program's time, and at least shortestLull.
	shortestLull = 5 * time.Millisecond

	// Feeding GPUs takes host time. They are retired if all the members together do less
	// than fairShare of what the CPU did alone, in poorReviews reviews in a row.
	fairShare   = 0.95
	poorReviews = 2
)

// choose returns the member for a new program.
func (p *pool) choose() *member {
	var gpu *member
	for _, m := range p.gpus {
		if m.retired == "" && (gpu == nil || m.load() < gpu.load()) {
			gpu = m
		}
	}
	switch {
	case p.cpu == nil && gpu == nil:
		return p.gpus[0] // all are retired; this one says why
	case p.cpu == nil:
		return gpu
	case gpu == nil || gpu.load() >= 1 || p.cpu.load() < 1 || p.cpu.latency == 0:
		return p.cpu
	}
	return gpu
}

// adapt follows a program that a GPU has finished. The window doubles with each round that is in time.
func (p *pool) adapt(gpu *member, took time.Duration) {
	if took < p.horizon {
		gpu.window = min(gpu.window+1, gpu.Parallelism())
	} else {
		gpu.window = max(gpu.window-1, 1)
	}
}

// review compares the members' speed since the last review with the CPU's alone.
func (p *pool) review(now time.Time) {
	if p.reviewed.IsZero() || now.Sub(p.reviewed) < 2*p.horizon {
		return
	}
	speed := p.cpu.meter.read()
	for _, m := range p.gpus {
		speed += m.meter.read()
	}
	if p.reviewed, p.poor = now, p.poor+1; speed >= fairShare*p.aloneSpeed {
		p.poor = 0
	}
	for _, m := range p.gpus {
		if p.poor >= poorReviews && m.retired == "" {
			m.retired = "no faster than the CPU alone"
		}
	}
}

func (p *pool) lull() time.Duration { return max(p.cpu.latency/4, shortestLull) }

// watchTail has recallTail run while a GPU has programs.
func (p *pool) watchTail() {
	if !p.watching {
		p.watching = true
		time.AfterFunc(p.lull(), p.recallTail)
	}
}

// recallTail gives idle threads the programs that they would finish sooner than a GPU.
func (p *pool) recallTail() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.watching = false
	p.recall(time.Now())
	for _, m := range p.gpus {
		if len(m.tasks) > 0 {
			p.watchTail()
		}
	}
}

func (p *pool) recall(now time.Time) {
	if p.idleSince.IsZero() || now.Sub(p.idleSince) < p.lull() {
		return
	}
	for _, m := range p.gpus {
		for t := range m.tasks {
			if p.cpu.load() >= 1 {
				return
			}
			// Of one that is overdue, nothing is known.
			if left := m.expects(t.size) - now.Sub(t.began); left < 0 || left > p.cpu.expects(t.size) {
				m.end(t, now, false)
				m.abandoned, m.window = true, max(m.window-1, 1)
				t.began = now
				p.cpu.begin(t)
				t.recall()
			}
		}
	}
}
