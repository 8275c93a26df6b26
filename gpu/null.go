package gpu

import "time"

// OpenNull returns an engine like a large card's that does the host's part of
// every operation and computes nothing. It is for measuring that part, in any build.
func OpenNull() (*Engine, error) {
	return start(func() (driver, Device, error) {
		return nullDriver{}, Device{Renderer: "null driver", BlockBytes: 1<<31 - offsetAlignment, MemoryBytes: 60 << 30}, nil
	})
}

type nullDriver struct{}

func (nullDriver) newArena() arena { return new(nullArena) }
func (nullDriver) close()          {}

type nullArena struct{ mapped []byte }

func (*nullArena) reserve([]int) error { return nil }
func (*nullArena) free()               {}

func (a *nullArena) submit(p *plan) error {
	if bytes := max(p.uploadBytes(), p.readBytes); bytes > len(a.mapped) {
		a.mapped = make([]byte, bytes)
	}
	p.upload(a.mapped)
	for i := range p.dispatches {
		p.dispatches[i].pieces = 1
	}
	return nil
}

func (a *nullArena) finish(p *plan, _ time.Duration) (bool, error) {
	p.deliver(a.mapped)
	return true, nil
}
