package batch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/archive"
	"github.com/parallax/parallax/internal/app/batch/plan"
	"github.com/parallax/parallax/internal/app/batch/report"
	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/internal/app/tree"
)

// Verify decodes each stream and checks its hash. With Originals it also makes
// sure that they are safe to delete: each can be had back, without any of them.
func Verify(ctx context.Context, c Config) error {
	if err := c.checkOriginals(); err != nil {
		return err
	}
	s, err := startLocal(ctx, c, report.Verify)
	if err != nil {
		return err
	}
	if c.Originals != "" {
		s.library.Usable, s.library.Used = s.survives, s.mustKeep
	}
	switch none := s.eachStream(s.verify, skip); {
	case c.Originals == "" && none:
		s.Stop(fmt.Errorf("%s has no streams", s.root))
	case c.Originals != "" && s.many:
		s.run(c.Originals, plan.Singly(tree.Walk(c.Originals), c.Shard), s.match, s.matchFolder)
		if isEmpty(c.Originals) {
			s.report.Fail(c.Originals, errors.New("it has no files"))
		}
	}
	return s.Finish(false)
}

func (c *Config) checkOriginals() error {
	folder, err := c.inputIsFolder()
	if err != nil || c.Originals == "" || c.Originals == tree.Standard {
		return err
	}
	switch info, err := os.Stat(c.Originals); {
	case err != nil:
		return fmt.Errorf("originals %w", tree.Plain(err))
	case info.IsDir() != folder:
		return Usagef("%s and %s must both be folders, or both be files", c.Input, c.Originals)
	case tree.Inside(tree.Resolved(c.Input), c.Originals):
		return fmt.Errorf("%s is inside the originals, and would be deleted with them", c.Input)
	}
	return nil
}

// survives refuses a file that deleting the originals would put out of reach.
func (s *Session) survives(path string) error {
	if !tree.Through(path, s.config.Originals) {
		return nil
	}
	if tree.Inside(filepath.Dir(path), s.config.Originals) || tree.Same(path, s.config.Originals) {
		return errors.New("it is among the originals, and would be deleted with them")
	}
	return errors.New("it is only a symbolic link into the originals, and would be lost with them")
}

// mustKeep names the folder of a dependency that lies outside the input, and that of its target if it is a link.
func (s *Session) mustKeep(path string) {
	actual := tree.Resolved(path)
	if path == tree.Standard || s.many && tree.Inside(actual, s.root) {
		return
	}
	dir := filepath.Dir(path)
	if _, below := tree.Below(path, s.config.Reference); below && !s.pairing.Shared() {
		dir = filepath.Clean(s.config.Reference)
	}
	if s.report.Keep(dir); !tree.Inside(actual, dir) {
		s.report.Keep(filepath.Dir(actual))
	}
}

// verify decodes a stream, and compares the image with the original that it would be restored to.
func (s *Session) verify(j *Job) error {
	f, err := s.open(j, tree.Stream, s.coding)
	if err != nil {
		return err
	}
	if s.config.Originals != "" {
		if err := s.survives(j.Path); err != nil {
			return err
		}
	}
	frame, err := s.library.Decode(s.ctx, f, archive.Use{Shared: j.Needed})
	if err != nil {
		return err
	}
	j.Outcome.Status, j.Outcome.StreamBytes, j.Outcome.Bits = report.Verified, f.Info.Bytes, frame.Bits
	if j.Outcome.Note(frame.Warnings...); s.config.Originals == "" {
		return nil
	}
	if !s.many {
		return s.compare(s.config.Originals, j.Path, frame)
	}
	if original := filepath.Join(s.config.Originals, archive.RestoredName(j.Name, f.Info)); tree.IsFile(original) {
		matched := report.Outcome{File: report.Text(original), Status: report.Matched, Output: report.Text(j.Path)}
		s.report.Add(matched, s.compare(original, j.Path, frame))
	}
	return nil
}

// compare makes sure that a decoded stream gives an original back.
func (s *Session) compare(original, stream string, frame *archive.Frame) error {
	f, err := archive.Open(original, tree.Image, func(h archive.Header) error { return s.config.Memory.Check(2 * reading(h)) })
	switch {
	case err == nil && f.Info == nil:
		err = imagefile.Reproduces(f.Data, frame.Image)
	case err == nil && !f.Info.SameImage(frame.Info):
		err = errors.New("it holds another image")
	}
	switch {
	case err != nil && s.many:
		return fmt.Errorf("%s does not give it back: %w", stream, tree.Plain(err))
	case err != nil:
		return fmt.Errorf("it does not give back %s: %w", original, tree.Plain(err))
	}
	return nil
}

// match accounts for an original that no stream has been compared with.
func (s *Session) match(j *Job) error {
	k, err := tree.Classify(j.Path)
	if err != nil {
		return err
	}
	if findStream(s.root, j.Name) != "" {
		return ErrPostponed // that stream's job reports on it
	}
	j.Outcome.Status = report.Matched
	uncopied := s.matchCopy(j, k)
	if k == tree.Other || k == tree.Foreign || !errors.Is(uncopied, os.ErrNotExist) {
		return uncopied
	}
	stream := filepath.Join(s.root, tree.Stem(j.Name)+tree.StreamExt)
	info, err := archive.Peek(stream)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return fmt.Errorf("it has no stream in %s", s.root)
	case err != nil:
		return tree.Named(stream, err)
	case k == tree.Image && info.Version == codec.Version: // format 1 kept only the usual extensions
		return fmt.Errorf("it has no stream in %s; %s is that of %s", s.root, stream, filepath.Base(archive.RestoredName(stream, info)))
	case k == tree.Image:
		j.Outcome.Note("it comes back as " + filepath.Base(archive.RestoredName(stream, info)))
	}
	if err := j.slot.Reserve(s.ctx, s.coding(archive.Header{Outline: info.Outline(), Info: info, Bytes: info.Bytes})); err != nil {
		return err
	}
	frame, err := s.library.Load(s.ctx, stream)
	if err != nil {
		return tree.Named(stream, err)
	}
	j.Outcome.Output = report.Text(stream)
	return s.compare(j.Path, stream, frame)
}

func (s *Session) matchCopy(j *Job, k tree.Kind) error {
	twin := filepath.Join(s.root, archive.CopyName(j.Name, k))
	switch same, err := holds(twin, fileContent(j.Path)); {
	case err != nil:
		return fmt.Errorf("it has no copy: %w", tree.Plain(err))
	case !same:
		return fmt.Errorf("%s differs from it", twin)
	}
	if err := s.survives(twin); err != nil {
		return tree.Named(twin, err)
	}
	j.Outcome.Output = report.Text(twin)
	return nil
}

func (s *Session) matchFolder(name string) error {
	if !tree.IsFolder(filepath.Join(s.root, name)) {
		return fmt.Errorf("%s lacks this empty folder", s.root)
	}
	return nil
}
