package batch

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/archive"
	"github.com/parallax/parallax/internal/app/batch/plan"
	"github.com/parallax/parallax/internal/app/batch/report"
	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/raster"
)

// Decode writes the image of each stream, and copies the other files of a folder.
func Decode(ctx context.Context, c Config) error {
	s, err := startLocal(ctx, c, report.Decode)
	if err != nil {
		return err
	}
	if ext := strings.ToLower(filepath.Ext(c.Disparity)); !s.many && c.Disparity != "" && !isDestinationFolder(c.Disparity) && ext != ".pfm" && ext != ".png" {
		return Usagef("%s: a disparity map's name must end in .pfm or .png", c.Disparity)
	}
	if s.eachStream(s.decode, s.restoreCopy) {
		s.report.Warn(s.root, "it has no streams, so its files are only copied")
	}
	return s.Finish(false)
}

// eachStream works on the input's streams in the order of their dependencies. It reports whether a folder had only other files.
func (s *Session) eachStream(work Work, other func(*Job, tree.Kind) error) bool {
	var found atomic.Bool
	s.runInput(plan.Streams(s.ctx, s.root, s.config.outputs(), s.config.Shard), func(j *Job) error {
		if s.many {
			if k, err := tree.Classify(j.Path); err != nil {
				return err
			} else if k != tree.Stream {
				return other(j, k)
			}
		}
		found.Store(true)
		return work(j)
	})
	return s.lacks("streams", found.Load())
}

func (s *Session) decode(j *Job) error {
	f, err := s.open(j, tree.Stream, s.coding)
	if err != nil {
		return err
	}
	j.Outcome.StreamBytes = f.Info.Bytes
	d := delivery{info: f.Info, decode: s.decoderOf(j, f)}
	if f.Info.Kind == codec.Packed {
		d.packed = f.Data
	} else if references, _ := s.given(f); len(references) > 0 {
		d.reference = references[0]
	}
	d.paired = f.Info.NeedsReference || d.reference != ""
	if err := s.deliver(j, d); err != nil || j.Outcome.Status == report.Done {
		return cmp.Or(f.Check(), err) // so far, only its header may have been read
	}
	return nil
}

func (s *Session) decoderOf(j *Job, f *archive.File) decoder {
	return func(disparity bool) (*codec.Result, error) {
		frame, err := s.library.Decode(s.ctx, f, archive.Use{Shared: j.Needed, Feedback: true, Disparity: disparity})
		if err != nil {
			return nil, err
		}
		return frame.Result, nil
	}
}

// restoreCopy gives back a file that the archive holds unchanged. An image among them follows Format like the rest.
func (s *Session) restoreCopy(j *Job, k tree.Kind) error {
	if s.config.Output == "" {
		return skip(j, k)
	}
	if s.config.Format != raster.Unknown && k == tree.Image {
		if err := s.convert(j); !errors.Is(err, errKeepsFormat) {
			return err
		}
	}
	o, err := s.output(s.config.Output, archive.OriginalName(j.Name))
	if err != nil {
		return err
	}
	return s.copy(j, o, "")
}

var errKeepsFormat = errors.New("it keeps its format")

func (s *Session) convert(j *Job) error {
	stem, free := s.pairing.Stem(j.File, tree.Image)
	src, err := s.openSource(j, stem, reading)
	if _, refused := errors.AsType[refusal](err); refused || err == nil && (!free || src.image.Format == s.config.Format) {
		j.Outcome = report.Outcome{File: j.Outcome.File}
		return errKeepsFormat
	} else if err != nil {
		return err
	}
	ext := imagefile.Extension(src.image, s.config.Format)
	file, err := imagefile.Prepare(src.image, ext)
	if err != nil {
		return err
	}
	o, err := s.imageOutput(j, stem+ext)
	if err != nil {
		return err
	}
	j.Outcome.Note(file.Notes...)
	return s.save(j, o, report.Written, file.Encode)
}

// skip counts a file that the command has nothing to do with.
func skip(j *Job, _ tree.Kind) error {
	j.Outcome.Status = report.Skipped
	return nil
}
