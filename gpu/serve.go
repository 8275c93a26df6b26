package gpu

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/parallax/parallax/engine"
)

const (
	// fencePoll is how long the device's thread ignores other batches while it waits for one.
	fencePoll = 100 * time.Microsecond
	// longestSubmission is when a device counts as hung.
	longestSubmission = 2 * time.Minute
)

// A server is the state of the device's thread. That thread alone changes
// scheduler.batches, so it reads the list without the lock.
type server struct {
	*Engine
	flights []*batch // on the device, oldest first
	spares  []*batch // finished, and kept for their buffers
}

// serve runs batches until the engine is closed or the device lost.
func (e *Engine) serve() {
	s := server{Engine: e}
	for {
		s.retireBatches()
		s.admitBatch()
		s.submitBatches()
		var failure error
		var waiting bool
		e.locked(func() { failure, waiting = e.failure, e.waiting() })
		switch {
		case len(s.flights) > 0:
			s.land()
		case failure != nil:
			return
		case waiting:
			select {
			case <-e.wake:
			case <-time.After(patience / 2):
			}
		default:
			<-e.wake
		}
	}
}

func (s *server) retireBatches() {
	s.locked(func() {
		s.batches = slices.DeleteFunc(s.batches, func(b *batch) bool {
			ended := len(b.members) == 0 && b.flying == nil
			if ended {
				s.spares = append(s.spares, b)
			}
			return ended
		})
	})
	s.freeSpares(overlappedBatches)
}

func (s *server) freeSpares(keep int) {
	for ; len(s.spares) > keep; s.spares = s.spares[1:] {
		s.spares[0].arena.free()
	}
}

func (s *server) admitBatch() {
	var queues []*queue
	var blocks []int
	s.locked(func() {
		if s.shouldAdmit(time.Now(), len(s.flights) == 0) {
			queues, blocks = s.admit(s.device.MemoryBytes)
		}
	})
	if len(queues) == 0 {
		return
	}
	b, err := s.allocate(blocks)
	s.change(func() {
		if err != nil {
			s.refuse(queues, sum(blocks), err)
			return
		}
		for _, q := range queues {
			q.batch = b
		}
		b.members, b.bytes, s.batches = present(queues), sum(blocks), append(s.batches, b)
		s.stats.Batches++
		s.stats.Programs += int64(len(queues))
		s.stats.PeakBytes = max(s.stats.PeakBytes, s.usedBytes())
	})
	if err == nil {
		s.submit(b, queues)
	}
}

// present returns the programs that have not been cancelled and left while the device's thread held them.
func present(queues []*queue) []*queue {
	return slices.DeleteFunc(slices.Clone(queues), func(q *queue) bool { return q.left })
}

// allocate returns a batch with room for the blocks, on the latest spare's buffers if they have it.
func (s *server) allocate(blocks []int) (*batch, error) {
	var b *batch
	if last := len(s.spares) - 1; last >= 0 && s.spares[last].holds(blocks) {
		b, s.spares = s.spares[last], s.spares[:last]
	} else {
		s.freeSpares(0)
		b = &batch{arena: s.driver.newArena(), reserved: blocks}
	}
	if err := b.arena.reserve(b.reserved); err != nil {
		b.arena.free()
		return nil, err
	}
	return b, nil
}

func (b *batch) holds(blocks []int) bool {
	return len(blocks) <= len(b.reserved) && slices.EqualFunc(blocks, b.reserved[:len(blocks)], func(need, have int) bool { return need <= have })
}

// refuse answers a failed allocation: with smaller batches if that can help, and otherwise with the error.
func (s *server) refuse(queues []*queue, bytes int64, err error) {
	if errors.Is(err, engine.ErrTooLarge) && len(queues) > 1 && s.failure == nil {
		s.batchBytes, queues = bytes/2, present(queues)
		for _, q := range queues {
			q.state = pending
		}
		s.pending = append(queues, s.pending...)
		return
	}
	s.resumeAll(queues, err)
}

func (s *server) resumeAll(queues []*queue, err error) {
	for _, q := range queues {
		s.resume(q, err)
	}
	if errors.Is(err, engine.ErrDeviceLost) {
		s.stop(err)
	}
}

func (s *server) submitBatches() {
	for _, b := range s.batches {
		if b.flying != nil {
			continue
		}
		var queues []*queue
		s.locked(func() { queues = s.takeParked(b, time.Now()) })
		if len(queues) > 0 {
			s.submit(b, queues)
		}
	}
}

func (s *server) submit(b *batch, queues []*queue) {
	b.plan.merge(queues, stagingBytes(s.device))
	b.plan.timed = s.timed.Load()
	if err := b.arena.submit(&b.plan); err != nil {
		s.locked(func() { s.resumeAll(queues, err) })
		return
	}
	b.flying, b.since, s.flights = queues, time.Now(), append(s.flights, b)
}

// land waits a moment for the oldest submission, and resumes its programs if it has ended.
func (s *server) land() {
	b := s.flights[0]
	done, err := b.arena.finish(&b.plan, fencePoll)
	if !done && err == nil {
		if time.Since(b.since) < longestSubmission {
			return
		}
		err = fmt.Errorf("%w: no answer in %v", engine.ErrDeviceLost, longestSubmission)
	}
	queues := b.flying
	b.flying, s.flights = nil, s.flights[1:]
	unfinished := err == nil && !b.plan.abandoned() && slices.ContainsFunc(queues, func(q *queue) bool { return len(q.ops) > 0 })
	s.locked(func() {
		s.stats.add(&b.plan)
		s.lastLanding = time.Now()
		b.lastChange = s.lastLanding
		if !unfinished {
			s.resumeAll(queues, err)
		}
	})
	b.plan.queues, b.plan.writes, b.plan.reads = nil, nil, nil
	if unfinished {
		s.submit(b, queues)
	}
}
