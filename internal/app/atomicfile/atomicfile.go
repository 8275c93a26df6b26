// Package atomicfile writes files that appear whole, synced to disk, or not at all.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

// ErrExists means that a file is in the way.
var ErrExists = errors.New("already exists (--force overwrites it)")

const draftPrefix, draftLetters, draftSuffix = ".parallax-", 26, ".tmp"

// IsDraft reports whether name is that of an unfinished file. A kill can leave
// one behind only on file systems that lack unnamed files.
func IsDraft(name string) bool {
	random, prefixed := strings.CutPrefix(name, draftPrefix)
	random, suffixed := strings.CutSuffix(random, draftSuffix)
	return prefixed && suffixed && len(random) == draftLetters && strings.Trim(random, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") == ""
}

func draftPath(dir string) string {
	return filepath.Join(dir, draftPrefix+rand.Text()[:draftLetters]+draftSuffix)
}

// A draft is a file that is not yet visible under its final name.
type draft struct {
	*os.File
	// path reaches it meanwhile.
	path string
	// publish gives it that name. Without replace it fails if the name is taken.
	publish func(path string, replace bool) error
}

// Write creates path, and any missing folders above it, with what fill writes.
// It overwrites only a regular file, and only if replace is set.
func Write(path string, replace bool, fill func(io.Writer) error) error {
	return WriteLike(path, replace, nil, fill)
}

// WriteLike is Write for a file that takes the permissions and modification time of a source, which may be nil.
func WriteLike(path string, replace bool, source fs.FileInfo, fill func(io.Writer) error) error {
	return write(path, replace, source, fill, newDraft)
}

// WriteBytes is Write for content that is already in memory.
func WriteBytes(path string, replace bool, data []byte) error {
	return Write(path, replace, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Check returns the error that Write would give for what is now at path, so
// that a caller can fail before long work.
func Check(path string, replace bool) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s exists and is not a regular file", path)
	case !replace:
		return fmt.Errorf("%s %w", path, ErrExists)
	}
	return nil
}

func write(path string, replace bool, source fs.FileInfo, fill func(io.Writer) error, create func(dir string, mode fs.FileMode) (draft, error)) error {
	if err := Check(path, replace); err != nil {
		return err
	}
	dir := filepath.Dir(path)
	if err := MkdirAll(dir); err != nil {
		return err
	}
	d, err := create(dir, initialMode(0o666, source))
	if err != nil {
		return renamed(err, dir, path)
	}
	if err = fill(d.File); err == nil {
		if source != nil {
			resembleFile(d.path, source)
		}
		err = d.Sync()
	}
	if err == nil {
		err = d.publish(path, replace)
	}
	_ = d.Close() // Sync has reported any failure to write
	if IsDraft(filepath.Base(d.Name())) {
		_ = os.Remove(d.Name()) // already gone if it was renamed
	}
	switch {
	case errors.Is(err, fs.ErrExist):
		return fmt.Errorf("%s %w", path, ErrExists)
	case err != nil:
		return renamed(err, d.Name(), path)
	}
	return syncDir(dir)
}

// renamed makes an error about the draft name the file that the user asked for.
func renamed(err error, draft, path string) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok && (e.Path == draft || IsDraft(filepath.Base(e.Path))) {
		return &fs.PathError{Op: "write", Path: path, Err: e.Err}
	}
	return err
}

func newNamedDraft(dir string, mode fs.FileMode) (draft, error) {
	name := draftPath(dir)
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	return draft{f, name, func(path string, replace bool) error {
		if err := f.Close(); err != nil { // Windows does not rename open files
			return err
		}
		if !replace {
			// Unlike a rename, a link never clobbers. FAT has none.
			if err := os.Link(f.Name(), path); err == nil || errors.Is(err, fs.ErrExist) {
				return err
			}
			if err := Check(path, false); err != nil {
				return err
			}
		}
		return os.Rename(f.Name(), path)
	}}, err
}

func syncDir(dir string) error {
	if runtime.GOOS == "windows" { // it cannot sync a folder, and journals names itself
		return nil
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	if err = f.Sync(); errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil // some network file systems
	}
	return errors.Join(err, f.Close())
}
