package plan

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/parallax/parallax/internal/app/archive"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/raster"
)

// A Guard knows which files no flag may change: inputs, references, and
// whatever a stream depends on. It is safe for concurrent use.
type Guard struct {
	// Input is a file or a folder. Outputs are the folders written to, which hold whole trees if Input is a folder.
	Input   string
	Outputs []string
	Pairing *Pairing
	// Repacks says that a stream among the outputs is made again, if need be, for as long as its source is among the inputs.
	Repacks bool

	enclosing, indexing sync.Once
	// enclosed lists the input folders that an output's path could reach.
	enclosed []string
	// users holds, by resolved path, the files among the outputs that others need.
	users map[string][]user
}

// A user is a file that needs another.
type user struct {
	path string
	// input says that the other must not change at all. Nor must a previous frame, but a reference need only keep its samples.
	input, previous bool
}

// MayCreate refuses a new file in a folder of inputs.
func (g *Guard) MayCreate(path string) error {
	g.enclosing.Do(func() {
		for _, in := range []string{g.Input, g.Pairing.request.Reference} {
			if tree.IsFolder(in) && slices.ContainsFunc(g.Pairing.request.Skip, func(out string) bool { return !tree.Same(in, out) && tree.Inside(in, out) }) {
				g.enclosed = append(g.enclosed, in)
			}
		}
	})
	for _, dir := range g.enclosed {
		if tree.Inside(path, dir) {
			return fmt.Errorf("%s would be inside %s, and inputs are never changed", path, dir)
		}
	}
	return nil
}

// IsInput reports whether an existing file is an input or a reference by its place.
func (g *Guard) IsInput(path string) bool {
	p := g.Pairing
	if name, ok := tree.Below(tree.Resolved(path), tree.Resolved(p.request.Input)); ok && p.among(name) != "" {
		return true
	}
	return tree.Same(path, g.Input) || tree.Same(path, p.request.List) || p.isReference(path)
}

// ErrInput is the refusal to change an input.
func ErrInput(path string) error {
	return fmt.Errorf("%s is an input, and inputs are never changed", path)
}

// MayReplace refuses to replace or remove an existing file that something needs.
// Next is the image that takes its place, or nil. The first call surveys the inputs and outputs.
func (g *Guard) MayReplace(ctx context.Context, path string, next *raster.Image) error {
	if g.IsInput(path) {
		return ErrInput(path)
	}
	if g.indexing.Do(func() { g.index(ctx) }); ctx.Err() != nil {
		return ctx.Err()
	}
	for _, u := range slices.Concat(g.users[tree.Resolved(path)], g.neighbours(path)) {
		if u.input {
			return fmt.Errorf("%w (%s needs it)", ErrInput(path), u.path)
		}
		if u.wouldLose(path, next) {
			return fmt.Errorf("%s is kept, because %s needs it and is not being packed again; decode or delete that first", path, u.path)
		}
	}
	return nil
}

func (u user) wouldLose(path string, next *raster.Image) bool {
	info, err := archive.Peek(u.path)
	if err != nil || next != nil && !u.previous && info.Accepts(next) {
		return false
	}
	old, err := archive.Peek(path)
	if err != nil { // a copied image, or else a stream that serves nobody now
		return tree.KindOfName(path) != tree.Stream
	}
	return !u.previous || info.Follows(old)
}

func (g *Guard) index(ctx context.Context) {
	x := indexer{users: map[string][]user{}}
	for _, out := range g.Outputs {
		x.outputs = append(x.outputs, tree.Resolved(out))
	}
	g.users = x.users
	request := g.Pairing.request
	for _, root := range []string{g.Input, request.Reference} {
		if tree.IsFile(root) {
			x.addInput(root, "")
		} else if tree.IsFolder(root) {
			actual := tree.Resolved(root)
			for name := range tree.Files(root, request.Skip...) {
				if ctx.Err() != nil {
					return
				}
				x.addInput(filepath.Join(root, name), filepath.Join(actual, name))
			}
		}
	}
	for _, out := range g.Outputs {
		names := tree.Files(out)
		if request.Input == "" {
			names = tree.List(out)
		}
		for name := range names {
			if ctx.Err() != nil {
				return
			}
			if tree.KindOfName(name) == tree.Stream && !g.hasSource(out, name) {
				x.addDependencies(filepath.Join(out, name), false, GroupFrames+maxChain)
			}
		}
	}
}

func (g *Guard) hasSource(out, name string) bool {
	if !g.Repacks || g.Pairing.request.Input == "" {
		return false
	}
	info, err := archive.Peek(filepath.Join(out, name))
	return err != nil || tree.IsFile(filepath.Join(g.Input, archive.RestoredName(name, info))) || tree.IsFile(filepath.Join(g.Input, name))
}

// An indexer notes only files among the outputs, so its memory follows the files at risk and not the inputs.
type indexer struct {
	outputs []string // resolved
	users   map[string][]user
}

// add reports whether the file is among the outputs, and its use is news.
func (x indexer) add(path string, u user) bool {
	path = tree.Resolved(path)
	if slices.Contains(x.users[path], u) || !slices.ContainsFunc(x.outputs, func(out string) bool {
		_, below := tree.Below(path, out)
		return below
	}) {
		return false
	}
	if !u.input || !slices.ContainsFunc(x.users[path], func(other user) bool { return other.input }) {
		x.users[path] = append(x.users[path], u)
	}
	return true
}

// addInput notes what an input leads to. Without links, its resolved path would be place.
func (x indexer) addInput(path, place string) {
	if tree.Resolved(path) != place {
		x.add(path, user{path: path, input: true})
	}
	if tree.KindOfName(path) == tree.Stream {
		x.addDependencies(path, true, GroupFrames+maxChain)
	}
}

func (x indexer) addDependencies(stream string, input bool, depth int) {
	for _, d := range dependencies(stream) {
		if x.add(d.path, user{stream, input, d.previous}) && depth > 0 {
			x.addDependencies(d.path, input, depth-1)
		}
	}
}

type dependency struct {
	path     string
	previous bool
}

func dependencies(stream string) (all []dependency) {
	info, err := archive.Peek(stream)
	if err != nil {
		return nil
	}
	for i, location := range []string{info.Locations.Reference, info.Locations.Previous} {
		if paths, _ := archive.Locate(stream, location); len(paths) > 0 {
			all = append(all, dependency{paths[0], i == 1})
		}
	}
	return all
}

// neighbours finds the users of a file that lie outside the outputs, in the folder of another camera:
// left/data/7.plx may serve right/data/7.plx. Nothing marks an archive's top, so it looks only nearby.
func (g *Guard) neighbours(path string) (users []user) {
	const maxLevels, maxCameras = 3, 64
	path = tree.Resolved(path)
	camera, tail := filepath.Dir(path), tree.Stem(filepath.Base(path))+tree.StreamExt
	for range maxLevels {
		parent := filepath.Dir(camera)
		indexed := g.Pairing.request.Input != "" && slices.ContainsFunc(g.Outputs, func(out string) bool { return tree.Inside(parent, out) })
		if dir, err := os.Open(parent); err == nil {
			siblings, _ := dir.Readdirnames(maxCameras) // whatever could be read
			_ = dir.Close()
			for _, sibling := range siblings {
				if other := filepath.Join(parent, sibling, tail); !indexed && sibling != filepath.Base(camera) &&
					slices.ContainsFunc(dependencies(other), func(d dependency) bool { return tree.Same(d.path, path) }) {
					users = append(users, user{path: other})
				}
			}
		}
		camera, tail = parent, filepath.Join(filepath.Base(camera), tail)
	}
	return users
}
