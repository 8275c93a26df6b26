package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// resemble gives a new file or folder, which only its owner can read so far, these permissions and
// the source's group. Where it cannot have that group, its own gets no more than everyone does.
// It reports no error: a file system without owners or modes, such as FAT, has nothing to set.
func resemble(path string, mode fs.FileMode, source fs.FileInfo) {
	if forAnyGroup := mode &^ (0o070 &^ (mode << 3)); forAnyGroup != mode && !joinGroup(path, source) {
		mode = forAnyGroup
	}
	_ = os.Chmod(path, mode)
}

func resembleFile(path string, source fs.FileInfo) {
	_ = os.Chtimes(path, time.Time{}, source.ModTime()) // as for the mode
	resemble(path, source.Mode().Perm(), source)
}

// MkdirAll is os.MkdirAll that also syncs the entries it adds.
func MkdirAll(dir string) error { return MkdirLike(dir, nil) }

// MkdirLike is MkdirAll that makes a new dir no more open than a source folder, which may be nil.
// Its owner can always write to it.
func MkdirLike(dir string, source fs.FileInfo) error {
	dir = filepath.Clean(dir)
	parent := filepath.Dir(dir)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := MkdirAll(parent); err != nil {
		return err
	}
	switch err := os.Mkdir(dir, initialMode(0o777, source)); {
	case errors.Is(err, fs.ErrExist): // another run was quicker
	case err != nil:
		return err
	case source != nil:
		made, err := os.Stat(dir)
		if err != nil {
			return err
		}
		resemble(dir, made.Mode()&fs.ModeSetgid|source.Mode().Perm()|0o700, source)
	}
	return syncDir(parent)
}

// initialMode keeps others out until a source's permissions have been applied.
func initialMode(usual fs.FileMode, source fs.FileInfo) fs.FileMode {
	if source != nil {
		return usual & 0o700
	}
	return usual
}
