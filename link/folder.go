package link

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/internal/app/watch"
	"github.com/parallax/parallax/raster"
)

// isFrameName accepts a relative path that stays inside its folder, and is
// neither hidden nor marked as an unfinished copy.
func isFrameName(name string) bool {
	hidden := func(part string) bool { return part == "" || part[0] == '.' }
	return len(name) <= maxNameBytes && !strings.Contains(name, "\x00") &&
		!slices.ContainsFunc(strings.Split(name, "/"), hidden) &&
		!slices.Contains([]string{".tmp", ".part", ".partial", ".filepart"}, path.Ext(name))
}

// A Stamp changes whenever a file does.
type Stamp struct{ stamp watch.Stamp }

// StampOf returns a file's stamp.
func StampOf(info fs.FileInfo) Stamp { return Stamp{watch.StampOf(info)} }

// Settled reports whether the file has been left alone for half a second.
func (s Stamp) Settled() bool { return s.stamp.Settled() }

// A folder is a store of image files.
type folder struct {
	root    *os.Root
	options ServerOptions
	journal *journal
	cache   *cache
	watcher *watch.Watcher

	mu    sync.Mutex
	known map[string]*sighting
	// unfinished has the names of those that a writer had open.
	unfinished map[string]struct{}
	scans      int
	// told says that the watcher has told of a finished file since the last scan, and so works here.
	told atomic.Bool

	scanning sync.Mutex
	scanned  time.Time
	scanTime time.Duration
}

// A sighting is a file as it was last seen.
type sighting struct {
	stamp             Stamp
	isImage, finished bool
	scan              int
}

func openFolder(dir string, o ServerOptions, j *journal) (*folder, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	f := &folder{root: root, options: o, journal: j, cache: newCache(o.CacheBytes), known: map[string]*sighting{}, unfinished: map[string]struct{}{}}
	f.scanning.Lock()
	defer f.scanning.Unlock()
	f.watcher = watch.New(dir, func(e watch.Event) {
		if e.Name == "" {
			_ = f.refresh(true) // the next listing reports any error
		} else if stamp, err := f.stat(e.Name); err == nil {
			if f.see(e.Name, stamp, e.Released, time.Now()); e.Released {
				f.told.Store(true)
			}
		}
	})
	return f, nil
}

func (f *folder) close() error {
	f.watcher.Close()
	return f.root.Close()
}

// refresh reads the whole folder, for what the watcher does not tell.
func (f *folder) refresh(now bool) error {
	f.scanning.Lock()
	defer f.scanning.Unlock()
	start := time.Now()
	if !now && start.Sub(f.scanned) < f.scanPause() {
		f.seeUnfinished()
		return nil
	}
	var arrived time.Time
	if f.told.Store(false); !f.scanned.IsZero() {
		arrived = start
	}
	f.mu.Lock()
	f.scans++
	f.mu.Unlock()
	if err := f.walk(".", func(name string, stamp Stamp) { f.see(name, stamp, false, arrived) }); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for name, s := range f.known {
		if s.scan < f.scans {
			delete(f.known, name)
			delete(f.unfinished, name)
			f.journal.remove(name)
		}
	}
	f.scanned, f.scanTime = time.Now(), time.Since(start)
	return nil
}

// scanPause keeps the scans of a huge folder to 2% of the time, and to 0.1% where they only back up the watcher.
func (f *folder) scanPause() time.Duration {
	if f.told.Load() {
		return max(watch.RescanInterval, 1000*f.scanTime)
	}
	return max(watch.RescanInterval, 50*f.scanTime)
}

// seeUnfinished finds the files that have been finished without a word, as by settling.
func (f *folder) seeUnfinished() {
	f.mu.Lock()
	names := slices.Collect(maps.Keys(f.unfinished))
	f.mu.Unlock()
	for _, name := range names {
		if stamp, err := f.stat(name); err == nil {
			f.see(name, stamp, false, time.Now())
		}
	}
}

// see lists a file when it is new, when it has changed, and when its writer has finished.
func (f *folder) see(name string, stamp Stamp, released bool, arrived time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	old := f.known[name]
	if old != nil && old.stamp == stamp && old.finished {
		old.scan = f.scans
		return
	}
	s := &sighting{stamp: stamp, isImage: f.looksLikeImage(name), finished: true, scan: f.scans}
	if file, err := f.root.Open(name); err == nil { // one that cannot be read is refused when asked for
		s.finished = watch.Finished(file, stamp.stamp, released)
		_ = file.Close()
	}
	if delete(f.unfinished, name); !s.finished {
		f.unfinished[name] = struct{}{}
	}
	if f.known[name] = s; !s.isImage {
		f.journal.remove(name)
	} else if s.finished || old == nil || old.finished || !old.isImage {
		f.journal.add(entry{name: name, arrived: arrived, writing: !s.finished})
	}
}

