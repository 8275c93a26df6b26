package link

import (
	"container/list"
	"io/fs"
	"sync"
	"time"

	"github.com/parallax/parallax/codec"
)

// A snapshot is one version of a frame, ready to answer requests.
type snapshot struct {
	*codec.Camera
	name  string
	tag   tag
	stamp Stamp
	// label is the answer to a request for the header.
	label []byte
}

func newSnapshot(name string, camera *codec.Camera, mode fs.FileMode, modified time.Time) *snapshot {
	return &snapshot{Camera: camera, name: name, tag: tagOf(name, camera.Header()), label: label{mode, modified, camera.Header()}.marshal()}
}

func (s *snapshot) size() int { return s.Bytes() + len(s.label) + len(s.name) + 512 }

// A cache keeps the most recently used snapshots within a number of bytes, and always the last one.
type cache struct {
	mu     sync.Mutex
	free   int
	recent list.List
	byTag  map[tag]*list.Element
	byName map[string]*list.Element
}

func newCache(bytes int) *cache {
	return &cache{free: bytes, byTag: map[tag]*list.Element{}, byName: map[string]*list.Element{}}
}

func (c *cache) find(it item) *list.Element {
	if it.name == "" {
		return c.byTag[it.tag]
	}
	return c.byName[it.name]
}

func (c *cache) get(it item) *snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.find(it)
	if e == nil {
		return nil
	}
	c.recent.MoveToFront(e)
	return e.Value.(*snapshot)
}

func (c *cache) put(s *snapshot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.byName[s.name]; old != nil {
		c.remove(old)
	}
	for c.free -= s.size(); c.free < 0 && c.recent.Len() > 0; {
		c.remove(c.recent.Back())
	}
	e := c.recent.PushFront(s)
	c.byTag[s.tag], c.byName[s.name] = e, e
}

// drop removes a snapshot, and reports whether it was there.
func (c *cache) drop(s *snapshot) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.byTag[s.tag]
	if e != nil {
		c.remove(e)
	}
	return e != nil
}

func (c *cache) remove(e *list.Element) {
	s := c.recent.Remove(e).(*snapshot)
	c.free += s.size()
	delete(c.byTag, s.tag)
	delete(c.byName, s.name)
}
