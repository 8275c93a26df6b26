// Package learn fits the model once for each kind of camera in a folder of images.
//
// The examples depend only on the folder's content, so every shard and rerun
// fits the same weights. Nothing is read or fitted until a frame asks.
package learn

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/archive"
	"github.com/parallax/parallax/internal/app/batch/plan"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/raster"
)

const (
	// A folder with fewer frames than smallFolder shares a fit with others, if there are over fewFolders like it.
	smallFolder, fewFolders = 64, 16
	// maxListed bounds the frames that examples are chosen among.
	maxListed = 1 << 14
	// maxExampleBytes bounds the samples of a fit's examples, with their references and previous frames.
	maxExampleBytes = 256 << 20
	// maxSurveys is above the number of folders that are in flight.
	maxSurveys = 512
)

// A Learner serves one input folder. It is safe for concurrent use. Set its fields before the first call.
type Learner struct {
	Root    string
	Skip    []string
	Pairing *plan.Pairing
	Library *archive.Library
	// Sequence says that frames are packed in groups.
	Sequence bool
	// Check may refuse the memory for a fit. Its frames then do without.
	Check func(bytes int64) error
	// Fit is codec.Fit with the command's options.
	Fit func(ctx context.Context, examples []codec.Example, groupFrames int) (*codec.Model, error)

	mu      sync.Mutex
	folders *simplelru.LRU[string, func() survey]
	pool    func() survey
	// fitting keeps the examples of only one fit in memory.
	fitting sync.Mutex
}

// Model returns the weights for a frame, or nil if no other is like it.
func (l *Learner) Model(ctx context.Context, name string, outline *raster.Image) (*codec.Model, error) {
	folder, pool := l.surveys(ctx, filepath.Dir(name))
	k, own := l.kindOf(name, outline), folder()
	c := own.cameras[k]
	if own.frames < smallFolder {
		if shared := pool().cameras[k]; shared != nil {
			c = shared
		}
	}
	if c == nil {
		return nil, ctx.Err()
	}
	c.once.Do(func() { c.model, c.err = l.fit(ctx, c.examples) })
	return c.model, c.err
}

func (l *Learner) surveys(ctx context.Context, dir string) (folder, pool func() survey) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.folders == nil {
		l.folders, _ = simplelru.NewLRU[string, func() survey](maxSurveys, nil) // fails only for a size of 0
		l.pool = sync.OnceValue(func() survey { return l.survey(l.smallFolders(ctx)) })
	}
	folder, ok := l.folders.Get(dir)
	if !ok {
		folder = sync.OnceValue(func() survey { return l.survey(l.framesIn(dir)) })
		l.folders.Add(dir, folder)
	}
	return folder, l.pool
}

func (l *Learner) framesIn(dir string) (names []string) {
	for base := range tree.List(filepath.Join(l.Root, dir)) {
		if name := filepath.Join(dir, base); tree.IsFrame(filepath.Join(l.Root, name)) {
			if names = append(names, name); len(names) == maxListed {
				break
			}
		}
	}
	return names
}

// smallFolders lists their frames, if there are many such folders.
func (l *Learner) smallFolders(ctx context.Context) (names []string) {
	var dir string
	var frames []string
	folders := 0
	finish := func() {
		if len(frames) > 0 && len(frames) < smallFolder {
			names, folders = append(names, frames...), folders+1
		}
		frames = nil
	}
	for name := range tree.Files(l.Root, l.Skip...) {
		if filepath.Dir(name) != dir {
			finish()
			dir = filepath.Dir(name)
		}
		if ctx.Err() != nil || len(names) >= maxListed {
			break
		}
		if len(frames) < smallFolder && tree.IsFrame(filepath.Join(l.Root, name)) {
			frames = append(frames, name)
		}
	}
	if finish(); folders <= fewFolders {
		return nil
	}
	return names
}

// fit leaves out what cannot be read: the frame's own job reports that.
func (l *Learner) fit(ctx context.Context, chosen []example) (*codec.Model, error) {
	l.fitting.Lock()
	defer l.fitting.Unlock()
	var examples []codec.Example
	for _, c := range chosen {
		frame, err := l.Library.Load(ctx, filepath.Join(l.Root, c.name))
		if err != nil {
			continue
		}
		e := codec.Example{Image: frame.Image}
		if partner, _ := l.Pairing.Partner(c.name); partner.Path != "" {
			ref, err := l.Library.Reference(ctx, partner.Path)
			if err != nil {
				continue
			}
			e.Reference = ref.Image
		}
		if c.previous != "" {
			if before, err := l.Library.Load(ctx, filepath.Join(l.Root, c.previous)); err == nil && archive.SameLayout(before.Image, frame.Image) {
				e.Previous = before.Image
			}
		}
		examples = append(examples, e)
	}
	if len(examples) == 0 {
		return nil, ctx.Err()
	}
	groupFrames := 1
	if l.Sequence {
		groupFrames = plan.GroupFrames
	}
	return l.Fit(ctx, examples, groupFrames)
}
