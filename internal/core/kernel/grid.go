package kernel

import "github.com/parallax/parallax/engine"

const (
	// GridPad is the number of cells around a lattice, which repeat its border.
	GridPad = 4
	// RowStep is the number of cells that a lattice's rows are rounded up to.
	RowStep = 32
	// SampleBias is subtracted from a sample, once scaled to 16 bits, to make it an int16.
	SampleBias = 1 << 15
)

// A Grid is the points of one level of the progressive scheme: every 2^Level-th
// pixel each way. Point (x, y) is cell (x>>1, y>>1) of lattice 2·(y&1) + (x&1).
//
// A plane holds an int16 for each point, as four lattices of LatticeCells. Kernels
// that write a lattice also fill its padding: GridPad cells around Span × down.
type Grid struct{ Width, Height, Level int32 }

// A Tap is an offset in points.
type Tap struct{ X, Y int32 }

// Points is the size of a lattice.
func (g Grid) Points(lattice int32) (across, down int) {
	return int(g.Width+1-lattice&1) / 2, int(g.Height+1-lattice>>1) / 2
}

// Span is the length of lattice 0's rows, rounded up to a multiple of RowStep.
func (g Grid) Span() int { return (int(g.Width+1)/2 + RowStep - 1) &^ (RowStep - 1) }

// Stride is the number of cells from row to row.
func (g Grid) Stride() int { return g.Span() + RowStep }

// LatticeCells is the storage that each lattice has.
func (g Grid) LatticeCells() int { return RowStep + g.Stride()*(int(g.Height+1)/2+2*GridPad) }

// PlaneBytes is the size of a plane.
func (g Grid) PlaneBytes() int { return 2 * 4 * g.LatticeCells() }

// Lattice is the address of a lattice's storage. One that has no points is read as lattice 0.
func (g Grid) Lattice(plane engine.Addr, lattice int32) engine.Addr {
	if across, down := g.Points(lattice); across*down == 0 {
		return plane
	}
	return plane.Plus(2 * int(lattice) * g.LatticeCells())
}

// Cell is the index of a cell, which may lie in the padding, in its lattice's storage.
func (g Grid) Cell(x, y int) int { return RowStep + (y+GridPad)*g.Stride() + x }

// Point is the index of a plane's point among the int16 of the whole memory.
func (g Grid) Point(plane engine.Addr, x, y int) int {
	return 2*int(g.Lattice(plane, int32(y&1<<1|x&1))) + g.Cell(x>>1, y>>1)
}

// Inside moves a row into the grid by steps of two, as the padding does.
func (g Grid) Inside(y int) int {
	return max(min(max(y, y&1), int(g.Height)-1-(int(g.Height)-1-y)&1), 0)
}

// Coarser is the grid of lattice 0's points.
func (g Grid) Coarser() Grid { return Grid{(g.Width + 1) / 2, (g.Height + 1) / 2, g.Level + 1} }

// paddedWords is the number of words that a kernel writes for one lattice, at most.
func (g Grid) paddedWords() int { return (g.Span()/2 + GridPad) * (int(g.Height+1)/2 + 2*GridPad) }

func (g Grid) storage(lattice engine.Addr) engine.Span {
	return engine.Span{At: lattice, Bytes: 2 * g.LatticeCells()}
}

// Interleave joins a plane's four lattices into lattice 0 of the next finer grid.
type Interleave struct {
	Finer    Grid
	From, To engine.Addr // planes of Finer.Coarser() and of Finer
}

// Kernel implements engine.Job.
func (*Interleave) Kernel() string { return "interleave" }

// Groups implements engine.Job. A group writes 256 words.
func (j *Interleave) Groups() int { return groupsFor(j.Finer.paddedWords(), 256) }

// Outputs implements engine.Job.
func (j *Interleave) Outputs() []engine.Span { return []engine.Span{j.Finer.storage(j.To)} }

// Export turns the finest plane of samples into rows of ranks.
type Export struct {
	Grid  Grid
	From  engine.Addr
	To    engine.Addr // Width × Height uint16, and a zero if that fills a word
	Depth int32
}

// Kernel implements engine.Job.
func (*Export) Kernel() string { return "export" }

// Groups implements engine.Job. A group writes 256 words.
func (j *Export) Groups() int { return groupsFor(int(j.Grid.Width)*int(j.Grid.Height), 2*256) }

// Outputs implements engine.Job.
func (j *Export) Outputs() []engine.Span {
	return []engine.Span{{At: j.To, Bytes: (int(j.Grid.Width)*int(j.Grid.Height) + 1) / 2 * 4}}
}
