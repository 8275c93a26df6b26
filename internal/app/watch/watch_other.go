//go:build !linux

package watch

import (
	"io/fs"
	"os"
	"time"
)

// RescanInterval is how often a folder should be read, since a Watcher tells nothing here.
const RescanInterval = 25 * time.Millisecond

type identity struct{}

func identityOf(fs.FileInfo) identity { return identity{} }

func hasWriter(*os.File) (writing, known bool) { return false, false }

// A Watcher reports changes in folders, on Linux only.
type Watcher struct{}

// New returns a watcher.
func New(string, func(Event)) *Watcher { return new(Watcher) }

// Add watches a folder below the root.
func (*Watcher) Add(string) {}

// Close ends the watching.
func (*Watcher) Close() {}
