package plan

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/archive"
	"github.com/parallax/parallax/internal/app/tree"
)

const (
	// windowSize is how many streams are ordered at a time. It bounds memory; a
	// dependency in another window is only decoded a second time.
	windowSize = 1 << 16
	// maxFamily is how many units that share a reference go to one shard together.
	maxFamily = 8
)

// Streams plans the decoding of a folder. A unit is a stream and the frames that follow it,
// and it comes just after the unit of its reference, so that a small cache serves both.
func Streams(ctx context.Context, root string, skip []string, shard Shard) iter.Seq[Unit] {
	return func(yield func(Unit) bool) {
		out := planner{dealer: Dealer{Shard: shard}, yield: yield}
		var w window
		for files := range out.files(tree.Walk(root, skip...)) {
			if ctx.Err() != nil {
				return
			}
			for _, f := range files {
				if tree.KindOfName(f.Name) != tree.Stream {
					out.deal([]File{f})
					continue
				}
				s := stream{File: f}
				info, err := archive.Peek(filepath.Join(root, f.Name))
				if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
					// Another shard may read it and deal differently, so this one must not pass.
					out.emit(Unit{{Name: f.Name, Err: err}}, true)
					continue
				} else if err == nil {
					s.Locations = info.Locations
				}
				if w = append(w, s); len(w) == windowSize {
					w.emit(&out)
					w = w[:0]
				}
			}
		}
		w.emit(&out)
	}
}

type stream struct {
	File
	codec.Locations
	// reference and previous are indices in the window, or −1.
	reference, previous int
}

// A window is streams in the order of a walk.
type window []stream

func (w window) link() {
	index := make(map[string]int, len(w))
	for i, s := range w {
		index[s.Name] = i
	}
	find := func(from, location string) int {
		for _, name := range archive.StreamNames(archive.Target(from, location)) {
			if i, ok := index[name]; ok && location != "" {
				w[i].Needed = true
				return i
			}
		}
		return -1
	}
	for i := range w {
		w[i].reference, w[i].previous = find(w[i].Name, w[i].Reference), find(w[i].Name, w[i].Previous)
	}
}

// A run is a unit in the making.
type run struct {
	files Unit
	// reference is the run that holds the first of its streams' references, or −1.
	reference int
	// family is the run that its references lead to in the end, in that many steps.
	family, steps int
}

func (w window) runs() []run {
	var runs []run
	runOf := make([]int, len(w))
	for i, s := range w {
		if runOf[i] = len(runs); s.previous >= 0 && s.previous < i {
			runOf[i] = runOf[s.previous]
		} else {
			runs = append(runs, run{reference: -1})
		}
		runs[runOf[i]].files = append(runs[runOf[i]].files, s.File)
	}
	for i, s := range slices.Backward(w) {
		if s.reference >= 0 {
			runs[runOf[i]].reference = runOf[s.reference]
		}
	}
	for i := range runs {
		r := &runs[i]
		for r.family = i; runs[r.family].reference >= 0 && r.steps < maxChain; r.steps++ {
			r.family = runs[r.family].reference
		}
	}
	return runs
}

func (w window) emit(out *planner) {
	w.link()
	runs := w.runs()
	slices.SortStableFunc(runs, func(a, b run) int { return cmp.Or(a.family-b.family, a.steps-b.steps) })
	mine, first := false, 0
	for i, r := range runs {
		if i == 0 || r.family != runs[first].family || i-first == maxFamily {
			mine, first = out.dealer.Next(true), i
		}
		out.emit(r.files, mine)
	}
}
