package plan

import (
	"iter"
	"path/filepath"
	"slices"

	"github.com/parallax/parallax/internal/app/tree"
)

// A File is one thing to work on.
type File struct {
	// Name is relative to the input folder.
	Name string
	// Namesakes are the names in its folder that have its stem, its own among them.
	Namesakes []string
	// Needed says that a later file depends on it.
	Needed bool
	// Folder marks a folder that is empty or, with Err, cannot be read.
	Folder bool
	Err    error
}

// A Unit is files that one worker does in order. Units may run in parallel, and a shard takes whole ones.
type Unit []File

// A planner turns a walk into the units of one shard.
type planner struct {
	dealer Dealer
	yield  func(Unit) bool
	ended  bool
}

func (p *planner) emit(u Unit, mine bool) {
	p.ended = p.ended || mine && len(u) > 0 && !p.yield(u)
}

// files yields the files of each group. Folders go to every shard at once.
func (p *planner) files(groups iter.Seq[tree.Group]) iter.Seq[[]File] {
	return func(yield func([]File) bool) {
		for g := range groups {
			if len(g.Names) == 0 {
				p.emit(Unit{{Name: g.Dir, Folder: true, Err: g.Err}}, true)
			}
			files := make([]File, len(g.Names))
			for i, name := range g.Names {
				files[i] = File{Name: filepath.Join(g.Dir, name), Namesakes: g.Names}
			}
			if p.ended || !yield(files) || p.ended {
				return
			}
		}
	}
}

// deal makes each file a unit. Namesakes go to one shard.
func (p *planner) deal(files []File) {
	if len(files) == 0 {
		return
	}
	mine := p.dealer.Next(slices.ContainsFunc(files, func(f File) bool { return tree.KindOfName(f.Name) != tree.Other }))
	for _, f := range files {
		p.emit(Unit{f}, mine)
	}
}

// Singly plans files that do not depend on each other.
func Singly(groups iter.Seq[tree.Group], shard Shard) iter.Seq[Unit] {
	return func(yield func(Unit) bool) {
		p := planner{dealer: Dealer{Shard: shard}, yield: yield}
		for files := range p.files(groups) {
			p.deal(files)
		}
	}
}
