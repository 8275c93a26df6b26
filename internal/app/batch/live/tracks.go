package live

import (
	"context"
	"path"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/tree"
)

// mostTracks bounds the kinds of frame that a station remembers.
const mostTracks = 8

// A track is the frames of one folder and layout, which teach about each other.
type track struct {
	rig *codec.Rig

	mu     sync.Mutex
	latest *decoded
}

type trackKey struct {
	folder                          string
	width, height, channels, maxVal int
}

// A decoded is a frame that has been pulled and saved.
type decoded struct {
	*codec.Result
	name  string
	track *track
	// depth counts the earlier frames that its stream depends on.
	depth int
}

type tracks struct {
	mu     sync.Mutex
	recent *simplelru.LRU[trackKey, *track]
}

func (ts *tracks) of(ctx context.Context, o codec.RigOptions, name string, info *codec.Info) *track {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.recent == nil {
		ts.recent, _ = simplelru.NewLRU[trackKey, *track](mostTracks, nil) // fails only for a size of 0
	}
	key := trackKey{path.Dir(name), info.Width, info.Height, info.Channels, info.MaxVal}
	t, ok := ts.recent.Get(key)
	if !ok {
		t = &track{rig: codec.NewRig(ctx, o)}
		ts.recent.Add(key, t)
	}
	return t
}

// wait returns once the frames so far have been studied.
func (ts *tracks) wait() {
	var all []*track
	if ts.mu.Lock(); ts.recent != nil {
		all = ts.recent.Values()
	}
	ts.mu.Unlock()
	for _, t := range all {
		t.rig.Wait()
	}
}

// newest returns the latest frame, after taking one that may be later or nil.
func (t *track) newest(d *decoded) *decoded {
	t.mu.Lock()
	defer t.mu.Unlock()
	if d != nil && (t.latest == nil || tree.Compare(t.latest.name, d.name) <= 0) {
		t.latest = d
	}
	return t.latest
}
