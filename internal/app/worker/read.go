package worker

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/archive"
	"github.com/parallax/parallax/internal/app/batch/plan"
	"github.com/parallax/parallax/internal/app/batch/schedule"
	"github.com/parallax/parallax/internal/app/tree"
)

// A pairingKey holds an archive's folder, and the references that the caller names. Each may be empty.
type pairingKey struct{ root, reference, list string }

// A shelf is all that the worker remembers about files.
type shelf struct {
	library  archive.Library
	pairings *lru.Cache[pairingKey, *plan.Pairing]
}

func (s *server) newShelf() *shelf {
	const maxPairings = 64
	pairings, _ := lru.New[pairingKey, *plan.Pairing](maxPairings) // fails only for a size of 0
	return &shelf{archive.Library{
		Options: s.options(), Check: s.memory.Check, Cache: archive.Bound{Bytes: min(s.CacheBytes, s.memory.Bytes/4)},
	}, pairings}
}

// errOutdated means that a file was replaced by another of the same size and time.
var errOutdated = errors.New("it changed while it was read")

func (s *shelf) decode(ctx context.Context, f *archive.File, key pairingKey) (*archive.Frame, error) {
	frame, err := s.library.Decode(ctx, f, archive.Use{Shared: true, Given: func(f *archive.File) ([]string, error) { return s.given(f, key) }})
	if err == nil && (frame.Info == nil || !frame.Info.SameImage(f.Info)) {
		return nil, errOutdated
	}
	return frame, err
}

// given returns the reference that the caller names for a stream. An error counts only if the stream records none.
func (s *shelf) given(f *archive.File, key pairingKey) (paths []string, err error) {
	if key.reference != "" || key.list != "" {
		pairing, known := s.pairings.Get(key)
		if !known {
			if pairing, err = plan.NewPairing(plan.Request{Input: key.root, Reference: key.reference, List: key.list}); err != nil {
				return nil, err
			}
			s.pairings.Add(key, pairing)
		}
		name, below := tree.Below(f.Path, key.root)
		if !below {
			name = filepath.Base(f.Path)
		}
		partner, err := pairing.Partner(archive.RestoredName(name, f.Info))
		if err != nil {
			return nil, err
		} else if partner.Path != "" {
			paths = []string{partner.Path}
		}
	}
	return paths, fmt.Errorf("%w (%s); name it with the argument reference", codec.ErrNeedsReference, f.Info.Reference())
}

type readOptions struct{ Indices bool }

// read takes a pairingKey and paths. It answers with each image as it is ready, and with its places among the paths.
func (c *call) read(o readOptions) error {
	sources, paths := c.arrays[0].names(), c.arrays[1].names()
	if len(sources) != 3 {
		return errFraming
	}
	key, places := pairingKey{sources[0], sources[1], sources[2]}, map[string][]int{}
	for i, path := range paths {
		places[path] = append(places[path], i)
	}
	var units []plan.Unit
	if len(paths) == 1 {
		units = []plan.Unit{{{Name: paths[0]}}}
	} else {
		units = plan.Order(paths)
	}

	// A failure cancels nothing, since other calls may be waiting for the same frames.
	failed, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	var reading sync.WaitGroup
	for _, u := range units {
		reading.Add(1)
		c.scheduler.Start(func(slot *schedule.Slot) {
			defer reading.Done()
			for _, f := range u {
				if failed.Err() != nil {
					return
				}
				result, err := c.load(slot, f.Name, key)
				if err != nil {
					fail(tree.Named(f.Name, err))
					return
				}
				m := result.Image
				if !o.Indices {
					m = coloured(m)
				}
				send(c, part[[]int]{Value: places[f.Name], Warnings: slices.Clone(result.Warnings)}, imageArray(m))
			}
		})
	}
	reading.Wait()
	return context.Cause(failed)
}

// load decodes a stream or an image file. The result may be shared.
func (c *call) load(slot *schedule.Slot, path string, key pairingKey) (*codec.Result, error) {
	if k, err := tree.Classify(path); err == nil && k == tree.Foreign {
		return c.loadForeign(slot, path)
	}
	f, err := archive.Open(path, tree.Image, c.admit(slot))
	if err != nil {
		return nil, err
	}
	if f.Info == nil {
		return loadCopy(f)
	}
	frame, err := c.shelf.Load().decode(c.ctx, f, key)
	if mayBeOutdated(err) {
		fresh := c.newShelf()
		if frame, err = fresh.decode(c.ctx, f, key); err == nil {
			c.shelf.Store(fresh)
		}
	}
	if err != nil {
		return nil, err
	}
	return frame.Result, nil
}

// mayBeOutdated reports whether an error could come from what a shelf remembers of files that have changed.
func mayBeOutdated(err error) bool {
	return slices.ContainsFunc([]error{errOutdated, codec.ErrWrongReference, codec.ErrWrongPrevious, plan.ErrUnpaired}, func(cause error) bool {
		return errors.Is(err, cause)
	})
}
