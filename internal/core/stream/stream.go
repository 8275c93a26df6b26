package stream

import (
	"bytes"
	"fmt"
	"image/color"
	"math"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/scheme"
	"github.com/parallax/parallax/raster"
)

const (
	// Magic starts every stream. Its version follows.
	Magic = "\x89PLX"
	// MaxMetadata bounds raster.Image.Metadata.
	MaxMetadata = 64 << 20

	maxParameters = 1 << 16
)

// The numbers of the schemes.
const (
	Progressive = iota
	Joint
)

// A Header is all that the encoder says about an image besides syndromes.
type Header struct {
	Version, Scheme int
	Image           raster.Image // without Pix
	Arrangement     Arrangement
	// Levels is indexed by the image's channel. Only those that are coded have any.
	Levels [4]Levels
	// Strays are the rare values that a channel has besides. Their ranks follow those of its levels, which they would disturb.
	Strays [4]Levels
	Hash   [16]byte
}

// A Stream is a parsed stream. It refers to the bytes that it was parsed from,
// and parsing into it again reuses its memory.
type Stream struct {
	Header
	Plan
	Body
	Parameters [][]byte      // by tile
	Rungs      []scheme.Rung // by codeword
	// Size is the number of its bytes.
	Size int

	levels, strays [4]Levels
	words          []uint64
}

// A Body says how a stream was packed. That of a complete stream is zero.
type Body struct {
	Packed bool
	Effort scheme.Effort

	UsesReference bool
	Reference     Identity

	// A stream may take the samples of the previous frame, its weights, or both.
	UsesPrevious, InheritsWeights bool
	// PreviousHash starts the hash of that frame's image.
	PreviousHash [8]byte
	// InheritedDigest identifies the weights that are inherited.
	InheritedDigest [4]byte
	// Weights are those that the stream carries.
	Weights []byte

	ReferenceLocation, PreviousLocation Location
}

// A Location is an untrusted path, from the folder that lies Ups above the stream's.
type Location struct {
	Ups  int
	Path []byte
}

// Append appends the path from the stream's own folder.
func (l Location) Append(b []byte) []byte {
	for range l.Ups {
		b = append(b, "../"...)
	}
	return append(b, l.Path...)
}

// NeedsPrevious reports whether decoding takes anything from the previous frame.
func (b *Body) NeedsPrevious() bool { return b.UsesPrevious || b.InheritsWeights }

// An Identity is how a stream knows its reference. The layout is there for error messages.
type Identity struct {
	Width, Height, Channels, MaxVal int
	Hash                            [8]byte
}

// Identify takes a reference in canonical form.
func Identify(m *raster.Image) Identity {
	hash := m.Hash()
	return Identity{m.Width, m.Height, m.Channels, m.MaxVal, [8]byte(hash[:])}
}

func (id Identity) String() string {
	return raster.Describe(id.Width, id.Height, id.Channels, id.MaxVal)
}

// Identity reads a reference's layout and hash.
func (r *Reader) Identity() (id Identity) {
	id.Width, id.Height = r.Number("reference's width", raster.MaxSide), r.Number("reference's height", raster.MaxSide)
	id.Channels, id.MaxVal = r.Number("reference's number of channels", 4), r.Number("reference's maxval", math.MaxUint16)
	if id.Channels == 0 {
		r.Fail(Damaged("its reference has no channels"))
	}
	copy(id.Hash[:], r.Bytes(len(id.Hash)))
	return id
}

// Version reads the magic number and the version.
func (r *Reader) Version() int {
	if !bytes.HasPrefix(r.rest, []byte(Magic)) {
		if len(r.rest) > 0 && bytes.HasPrefix([]byte(Magic), r.rest) {
			r.Fail(ErrCut)
		}
		r.Fail(ErrNotStream)
	}
	r.Bytes(len(Magic))
	version := r.Number("version", math.MaxInt32)
	if r.err == nil && version == 0 {
		r.Fail(Damaged("its version is 0"))
	}
	return version
}

