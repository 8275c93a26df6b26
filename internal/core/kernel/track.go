package kernel

import "github.com/parallax/parallax/engine"

// FieldBlock is the side of a block, in points of its field's level.
const FieldBlock = 4

// A Field holds a Vector for each block, row by row.
type Field struct {
	At            engine.Addr
	Width, Height int32 // blocks; 0 if there is no field
	Level         int32
}

// FieldOver is the field with a vector for each block of the grid.
func FieldOver(g Grid, at engine.Addr) Field {
	return Field{at, (g.Width + FieldBlock - 1) / FieldBlock, (g.Height + FieldBlock - 1) / FieldBlock, g.Level}
}

// Blocks is the number of vectors.
func (f Field) Blocks() int { return int(f.Width) * int(f.Height) }

// A Vector leads from a pixel to its match in the reference. Vectors are ordered by their shifts.
type Vector int32

// RiseBits is the size of a Vector's rise, which lies under its shift.
const RiseBits = 14

// NewVector takes the shift along the reference's rows and the rise down its
// columns, in sixteenths of a pixel. Both wrap.
func NewVector(shift, rise int) Vector { return Vector(shift<<RiseBits | rise&(1<<RiseBits-1)) }

// Shift is the part along the rows.
func (v Vector) Shift() int { return int(v >> RiseBits) }

// Rise is the part across them.
func (v Vector) Rise() int { return int(v << (32 - RiseBits) >> (32 - RiseBits)) }

// A span is the run of shifts, a quarter pixel apart, that Track tries together.
const (
	SpanShifts = 32
	// SpanReach is how near, in quarter pixels, a candidate must be to an earlier span's centre to be skipped.
	SpanReach = 10
)

// A mismatch d between 15-bit samples costs min(d, MismatchCap) >> MismatchShift,
// so that occluded pixels do not decide.
const (
	MismatchCap   = 2047
	MismatchShift = 3
)

const (
	// SlopePenalty is added to the cost for each quarter pixel from a candidate.
	SlopePenalty = 6
	// SweepPenalty is added to the cost of a swept span.
	SweepPenalty = 200
	// ProbePenalty is the least that the row above or below must save.
	ProbePenalty = 24
	// MaxWindow bounds the points of a window.
	MaxWindow = 40
)

// Candidates are the entries of the previous field that Track tries, from the block's own.
var Candidates = [5]Tap{{}, {X: -1}, {X: 1}, {Y: -1}, {Y: 1}}

// A SpanGrid of shifts and rises is Spans × Rises spans, numbered along each rise in turn.
type SpanGrid struct {
	FirstShift, Spans int32 // from an even number of quarter pixels
	FirstRise, Rises  int32 // in rows
}

// Track finds each block's vector from the points decoded so far. It tries a span
// of shifts around the vectors that Previous has for the block and its neighbours,
// then a part of a sweep over the whole range, then the rows beside the best.
type Track struct {
	Grid      Grid
	Samples   engine.Addr // a plane
	Reference Reference
	Previous  Field // of Grid's level or the one above
	Out       Field
	// Costs, if KeepCosts is 1, gets a word for each entry of Out: the cost of its match.
	Costs     engine.Addr
	KeepCosts int32
	// Entry (x, y) of Out is block (x·Spacing + Spacing/2, y·Spacing + Spacing/2), or the last that the grid has.
	Spacing int32

	// Window is a path through decoded points, from the block's first. The cost
	// is in how the difference between the views changes along it, which ignores exposure.
	Window     [MaxWindow]Tap
	WindowSize int32
	// KeepRises is 1, or 0 to take the candidates' rises as zero.
	KeepRises int32
	// Probe, if it is 1, tries the rows above and below, which also gives the rise a fraction.
	Probe int32

	// Block (x, y) tries Swept spans of the range in a row, from number (3x + 5y + Turn)·Swept.
	Range       SpanGrid
	Swept, Turn int32
}

// Kernel implements engine.Job.
func (*Track) Kernel() string { return "track" }

// Groups implements engine.Job. A group does 8 blocks.
func (j *Track) Groups() int { return groupsFor(j.Out.Blocks(), 8) }

// Outputs implements engine.Job.
func (j *Track) Outputs() []engine.Span {
	return []engine.Span{{At: j.Out.At, Bytes: 4 * j.Out.Blocks()}, {At: j.Costs, Bytes: 4 * j.Out.Blocks() * int(j.KeepCosts)}}
}

// The vectors that Warp can follow.
const (
	// FollowMatch takes the vector of the point's block, slanted towards those of its neighbours on the same surface.
	FollowMatch = iota
	// FollowLeast and FollowMost take the least and the greatest vector of the nine nearest
	// blocks. Unlike the match, each keeps to one surface across an edge.
	FollowLeast
	FollowMost
	// FollowNothing takes the zero vector, and needs no field.
	FollowNothing
)

// SlantReach is how near, in sixteenths of a pixel, a neighbouring block's vector must be to be on the same surface.
const SlantReach = 16

// Warp reads the reference at every point of a grid, to make a plane that is aligned with the coded view.
type Warp struct {
	Grid      Grid
	Reference Reference
	Field     Field // of Grid's level
	Follow    int32
	// BetweenRows, if it is 1, interpolates by the fraction of the rise, which is otherwise dropped.
	BetweenRows int32
	Out         engine.Addr // a plane
}

// Kernel implements engine.Job.
func (*Warp) Kernel() string { return "warp" }

// Groups implements engine.Job. A group writes 256 words of one lattice.
func (j *Warp) Groups() int { return 4 * groupsFor(j.Grid.paddedWords(), 256) }

// Outputs implements engine.Job.
func (j *Warp) Outputs() []engine.Span { return []engine.Span{{At: j.Out, Bytes: j.Grid.PlaneBytes()}} }
