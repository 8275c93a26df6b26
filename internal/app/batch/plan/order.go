package plan

import (
	"slices"

	"github.com/parallax/parallax/internal/app/archive"
	"github.com/parallax/parallax/internal/app/tree"
)

// Order is Streams for some files, given by their paths. Each is in one unit, however often it is given.
func Order(paths []string) (units []Unit) {
	var w window
	for _, path := range slices.Compact(slices.SortedFunc(slices.Values(paths), tree.Compare)) {
		s := stream{File: File{Name: path}}
		if info, err := archive.Peek(path); err == nil { // whoever reads it reports the error
			s.Locations = info.Locations
		}
		w = append(w, s)
	}
	w.emit(&planner{yield: func(u Unit) bool {
		units = append(units, u)
		return true
	}})
	return units
}
