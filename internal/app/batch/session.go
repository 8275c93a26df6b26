package batch

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/app/archive"
	"github.com/parallax/parallax/internal/app/batch/plan"
	"github.com/parallax/parallax/internal/app/batch/report"
	"github.com/parallax/parallax/internal/app/batch/schedule"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/link"
)

// A Session is one command in progress.
type Session struct {
	config Config
	ctx    context.Context
	abort  context.CancelCauseFunc
	// many says that the input is a folder or a camera, and so that outputs are folders.
	many bool
	// root is the input, if that is a folder.
	root string

	pairing   *plan.Pairing
	guard     *plan.Guard
	library   *archive.Library
	scheduler *schedule.Scheduler
	report    *report.Report
}

// Work is what a command does with one file. It fills in the job's Outcome.
type Work func(*Job) error

// ErrPostponed ends a job with nothing to report, because another will.
var ErrPostponed = errors.New("postponed")

// startLocal begins a command on a file or a folder.
func startLocal(ctx context.Context, c Config, command report.Command) (*Session, error) {
	folder, err := c.inputIsFolder()
	if err != nil {
		return nil, err
	}
	s := &Session{config: c, many: folder}
	if folder {
		s.root = c.Input
	}
	return s, s.start(ctx, command, 1)
}

// StartRemote begins decoding frames that come from elsewhere, with at least inFlight at once as far as memory allows.
func StartRemote(ctx context.Context, c Config, inFlight int) (*Session, error) {
	s := &Session{config: c, many: true}
	return s, s.start(ctx, report.Decode, inFlight)
}

func (s *Session) start(ctx context.Context, command report.Command, inFlight int) (err error) {
	c := &s.config
	if err := c.check(s.many); err != nil {
		return err
	}
	if s.pairing, err = plan.NewPairing(plan.Request{Input: s.root, Skip: c.outputFolders(s.many), Reference: c.Reference, List: c.Pairs, Rules: c.Rules}); err != nil {
		return err
	}
	if command == report.Pack && s.many {
		if err := s.pairing.Check(ctx); err != nil {
			return err
		}
	}
	if c.Memory.Bytes == 0 {
		c.Memory = schedule.SystemLimit()
	}
	parallelism := func() int {
		if c.Codec.Engine == nil {
			return runtime.GOMAXPROCS(0)
		}
		return c.Codec.Engine.Parallelism()
	}
	s.ctx, s.abort = context.WithCancelCause(ctx)
	s.scheduler = schedule.New(func() int { return max(parallelism(), inFlight) }, c.Memory)
	s.guard = &plan.Guard{Input: c.Input, Outputs: c.outputFolders(s.many), Pairing: s.pairing, Repacks: command != report.Decode}
	s.library = &archive.Library{
		Options: c.Codec, Given: s.given, Check: s.config.Memory.Check, Read: s.pipedReference(),
		Cache: archive.Bound{Bytes: s.scheduler.Spare(), Frames: func() int { return 2 * plan.GroupFrames * parallelism() }},
	}
	s.report = c.Report
	s.report.Begin(command, s.many)
	return nil
}

// Context ends when the command is interrupted or stopped.
func (s *Session) Context() context.Context { return s.ctx }

// Stop ends the command with an error.
func (s *Session) Stop(err error) { s.abort(err) }

// Pairing finds the references.
func (s *Session) Pairing() *plan.Pairing { return s.pairing }

// Wait returns when no job is running.
func (s *Session) Wait() { s.scheduler.Wait() }

// runInput does the work on the input file, or on the units of the input folder.
func (s *Session) runInput(units iter.Seq[plan.Unit], work Work) {
	if !s.many {
		s.launch(plan.Unit{{Name: filepath.Base(s.config.Input)}}, func(string) string { return s.config.Input }, work)
		return
	}
	s.ReportUnmatched(nil)
	s.run(s.root, units, work, s.mirror)
}

// ReportUnmatched fails the rows of the list that name no input, in one shard only. If exists is nil, the input folder is asked.
func (s *Session) ReportUnmatched(exists func(name string) bool) {
	if s.config.Shard.Index > 0 {
		return
	}
	for err := range s.pairing.Unmatched(exists) {
		s.report.Fail(s.config.Pairs, err)
	}
}

