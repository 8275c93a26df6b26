package ladder

// An original describes a family of format 1. docs/format1.md specifies it.
type original struct {
	// Rate is as in a Design.
	Rate int
	// Layers bounds the degrees.
	Layers int
	// Thirds is the share of the chain's columns that have three edges, not two.
	Thirds int
	// Shares divides the other columns among originalDegrees.
	Shares [len(originalDegrees)]int
}

// originalDegrees are the numbers of edges that a column outside the chain may have.
var originalDegrees = [...]int{2, 3, 4, 6, 9, 13, 18}

// originalWhole is the sum of an original's shares.
const originalWhole = 128
