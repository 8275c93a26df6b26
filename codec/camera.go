package codec

import (
	"context"
	"encoding/binary"
	"fmt"
	"image"
	"slices"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/format2"
	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/internal/core/scheme"
	"github.com/parallax/parallax/internal/core/stream"
)

// A Request asks for the syndrome words From to To−1 of one codeword in one family of codes,
// as docs/format-codes.md numbers them. The answer is those 64-bit words, little-endian,
// after a 32-bit checksum of the codeword if From is 0.
type Request struct{ Codeword, Family, From, To int }

// Size is the length of the request's answer in bytes.
func (r Request) Size() int { return scheme.Request(r).Size() }

// A Source is the encoder's end of the feedback channel. Pull may call Fetch concurrently.
type Source interface {
	// Header describes the image. It ends in a hash of the samples.
	Header() []byte
	// Fetch returns the answers to the requests, concatenated.
	Fetch(ctx context.Context, requests []Request) ([]byte, error)
}

// A Camera is a Source that computes one view's syndromes on request.
// It is safe for concurrent use.
type Camera struct {
	header []byte
	words  [][]uint64
}

// NewCamera splits an image into codewords.
func NewCamera(img image.Image, coding Scheme) (*Camera, error) {
	s, planes, err := describe(img, coding)
	if err != nil {
		return nil, err
	}
	return newCamera(s, planes), nil
}

func newCamera(s *stream.Stream, planes []scheme.Plane) *Camera {
	c := &Camera{header: format2.AppendHeader(nil, &s.Header), words: make([][]uint64, 0, s.Codewords)}
	format2.Encode(s, planes, func(word []uint64) { c.words = append(c.words, slices.Clone(word)) })
	return c
}

// Header implements Source.
func (c *Camera) Header() []byte { return c.header }

// Bytes is the memory that the camera holds.
func (c *Camera) Bytes() int {
	n := len(c.header)
	for _, word := range c.words {
		n += 8 * len(word)
	}
	return n
}

// Fetch implements Source. It refuses requests for words that do not exist.
func (c *Camera) Fetch(_ context.Context, requests []Request) ([]byte, error) {
	size := 0
	for _, r := range requests {
		if r.Codeword < 0 || r.Codeword >= len(c.words) || r.Family < 0 || r.Family > ladder.Twisted(ladder.FamilyCount-1, ladder.MaxTwist) ||
			r.From < 0 || r.To < r.From || r.To > len(c.words[r.Codeword]) {
			return nil, fmt.Errorf("the image has no syndromes %+v", r)
		}
		size += r.Size()
	}
	answers := make([]byte, 0, size)
	var syndromes []uint64
	for _, r := range requests {
		word := c.words[r.Codeword]
		if r.From == 0 {
			answers = binary.LittleEndian.AppendUint32(answers, ladder.Checksum(word))
		}
		if r.From == r.To {
			continue
		}
		syndromes = stream.Resized(syndromes, len(word))
		ladder.Get(r.Family, len(word)).Syndromes(syndromes, word)
		answers = append(answers, engine.Bytes(syndromes[r.From:r.To])...)
	}
	return answers, nil
}

// fetch asks a source for codewords that count from first.
func fetch(ctx context.Context, src Source, first int, wanted []scheme.Request) ([]byte, error) {
	requests, size := make([]Request, len(wanted)), 0
	for i, r := range wanted {
		r.Codeword += first
		requests[i], size = Request(r), size+r.Size()
	}
	answers, err := src.Fetch(ctx, requests)
	if err == nil && len(answers) != size {
		return nil, fmt.Errorf("the source answered with %d bytes, not %d", len(answers), size)
	}
	return answers, err
}
