package codec

import (
	"errors"

	"github.com/parallax/parallax/internal/core/scheme"
	"github.com/parallax/parallax/internal/core/stream"
)

// Errors that callers can tell apart with errors.Is.
var (
	ErrNotStream      = stream.ErrNotStream
	ErrDamaged        = stream.ErrDamaged
	ErrNewer          = scheme.ErrNewer
	ErrLimit          = stream.ErrLimit
	ErrNeedsReference = errors.New("the stream needs the reference that it was packed against")
	ErrWrongReference = errors.New("the reference is not the one that the stream was packed against")
	ErrNeedsPrevious  = errors.New("the stream needs the frame before it")
	ErrWrongPrevious  = errors.New("the previous frame is not the one that the stream was packed after")
)
