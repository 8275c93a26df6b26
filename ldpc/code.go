// Package ldpc offers Parallax's rate-adaptive LDPC accumulate codes for
// Slepian-Wolf coding of any binary data.
//
// A code's syndrome is a list of 64-bit words. Every prefix of it is the
// syndrome of a code of lower rate, and the whole of it determines the bits.
package ldpc

import (
	"fmt"
	"math"

	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/ladder"
)

const (
	// WordBits is the number of syndrome bits in one step of the rate.
	WordBits = kernel.Lanes
	// MaxLength is the most bits in a codeword. Split longer data: a batch decodes as fast.
	MaxLength = kernel.MaxColumns * kernel.Lanes
)

// A Profile is the kind of side information that a code is optimised for.
type Profile int

const (
	// Flat is for bits that are equally reliable, as from a binary symmetric source.
	Flat Profile = iota
	// Mixed is for bits of which some are nearly certain and others unknown, as in an image's bitplanes.
	Mixed
	// FlatV1 is what Flat was in Parallax's first release, for syndromes that were stored then. It has an error floor.
	FlatV1
	// MixedV1 is the same for Mixed.
	MixedV1
)

var profiles = map[Profile]ladder.Series{Flat: ladder.Symmetric, Mixed: ladder.Mixed, FlatV1: ladder.Flat, MixedV1: ladder.Bitplanes}

// A Code is a ladder of codes of one length. It is safe for concurrent use.
type Code struct {
	length, family int
	series         ladder.Series
	ladder         *ladder.Code
}

// New returns the code of that many bits that is best at a rate, in syndrome
// bits a source bit. It works at every rate, and loses little up to a fifth above that one.
func New(length int, rate float64, p Profile) (*Code, error) {
	if length < 1 || length > MaxLength {
		return nil, fmt.Errorf("ldpc: the length is %d, not 1 to %d", length, MaxLength)
	}
	if !(rate >= 0 && rate <= 1) {
		return nil, fmt.Errorf("ldpc: the rate is %v, not 0 to 1", rate)
	}
	series, ok := profiles[p]
	if !ok {
		return nil, fmt.Errorf("ldpc: there is no profile %d", p)
	}
	columns := ladder.Columns(length)
	rung := int(math.Round(rate * float64(columns)))
	if series.First >= ladder.OriginalCount {
		rung = min(rung, columns-1) // the top rung's own family is one of the first release's
	}
	family := series.Suited(columns, rung)
	return &Code{length, family, series, ladder.Get(family, columns)}, nil
}

// Length is the number of bits in a codeword.
func (c *Code) Length() int { return c.length }

// Words is the length of a whole syndrome.
func (c *Code) Words() int { return c.ladder.Columns }

// A Syndrome is what an encoder sends.
type Syndrome struct {
	// Words may be cut to any prefix.
	Words []uint64
	// Checksum tells the codeword from others that meet a prefix. If it is 0,
	// there is none: Decode then uses all the words, and accepts any codeword that meets them.
	Checksum uint32
}

// Encode returns the whole syndrome of bits, each 0 or 1.
func (c *Code) Encode(bits []uint8) (Syndrome, error) {
	if len(bits) != c.length {
		return Syndrome{}, fmt.Errorf("ldpc: %d bits for a code of %d", len(bits), c.length)
	}
	word := make([]uint64, c.Words())
	for i, bit := range bits {
		if bit > 1 {
			return Syndrome{}, fmt.Errorf("ldpc: bit %d is %d, not 0 or 1", i, bit)
		}
		word[i/WordBits] |= uint64(bit) << (i % WordBits)
	}
	s := Syndrome{make([]uint64, c.Words()), ladder.Checksum(word)}
	c.ladder.Syndromes(s.Words, word)
	return s, nil
}
