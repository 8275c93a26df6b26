package codec

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"

	"github.com/parallax/parallax/internal/core/format1"
	"github.com/parallax/parallax/internal/core/format2"
	"github.com/parallax/parallax/internal/core/stream"
	"github.com/parallax/parallax/raster"
)

const (
	// Version is the stream format that this release writes, and the latest that it reads.
	Version = format2.Version
	// MaxMetadata bounds raster.Image.Metadata.
	MaxMetadata = stream.MaxMetadata

	// maxStreamBytes is above the complete stream of the largest image.
	maxStreamBytes = 9*raster.MaxPixels + MaxMetadata
)

// IsStream reports whether a file that starts with these bytes, four or more, is a stream.
func IsStream(prefix []byte) bool { return bytes.HasPrefix(prefix, []byte(stream.Magic)) }

// An input is a stream and the bytes that it refers to.
type input struct {
	stream.Stream
	bytes   bytes.Buffer
	limited io.LimitedReader
}

func (in *input) read(r io.Reader) error {
	defer func() { in.limited.R = nil }()
	in.bytes.Reset()
	// Look at the magic number first, so that another kind of file is not read to its end.
	in.limited = io.LimitedReader{R: r, N: int64(len(stream.Magic))}
	_, err := in.bytes.ReadFrom(&in.limited)
	if err == nil && IsStream(in.bytes.Bytes()) {
		in.limited.N = maxStreamBytes
		in.bytes.Grow(int(min(sizeOf(r), maxStreamBytes)) + bytes.MinRead)
		_, err = in.bytes.ReadFrom(&in.limited)
	}
	if err != nil {
		return err
	}
	return parse(&in.Stream, in.bytes.Bytes())
}

// sizeOf returns about how much a reader holds, or 0 if it does not say.
func sizeOf(r io.Reader) int64 {
	switch r := r.(type) {
	case interface{ Len() int }:
		return int64(r.Len())
	case fs.File:
		if info, err := r.Stat(); err == nil {
			return max(info.Size(), 0)
		}
	}
	return 0
}

func parse(s *stream.Stream, b []byte) error {
	switch version, err := versionOf(b); {
	case err != nil:
		return err
	case version == 1:
		return format1.Parse(s, b)
	default:
		return format2.Parse(s, b)
	}
}

// parseHeader reads what a camera sends.
func parseHeader(header []byte) (*stream.Stream, error) {
	switch version, err := versionOf(header); {
	case err != nil:
		return nil, err
	case version < Version:
		return nil, fmt.Errorf("the camera runs an older Parallax, which sends format %d: upgrade it", version)
	}
	s := new(stream.Stream)
	return s, format2.ParseHeader(s, header)
}

func versionOf(b []byte) (int, error) {
	r := stream.NewReader(b)
	version := r.Version()
	if version > Version {
		return 0, fmt.Errorf("%w: it has format %d, and this release reads up to %d", ErrNewer, version, Version)
	}
	return version, r.Err()
}
