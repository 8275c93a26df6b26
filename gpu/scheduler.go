package gpu

import (
	"slices"
	"time"

	"github.com/parallax/parallax/engine"
)

const (
	// A batch has a program for each programShare of the device's memory, within these bounds.
	// The most gives a large GPU several codewords for each multiprocessor, even at the coarsest level.
	fewestPrograms, mostPrograms = 128, 512
	programShare                 = 64 << 20
	// overlappedBatches is enough to hide one's host work behind another's shaders.
	overlappedBatches = 2
	// patience is how long parked programs wait for one more to join them. A
	// program can block anywhere, as on the network, and must not hold up the rest.
	patience = 2 * time.Millisecond
	// longestGathering is how long a trickle of programs can delay their batch.
	longestGathering = 20 * time.Millisecond
	// longestQueueing is how long long-lived batches can keep a new one out.
	longestQueueing = 500 * time.Millisecond
)

// The states of a program.
type state int

const (
	running   state = iota // on the host; it needs no memory before its first Wait
	pending                // in its first Wait, without a batch
	parked                 // in Wait
	submitted              // in Wait, and in the hands of the device's thread
)

// A batch is a set of programs that share an arena. It takes no newcomers, so
// that its programs stay at the same point of their schedule.
type batch struct {
	members    []*queue
	bytes      int64
	lastChange time.Time

	// The rest is the device thread's.
	arena    arena
	reserved []int // its blocks, which may exceed the need: an arena outlives its batch
	plan     plan
	flying   []*queue
	since    time.Time
}

// A scheduler decides what runs when. Engine.mu guards it.
type scheduler struct {
	programs int
	// crowded is false if the last batch was a lone caller's, whose next then need not wait.
	crowded  bool
	lockstep int // callers of Lockstep that have not returned
	pending  []*queue
	batches  []*batch
	// batchBytes starts as a share of the device's memory, and shrinks when an allocation fails.
	batchBytes                int64
	batchPrograms, blockBytes int
	failure                   error

	lastEntry, firstArrival, lastArrival, lastLanding time.Time
}

func (s *scheduler) fit(d Device) {
	s.blockBytes, s.batchBytes = d.BlockBytes, max(d.MemoryBytes/overlappedBatches, int64(d.BlockBytes))
	s.batchPrograms = int(min(max(d.MemoryBytes/programShare, fewestPrograms), mostPrograms))
}

func (s *scheduler) park(q *queue, now time.Time) {
	switch {
	case s.failure != nil:
		q.done <- s.failure
	case q.batch == nil:
		if len(s.pending) == 0 {
			s.firstArrival = now
		}
		q.state, s.pending, s.lastArrival = pending, append(s.pending, q), now
	default:
		q.state, q.batch.lastChange = parked, now
	}
}

// resume ends a program's Wait.
func (s *scheduler) resume(q *queue, err error) {
	q.state = running
	q.done <- err
}

// withdraw keeps a cancelled Wait from the device, if it is not there yet.
func (s *scheduler) withdraw(q *queue) {
	if q.state == pending || q.state == parked {
		s.pending = without(s.pending, q)
		s.resume(q, nil)
	}
}

func (s *scheduler) leave(q *queue, now time.Time) {
	s.programs--
	q.left = true
	if q.batch != nil {
		q.batch.members, q.batch.lastChange = without(q.batch.members, q), now
	}
}

// stop fails every Wait from now on. The device's thread ends those that it holds.
func (s *scheduler) stop(err error) {
	if s.failure == nil {
		s.failure = err
	}
	for _, q := range s.pending {
		s.resume(q, s.failure)
	}
	s.pending = nil
	for _, b := range s.batches {
		for _, q := range b.members {
			if q.state == parked {
				s.resume(q, s.failure)
			}
		}
	}
}

func (s *scheduler) enter(now time.Time) {
	s.programs++
	s.crowded, s.lastEntry = s.crowded || s.programs > 1, now
}

// shouldAdmit reports whether the pending programs have waited enough for
// company, and for their turn. A small batch takes the device nearly as long as
// a full one, so it starts only if it wastes nothing.
func (s *scheduler) shouldAdmit(now time.Time, deviceIdle bool) bool {
	if len(s.pending) == 0 {
		return false
	}
	if s.lockstep > 0 {
		return len(s.batches) == 0 && len(s.pending) >= s.lockstep
	}
	bytes, admitted := int64(0), 0
	for _, q := range s.pending {
		bytes += int64(q.size)
	}
	for _, b := range s.batches {
		admitted += len(b.members)
	}
	full, waited := len(s.pending) >= s.batchPrograms || bytes >= s.batchBytes, now.Sub(s.firstArrival)
	// A tile takes longer than patience to record its schedule, and should still join the other tiles of its image.
	recording := s.programs > len(s.pending)+admitted && s.firstArrival.Sub(s.lastEntry) < longestGathering
	gathered := full || !s.crowded || !recording && now.Sub(s.lastArrival) >= patience || waited >= longestGathering
	turn := len(s.batches) < overlappedBatches && (full || 2*len(s.pending) >= admitted) || deviceIdle && now.Sub(s.lastLanding) >= patience
	return gathered && turn || waited >= longestQueueing
}

// admit takes the programs for a new batch, oldest first, given the device's whole memory.
// It lays them out in blocks, and returns the size of each.
func (s *scheduler) admit(memory int64) (queues []*queue, blocks []int) {
	free, grown := memory-s.usedBytes(), int64(0)
	for _, q := range s.pending {
		size := alignUp(max(q.size, 1), engine.Alignment)
		grown += int64(size)
		full := grown > s.batchBytes || len(queues) == s.batchPrograms && s.lockstep == 0
		if len(queues) > 0 && (full || grown > free) || len(s.batches) > 0 && grown > free {
			break
		}
		if len(blocks) == 0 || size > s.blockBytes-blocks[len(blocks)-1] {
			blocks = append(blocks, 0)
		}
		q.state, q.block, q.base = submitted, len(blocks)-1, engine.Addr(0).Plus(blocks[len(blocks)-1])
		blocks[q.block] += size
		queues = append(queues, q)
	}
	s.pending, s.crowded = slices.Delete(s.pending, 0, len(queues)), s.programs > 1
	return queues, blocks
}

func sum(blocks []int) (total int64) {
	for _, bytes := range blocks {
		total += int64(bytes)
	}
	return total
}

func (s *scheduler) usedBytes() (total int64) {
	for _, b := range s.batches {
		total += b.bytes
	}
	return total
}

// takeParked returns the batch's parked programs, if it is time to submit them.
func (s *scheduler) takeParked(b *batch, now time.Time) (queues []*queue) {
	busy := slices.ContainsFunc(b.members, func(q *queue) bool { return q.state != parked })
	if busy && (s.lockstep > 0 || now.Sub(b.lastChange) < patience) {
		return nil
	}
	for _, q := range b.members {
		if q.state == parked {
			q.state, queues = submitted, append(queues, q)
		}
	}
	return queues
}

// waiting reports whether the passing of time alone could give the device work.
func (s *scheduler) waiting() bool {
	return len(s.pending) > 0 || slices.ContainsFunc(s.batches, func(b *batch) bool {
		return slices.ContainsFunc(b.members, func(q *queue) bool { return q.state == parked })
	})
}

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == item })
}
