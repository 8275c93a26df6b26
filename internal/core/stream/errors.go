// Package stream holds what every format shares: a stream as it is in memory,
// the fields that all formats encode alike, and the decoding of its tiles.
// Packages format1 and format2 own the bytes.
//
// Frozen streams of every format pin this package. A format that wants
// something else adds it, and changes nothing here.
package stream

import (
	"errors"
	"fmt"

	"github.com/parallax/parallax/internal/core/scheme"
)

// The errors that package codec exports.
var (
	ErrNotStream = errors.New("not a Parallax stream")
	ErrDamaged   = errors.New("the stream is damaged")
	ErrLimit     = errors.New("beyond Parallax's limits")
)

// ErrCut means that a stream ends early.
var ErrCut = Damaged("it is cut short")

// Damaged returns an error that wraps ErrDamaged.
func Damaged(cause string) error { return fmt.Errorf("%w: %s", ErrDamaged, cause) }

// Newer returns the error for a field whose value only a later release knows.
func Newer(field string, value int) error {
	return fmt.Errorf("%w: it has %s %d, which this release does not know", scheme.ErrNewer, field, value)
}
