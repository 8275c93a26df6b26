// Package format2 reads and writes the container of format 2, which
// docs/format.md specifies. It makes no choice that depends on an image's content.
package format2

import (
	"bufio"
	"encoding/binary"
	"hash/crc32"
	"io"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/joint"
	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/internal/core/progressive"
	"github.com/parallax/parallax/internal/core/scheme"
	"github.com/parallax/parallax/internal/core/stream"
)

// Version is the format's number.
const Version = 2

var coders = []scheme.Scheme{stream.Progressive: progressive.Scheme{}, stream.Joint: joint.Scheme{}}

// AppendHeader writes what a camera sends.
func AppendHeader(b []byte, h *stream.Header) []byte {
	m := &h.Image
	b = appendNumbers(append(b, stream.Magic...), Version, h.Scheme, int(m.Format), m.Width, m.Height, m.Channels, m.MaxVal, len(m.Palette))
	for _, c := range m.Palette {
		b = append(b, c.R, c.G, c.B, c.A)
	}
	b = appendNumbers(appendBlock(b, m.Metadata), int(h.Arrangement))
	for channel := range m.Channels {
		if h.Coded(channel) {
			b = AppendLevels(b, h.Levels[channel], h.Strays[channel], stream.HighestSample(m))
		}
	}
	return append(b, h.Hash[:]...)
}

// ParseHeader reads what a camera sends into s. It does not plan.
func ParseHeader(s *stream.Stream, b []byte) error {
	r := stream.NewReader(b)
	if readHeader(&r, s); r.Len() > 0 {
		return stream.Damaged("bytes follow its header")
	}
	return r.Err()
}

func readHeader(r *stream.Reader, s *stream.Stream) {
	s.ReadOutline(r)
	if s.Arrangement = stream.Arrangement(r.Choice("arrangement", int(stream.MosaicGreenSecond))); !Allows(&s.Header, s.Arrangement) {
		r.Fail(stream.Damaged("its arrangement does not fit its image"))
	}
	for channel := 0; r.Err() == nil && channel < s.Image.Channels; channel++ {
		if s.Coded(channel) {
			readLevels(r, s, channel)
		}
	}
	copy(s.Hash[:], r.Bytes(len(s.Hash)))
}

// Allows reports whether a header's scheme and layout admit an arrangement.
func Allows(h *stream.Header, a stream.Arrangement) bool {
	switch m := &h.Image; {
	case a == stream.Plain:
		return true
	case h.Scheme != stream.Progressive:
		return false
	case a == stream.GrayAsRGB:
		return m.Channels >= 3
	default:
		return !m.HasAlpha() && len(m.Palette) == 0 && m.Width >= 2 && m.Height >= 2
	}
}

// ReadHead reads what precedes the parameters.
func ReadHead(r *stream.Reader, s *stream.Stream) {
	readHeader(r, s)
	readBody(r, s)
}

// Parse reads a whole stream into s.
func Parse(s *stream.Stream, b []byte) error {
	r := stream.NewReader(b)
	ReadHead(&r, s)
	if r.Err() == nil {
		if Plan(s); 8*r.Len() < s.Codewords { // each takes a bit at the least
			r.Fail(stream.ErrCut)
		}
	}
	if r.Err() != nil {
		return r.Finish()
	}
	if s.Clear(); s.Packed {
		s.ReadParameters(&r)
		readRungs(&r, s)
	}
	s.ReadSyndromes(&r)
	return r.Finish()
}

// Marshal writes a packed stream.
func Marshal(s *stream.Stream) []byte {
	b := appendBody(AppendHeader(nil, &s.Header), s)
	for _, parameters := range s.Parameters {
		b = appendBlock(b, parameters)
	}
	b = appendRungs(b, s)
	size := len(b) + crc32.Size
	for _, r := range s.Rungs {
		size += 8 * len(r.Syndromes)
	}
	b = append(make([]byte, 0, size), b...)
	for _, r := range s.Rungs {
		b = append(b, engine.Bytes(r.Syndromes)...)
	}
	return binary.LittleEndian.AppendUint32(b, crc32.Checksum(b, stream.Castagnoli))
}

// Encode emits the bits of each codeword, given a stream's plan and whole planes.
func Encode(s *stream.Stream, planes []scheme.Plane, emit func(word []uint64)) {
	for _, t := range s.Tiles {
		coders[s.Scheme].Encode(t.Shape, t.Crop(planes), emit)
	}
}

// WriteComplete writes the complete stream of an image, given its header, plan and whole planes.
func WriteComplete(w io.Writer, s *stream.Stream, planes []scheme.Plane) error {
	sum := crc32.New(stream.Castagnoli)
	out := bufio.NewWriterSize(io.MultiWriter(sum, w), min(len(planes[0].Pix), 64<<10))
	// A bufio.Writer keeps its first error for Flush.
	_, _ = out.Write(append(AppendHeader(nil, &s.Header), 0))
	var syndromes []uint64
	Encode(s, planes, func(word []uint64) {
		syndromes = stream.Resized(syndromes, len(word))
		ladder.Get(ladder.Regular, len(word)).Syndromes(syndromes, word)
		_, _ = out.Write(engine.Bytes(syndromes))
	})
	if err := out.Flush(); err != nil {
		return err
	}
	return binary.Write(w, binary.LittleEndian, sum.Sum32())
}
