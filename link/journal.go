package link

import (
	"crypto/rand"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A journal lists frames in the order in which they arrived or last changed.
type journal struct {
	epoch string // tells this process's cursors from another's

	mu      sync.Mutex
	entries []*entry // with those that were superseded since the last sweep
	current map[string]*entry
	serial  uint64
	grown   chan struct{} // closed when an entry is added
}

type entry struct {
	name    string
	serial  uint64
	arrived time.Time // zero if it was there from the start
	writing bool
}

func newJournal() *journal {
	return &journal{epoch: rand.Text()[:8] + "-", current: map[string]*entry{}, grown: make(chan struct{})}
}

func (j *journal) add(e entry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.serial++
	e.serial, j.current[e.name], j.entries = j.serial, &e, append(j.entries, &e)
	close(j.grown)
	j.grown = make(chan struct{})
	j.sweep()
}

func (j *journal) remove(name string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	delete(j.current, name)
	j.sweep()
}

func (j *journal) superseded(e *entry) bool { return j.current[e.name] != e }

func (j *journal) sweep() {
	if len(j.entries) > 2*len(j.current) {
		j.entries = slices.DeleteFunc(j.entries, j.superseded)
	}
}

// place returns the serial number in one of this journal's cursors. Any other string starts from the beginning.
func (j *journal) place(cursor string) (after uint64, ours bool) {
	serial, ours := strings.CutPrefix(cursor, j.epoch)
	if ours {
		after, _ = strconv.ParseUint(serial, 10, 64) // a bad one gives 0
	}
	return after, ours
}

// page lists the frames after a place. The channel is closed when another is added.
func (j *journal) page(after uint64) (g page, grown <-chan struct{}) {
	j.mu.Lock()
	defer j.mu.Unlock()
	last := j.serial
	for _, e := range j.entries[sort.Search(len(j.entries), func(i int) bool { return j.entries[i].serial > after }):] {
		if j.superseded(e) {
			continue
		}
		if g.more = len(g.notices) == maxItems; g.more {
			last = e.serial - 1
			break
		}
		n := notice{name: e.name, writing: e.writing, age: unknownAge}
		if !e.arrived.IsZero() {
			n.age = min(time.Since(e.arrived), unknownAge)
		}
		g.notices = append(g.notices, n)
	}
	g.cursor = j.epoch + strconv.FormatUint(last, 10)
	return g, j.grown
}
