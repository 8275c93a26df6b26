package codec

import (
	"fmt"
	"image"
	"io"

	"github.com/parallax/parallax/internal/core/format2"
	"github.com/parallax/parallax/internal/core/scheme"
	"github.com/parallax/parallax/internal/core/stream"
	"github.com/parallax/parallax/raster"
)

// Encode writes a complete stream. It is the camera's whole job: it reorders
// bits, XORs and hashes, and saves no space. Of the options it reads only Scheme.
func Encode(w io.Writer, img image.Image, o Options) error {
	s, planes, err := describe(img, o.Scheme)
	if err != nil {
		return err
	}
	return format2.WriteComplete(w, s, planes)
}

// describe makes the camera's choices, from its own view alone. It returns a
// stream that has a header and a plan, and the channels to code.
func describe(img image.Image, coding Scheme) (*stream.Stream, []scheme.Plane, error) {
	m, err := raster.FromImage(img)
	switch {
	case err != nil:
		return nil, nil, err
	case !coding.known():
		return nil, nil, fmt.Errorf("unknown %v", coding)
	case len(m.Metadata) > MaxMetadata:
		return nil, nil, fmt.Errorf("%w: %d bytes of metadata, and the limit is %d", ErrLimit, len(m.Metadata), MaxMetadata)
	}
	s := &stream.Stream{Header: stream.Header{Version: Version, Scheme: int(coding), Image: *m, Hash: m.Hash()}}
	s.Image.Pix = nil
	if format2.Allows(&s.Header, stream.GrayAsRGB) && m.IsGray() {
		s.Arrangement = stream.GrayAsRGB
	}
	for _, c := range s.Channels() {
		s.Levels[c.Index], s.Strays[c.Index] = findLevels(m, c.Index)
	}
	if len(s.Channels()) == 1 && format2.Allows(&s.Header, stream.MosaicGreenFirst) {
		if mosaic, ok := findMosaic(m, s.Levels[0]); ok {
			s.Arrangement = mosaic
		}
	}
	format2.Plan(s)
	return s, s.Planes(m), nil
}
