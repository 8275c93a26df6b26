package raster

import "fmt"

// A Range is the offsets from Min to Max, inclusive, between the columns of two views.
// Whatever takes one says which way they count.
type Range struct {
	Min int `json:"min"`
	Max int `json:"max"`
}

// String returns MIN:MAX.
func (r Range) String() string { return fmt.Sprintf("%d:%d", r.Min, r.Max) }

// Count is the number of whole offsets in the range.
func (r Range) Count() int { return r.Max - r.Min + 1 }
