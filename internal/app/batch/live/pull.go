package live

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"time"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/archive"
	"github.com/parallax/parallax/internal/app/batch"
	"github.com/parallax/parallax/internal/app/batch/plan"
	"github.com/parallax/parallax/internal/app/batch/report"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/link"
)

const (
	// maxRestarts gives up on a file that is rewritten faster than it can be pulled.
	maxRestarts = 8
	// How long a command that is done, and one that is stopped, waits to tell the camera what it has saved.
	farewellTime, partingTime = 5 * time.Second, time.Second
)

// A transfer is one run of a task.
type transfer struct {
	*station
	link.Arrival
	rivals          []string
	partner         partner
	prompt, replace bool
	// durable says that the camera may forget the frame.
	durable bool
	// before is the frame that it may use, and result is its own, if it had to be pulled.
	before, result *decoded
}

// pull runs a task, and returns its frame if that was pulled and saved.
func (s *station) pull(t *task, prompt bool, before *decoded) *decoded {
	s.mu.Lock()
	x := &transfer{station: s, Arrival: t.next, rivals: t.rivals, partner: t.partner, prompt: prompt, replace: s.saved.Contains(t.next.Name), before: before}
	t.running, t.next.Frame = true, nil
	s.mu.Unlock()
	done := make(chan struct{})
	s.session.Launch(path.Join(s.folder, x.Name), func(j *batch.Job) error {
		defer close(done)
		return x.conclude(t, j, x.run(j))
	})
	select {
	case <-done:
		if x.durable {
			frame := x.Frame
			s.working.Go(func() { s.acknowledge(frame) })
		}
		return x.result
	case <-s.ctx.Done():
		return nil
	}
}

func (x *transfer) run(j *batch.Job) (err error) {
	if !filepath.IsLocal(filepath.FromSlash(x.Name)) {
		return errors.New("this system cannot store a file of that name")
	}
	for _, rival := range x.rivals { // it may have been deleted since, or be no image that counts
		if _, err := x.client.Open(x.ctx, rival); err == nil {
			return batch.ErrNamesake(rival)
		}
	}
	if errors.Is(x.partner.err, plan.ErrUnpaired) {
		j.Outcome.Unpaired = true
	} else if x.partner.err != nil {
		return x.partner.err
	}
	for range maxRestarts {
		if x.Frame == nil {
			if x.Frame, err = x.client.Open(x.ctx, x.Name); err != nil {
				return err
			}
		}
		if err = x.receive(j); !errors.Is(err, link.ErrChanged) {
			break
		}
		x.Frame = nil
	}
	return err
}

func (x *transfer) receive(j *batch.Job) error {
	track := x.tracks.of(x.ctx, codec.RigOptions{Kept: x.config.Keep != ""}, x.Name, x.Frame.Info)
	r := batch.Remote{Frame: x.Frame, Reference: x.partner.path, Options: x.config.Codec, Replace: x.replace}
	r.Options.Rig, r.Options.Prompt, r.Options.Locations.Reference = track.rig, x.prompt, x.partner.location
	before := x.previous(track)
	if before != nil {
		r.Options.Previous, r.Options.Locations.Previous = before.Result, path.Base(tree.Stem(before.name))+tree.StreamExt
	}
	result, err := x.session.Receive(j, r)
	if err != nil || result == nil {
		return err
	}
	if x.result = (&decoded{Result: result, name: x.Name, track: track}); result.Info.NeedsPrevious {
		x.result.depth = before.depth + 1
	}
	track.newest(x.result)
	return nil
}

// previous returns the earlier frame to use, if any. A prompt frame does not wait for the one just before it.
func (x *transfer) previous(t *track) *decoded {
	before := x.before
	if x.prompt {
		before = t.newest(nil)
	}
	switch {
	case before == nil || before.track != t || tree.Compare(before.name, x.Name) >= 0:
		return nil
	case x.config.Keep != "" && (!x.config.Sequence || before.depth >= plan.GroupFrames-1):
		return nil
	}
	return before
}

// conclude ends a task, and returns what to report of it.
func (x *transfer) conclude(t *task, j *batch.Job, err error) error {
	if err != nil && x.ctx.Err() != nil {
		return err
	}
	_, badReference := errors.AsType[archive.DependencyError](err)
	gone := x.Follow && errors.Is(err, link.ErrGone) && !x.replace
	stuck := x.Follow && !errors.Is(err, link.ErrGone) && (errors.Is(err, link.ErrFrame) || errors.Is(err, link.ErrChanged) || badReference)
	if errors.Is(err, link.ErrGone) && x.replace {
		err = fmt.Errorf("it or its reference has changed, but what was saved cannot be put right: %w", err)
	}
	written := err == nil && j.Outcome.Status == report.Written
	if written {
		x.describe(&j.Outcome)
	}
	// A kept stream is of no use with another reference.
	outdated := written && x.config.Keep != "" && x.partner.changed()
	x.update(func() {
		if written || err == nil && x.replace {
			x.saved.Add(x.Name, x.partner)
		}
		if err == nil {
			x.samples = x.Frame.Info.Width * x.Frame.Info.Height * x.Frame.Info.Channels
		}
		t.again = t.again || outdated
		x.finish(t, stuck)
		x.durable = err == nil && !outdated
	})
	switch {
	case gone:
		x.config.Report.Warn(j.Path, "the camera no longer has it")
	case stuck:
		x.config.Report.Warn(j.Path, err.Error()+"; waiting for that to change")
	default:
		return err
	}
	return batch.ErrPostponed
}

func (x *transfer) describe(o *report.Outcome) {
	o.RoundTrips = x.Frame.RoundTrips()
	x.roundTrips.add(float64(o.RoundTrips))
	if !x.Time.IsZero() && x.Follow {
		o.LatencySeconds = time.Since(x.Time).Round(100 * time.Microsecond).Seconds()
		x.latencies.add(o.LatencySeconds)
	}
	if o.Unpaired {
		o.Note("decoded alone: " + x.partner.err.Error())
	}
	if x.replace {
		o.Note("saved again, because it or its reference has changed")
	}
}

// acknowledge lets the camera forget the frame. If that fails, the camera keeps it, and the next run finds it saved.
func (s *station) acknowledge(frame *link.Frame) {
	ctx, stop := context.WithCancel(context.WithoutCancel(s.ctx))
	defer stop()
	defer context.AfterFunc(s.ctx, func() { time.AfterFunc(partingTime, stop) })()
	if !s.Follow {
		defer time.AfterFunc(farewellTime, stop).Stop()
	}
	_ = frame.Saved(ctx)
}
