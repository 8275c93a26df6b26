package watch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// RescanInterval is how often a folder should be read for what a Watcher misses, as on a network file system.
const RescanInterval = 500 * time.Millisecond

type identity struct {
	inode   uint64
	changed int64
}

func identityOf(info fs.FileInfo) identity {
	if s, ok := info.Sys().(*syscall.Stat_t); ok {
		return identity{s.Ino, s.Ctim.Nano()}
	}
	return identity{}
}

// hasWriter asks for a read lease, which only a file without writers gets. Only its owner and root may ask.
func hasWriter(f *os.File) (writing, known bool) {
	var system unix.Statfs_t
	if unix.Fstatfs(int(f.Fd()), &system) != nil {
		return false, false
	}
	switch uint32(system.Type) { // these refuse a lease whenever their server has granted none
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.FUSE_SUPER_MAGIC, unix.V9FS_MAGIC, unix.CEPH_SUPER_MAGIC:
		return false, false
	}
	if _, err := unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_RDLCK); err != nil {
		return true, errors.Is(err, unix.EAGAIN)
	}
	_, _ = unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_UNLCK) // closing the file does so too
	return false, true
}

// A Watcher reports changes in folders at once. It uses inotify itself, since portable libraries hide the closing of a file.
type Watcher struct {
	root   string
	events *os.File

	mu      sync.Mutex
	folders map[int32]string
}

// New returns a watcher that calls tell from a goroutine of its own. If the system has no more watchers, it tells nothing.
func New(root string, tell func(Event)) *Watcher {
	w := &Watcher{root: root, folders: map[int32]string{}}
	if fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK); err == nil {
		w.events = os.NewFile(uintptr(fd), "inotify")
		go w.read(tell)
	}
	return w
}

// Add watches a folder below the root, without those below it.
func (w *Watcher) Add(dir string) {
	const mask = unix.IN_CLOSE_WRITE | unix.IN_MOVED_TO | unix.IN_CREATE | unix.IN_ONLYDIR
	raw, err := w.events.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) { // it fails only once closed
		w.mu.Lock()
		defer w.mu.Unlock()
		if id, err := unix.InotifyAddWatch(int(fd), filepath.Join(w.root, dir), mask); err == nil {
			w.folders[int32(id)] = dir
		}
	})
}

// Close ends the watching.
func (w *Watcher) Close() { _ = w.events.Close() }

func (w *Watcher) read(tell func(Event)) {
	buffer := make([]byte, 16<<10)
	for {
		n, err := w.events.Read(buffer)
		if err != nil {
			return
		}
		for rest := buffer[:n]; len(rest) >= unix.SizeofInotifyEvent; {
			id, mask := int32(binary.NativeEndian.Uint32(rest)), binary.NativeEndian.Uint32(rest[4:])
			name := rest[unix.SizeofInotifyEvent:][:binary.NativeEndian.Uint32(rest[12:])]
			rest = rest[unix.SizeofInotifyEvent+len(name):]
			w.mu.Lock()
			dir := w.folders[id]
			if mask&unix.IN_IGNORED != 0 {
				delete(w.folders, id)
			}
			w.mu.Unlock()
			if mask&(unix.IN_ISDIR|unix.IN_Q_OVERFLOW|unix.IN_IGNORED) != 0 {
				tell(Event{})
			} else {
				tell(Event{path.Join(dir, string(bytes.TrimRight(name, "\x00"))), mask&unix.IN_CREATE == 0})
			}
		}
	}
}
