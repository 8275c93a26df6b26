package batch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/parallax/parallax/internal/app/atomicfile"
	"github.com/parallax/parallax/internal/app/batch/plan"
	"github.com/parallax/parallax/internal/app/batch/report"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/raster"
)

// An output is a file that a job may have to write.
type output struct {
	// root is the folder that mirrors the input's, or "".
	root, path string
	// exists says that something is there, and replace that it may be overwritten.
	exists, replace bool
	// useless says that what is there cannot be decoded, and so serves nothing that depends on it.
	useless bool
	// image is what will be written, if that is a packed stream.
	image *raster.Image
	guard *plan.Guard
}

// output looks at where a job's file of this name goes, given the flag that says where they all go.
func (s *Session) output(flag, name string) (*output, error) {
	o := &output{path: flag, replace: s.config.Force, guard: s.guard}
	if s.many {
		o.root = flag
	}
	if s.many || flag == s.config.Keep || isDestinationFolder(flag) {
		o.path = filepath.Join(flag, name)
	}
	if o.path == tree.Standard {
		return o, nil
	}
	switch info, err := os.Stat(o.path); {
	case errors.Is(err, fs.ErrNotExist):
		return o, nil
	case err != nil || !info.Mode().IsRegular():
		return nil, atomicfile.Check(o.path, true)
	}
	o.exists = true
	return o, nil
}

// conflict fails, unless it may be overwritten, for an output that holds something else.
func (o *output) conflict(what string) error {
	switch {
	case o.guard.IsInput(o.path):
		return plan.ErrInput(o.path)
	case o.replace:
		return nil
	}
	return fmt.Errorf("%s already exists and %s (--force overwrites it)", o.path, what)
}

// mayReplace is conflict that also asks whether anything depends on the output.
func (o *output) mayReplace(ctx context.Context, what string) error {
	if err := o.conflict(what); err != nil || o.useless {
		return err
	}
	return o.guard.MayReplace(ctx, o.path, o.image)
}

// A content writes a file's bytes. It may be called again.
type content func(io.Writer) error

func contentOf(data []byte) content {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// save writes an output and sets the job's status, unless the file holds that content already.
func (s *Session) save(j *Job, o *output, status report.Status, fill content) error {
	if j.Outcome.Status == "" {
		j.Outcome.Status = report.Done
	}
	if o.exists {
		if same, _ := holds(o.path, fill); same {
			return nil
		}
		if err := o.mayReplace(s.ctx, "differs"); err != nil {
			return err
		}
	}
	err := s.write(j, o, fill)
	if errors.Is(err, atomicfile.ErrExists) { // another run may have been quicker
		if same, _ := holds(o.path, fill); same {
			return nil
		}
	}
	j.Outcome.Status = status
	return err
}

func (s *Session) write(j *Job, o *output, fill content) error {
	if o.path == tree.Standard {
		return fill(s.config.Stdout)
	}
	if err := s.guard.MayCreate(o.path); err != nil {
		return err
	}
	if err := s.makeFolder(o.root, filepath.Dir(j.Name)); err != nil {
		return err
	}
	return atomicfile.WriteLike(o.path, o.exists || o.replace && isLink(o.path), s.sheltered(o.root, j.source), func(w io.Writer) error {
		if j.last {
			defer j.slot.OnlySyncing()
		}
		return fill(w)
	})
}

// A narrowed file has fewer permissions.
type narrowed struct {
	fs.FileInfo
	closed fs.FileMode
}

func (n narrowed) Mode() fs.FileMode { return n.FileInfo.Mode() &^ n.closed }

// sheltered shuts out of an output those whom the input folder shuts out, if the output folder was there already and lets them in.
func (s *Session) sheltered(root string, source fs.FileInfo) fs.FileInfo {
	if root == "" || source == nil {
		return source
	}
	in, err1 := os.Stat(s.root)
	out, err2 := os.Stat(root)
	if err1 != nil || err2 != nil {
		return source
	}
	const groupAndOthersEnter, allRights = 0o011, 7
	return narrowed{source, out.Mode() &^ in.Mode() & groupAndOthersEnter * allRights}
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// makeFolder makes a folder below an output's root, and those above it, no more open than the input's.
func (s *Session) makeFolder(root, name string) error {
	if root == "" || s.root == "" || tree.IsFolder(filepath.Join(root, name)) {
		return nil
	}
	if name != "." {
		if err := s.makeFolder(root, filepath.Dir(name)); err != nil {
			return err
		}
	}
	source, err := os.Stat(filepath.Join(s.root, name))
	if err != nil {
		return err
	}
	return atomicfile.MkdirLike(filepath.Join(root, name), source)
}

// mirror copies an empty folder.
func (s *Session) mirror(name string) error {
	if s.config.Output == "" {
		return nil
	}
	if err := s.guard.MayCreate(filepath.Join(s.config.Output, name)); err != nil {
		return err
	}
	return s.makeFolder(s.config.Output, name)
}

// remove deletes an output that another, of a different name, has replaced.
func remove(o *output) error {
	if err := os.Remove(o.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Holds reports whether a regular file can be read, and has exactly that content.
func Holds(path string, content []byte) bool {
	same, _ := holds(path, contentOf(content))
	return same
}

// holds reports whether a regular file has exactly that content.
func holds(path string, want content) (bool, error) {
	f, _, err := tree.Open(path)
	if err != nil {
		return false, err
	}
	defer f.Close()
	if err = want(&comparer{file: f}); err == nil {
		if _, err = f.Read(make([]byte, 1)); errors.Is(err, io.EOF) {
			return true, nil
		}
	}
	if errors.Is(err, errDiffers) {
		err = nil
	}
	return false, err
}

var errDiffers = errors.New("the content differs")

// A comparer takes only what a file has next.
type comparer struct {
	file  io.Reader
	block [32 << 10]byte
}

func (c *comparer) Write(want []byte) (int, error) {
	for part := range slices.Chunk(want, len(c.block)) {
		n, err := io.ReadFull(c.file, c.block[:len(part)])
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return 0, err
		}
		if !bytes.Equal(c.block[:n], part) {
			return 0, errDiffers
		}
	}
	return len(want), nil
}
