package live

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/internal/app/watch"
)

var timestampPattern = regexp.MustCompile(`(?:^|\D)(0*([1-9]\d{8,18})(?:\.(\d+))?)(?:\D|$)`)

// timestampOf finds a Unix time in a file's name, in nanoseconds. Its number of digits tells its unit.
func timestampOf(name string) (nanoseconds int64, ok bool) {
	match := timestampPattern.FindStringSubmatch(filepath.Base(name))
	if match == nil {
		return 0, false
	}
	const fewestDigits = 9 // of seconds, since 1973
	whole, fraction := match[2], match[3]
	missing := max(9-(len(whole)-fewestDigits)/3*3, 0)
	nanoseconds, err := strconv.ParseInt(whole+(fraction + strings.Repeat("0", missing))[:missing], 10, 64)
	return nanoseconds, err == nil
}

// retimed gives a name the timestamp of another, as that spells it. Both must have one.
func retimed(name, other string) string {
	dir, base := filepath.Split(name)
	own := timestampPattern.FindStringSubmatchIndex(base)
	return dir + base[:own[2]] + timestampPattern.FindStringSubmatch(filepath.Base(other))[1] + base[own[3]:]
}

// A timeline orders the frames in and below a folder by their timestamps.
type timeline struct {
	root    string
	watcher *watch.Watcher

	mu      sync.Mutex
	folders map[string]*moments
}

type moments struct {
	sorted   []moment
	nextRead time.Time
}

type moment struct {
	time int64
	base string
}

func (m moment) compare(other moment) int {
	return cmp.Or(cmp.Compare(m.time, other.time), strings.Compare(m.base, other.base))
}

func newTimeline(root string) *timeline {
	t := &timeline{root: root, folders: map[string]*moments{}}
	t.watcher = watch.New(root, func(e watch.Event) {
		if e.Released {
			t.add(filepath.FromSlash(e.Name))
		}
	})
	return t
}

func (t *timeline) folder(dir string) *moments {
	if t.folders[dir] == nil {
		t.folders[dir] = new(moments)
	}
	return t.folders[dir]
}

func momentOf(name string) (moment, bool) {
	at, ok := timestampOf(name)
	base := filepath.Base(name)
	return moment{at, base}, ok && base[0] != '.' && tree.KindOfName(base) != tree.Other
}

// add takes a frame that is in the folder, or will be.
func (t *timeline) add(name string) {
	m, ok := momentOf(name)
	if !ok {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	f := t.folder(filepath.Dir(name))
	if i, found := slices.BinarySearchFunc(f.sorted, m, moment.compare); !found {
		f.sorted = slices.Insert(f.sorted, i, m)
	}
}

// near lists the frames of a folder that are within a tolerance of a time, the nearest first.
func (t *timeline) near(dir string, at int64, tolerance time.Duration) (names []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f := t.folder(dir)
	if start := time.Now(); start.After(f.nextRead) { // for what the watcher does not tell
		t.watcher.Add(filepath.ToSlash(dir))
		for base := range tree.List(filepath.Join(t.root, dir)) {
			if m, ok := momentOf(base); ok {
				f.sorted = append(f.sorted, m)
			}
		}
		slices.SortFunc(f.sorted, moment.compare)
		f.sorted, f.nextRead = slices.Compact(f.sorted), time.Now().Add(max(watch.RescanInterval, 100*time.Since(start)))
	}
	distance := func(m moment) int64 { return max(m.time-at, at-m.time) }
	first, _ := slices.BinarySearchFunc(f.sorted, moment{time: at - int64(tolerance)}, moment.compare)
	end := first
	for end < len(f.sorted) && distance(f.sorted[end]) <= int64(tolerance) {
		end++
	}
	for _, m := range slices.SortedStableFunc(slices.Values(f.sorted[first:end]), func(a, b moment) int { return cmp.Compare(distance(a), distance(b)) }) {
		names = append(names, filepath.Join(dir, m.base))
	}
	return names
}
