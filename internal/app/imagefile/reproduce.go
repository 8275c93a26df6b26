package imagefile

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/parallax/parallax/internal/app/imagefile/audit"
	"github.com/parallax/parallax/raster"
)

var (
	errOtherSamples = errors.New("the samples differ")
	errOtherFormat  = errors.New("the stream was made from a file of another format")
)

// Reproduces returns nil if the file original is safe to delete: Restore(m) gives
// it again, byte for byte or, for PNG and compressed TIFF, but for how the samples
// are compressed. Otherwise it says what would be lost. The file's name takes no part.
//
// An image from a stream of format 1 passes if only the file's spelling changes.
// So this, and not a comparison of metadata, also tells whether a stream or a
// restored file that is there already is the right one.
//
// Decode accounts for every byte itself, so a camera need not call this. It is a
// second opinion, for pack and verify. It copies nothing for an uncompressed
// file. For the others it costs a compression and two decodes, and for PNG it holds
// an image at a time as image/png does, with colour widened to four channels.
func Reproduces(original []byte, m *raster.Image) error {
	if _, ok := openEnvelope(m.Metadata); !ok {
		err := recordsReproduce(original, m)
		if errors.Is(err, ErrUnsupported) && reproducesBytes(original, m) == nil { // format 1 wrote back files that Decode refuses
			return nil
		}
		return err
	}
	if kind, err := Sniff(original); err != nil {
		return err
	} else if kind != m.Format {
		return errOtherFormat
	}
	compare := audit.PNG
	if m.Format == raster.TIFF && isCompressedTIFF(original) {
		compare = audit.TIFF
	} else if m.Format != raster.PNG {
		return reproducesBytes(original, m)
	}
	restored, err := restoredFile(m)
	if err != nil || bytes.Equal(original, restored) {
		return err
	}
	return compare(original, restored)
}

func restoredFile(m *raster.Image) ([]byte, error) {
	out, err := Restore(m)
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	err = out.Encode(&file)
	return file.Bytes(), err
}

func reproducesBytes(original []byte, m *raster.Image) error {
	out, err := Restore(m)
	if err != nil {
		return err
	}
	c := comparer{want: original}
	if err := out.Encode(&c); err != nil {
		return err
	}
	if c.at < len(original) {
		return fmt.Errorf("the restored file would lack the last %d bytes", len(original)-c.at)
	}
	return nil
}

// A comparer is a writer that fails at the first byte that is not as wanted.
type comparer struct {
	want []byte
	at   int
}

func (c *comparer) Write(p []byte) (int, error) {
	rest := c.want[c.at:]
	if bytes.HasPrefix(rest, p) {
		c.at += len(p)
		return len(p), nil
	}
	n := 0
	for n < len(rest) && rest[n] == p[n] {
		n++
	}
	return n, fmt.Errorf("the restored file would differ from byte %d on", c.at+n)
}
