// Package format1 reads the streams of format 1, which docs/format1.md
// specifies. Nothing writes them any more, and nothing here may change.
package format1

import (
	"math/bits"

	"github.com/parallax/parallax/internal/core/joint"
	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/internal/core/scheme"
	"github.com/parallax/parallax/internal/core/stream"
)

// The kinds of stream.
const (
	complete = iota
	packedAlone
	packedAgainstReference
)

const (
	tilePixels  = 4 << 20
	minTileRows = 256
	marginRows  = 64

	familyBits = 7
	maxColumns = 508
	lanes      = 64
)

// Parse reads a whole stream into s.
func Parse(s *stream.Stream, b []byte) error {
	r := stream.NewReader(b)
	ReadHead(&r, s)
	if r.Err() == nil && r.Len() < leastBytes(s) {
		r.Fail(stream.ErrCut)
	}
	if r.Err() != nil {
		return r.Finish()
	}
	s.Cut(coders[s.Scheme], s.Tiling)
	if s.Clear(); s.Packed {
		s.ReadParameters(&r)
		readRungs(&r, s)
	}
	s.ReadSyndromes(&r)
	return r.Finish()
}

// ReadHead reads what precedes the parameters, and sets the tiling.
func ReadHead(r *stream.Reader, s *stream.Stream) {
	s.ReadOutline(r)
	for channel := range s.Image.Channels {
		s.Levels[channel] = r.Runs(s.RoomForLevels(channel), stream.HighestSample(&s.Image))
	}
	copy(s.Hash[:], r.Bytes(len(s.Hash)))
	kind := r.Number("kind", packedAgainstReference)
	if s.Packed, s.UsesReference = kind != complete, kind == packedAgainstReference; s.UsesReference {
		s.Reference = r.Identity()
	}
	if r.Err() == nil {
		rows := max(tilePixels/s.Image.Width, minTileRows)
		s.Tiling = stream.Tiling{Across: 1, Down: (s.Image.Height + rows - 1) / rows, MarginRows: marginRows}
	}
}

var coders = []scheme.Reader{stream.Progressive: progressive{}, stream.Joint: joint.Scheme{}}

// leastBytes is a size that the rest of a stream cannot be under, so that a false header costs nothing.
func leastBytes(s *stream.Stream) (n int) {
	for channel := range s.Image.Channels {
		n += s.Image.Width * s.Image.Height * s.Depth(channel) / 8
	}
	if !s.Packed {
		return n
	}
	return n / (maxColumns * lanes / 8) // a byte of the rung table for each codeword
}

func readRungs(r *stream.Reader, s *stream.Stream) {
	series := s.Coder.Series(scheme.Default)
	for _, t := range s.Tiles {
		for i, c := range t.Codewords {
			family, rung := ladder.Regular, r.Bits(bits.Len(uint(c.Columns)))
			if rung != 0 && rung != c.Columns {
				if family = series.Suited(c.Columns, rung); r.Bits(1) == 1 {
					family = r.Bits(familyBits)
				}
			}
			if rung > c.Columns || family >= ladder.OriginalCount {
				r.Fail(stream.Damaged("it names a code that does not exist"))
			}
			if r.Err() != nil {
				return
			}
			s.SetRung(t.First+i, family, rung)
		}
	}
	r.Align()
}
