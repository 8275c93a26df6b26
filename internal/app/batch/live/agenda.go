package live

import (
	"slices"
	"time"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/batch/plan"
)

const (
	// A frame comes first if its turn comes within freshTime. At most mostPrompt are pulled promptly at once.
	freshTime  = time.Second
	mostPrompt = 12
	// A frame that misses its turn, or is listed within lateTime, is still pulled promptly: a few frames would each
	// wait for all of a thrifty pull's round trips. Only mostLate wait so, and sideLate run while new frames keep coming.
	lateTime           = 10 * time.Second
	mostLate, sideLate = 256, 3
	// A backlog is pulled in lanes that share round trips. Together they hold at most laneSamples, or half as many
	// beside the prompt frames of --follow. There are only sideLanes while new frames keep coming.
	mostLanes, sideLanes, leastLanes = 128, 8, 2
	laneSamples                      = 16 << 20
	// A backlog of leastToLearn frames waits until its first few have been studied.
	leastToLearn = 3 * codec.FitExamples
	// mostUnpaired bounds the frames of a backlog that wait for their references.
	mostUnpaired = 1024
)

// An agenda holds the tasks that wait. Those of the backlog are only names, so falling behind takes little memory.
type agenda struct {
	// unpaired tasks wait for their references, fresh and late ones for a prompt pull, and ready ones for a lane.
	backlog, unpaired, fresh, late, ready, stuck []*task
	// prompt and lanes count what is running, and catchingUp the late among the prompt.
	prompt, catchingUp, lanes int
	lastFresh                 time.Time
	// samples is the size of a recent frame, or 0.
	samples int
	// learning says that the backlog waits for its first frames, and learned that it has done so.
	learning, learned bool
}

func (s *station) schedule(t *task) {
	t.again, t.running, t.stuck, t.since, t.due = false, false, false, time.Now(), time.Time{}
	if t.listedWithin(lateTime) {
		s.unpaired = append(s.unpaired, t)
	} else {
		t.next.Frame, s.backlog = nil, append(s.backlog, t)
	}
}

// listedWithin reports whether the frame had been on the camera for less than that when it was listed.
func (t *task) listedWithin(age time.Duration) bool {
	return !t.next.Time.IsZero() && t.since.Sub(t.next.Time) < age
}

// dispatch starts tasks as they become ready, until there are none or, when following, until the command ends.
func (s *station) dispatch() {
	defer s.working.Wait()
	for s.ctx.Err() == nil {
		pause := s.findPartners()
		s.mu.Lock()
		s.startFresh()
		s.startLate()
		s.startLanes()
		done := !s.Follow && len(s.tasks) == 0
		if len(s.backlog) > 0 && s.wanted() > 0 {
			pause = 0
		}
		if s.mu.Unlock(); done {
			return
		}
		select {
		case <-s.wake:
		case <-time.After(pause):
		case <-s.ctx.Done():
		}
	}
}

// wanted is how many more of the backlog should have their references looked for.
func (s *station) wanted() int {
	return max(min(mostUnpaired-len(s.unpaired), mostLanes*plan.GroupFrames-len(s.ready)), 0)
}

// findPartners moves on the tasks whose references are there, and returns how soon to look again.
func (s *station) findPartners() (pause time.Duration) {
	const shortestPause, longestPause = 3 * time.Millisecond, 250 * time.Millisecond
	s.mu.Lock()
	taken := min(s.wanted(), len(s.backlog))
	looking := slices.Concat(s.unpaired, s.backlog[:taken])
	clear(s.backlog[:taken])
	s.unpaired, s.backlog = nil, s.backlog[taken:]
	s.mu.Unlock()
	pause = longestPause
	for _, t := range looking {
		s.mu.Lock()
		name, waited, due := t.next.Name, time.Since(t.since), !time.Now().Before(t.due)
		s.mu.Unlock()
		found, settled := partner{}, false
		if due { // without the lock, since this reads the disk
			found, settled = s.partners.find(name, waited)
		}
		s.mu.Lock()
		switch {
		case settled && t.listedWithin(freshTime):
			t.partner, t.due, s.fresh = found, time.Now(), append(s.fresh, t)
		case settled && t.listedWithin(lateTime):
			t.partner, s.late = found, append(s.late, t)
		case settled:
			t.partner, s.ready = found, append(s.ready, t)
		default:
			if due {
				t.due = time.Now().Add(min(max(waited/16, shortestPause), longestPause))
			}
			pause, s.unpaired = min(pause, time.Until(t.due)), append(s.unpaired, t)
		}
		s.mu.Unlock()
	}
	return pause
}