// run does units of a folder, and returns when they are done.
func (s *Session) run(root string, units iter.Seq[plan.Unit], work Work, emptyFolder func(name string) error) {
	if s.report.ShowsProgress() {
		counting, stop := context.WithCancel(s.ctx)
		var counter sync.WaitGroup
		defer counter.Wait()
		defer stop()
		counter.Go(func() { s.report.Expect(count(counting, units)) })
	}
	for u := range units {
		if s.ctx.Err() != nil {
			break
		}
		err := u[0].Err
		if err == nil && u[0].Folder {
			err = emptyFolder(u[0].Name)
		} else if err == nil {
			s.launch(u, func(name string) string { return filepath.Join(root, name) }, work)
		}
		if err != nil {
			s.report.Fail(filepath.Join(root, u[0].Name), err)
		}
	}
	s.Wait()
}

func count(ctx context.Context, units iter.Seq[plan.Unit]) (files int) {
	for u := range units {
		if ctx.Err() != nil {
			return 0
		}
		if !u[0].Folder {
			files += len(u)
		}
	}
	return files
}

// Launch starts work on a frame that has no file here, as soon as there is room.
func (s *Session) Launch(name string, work Work) {
	s.launch(plan.Unit{{Name: filepath.FromSlash(name)}}, func(string) string { return name }, work)
}

func (s *Session) launch(u plan.Unit, pathOf func(name string) string, work Work) {
	s.scheduler.Start(func(slot *schedule.Slot) {
		var previous *packedFrame
		for i, f := range u {
			if s.ctx.Err() != nil {
				return
			}
			j := &Job{File: f, Path: pathOf(f.Name), slot: slot, last: i == len(u)-1, previous: previous}
			j.Outcome.File = report.Text(j.Path)
			s.conclude(j, work(j))
			previous = j.previous
		}
	})
}

// conclude reports on a job, and stops the command if its failure is not the file's own.
func (s *Session) conclude(j *Job, err error) {
	if errors.Is(err, ErrPostponed) || err != nil && s.ctx.Err() != nil {
		return
	}
	if s.report.Add(j.Outcome, err); err != nil && !s.many {
		s.abort(tree.Named(j.Path, err))
	} else if stopsAll(err) {
		s.abort(fmt.Errorf("stopped, because the other files would fail too (%w); finished files are kept", tree.Plain(err)))
	}
}

func stopsAll(err error) bool {
	for _, cause := range []error{syscall.ENOSPC, syscall.EDQUOT, syscall.EROFS, engine.ErrDeviceLost, link.ErrLink} {
		if errors.Is(err, cause) {
			return true
		}
	}
	return false
}

// Finish waits for the jobs, reports, and says whether all went well. If its being stopped was expected, that is no failure.
func (s *Session) Finish(expected bool) error {
	s.Wait()
	stopped := context.Cause(s.ctx)
	if s.abort(nil); expected {
		stopped = nil
	}
	device := ""
	if e := s.config.Codec.Engine; e != nil {
		device = e.Name()
	}
	unreported := s.report.End(device, stopped != nil)
	switch summary := s.report.Summary(); {
	case stopped != nil:
		return stopped
	case summary.Failed > 0:
		return fmt.Errorf("%d of %s failed", summary.Failed, report.Count(summary.Files(), "file"))
	}
	return unreported
}

// lacks stops a command whose folder is empty, and reports whether a whole folder
// had none of what the command is for. A shard may well have nothing.
func (s *Session) lacks(what string, found bool) bool {
	if !s.many || found || s.ctx.Err() != nil {
		return false
	}
	if isEmpty(s.root, s.config.outputs()...) {
		s.abort(fmt.Errorf("%s has no %s", s.root, what))
		return false
	}
	return s.config.Shard.Count <= 1
}

func isEmpty(root string, skip ...string) bool {
	for range tree.Files(root, skip...) {
		return false
	}
	return true
}
