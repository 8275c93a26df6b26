// Package live decodes the frames of a camera, and follows it as more appear.
package live

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/archive"
	"github.com/parallax/parallax/internal/batch"
	"github.com/parallax/parallax/internal/batch/plan"
	"github.com/parallax/parallax/internal/batch/report"
	"github.com/parallax/parallax/internal/tree"
	"github.com/parallax/parallax/link"
	"github.com/parallax/parallax/raster"
)

const (
	// framesInFlight share each round trip, as far as memory allows.
	framesInFlight = 256
	pollInterval   = 500 * time.Millisecond
	// maxRestarts gives up on a file that is rewritten faster than it can be pulled.
	maxRestarts = 8
)

// Pull decodes the frames of the camera whose URL is Input. With follow it goes
// on, as frames and their references appear, until ctx ends.
func Pull(ctx context.Context, c batch.Config, o link.ClientOptions, follow bool) error {
	switch {
	case follow && c.Shard.Count > 0:
		return batch.Usagef("--shard needs a fixed set of frames, so it cannot go with --follow")
	case (c.Pairs != "" || len(c.Rules) > 0) && c.Reference == "":
		return batch.Usagef("with a camera, --pair and --pairs need --ref")
	case follow:
		o.Patience = math.MaxInt64
	}
	o.Lost = func(err error) { c.Report.Warn(c.Input, "no answer ("+err.Error()+"); trying again") }
	client, err := link.NewClient(c.Input, o)
	if err != nil {
		return batch.UsageError{Err: err}
	}
	defer client.Close()
	session, err := batch.StartRemote(ctx, c, framesInFlight)
	if err != nil {
		return err
	}
	s := &station{session: session, ctx: session.Context(), report: c.Report, client: client, stems: map[string][]string{}}
	if follow {
		s.follow()
	} else {
		s.pullAll(c.Input, c.Shard)
	}
	session.Wait()
	c.Report.Amend(func(sum *report.Summary) {
		sum.Link, sum.Waiting = &report.Link{Traffic: client.Traffic()}, len(s.waiting)+len(s.busy)
	})
	return session.Finish(follow && ctx.Err() != nil)
}

// A station is the base station's state.
type station struct {
	session *batch.Session
	ctx     context.Context
	report  *report.Report
	client  *link.Client
	cursor  string
	stems   map[string][]string // the camera's names

	mu sync.Mutex
	// waiting holds the frames to follow up, each with its reference's stamp at the last try, if any.
	waiting map[string]*link.Stamp
	busy    map[string]bool
}

func frameStem(name string) string { return tree.Stem(filepath.FromSlash(name)) }

// list returns the frames that are new or changed.
func (s *station) list() []string {
	names, cursor, err := s.client.Frames(s.ctx, s.cursor)
	if err != nil && s.ctx.Err() == nil {
		s.session.Stop(err)
	}
	s.cursor = cursor
	slices.Sort(names)
	names = slices.Compact(names)
	for _, name := range names {
		if stem := frameStem(name); !slices.Contains(s.stems[stem], name) {
			s.stems[stem] = append(s.stems[stem], name)
		}
	}
	return names
}

func (s *station) pullAll(address string, shard plan.Shard) {
	names := s.list()
	if len(names) == 0 && s.ctx.Err() == nil {
		s.session.Stop(fmt.Errorf("%s has no frames yet (--follow waits for them)", address))
	}
	if s.ctx.Err() == nil {
		s.session.ReportUnmatched(func(name string) bool { return len(s.stems[tree.Stem(name)]) > 0 })
	}
	dealer := plan.Dealer{Shard: shard}
	names = slices.DeleteFunc(names, func(string) bool { return !dealer.Next(true) })
	s.report.Expect(len(names))
	for _, name := range names {
		if s.ctx.Err() == nil {
			s.session.Launch(name, s.puller(name))
		}
	}
}

// puller returns the work on one frame.
func (s *station) puller(name string) batch.Work {
	rivals := slices.DeleteFunc(slices.Clone(s.stems[frameStem(name)]), func(other string) bool { return other == name })
	return func(j *batch.Job) error {
		if !filepath.IsLocal(j.Name) {
			return errors.New("this system cannot store a file of that name")
		}
		for _, rival := range rivals { // it may have been deleted since, or be no image that counts
			if _, err := s.client.Open(s.ctx, rival); err == nil {
				return batch.ErrNamesake(rival)
			}
		}
		partner, err := s.session.Pairing().Partner(j.Name)
		if err != nil {
			return err
		}
		for range maxRestarts {
			if err = s.pull(j, name, partner.Path); !errors.Is(err, link.ErrChanged) {
				break
			}
		}
		return err
	}
}

func (s *station) pull(j *batch.Job, name, reference string) error {
	frame, err := s.client.Open(s.ctx, name)
	if err != nil {
		return err
	}
	return s.session.Receive(j, frame.Info, reference, func(ref *raster.Image, o codec.Options) (*codec.Result, error) {
		return frame.Pull(s.ctx, ref, o)
	})
}

func (s *station) follow() {
	s.waiting, s.busy = map[string]*link.Stamp{}, map[string]bool{}
	for s.ctx.Err() == nil {
		next := time.After(pollInterval)
		names := s.list()
		s.session.Pairing().Forget()
		s.mu.Lock()
		for _, name := range names {
			s.waiting[name] = nil
		}
		names = slices.Sorted(maps.Keys(s.waiting))
		s.mu.Unlock()
		for _, name := range names {
			if s.ctx.Err() == nil {
				s.followUp(name)
			}
		}
		select {
		case <-next:
		case <-s.ctx.Done():
		}
	}
}

// followUp starts a waiting frame if its reference is finished, and either has changed since the last try.
func (s *station) followUp(name string) {
	stamp, ready := s.referenceStamp(name)
	s.mu.Lock()
	tried := s.waiting[name]
	if ready = ready && !s.busy[name] && (tried == nil || *tried != stamp); ready {
		delete(s.waiting, name)
		s.busy[name] = true
	}
	s.mu.Unlock()
	if !ready {
		return
	}
	pull := s.puller(name)
	s.session.Launch(name, func(j *batch.Job) error {
		err := pull(j)
		if s.ctx.Err() != nil && err != nil {
			return err
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.busy, name)
		// A writer may pause for longer than a file takes to settle.
		_, badReference := errors.AsType[archive.DependencyError](err)
		if errors.Is(err, link.ErrFrame) || errors.Is(err, link.ErrChanged) || badReference || errors.Is(err, plan.ErrUnpaired) {
			if _, listedAgain := s.waiting[name]; !listedAgain {
				s.waiting[name] = &stamp
			}
			s.report.Warn(name, err.Error()+"; waiting for that to change")
			return batch.ErrPostponed
		}
		return err
	})
}

// referenceStamp reports whether a frame's reference has arrived whole.
func (s *station) referenceStamp(name string) (stamp link.Stamp, ready bool) {
	partner, err := s.session.Pairing().Partner(filepath.FromSlash(name))
	path := partner.Path
	if path == "" || path == tree.Standard {
		return stamp, !errors.Is(err, plan.ErrUnpaired) // the job reports any other error
	}
	info, err := os.Stat(path)
	if err != nil {
		return stamp, false
	}
	stamp = link.StampOf(info)
	return stamp, stamp.Settled()
}