// startFresh takes the newest frames first. Those that have waited too long are late.
func (s *station) startFresh() {
	for len(s.fresh) > 0 && s.prompt < mostPrompt {
		t := s.fresh[len(s.fresh)-1]
		s.fresh, s.lastFresh = s.fresh[:len(s.fresh)-1], time.Now()
		s.startPrompt(t, func() {})
	}
	for len(s.fresh) > 0 && time.Since(s.fresh[0].due) > freshTime {
		s.fresh, s.late = s.fresh[1:], append(s.late, s.fresh[0])
	}
}

// startLate gives the room that new frames leave to the oldest late ones, unless so many wait that those are a backlog.
func (s *station) startLate() {
	for len(s.late) > mostLate {
		s.late[0].next.Frame = nil
		s.late, s.ready = s.late[1:], append(s.ready, s.late[0])
	}
	for len(s.late) > 0 && s.prompt < mostPrompt && (s.catchingUp < sideLate || !s.isLive()) {
		s.catchingUp++
		s.startPrompt(s.late[0], func() { s.catchingUp-- })
		s.late = s.late[1:]
	}
}

// startPrompt calls ended with the lock held.
func (s *station) startPrompt(t *task, ended func()) {
	s.prompt++
	s.working.Go(func() {
		s.pull(t, true, nil)
		s.update(func() {
			s.prompt--
			ended()
		})
	})
}

// isLive reports whether new frames keep coming.
func (s *station) isLive() bool { return time.Since(s.lastFresh) < freshTime }

// startLanes gives each free lane a run of frames, which it pulls in turn so that each may use the one before.
func (s *station) startLanes() {
	lanes, waiting := codec.FitExamples, len(s.ready)+len(s.backlog)
	room := laneSamples
	if s.Follow {
		room /= 2
	}
	if s.samples > 0 {
		lanes = min(max(room/s.samples, leastLanes), mostLanes)
	}
	switch {
	case s.learning || len(s.ready) == 0 || len(s.fresh)+len(s.late) > 0:
		return
	case s.prompt > mostPrompt/2: // on a slow link that may last for ever
		lanes = leastLanes
	case s.isLive():
		lanes = min(lanes, sideLanes)
	case !s.learned && waiting >= leastToLearn && s.lanes == 0:
		s.learn()
		return
	}
	length := min((waiting+lanes-1)/lanes, plan.GroupFrames)
	if s.config.Sequence {
		length = plan.GroupFrames
	} else if s.samples == 0 {
		length = 1
	}
	for ; len(s.ready) > 0 && s.lanes < lanes; s.lanes++ {
		run := s.take(length)
		s.working.Go(func() {
			var before *decoded
			for _, t := range run {
				before = s.pull(t, false, before)
			}
			s.update(func() { s.lanes-- })
		})
	}
}

func (s *station) take(count int) []*task {
	run := slices.Clone(s.ready[:min(count, len(s.ready))])
	s.ready = slices.Delete(s.ready, 0, len(run))
	return run
}

// learn pulls the first of a backlog promptly, and holds up the rest until those have been studied.
func (s *station) learn() {
	s.learning = true
	first := s.take(codec.FitExamples)
	s.working.Go(func() {
		pulled := make(chan *decoded)
		for _, t := range first {
			go func() { pulled <- s.pull(t, true, nil) }()
		}
		for range first {
			<-pulled
		}
		s.tracks.wait()
		s.update(func() { s.learning, s.learned = false, true })
	})
}
