package atomicfile

import (
	"io/fs"
	"os"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// An unnamed file gets its name through this folder.
const descriptors = "/proc/self/fd/"

var haveDescriptors = sync.OnceValue(func() bool {
	_, err := os.Stat(descriptors)
	return err == nil
})

// newDraft prefers a file with no name, which the kernel removes even after a kill.
func newDraft(dir string, mode fs.FileMode) (draft, error) {
	if !haveDescriptors() {
		return newNamedDraft(dir, mode)
	}
	f, err := os.OpenFile(dir, os.O_WRONLY|unix.O_TMPFILE, mode)
	if err != nil { // NFS and FAT, among others
		return newNamedDraft(dir, mode)
	}
	self := descriptors + strconv.Itoa(int(f.Fd()))
	link := func(path string) error {
		if err := unix.Linkat(unix.AT_FDCWD, self, unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW); err != nil {
			return &fs.PathError{Op: "create", Path: path, Err: err}
		}
		return nil
	}
	return draft{f, self, func(path string, replace bool) error {
		if err := link(path); !replace || !os.IsExist(err) {
			return err
		}
		whole := draftPath(dir)
		if err := link(whole); err != nil {
			return err
		}
		err := os.Rename(whole, path)
		if err != nil {
			_ = os.Remove(whole) // the rename's error is the one to report
		}
		return err
	}}, nil
}
