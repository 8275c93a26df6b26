// Package scheme is the contract between the stream format and the coding
// schemes. A scheme sees one tile of an image, as channels of small integers,
// and decides which of their bits form each codeword.
package scheme

import (
	"context"
	"errors"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/raster"
)

// A Scheme codes tiles.
type Scheme interface {
	Reader
	// Encode emits each codeword's bits, in stream order. It may reuse word.
	Encode(shape Shape, planes []Plane, emit func(word []uint64))
}

// A Reader decodes tiles. It is all that remains of a scheme that is no longer written.
type Reader interface {
	// Codewords lists a tile's codewords in stream order.
	Codewords(Shape) []Codeword
	// Series is where the families of its codewords usually are.
	Series(Effort) ladder.Series
	// Decode recovers the tile into Job.Out. Its caller checks the result against a hash.
	Decode(context.Context, *Job) (*Result, error)
}

// ErrUndecodable is what Decode wraps when a stream's parameters or syndromes make no sense.
var ErrUndecodable = errors.New("it does not decode")

// ErrNewer is what Decode wraps when a stream names a table that only a later release has.
var ErrNewer = errors.New("the stream was made by a newer Parallax")

// An Effort trades the size of a stream against the time to decode it. Streams store these numbers.
type Effort uint8

// The efforts.
const (
	Default Effort = iota
	Fast
	Best
)

// A Shape describes a tile.
type Shape struct {
	Width, Height int
	// Depths has each channel's bits, 1 to 16. Channels come in coding order:
	// gray, or green, red and blue; then alpha. A mosaic has its two greens, then the others.
	Depths []int
	// Tops has the rank of each channel's highest level, at which its sensor is taken to clip.
	Tops []int
	// Guides lists, for each channel, up to two earlier ones that resemble it.
	Guides [][]int
}

// A Codeword describes one codeword.
type Codeword struct {
	Columns int
	// Layer names the part of the image that it belongs to, for reports.
	Layer string
	// Samples is its share of the layer's samples: each is counted in one codeword.
	Samples int
	// Like is how many codewords back, in the same tile, is one of about the same rate, or 0.
	// The rung table depends on it.
	Like int
}

// A Job is one tile to decode.
type Job struct {
	Shape
	Engine engine.Engine
	Effort Effort
	// Reference is the other view, and Previous the camera's frame before.
	Reference, Previous Reference
	// Weights are the stream's fitted weights, and untrusted. They may be empty.
	Weights []byte
	Feed    *Feed
	// Parameters is the Result.Parameters that a packed stream recorded, and
	// untrusted. It is empty if the feed is live, and in a complete stream,
	// whose codewords are all at the top rung.
	Parameters []byte
	// Known is the tile's own samples, so that a search or a fit can measure.
	// It is nil when decoding, and when the camera is elsewhere.
	Known []Plane

	// Out has Width × Height samples for each channel, which Decode overwrites
	// with ranks. Their capacity is rounded up to an even number.
	Out [][]uint16
	// Scratch outlives the job. It may be nil.
	Scratch *Scratch

	// Range, if not nil, bounds the shifts that a live decoder considers:
	// reference column = coded column + shift.
	Range *raster.Range
	// KeepDisparity and MeasureIdeal ask for those parts of the Result.
	KeepDisparity, MeasureIdeal bool
}

// A Scratch is where a scheme keeps its buffers from one job to the next. Those
// may differ in everything, even their scheme. One job uses it at a time.
type Scratch struct{ state any }

// Kept returns the T that the scratch holds, after putting a zero one there if it has none.
func Kept[T any](s *Scratch) *T {
	if s == nil {
		return new(T)
	}
	state, ok := s.state.(*T)
	if !ok {
		state = new(T)
		s.state = state
	}
	return state
}

// ReferenceBits is the depth of a Reference's samples.
const ReferenceBits = 15

// A Reference is another image of the scene, over the tile and a margin around it.
type Reference struct {
	// Left and Above count the columns and rows before the tile's first.
	// Width and Height count those, the tile's, and some after.
	Left, Above, Width, Height int
	// Channels holds, for each of the tile's, the value that it would have if
	// the views were alike, times 2^(ReferenceBits − depth). An entry is nil
	// where the image lacks the channel, and Channels is nil if there is no image.
	Channels [][]uint16
}

// Has reports whether there are guesses for a channel.
func (r *Reference) Has(channel int) bool {
	return channel < len(r.Channels) && r.Channels[channel] != nil
}

// Row returns a channel's guesses for row y of the tile, from column −Left.
func (r *Reference) Row(channel, y int) []uint16 {
	return r.Channels[channel][(r.Above+y)*r.Width:][:r.Width]
}

// A Result is what a decode found. It need only last until the Scratch is used again.
type Result struct {
	// Parameters is what, beside the rungs, a later decoder needs to repeat this decode.
	Parameters []byte
	// Disparity is each pixel's shift.
	Disparity []float32
	// IdealBits is the length that perfect codes would need under the decoder's model.
	IdealBits float64
	// EdgeUpdates counts the work of belief propagation.
	EdgeUpdates int64
}
