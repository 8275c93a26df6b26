package live

import (
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/parallax/parallax/internal/app/batch/plan"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/link"
)

// remembered is how many saved frames are put right if they or their references change.
const remembered = 4096

// A station pulls the frames of one camera.
type station struct {
	*base
	address string
	client  *link.Client
	// folder is where its frames go in each output.
	folder string
	// partners has its references, and serves takes its frames as references. Either may be nil.
	partners, serves *partners
	tracks           tracks
	wake             chan struct{}
	working          sync.WaitGroup

	mu sync.Mutex
	// tasks has the frames that are not saved yet, and stems their names by stem.
	tasks map[string]*task
	stems map[string][]string
	// saved has the references of the frames that this command has written.
	saved *simplelru.LRU[string, partner]
	agenda
}

// A task is a frame to pull. It is in one of the agenda's lists, or running, or stuck.
type task struct {
	// next is the camera's latest notice of it.
	next link.Arrival
	// again says that another notice came while it was running.
	again, running bool
	// stuck says that it failed, and waits for it or its reference to change.
	stuck bool
	// rivals have its stem.
	rivals  []string
	partner partner
	// since is when it was listed, and due when to look for its reference again, or when it was found.
	since, due time.Time
}

func newStation(b *base, address string) (s *station, err error) {
	s = &station{base: b, address: address, wake: make(chan struct{}, 1), tasks: map[string]*task{}, stems: map[string][]string{}}
	s.saved, _ = simplelru.NewLRU[string, partner](remembered, nil) // fails only for a size of 0
	o := b.Link
	o.Lost = func(err error) { b.config.Report.Warn(address, "no answer ("+err.Error()+"); trying again") }
	s.client, err = link.NewClient(address, o)
	return s, err
}

func frameStem(name string) string { return tree.Stem(filepath.FromSlash(name)) }

// update changes the station, and lets its dispatcher look again.
func (s *station) update(change func()) {
	s.mu.Lock()
	change()
	s.mu.Unlock()
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// pullAll does the frames that the camera has now.
func (s *station) pullAll() {
	names, _, err := s.client.Frames(s.ctx, "")
	if err == nil && len(names) == 0 {
		err = fmt.Errorf("%s has no frames yet (--follow waits for them)", s.address)
	}
	if err != nil {
		s.session.Stop(err)
		return
	}
	slices.Sort(names)
	for _, name := range names {
		s.stems[frameStem(name)] = append(s.stems[frameStem(name)], name)
	}
	if s.folder == "" {
		s.session.ReportUnmatched(func(name string) bool { return len(s.stems[tree.Stem(name)]) > 0 })
	}
	dealer := plan.Dealer{Shard: s.config.Shard}
	var arrivals []link.Arrival
	for _, name := range names {
		if dealer.Next(true) {
			arrivals = append(arrivals, link.Arrival{Name: name})
		}
	}
	s.config.Report.Expect(len(arrivals))
	s.announce(arrivals)
	s.dispatch()
}

// follow does the frames as they come, until the command ends.
func (s *station) follow() {
	s.working.Go(func() {
		for cursor := ""; s.ctx.Err() == nil; {
			news, err := s.client.Await(s.ctx, cursor)
			if news.Anew { // it may count from 0 again, and those are no changes to put right
				s.update(s.saved.Purge)
			}
			if cursor = news.Cursor; err == nil {
				s.announce(news.Arrivals)
			} else if s.ctx.Err() == nil {
				s.session.Stop(err)
			}
		}
	})
	s.working.Go(func() {
		for tick := time.Tick(time.Second); s.ctx.Err() == nil; {
			select {
			case <-tick:
				s.recheck()
			case <-s.ctx.Done():
			}
		}
	})
	s.dispatch()
}

// announce takes the camera's notices.
func (s *station) announce(arrivals []link.Arrival) {
	slices.SortFunc(arrivals, func(a, b link.Arrival) int { return tree.Compare(a.Name, b.Name) })
	s.update(func() {
		for _, a := range arrivals {
			if stem := frameStem(a.Name); !slices.Contains(s.stems[stem], a.Name) {
				s.stems[stem] = append(s.stems[stem], a.Name)
			}
			if s.serves != nil && s.serves.timeline != nil {
				s.serves.timeline.add(filepath.FromSlash(a.Name))
			}
		}
		for _, a := range arrivals {
			s.enter(a)
		}
	})
}

func (s *station) enter(a link.Arrival) {
	t, known := s.tasks[a.Name]
	if !known {
		t = new(task)
		s.tasks[a.Name] = t
	}
	t.next, t.again = a, t.running
	t.rivals = slices.DeleteFunc(slices.Clone(s.stems[frameStem(a.Name)]), func(other string) bool { return other == a.Name })
	if !known || t.stuck {
		s.schedule(t)
	}
}

// finish notes how a task has ended.
func (s *station) finish(t *task, stuck bool) {
	switch name := t.next.Name; {
	case t.again:
		s.schedule(t)
	case stuck:
		t.running, t.stuck, s.stuck = false, true, append(s.stuck, t)
	default:
		delete(s.tasks, name)
		stem := frameStem(name)
		if s.stems[stem] = slices.DeleteFunc(s.stems[stem], func(other string) bool { return other == name }); len(s.stems[stem]) == 0 {
			delete(s.stems, stem)
		}
	}
}

// recheck takes up the frames whose references have changed: those that failed, and those whose outputs depend on them.
func (s *station) recheck() {
	references := map[string]partner{}
	s.mu.Lock()
	for _, name := range s.saved.Keys() {
		if p, _ := s.saved.Peek(name); s.tasks[name] == nil && (s.config.Keep != "" || s.config.Disparity != "") {
			references[name] = p
		}
	}
	s.stuck = slices.DeleteFunc(s.stuck, func(t *task) bool { return !t.stuck })
	for _, t := range s.stuck {
		references[t.next.Name] = t.partner
	}
	s.mu.Unlock()
	for name, p := range references {
		if p.changed() {
			s.announce([]link.Arrival{{Name: name}})
		}
	}
}

// expects reports whether a frame with the stem of a name is yet to be saved.
func (s *station) expects(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.stems[tree.Stem(name)], func(name string) bool { return s.tasks[name] != nil && !s.tasks[name].stuck })
}