// ReadOutline starts the stream afresh, and reads its header up to the metadata.
func (s *Stream) ReadOutline(r *Reader) {
	s.Header, s.Body, s.Size = Header{Image: raster.Image{Palette: s.Image.Palette[:0]}}, Body{}, r.Len()
	s.Version, s.Scheme = r.Version(), r.Choice("scheme", Joint)
	m := &s.Image
	m.Format = raster.Format(r.Choice("source format", int(raster.BMP)))
	m.Width, m.Height = r.Number("width", math.MaxInt32), r.Number("height", math.MaxInt32)
	m.Channels, m.MaxVal = r.Number("number of channels", 4), r.Number("maxval", math.MaxUint16)
	if m.Width == 0 || m.Height == 0 || m.Channels == 0 || m.MaxVal == 0 {
		r.Fail(Damaged("its image is empty"))
	} else if err := raster.CheckSize(m.Width, m.Height); err != nil {
		r.Fail(fmt.Errorf("%w: %w", ErrLimit, err))
	}
	for b := r.Bytes(4 * r.Number("palette size", 256)); len(b) > 0; b = b[4:] {
		m.Palette = append(m.Palette, color.NRGBA{R: b[0], G: b[1], B: b[2], A: b[3]})
	}
	if len(m.Palette) > 0 && (m.Channels != 1 || m.MaxVal != 255) {
		r.Fail(Damaged("its palette does not fit its samples"))
	}
	m.Metadata = r.Block("metadata length", MaxMetadata)
}

// RoomForLevels returns an empty list that has room for any levels of the channel.
func (s *Stream) RoomForLevels(channel int) Levels {
	s.levels[channel] = Resized(s.levels[channel], s.Image.MaxVal+1)
	return s.levels[channel][:0]
}

// RoomForStrays is RoomForLevels for its strays.
func (s *Stream) RoomForStrays(channel int) Levels {
	s.strays[channel] = Resized(s.strays[channel], s.Image.MaxVal+1)
	return s.strays[channel][:0]
}

// HighestSample is the most that a sample of the image may be.
func HighestSample(m *raster.Image) int {
	if len(m.Palette) > 0 {
		return len(m.Palette) - 1
	}
	return m.MaxVal
}

// Clear leaves every tile of the plan without parameters, and every codeword at rung 0.
func (s *Stream) Clear() {
	s.Parameters, s.Rungs = Resized(s.Parameters, len(s.Tiles)), Resized(s.Rungs, s.Codewords)
	clear(s.Parameters)
	clear(s.Rungs)
}

// ReadParameters reads a block for each tile.
func (s *Stream) ReadParameters(r *Reader) {
	for i := range s.Parameters {
		if s.Parameters[i] = r.Block("parameter length", maxParameters); len(s.Parameters[i]) == 0 {
			r.Fail(Damaged("it has no parameters")) // a scheme would take it for a complete stream
		}
	}
}

// unread has the length of any rung, and holds the place of its syndromes.
var unread [1 << 14]uint64

// SetRung notes what ReadSyndromes is to read for a codeword.
func (s *Stream) SetRung(codeword, family, rung int) {
	s.Rungs[codeword] = scheme.Rung{Family: family, Syndromes: unread[:rung]}
}

// ReadSyndromes reads the rungs that were set or, in a complete stream, the top ones.
func (s *Stream) ReadSyndromes(r *Reader) {
	total := 0
	for _, t := range s.Tiles {
		for i, c := range t.Codewords {
			if !s.Packed {
				s.SetRung(t.First+i, 0, c.Columns)
			}
			total += len(s.Rungs[t.First+i].Syndromes)
		}
	}
	syndromes := r.Bytes(8 * total)
	if r.err != nil {
		return
	}
	s.words = Resized(s.words, total)
	copy(engine.Bytes(s.words), syndromes)
	words := s.words
	for i := range s.Rungs {
		n := len(s.Rungs[i].Syndromes)
		s.Rungs[i].Syndromes, words = words[:n:n], words[n:]
	}
}

// Resized returns a slice of n arbitrary values, in the same memory if that has room.
func Resized[T any](s []T, n int) []T {
	if n > cap(s) {
		return make([]T, n)
	}
	return s[:n]
}
