package batch

import (
	"errors"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/archive"
	"github.com/parallax/parallax/internal/app/batch/plan"
	"github.com/parallax/parallax/internal/app/batch/report"
	"github.com/parallax/parallax/internal/app/batch/schedule"
	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/raster"
)

// A refusal is why a file gets no stream. In a folder, it is then copied.
type refusal struct {
	cause report.Cause
	error
}

func (r refusal) Unwrap() error { return r.error }

// refuse turns an error about an input's content into a refusal. Any other, such as the disk's, stays a failure.
func refuse(j *Job, err error) error {
	switch {
	case errors.Is(err, schedule.ErrMemory):
		return err
	case errors.Is(err, codec.ErrNotStream), errors.Is(err, imagefile.ErrNotImage) && tree.KindOfName(j.Name) == tree.Other:
		return refusal{report.SideFile, err}
	case errors.Is(err, imagefile.ErrDamaged), errors.Is(err, imagefile.ErrNotImage), errors.Is(err, codec.ErrDamaged):
		return refusal{report.Damaged, err}
	case errors.Is(err, imagefile.ErrUnsupported), errors.Is(err, raster.ErrTooLarge), errors.Is(err, codec.ErrLimit), errors.Is(err, codec.ErrNewer):
		return refusal{report.Unsupported, err}
	}
	return err
}

// An archiver makes the stream of a file, which is named stem and the extension.
type archiver func(j *Job, stem string) error

// archiveAll gives every input a stream or a copy.
func (s *Session) archiveAll(units iter.Seq[plan.Unit], archiver archiver) error {
	var found atomic.Bool
	s.runInput(units, func(j *Job) error {
		if !s.many {
			return archiver(j, tree.Stem(j.Name))
		}
		k, err := tree.Classify(j.Path)
		if err != nil {
			return err
		} else if k != tree.Other {
			found.Store(true)
		}
		return s.streamOrCopy(j, k, archiver)
	})
	if s.lacks("images", found.Load()) {
		s.report.Warn(s.root, "it has no images, so its files are only copied")
	}
	return s.Finish(false)
}

// streamOrCopy gives a file of a folder a stream or else a copy, and never both.
func (s *Session) streamOrCopy(j *Job, k tree.Kind, archiver archiver) error {
	copied, err := s.output(s.config.Output, archive.CopyName(j.Name, k))
	if err != nil {
		return err
	}
	if k == tree.Other {
		return s.copy(j, copied, report.SideFile)
	}
	stale := copied.exists && !s.guard.IsInput(copied.path)
	if stale {
		if same, _ := holds(copied.path, fileContent(j.Path)); same && s.streamOf(j) == nil {
			j.Outcome.Status, j.Outcome.Output = report.Done, report.Text(copied.path)
			return nil
		} else if same {
			stale = copied.replace
		} else if err := copied.mayReplace(s.ctx, "differs"); err != nil {
			return err
		}
	}
	err = refusal{report.NameTaken, errors.New("another file has the name that its stream would get")}
	if existing := findStream(s.config.Output, j.Name); existing != "" { // its namesakes may have changed since
		err = archiver(j, strings.TrimSuffix(existing, tree.StreamExt))
	} else if stem, free := s.pairing.Stem(j.File, k); free || k == tree.Foreign {
		err = archiver(j, stem)
	}
	if r, refused := errors.AsType[refusal](err); refused {
		return s.copyInstead(j, copied, r)
	} else if err == nil && stale {
		return remove(copied)
	}
	return err
}

// copyInstead copies an image. A stream of an earlier state of the file must go, or both would be restored to one name.
func (s *Session) copyInstead(j *Job, copied *output, r refusal) error {
	stale := s.streamOf(j)
	if stale != nil {
		if err := stale.mayReplace(s.ctx, "the file is now to be copied instead: "+r.Error()); err != nil {
			return err
		}
	}
	if j.Outcome = (report.Outcome{File: j.Outcome.File}); r.cause != report.WouldGrow {
		j.Outcome.Note("copied as it is: " + tree.Plain(r.error).Error())
	}
	if err := s.copy(j, copied, r.cause); err != nil || stale == nil {
		return err
	}
	return remove(stale)
}

// streamOf returns the stream among the outputs that is restored to the job's name, or nil.
func (s *Session) streamOf(j *Job) *output {
	if name := findStream(s.config.Output, j.Name); name != "" {
		if o, err := s.output(s.config.Output, name); err == nil && !s.guard.IsInput(o.path) {
			return o
		}
	}
	return nil
}

// findStream returns the name of the stream in an archive that is restored to the given name, or "".
func findStream(root, original string) string {
	for _, name := range archive.StreamNames(original) {
		if info, err := archive.Peek(filepath.Join(root, name)); err == nil && archive.RestoredName(name, info) == original {
			return name
		}
	}
	return ""
}

// copy copies the job's file whole.
func (s *Session) copy(j *Job, o *output, cause report.Cause) (err error) {
	if j.source, err = os.Stat(j.Path); err != nil {
		return err
	}
	j.Outcome.Output = report.Text(o.path)
	if err = s.save(j, o, report.Copied, fileContent(j.Path)); j.Outcome.Status == report.Copied {
		j.Outcome.Cause = cause
	}
	return err
}

func fileContent(path string) content {
	return func(w io.Writer) error {
		f, _, err := tree.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		_, err = io.Copy(w, f)
		return err
	}
}
