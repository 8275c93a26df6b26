package imagefile

import (
	"errors"
	"fmt"

	"github.com/parallax/parallax/raster"
)

// Every error about a file's content is one of these three.
var (
	// ErrNotImage means that a file is not an image of any known kind.
	ErrNotImage = errors.New("not a PNG, PNM, TIFF or BMP image")
	// ErrUnsupported marks a sound file that cannot be packed whole. The error's message is the cause.
	ErrUnsupported = errors.New("unsupported image file")
	// ErrDamaged marks a file that is cut short or breaks its format's rules.
	ErrDamaged = errors.New("damaged image file")
)

// A fileError has the message of its cause, and also matches its kind.
type fileError struct{ kind, cause error }

func (e fileError) Error() string   { return e.cause.Error() }
func (e fileError) Unwrap() []error { return []error{e.kind, e.cause} }

func unsupported(format string, a ...any) error {
	return fileError{ErrUnsupported, fmt.Errorf(format, a...)}
}

func damaged(format string, a ...any) error { return fileError{ErrDamaged, fmt.Errorf(format, a...)} }

// checkSize is raster.CheckSize for a file's header.
func checkSize(width, height int) error {
	switch err := raster.CheckSize(width, height); {
	case errors.Is(err, raster.ErrTooLarge):
		return fileError{ErrUnsupported, err}
	case err != nil:
		return fileError{ErrDamaged, err}
	}
	return nil
}
