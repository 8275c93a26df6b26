package tree

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/parallax/parallax/internal/app/atomicfile"
)

// A Group is the files of one folder whose names differ only in their extensions.
// With no names, it stands for a folder that is empty or cannot be read.
type Group struct {
	Dir   string // relative to the root
	Names []string
	Err   error
}

// pageSize is how many names of a folder are sorted at a time. A larger folder
// is read more than once, which keeps memory bounded and costs little beside decoding.
const pageSize = 1 << 17

// Walk yields everything under root: a folder's files in the order of Compare, and
// then its folders. It follows symbolic links, and leaves out the folders in skip.
func Walk(root string, skip ...string) iter.Seq[Group] {
	return func(yield func(Group) bool) {
		(&walker{root: root, skip: skip, pageSize: pageSize, yield: yield}).folder(".", nil)
	}
}

// Files yields the paths of Walk's files, relative to root.
func Files(root string, skip ...string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for g := range Walk(root, skip...) {
			for _, name := range g.Names {
				if !yield(filepath.Join(g.Dir, name)) {
					return
				}
			}
		}
	}
}

// List yields the names of the files in one folder, in Walk's order.
func List(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for e, err := range entries(dir, pageSize) {
			if err != nil || e.folder || !yield(e.name) {
				return
			}
		}
	}
}

type walker struct {
	root     string
	skip     []string
	pageSize int
	yield    func(Group) bool
}

type entry struct {
	name, stem string
	folder     bool
}

func compareEntries(a, b entry) int {
	switch {
	case a.folder == b.folder:
		return cmp.Or(Compare(a.stem, b.stem), cmp.Compare(a.name, b.name))
	case a.folder:
		return 1
	}
	return -1
}

// folder walks one folder, and reports whether to go on.
func (w *walker) folder(dir string, above []string) bool {
	path := filepath.Join(w.root, dir)
	isHere := func(other string) bool { return Same(other, path) }
	if dir != "." && slices.ContainsFunc(w.skip, isHere) {
		return true
	}
	if slices.ContainsFunc(above, isHere) {
		return w.yield(Group{Dir: dir, Err: errors.New("it links back to a folder above it")})
	}
	g, last := Group{Dir: dir}, entry{}
	for e, err := range entries(path, w.pageSize) {
		if err != nil {
			return w.yield(Group{Dir: dir, Err: err})
		}
		if (e.folder || e.stem != last.stem) && len(g.Names) > 0 {
			if !w.yield(g) {
				return false
			}
			g.Names = nil
		}
		if last = e; !e.folder {
			g.Names = append(g.Names, e.name)
		} else if !w.folder(filepath.Join(dir, e.name), append(above, path)) {
			return false
		}
	}
	return len(g.Names) == 0 && (last.name != "" || dir == ".") || w.yield(g)
}

// entries yields a folder's entries in order, or ends with an error.
func entries(dir string, size int) iter.Seq2[entry, error] {
	return func(yield func(entry, error) bool) {
		for last, more := (entry{}), true; more; {
			page, err := nextPage(dir, last, size)
			if err != nil {
				yield(entry{}, err)
				return
			}
			for _, last = range page {
				if !yield(last, nil) {
					return
				}
			}
			more = len(page) == size
		}
	}
}

// nextPage returns the first size entries after the given one, in order.
func nextPage(dir string, after entry, size int) (page []entry, err error) {
	trim := func() {
		slices.SortFunc(page, compareEntries)
		page = page[:min(len(page), size)]
	}
	err = eachEntry(dir, func(d fs.DirEntry) {
		folder := d.IsDir() || d.Type()&fs.ModeSymlink != 0 && IsFolder(filepath.Join(dir, d.Name()))
		if e := (entry{d.Name(), Stem(d.Name()), folder}); compareEntries(e, after) > 0 && !atomicfile.IsDraft(e.name) {
			if page = append(page, e); len(page) == 2*size {
				trim()
			}
		}
	})
	trim()
	return page, err
}

// eachEntry visits a folder's entries in the system's order, without holding them all.
func eachEntry(dir string, visit func(fs.DirEntry)) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	for {
		entries, err := f.ReadDir(1024)
		for _, e := range entries {
			visit(e)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
