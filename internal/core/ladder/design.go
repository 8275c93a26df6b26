package ladder

import "slices"

// A Design describes a family of format 2: codes of every length that are best near one rate.
//
// The base rung has two kinds of row. Those of the core check the core's
// columns: a chain, which makes the top rung solvable, and three classes of
// others. Each row of the extension checks a few of the core's columns and one
// that no other row has. Near full rate, that loses half as much as a core alone.
type Design struct {
	// Rate is the base rung's rows for 512 columns. Rungs below it merge rows and
	// those above split them. One with an extension needs its base rung.
	Rate int
	// Core is how many of those rows are the core's.
	Core int
	// Layers is the number of the core's layers, which bounds its degrees.
	Layers int
	// Reach is the mean number of the core's columns in a row of the extension, in 1/Whole.
	Reach int
	// Chain has a Degree of 2 to 3, and no Share.
	Chain Class
	// Classes are in falling order of degree.
	Classes [3]Class
	// Sweeps is where a lower rung stops being worth the time. It guides searches, and is no part of the format.
	Sweeps int
}

// A Class is some of the core's columns.
type Class struct {
	// Share is its part, in 1/Whole, of the columns outside the chain.
	Share int
	// Degree is the mean number of a column's edges in the core, in 1/Whole.
	Degree int
	// Pull is proportional to the number of a column's edges in the extension.
	Pull int
}

const (
	// Whole is the unit of a design's fractions.
	Whole = 256

	maxCoreLayers, maxExtensionLayers = 32, 48
)

func baseRung(rate, columns int) int { return min(columns, max(3, (columns*rate+256)/512)) }

// BaseRung is the rung at which the design's code is built.
func (d Design) BaseRung(columns int) int { return baseRung(d.Rate, columns) }

// MeanDegree is the number of edges a column in a long code.
func (d Design) MeanDegree() float64 {
	free := 0
	for _, class := range d.Classes {
		free += class.Share * min(class.Degree, d.Layers*Whole)
	}
	return float64(d.Core*d.Chain.Degree+(d.Rate-d.Core)*(Whole+d.Reach)+(512-d.Rate)*free/Whole) / (512 * Whole)
}

// sizes divides n columns among the classes.
func (d Design) sizes(n int) (sizes [3]int) {
	share, done := 0, 0
	for i, class := range d.Classes {
		share += class.Share
		sizes[i] = (n*share+Whole/2)/Whole - done
		done += sizes[i]
	}
	return sizes
}

// Designs returns a copy of the designs of a series of format 2.
func (s Series) Designs() []Design { return slices.Clone(designs[s.First:s.End]) }
