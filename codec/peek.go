package codec

import (
	"errors"
	"io"

	"github.com/parallax/parallax/internal/core/format1"
	"github.com/parallax/parallax/internal/core/format2"
	"github.com/parallax/parallax/internal/core/stream"
)

// PeekInfo describes a stream of the given size from its start alone. It suits a survey
// of many files: unlike ReadInfo, it leaves Layers empty and does not notice damage further on.
func PeekInfo(r io.ReaderAt, size int64) (*Info, error) {
	var s stream.Stream
	for n := int64(4096); ; n *= 8 {
		head := make([]byte, min(n, size, maxStreamBytes))
		if _, err := io.ReadFull(io.NewSectionReader(r, 0, size), head); err != nil {
			return nil, err
		}
		switch err := parseHead(&s, head); {
		case err == nil:
			s.Size = int(size)
			return new(Info).describe(&s), nil
		case errors.Is(err, ErrLimit), errors.Is(err, ErrNewer): // only the checksum tells these from damage
			return ReadInfo(io.NewSectionReader(r, 0, size))
		case !errors.Is(err, stream.ErrCut) || int64(len(head)) < n:
			return nil, err
		}
	}
}

func parseHead(s *stream.Stream, b []byte) error {
	version, err := versionOf(b)
	if err != nil {
		return err
	}
	r := stream.NewReader(b)
	if version == 1 {
		format1.ReadHead(&r, s)
	} else {
		format2.ReadHead(&r, s)
	}
	return r.Err()
}
