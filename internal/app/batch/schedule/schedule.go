// Package schedule bounds the files in flight, by number and by memory.
package schedule

import (
	"context"
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"
)

// maxSyncing is how many finished files may wait for the disk while others compute.
const maxSyncing = 16

// A Scheduler runs jobs as room for them appears.
type Scheduler struct {
	// parallelism is asked again for each job, since it grows when a GPU joins.
	parallelism func() int
	limit       Limit
	memory      *semaphore.Weighted
	budget      int64
	syncing     chan struct{}

	jobs      sync.WaitGroup
	freed     sync.Cond
	computing int
}

// New returns a scheduler whose jobs together keep well within a limit.
func New(parallelism func() int, limit Limit) *Scheduler {
	budget := max(min(max(2<<30, int64(runtime.GOMAXPROCS(0))<<29), limit.Bytes/2), 1)
	return &Scheduler{
		parallelism: parallelism, limit: limit, memory: semaphore.NewWeighted(budget), budget: budget,
		syncing: make(chan struct{}, maxSyncing), freed: sync.Cond{L: new(sync.Mutex)},
	}
}

// Spare is the memory that a cache may take beside the jobs.
func (s *Scheduler) Spare() int64 { return s.budget / 4 }

// A Slot is one job's share of the machine.
type Slot struct {
	scheduler *Scheduler
	reserved  int64
	syncing   bool
}

// Start blocks until there is room, and then runs a job on a new goroutine.
func (s *Scheduler) Start(job func(*Slot)) {
	s.freed.L.Lock()
	for s.computing >= s.parallelism() {
		s.freed.Wait()
	}
	s.computing++
	s.freed.L.Unlock()
	s.jobs.Go(func() {
		own := &Slot{scheduler: s}
		job(own)
		if s.memory.Release(own.reserved); own.syncing {
			<-s.syncing
		} else {
			s.makeRoom()
		}
	})
}

func (s *Scheduler) makeRoom() {
	s.freed.L.Lock()
	defer s.freed.L.Unlock()
	s.computing--
	s.freed.Signal()
}

// Wait returns when every job has ended.
func (s *Scheduler) Wait() { s.jobs.Wait() }

// Reserve waits for memory, in place of any that the slot holds. A job that
// exceeds the budget runs alone, and one that exceeds the limit is refused.
func (o *Slot) Reserve(ctx context.Context, need int64) error {
	if err := o.scheduler.limit.Check(need); err != nil {
		return err
	}
	if need = min(need, o.scheduler.budget); need <= o.reserved {
		o.scheduler.memory.Release(o.reserved - need)
	} else {
		o.scheduler.memory.Release(o.reserved)
		o.reserved = 0
		if err := o.scheduler.memory.Acquire(ctx, need); err != nil {
			return err
		}
	}
	o.reserved = need
	return nil
}

// OnlySyncing lets another job start while this one waits for the disk.
func (o *Slot) OnlySyncing() {
	if !o.syncing {
		o.scheduler.syncing <- struct{}{}
		o.syncing = true
		o.scheduler.makeRoom()
	}
}
