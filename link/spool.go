package link

import (
	"context"
	"errors"
	"fmt"
	"image"
	"sync"
	"time"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/raster"
)

// A spool is a store of pushed frames. It holds each until a base station has saved it.
type spool struct {
	options ServerOptions
	journal *journal

	mu     sync.Mutex
	frames *cache // in the order of their pushes
	closed bool
	freed  chan struct{} // closed when a frame leaves
}

// NewSpoolServer returns a camera that has no files, and gets its frames from Push.
func NewSpoolServer(o ServerOptions) *Server {
	s := newServer(o)
	s.store = &spool{options: s.options, journal: s.journal, frames: newCache(s.options.CacheBytes), freed: make(chan struct{})}
	return s
}

var errNoSpool = errors.New("the server has a folder and no spool, or is closed")

// Push offers a frame under a name such as "1700000000.25.pgm", whose extension chooses the format that it is
// saved in. The caller may reuse img at once. The frame replaces one of that name, and stays until a base station
// has saved it. If the spool is full, Push waits, or with DropOldest drops the oldest. One frame always fits.
func (s *Server) Push(ctx context.Context, name string, img image.Image) error {
	p, ok := s.store.(*spool)
	if !ok {
		return errNoSpool
	}
	if !isFrameName(name) {
		return fmt.Errorf("%q is no name for a frame: it must be a relative path that is neither hidden nor temporary", name)
	}
	arrived := time.Now()
	m, err := raster.FromImage(img)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	named := *m
	if named.Format == raster.Unknown {
		named.Format = imagefile.FormatOf(name)
	}
	camera, err := codec.NewCamera(&named, s.options.Scheme)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return p.add(ctx, newSnapshot(name, camera, 0o600, arrived), arrived)
}

// Drain returns once a base station has saved every frame in the spool.
func (s *Server) Drain(ctx context.Context) error {
	p, ok := s.store.(*spool)
	if !ok {
		return errNoSpool
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.await(ctx, func() bool { return p.frames.recent.Len() == 0 })
}

// Unsaved counts the frames in the spool.
func (s *Server) Unsaved() int {
	p, ok := s.store.(*spool)
	if !ok {
		return 0
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.frames.recent.Len()
}

// await lets go of the lock until a condition holds.
func (p *spool) await(ctx context.Context, holds func() bool) error {
	for !p.closed && !holds() && ctx.Err() == nil {
		freed := p.freed
		p.mu.Unlock()
		select {
		case <-freed:
		case <-ctx.Done():
		}
		p.mu.Lock()
	}
	if p.closed {
		return errNoSpool
	} else if holds() {
		return nil
	}
	return ctx.Err()
}

func (p *spool) add(ctx context.Context, s *snapshot, arrived time.Time) error {
	var dropped []string
	defer func() { // without the lock, since Warn is the caller's
		for _, name := range dropped {
			p.options.Warn(name, "dropped before it was saved, because the spool is full")
		}
	}()
	p.mu.Lock()
	defer p.mu.Unlock()
	fits := func() bool { return s.size() <= p.frames.free || p.frames.recent.Len() == 0 }
	for p.options.DropOldest && !fits() {
		oldest := p.frames.recent.Back().Value.(*snapshot)
		dropped = append(dropped, oldest.name)
		p.release(oldest)
	}
	if err := p.await(ctx, fits); err != nil {
		return err
	}
	p.frames.put(s)
	p.journal.add(entry{name: s.name, arrived: arrived})
	return nil
}

func (p *spool) release(s *snapshot) {
	if p.frames.drop(s) {
		p.journal.remove(s.name)
		p.wake()
	}
}

func (p *spool) wake() {
	close(p.freed)
	p.freed = make(chan struct{})
}

func (*spool) refresh(bool) error { return nil }

func (p *spool) frame(it item) (*snapshot, answer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if e := p.frames.find(it); e != nil {
		return e.Value.(*snapshot), answer{}
	} else if it.name == "" {
		return nil, answer{status: unknown}
	}
	return nil, answer{status: gone}
}

func (p *spool) saved(s *snapshot) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.release(s)
}

func (p *spool) close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed, p.frames = true, newCache(0)
	p.wake()
	return nil
}
