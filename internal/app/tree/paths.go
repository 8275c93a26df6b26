package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Standard is the path that stands for standard input or output.
const Standard = "-"

// Stem drops a name's extension. Digits are not one: they end a timestamp such as 1403636579.76.
func Stem(name string) string {
	ext := filepath.Ext(name)
	if ext == filepath.Base(name) || strings.Trim(ext, ".0123456789") == "" {
		return name
	}
	return name[:len(name)-len(ext)]
}

// Ext is what Stem drops.
func Ext(name string) string { return name[len(Stem(name)):] }

// IsFolder reports whether path is a folder, or a link to one.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return path != Standard && err == nil && info.IsDir()
}

// IsFile reports whether path is a regular file, or a link to one.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return path != Standard && err == nil && info.Mode().IsRegular()
}

// Same reports whether two paths lead to one file or folder.
func Same(a, b string) bool {
	if a == Standard || b == Standard || a == "" || b == "" {
		return false
	}
	first, err1 := os.Stat(a)
	second, err2 := os.Stat(b)
	return err1 == nil && err2 == nil && os.SameFile(first, second)
}

// Inside reports whether path is dir or lies below it, by any spelling of dir.
func Inside(path, dir string) bool {
	if path == "" || dir == "" {
		return false
	}
	path, err := filepath.Abs(path)
	for err == nil && !Same(path, dir) {
		if filepath.Dir(path) == path {
			return false
		}
		path = filepath.Dir(path)
	}
	return err == nil
}

// Below returns path relative to dir, if it is spelled as lying there.
func Below(path, dir string) (string, bool) {
	relative, err := filepath.Rel(dir, path)
	return relative, dir != "" && err == nil && filepath.IsLocal(relative)
}

// Resolved is a path's one absolute spelling without symbolic links. Its last parts need not exist.
func Resolved(path string) string {
	if path == "" || path == Standard {
		return ""
	}
	if !filepath.IsAbs(path) { // not filepath.Abs, which would take .. from $PWD's spelling
		here, _ := os.Getwd()
		path = here + string(filepath.Separator) + path
	}
	if actual, err := filepath.EvalSymlinks(path); err == nil {
		return actual
	}
	dir, name := filepath.Split(strings.TrimRight(filepath.FromSlash(path), string(filepath.Separator)))
	if name == "" || dir == "" {
		return path
	}
	return filepath.Join(Resolved(dir), name)
}

// Through reports whether reaching path takes any step inside doomed, a file or
// a folder, so that deleting that would put path out of reach.
func Through(path, doomed string) bool {
	const maxLinks = 255
	links := 0
	var through func(path string) bool
	through = func(path string) bool {
		if Inside(Resolved(path), doomed) {
			return true
		}
		for ; filepath.Dir(path) != path; path = filepath.Dir(path) {
			target, err := os.Readlink(path)
			if err != nil {
				continue
			}
			dir := Resolved(filepath.Dir(path))
			if !filepath.IsAbs(target) {
				target = filepath.Join(dir, target)
			}
			if links++; links > maxLinks || Inside(dir, doomed) || through(target) {
				return true
			}
		}
		return false
	}
	return path != Standard && through(filepath.Clean(path))
}

// Plain drops the name of the system call from an error.
func Plain(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok && e.Error() == err.Error() {
		return fmt.Errorf("%s: %w", e.Path, e.Err)
	}
	return err
}

// Named makes an error name the file, once.
func Named(path string, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok && e.Path == path && e.Error() == err.Error() {
		err = e.Err
	}
	if path == Standard {
		path = "standard input"
	}
	return fmt.Errorf("%s: %w", path, Plain(err))
}
