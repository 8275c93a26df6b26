package archive

import (
	"io/fs"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/parallax/parallax/internal/app/watch"
)

// A version is one state of a file.
type version struct {
	path  string
	stamp watch.Stamp
}

func versionOf(path string, stat fs.FileInfo) version {
	return version{path, watch.StampOf(stat)}
}

func (f *File) version() version {
	if f.Stat == nil {
		return version{path: f.Path}
	}
	return versionOf(f.Path, f.Stat)
}

// A Bound limits a Library's cache. The last few frames stay whatever it says, or a sequence would take quadratic time.
type Bound struct {
	Bytes int64
	// Frames is asked each time, since it follows an engine's parallelism.
	Frames func() int
}

const minFrames = 3

type cache struct {
	mu     sync.Mutex
	frames *simplelru.LRU[version, *Frame]
	bytes  int64
}

func (c *cache) get(v version) *Frame {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.frames == nil {
		return nil
	}
	frame, _ := c.frames.Get(v)
	return frame
}

func (c *cache) add(v version, frame *Frame, bound Bound) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.frames == nil {
		c.frames, _ = simplelru.NewLRU(math.MaxInt, func(_ version, old *Frame) { c.bytes -= old.bytes }) // fails only for a size of 0
	}
	c.frames.Remove(v)
	c.frames.Add(v, frame)
	c.bytes += frame.bytes
	for c.frames.Len() > minFrames && (c.bytes > bound.Bytes || bound.Frames != nil && c.frames.Len() > bound.Frames()) {
		c.frames.RemoveOldest()
	}
}
