package batch

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/parallax/parallax/internal/app/archive"
	"github.com/parallax/parallax/internal/app/batch/plan"
	"github.com/parallax/parallax/internal/app/batch/report"
	"github.com/parallax/parallax/internal/app/batch/schedule"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/raster"
)

// A Job is the work on one input file.
type Job struct {
	plan.File
	Path    string
	Outcome report.Outcome

	// source gives the outputs their permissions and time. It is nil if the input is not a file.
	source fs.FileInfo
	slot   *schedule.Slot
	// replace says that its outputs were written by this command, from a frame or reference that has since changed.
	replace bool
	// last says that its unit ends with it.
	last bool
	// previous is the latest frame that its unit has packed.
	previous *packedFrame
}

func (j *Job) measure(outline *raster.Image) {
	j.Outcome.Pixels, j.Outcome.RawBytes = int64(outline.Width)*int64(outline.Height), archive.RawBytes(outline)
}

// open waits for the memory that need asks for, and reads the job's input.
func (s *Session) open(j *Job, wanted tree.Kind, need func(archive.Header) int64) (f *archive.File, err error) {
	admit := func(h archive.Header) error {
		j.measure(h.Outline)
		return j.slot.Reserve(s.ctx, need(h))
	}
	if s.many || tree.IsFile(j.Path) {
		f, err = archive.Open(j.Path, wanted, admit)
	} else {
		f, err = s.config.readPipe(s.ctx, j.Path, wanted, s.config.Memory, admit)
	}
	if err == nil {
		j.source = f.Stat
	}
	return f, err
}

// coding is the memory for packing or decoding.
func (s *Session) coding(h archive.Header) int64 {
	o := s.config.Codec
	o.KeepDisparity = s.config.Disparity != ""
	return h.Memory(o)
}

// reading is the memory for a file, its samples and one copy of them.
func reading(h archive.Header) int64 { return h.Bytes + 2*archive.RawBytes(h.Outline) }

// pipedReference reads a reference that is not a regular file. It can be read only once.
func (s *Session) pipedReference() func(path string) (*archive.File, error) {
	read := sync.OnceValues(func() (*archive.File, error) {
		return s.config.readPipe(s.ctx, s.config.Reference, tree.Image, s.config.Memory, func(h archive.Header) error { return s.config.Memory.Check(s.coding(h)) })
	})
	return func(path string) (*archive.File, error) {
		if path != s.config.Reference {
			return nil, errors.New("not a regular file")
		}
		return read()
	}
}

// readPipe reads standard input or a pipe. That cannot be cancelled, so Ctrl-C leaves the reader behind.
func (c *Config) readPipe(ctx context.Context, path string, wanted tree.Kind, limit schedule.Limit, admit archive.Admit) (*archive.File, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = c.drain(path, limit.Check)
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil {
			return nil, err
		}
		return archive.Parse(path, data, wanted, admit)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *Config) drain(path string, check func(bytes int64) error) ([]byte, error) {
	if path == tree.Standard {
		return archive.Drain(c.Stdin, check)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return archive.Drain(f, check)
}

// given returns the references that the flags name for a stream: an input, an output, or a frame before one.
func (s *Session) given(stream *archive.File) ([]string, error) {
	if !s.pairing.Explicit() {
		return nil, nil
	}
	name := archive.RestoredName(s.nameOf(stream.Path), stream.Info)
	partner, err := s.pairing.Partner(name)
	if partner.Path == "" {
		return nil, err
	}
	paths := []string{partner.Path}
	if !s.many && s.pairing.Shared() && stream.Path != s.config.Input { // an earlier frame's reference lies beside this one's
		beside := tree.Finder{Root: filepath.Dir(partner.Path)}
		if found, _ := beside.Find(name); found != "" {
			paths = []string{filepath.Join(beside.Root, found), partner.Path}
		}
	}
	return paths, nil
}

// nameOf returns a file's path from the nearest of the input and output folders.
func (s *Session) nameOf(path string) (name string) {
	for _, root := range append(s.config.outputs(), s.root) {
		if below, ok := tree.Below(path, root); ok && s.many && (name == "" || len(below) < len(name)) {
			name = below
		}
	}
	return cmp.Or(name, filepath.Base(path))
}