// walk visits regular files. Unlike fs.WalkDir, it takes names that are not UTF-8.
func (f *folder) walk(dir string, visit func(name string, stamp Stamp)) error {
	f.watcher.Add(dir)
	d, err := f.root.Open(dir)
	if err != nil {
		return err
	}
	entries, err := d.ReadDir(-1)
	if err := errors.Join(err, d.Close()); err != nil {
		return err
	}
	for _, e := range entries {
		switch name := path.Join(dir, e.Name()); {
		case !isFrameName(name) || name == "lost+found":
		case e.IsDir():
			if err := f.walk(name, visit); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		default:
			if stamp, err := f.stat(name); err == nil {
				visit(name, stamp)
			}
		}
	}
	return nil
}

// stat says the same of every name that is not served, whatever lies behind it.
func (f *folder) stat(name string) (Stamp, error) {
	if !isFrameName(name) {
		return Stamp{}, ErrGone
	}
	info, err := f.root.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return Stamp{}, ErrGone
	}
	return StampOf(info), nil
}

// looksLikeImage includes damaged and refused images, so that the base station hears of them.
func (f *folder) looksLikeImage(name string) bool {
	if imagefile.FormatOf(name) != raster.Unknown {
		return true
	}
	file, err := f.root.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	prefix, _ := io.ReadAll(io.LimitReader(file, imagefile.SniffBytes)) // what cannot be read is no image
	_, err = imagefile.Sniff(prefix)
	return !errors.Is(err, imagefile.ErrNotImage)
}

// frame returns the item's frame as it now is on disk.
func (f *folder) frame(it item) (*snapshot, answer) {
	if cached := f.cache.get(it); cached != nil {
		if stamp, err := f.stat(cached.name); err == nil && stamp == cached.stamp {
			return cached, answer{}
		}
	}
	if it.name == "" {
		return nil, answer{status: unknown}
	}
	stamp, err := f.stat(it.name)
	if err != nil {
		return nil, refusal(err)
	}
	s, err := f.read(it.name, stamp)
	if now, _ := f.stat(it.name); now != stamp || errors.Is(err, errUnfinished) {
		return nil, answer{status: later}
	}
	if err != nil {
		return nil, refusal(err)
	}
	f.cache.put(s)
	return s, answer{}
}

var errUnfinished = errors.New("the file is still being written")

func (f *folder) read(name string, stamp Stamp) (*snapshot, error) {
	data, info, err := f.contents(name, stamp)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("the camera cannot read it: %w", failure.Err) // without the camera's own path
	} else if err != nil {
		return nil, err
	}
	m, notes, err := imagefile.Decode(data)
	if err != nil && !stamp.Settled() { // its writer may open it again
		return nil, errUnfinished
	} else if err != nil {
		return nil, err
	}
	imagefile.RememberName(m, name)
	camera, err := codec.NewCamera(m, f.options.Scheme)
	if err != nil {
		return nil, err
	}
	for _, note := range notes {
		f.options.Warn(name, note)
	}
	s := newSnapshot(name, camera, f.reach(name, info.Mode().Perm()), info.ModTime())
	s.stamp = stamp
	return s, nil
}

func (f *folder) contents(name string, stamp Stamp) ([]byte, fs.FileInfo, error) {
	if !f.looksLikeImage(name) {
		return nil, nil, ErrGone
	}
	file, err := f.root.Open(name)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	f.mu.Lock()
	seen := f.known[name]
	released := seen != nil && seen.stamp == stamp && seen.finished
	f.mu.Unlock()
	if !watch.Finished(file, stamp.stamp, released) {
		return nil, nil, errUnfinished
	}
	info, err := file.Stat()
	if err != nil {
		return nil, nil, err
	}
	data, err := f.root.ReadFile(name)
	return data, info, err
}

// reach takes from a file's permissions those of whom a folder above it shuts out.
func (f *folder) reach(name string, mode fs.FileMode) fs.FileMode {
	const groupAndOthersEnter, allRights = 0o011, 7
	for name != "." {
		name = path.Dir(name)
		info, err := f.root.Stat(name)
		if err != nil {
			return mode & 0o700
		}
		mode &^= ^info.Mode() & groupAndOthersEnter * allRights
	}
	return mode
}

// saved frees only memory: the files are the user's.
func (f *folder) saved(s *snapshot) { f.cache.drop(s) }
