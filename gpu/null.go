package gpu

import (
	"slices"
	"time"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/shaders"
)

// A Watcher is shown the bytes of the jobs that a device would run side by side, with no barrier between them.
type Watcher func(jobs [][]byte)

// OpenNull returns an engine like a large card's that does the host's part of
// every operation and computes nothing. It is for measuring that part, in any build.
// watch may be nil.
func OpenNull(watch Watcher) (*Engine, error) {
	return start(func() (driver, Device, error) {
		return nullDriver{watch}, Device{Renderer: "null driver", BlockBytes: 1<<31 - offsetAlignment, MemoryBytes: 60 << 30}, nil
	})
}

type nullDriver struct{ watch Watcher }

func (d nullDriver) newArena() arena { return &nullArena{watch: d.watch} }
func (nullDriver) close()            {}

type nullArena struct {
	watch  Watcher
	mapped []byte
}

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
	if a.watch != nil {
		for _, step := range p.steps() {
			a.watch(p.jobsOf(step))
		}
	}
	return nil
}

func (p *plan) jobsOf(step []dispatch) (jobs [][]byte) {
	for _, d := range step {
		for record := range slices.Chunk(p.tables[d.records.offset/4:][:d.records.bytes/4], shaders.RecordHeaderWords+d.shader.JobWords) {
			jobs = append(jobs, engine.Bytes(record[shaders.RecordHeaderWords:]))
		}
	}
	return jobs
}

func (a *nullArena) finish(p *plan, _ time.Duration) (bool, error) {
	p.deliver(a.mapped)
	return true, nil
}
