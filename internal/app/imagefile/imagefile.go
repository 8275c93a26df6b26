// Package imagefile reads and writes PNG, PNM, TIFF and BMP files.
//
// Decode takes a file only if each of its bytes is a sample or is carried in
// raster.Image.Metadata, from which Restore writes the file again. docs/files.md
// says what comes back, and specifies the metadata.
package imagefile

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/parallax/parallax/raster"
)

// A format is the code for one kind of file.
type format struct {
	outline func(file source) (*raster.Image, error)
	// decode reads the first image. Given an account, it also settles every other byte.
	decode func(data []byte, a *account) (*raster.Image, error)
	// restorer returns the way to put m back into its file, unless the two do not belong together.
	restorer func(m *raster.Image, l *layout) (encoder, error)
	// inventory lists what a file holds besides its samples.
	inventory func(l *layout) inventory
	// describe names a record for people.
	describe func(key uint32) string
}

// An encoder writes a file. It leaves write errors to Flush, which reports the first.
type encoder func(w *bufio.Writer) error

// An account is what a file holds besides its samples.
type account struct {
	layout *layout // nil if the samples alone give the file
	notes  []string
}

var formats = map[raster.Format]format{
	raster.PNG:  {outlinePNG, decodePNG, restorePNG, inventoryOfPNG, describeChunk},
	raster.PNM:  {outlinePNM, decodePNM, restorePNM, inventoryOfPNM, func(uint32) string { return "comments" }},
	raster.TIFF: {outlineTIFF, decodeTIFF, restoreTIFF, inventoryOfTIFF, describeTag},
	raster.BMP:  {outlineBMP, decodeBMP, restoreBMP, inventoryOfBMP, func(uint32) string { return "resolution" }},
}

// SniffBytes is how much of a file Sniff looks at.
const SniffBytes = 32

const lossyReason = "its pixels depend on the decoder, so a stream that relies on them could become unreadable; convert it to PNG once and keep that"

// Sniff names the format of the file that starts with prefix. It returns
// ErrNotImage, or another error for a kind of image that is refused.
func Sniff(prefix []byte) (raster.Format, error) {
	starts := func(magic string) bool { return bytes.HasPrefix(prefix, []byte(magic)) }
	switch {
	case len(prefix) == 0:
		return raster.Unknown, fmt.Errorf("%w: the file is empty", ErrNotImage)
	case starts(pngMagic):
		return raster.PNG, nil
	case isPNM(prefix):
		return raster.PNM, nil
	case starts("II*\x00"), starts("MM\x00*"):
		return raster.TIFF, nil
	case isBMP(prefix):
		return raster.BMP, nil
	case starts(jpegSignature):
		return raster.Unknown, unsupported("JPEG is refused: %s", lossyReason)
	case starts("II+\x00"), starts("MM\x00+"):
		return raster.Unknown, unsupported("BigTIFF is not supported; save it as ordinary TIFF or PNG")
	case starts("\x89PNG"):
		return raster.Unknown, damaged("damaged PNG: its signature was changed, as by a transfer in text mode")
	}
	return raster.Unknown, ErrNotImage
}

// Decode parses a whole file, whose content decides the format, for packing. The
// image may share memory with data. Notes say how doubtful samples were read.
// An error is ErrNotImage, ErrUnsupported or ErrDamaged.
func Decode(data []byte) (m *raster.Image, notes []string, err error) {
	var a account
	if m, err = decodeFirst(data, &a); err != nil {
		return nil, nil, err
	}
	if a.layout != nil {
		if _, err := formats[m.Format].restorer(m, a.layout); err != nil {
			return nil, nil, unsupported("the file could not be put together again: %v", err)
		}
	}
	if m.Metadata, err = newMetadata(a.layout); err != nil {
		return nil, nil, err
	}
	return m, a.notes, nil
}

// DecodeSamples returns the first image of a file, without metadata. It is for
// references and for matching, so it also reads files that cannot be packed whole.
// Where Decode succeeds, the samples are the same.
func DecodeSamples(data []byte) (*raster.Image, error) { return decodeFirst(data, nil) }

func decodeFirst(data []byte, a *account) (*raster.Image, error) {
	kind, err := Sniff(data)
	if err != nil {
		return nil, err
	}
	m, err := formats[kind].decode(data, a)
	if err != nil {
		return nil, err
	}
	m.Format = kind
	return m, nil
}

// Read is Decode for the file at a path.
func Read(path string) (*raster.Image, error) {
	return readFile(path, func(data []byte) (*raster.Image, error) {
		m, _, err := Decode(data)
		return m, err
	})
}

// ReadSamples is DecodeSamples for the file at a path.
func ReadSamples(path string) (*raster.Image, error) { return readFile(path, DecodeSamples) }

func readFile(path string, decode func([]byte) (*raster.Image, error)) (*raster.Image, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Outline returns a file's first image without Pix or Metadata, from its header
// alone. A 32-bit BMP counts as four channels, even if Decode finds three.
func Outline(file io.ReaderAt, size int64) (*raster.Image, error) {
	from := storedFile{file, size}
	prefix, err := from.slice(0, min(size, SniffBytes))
	if err != nil {
		return nil, err
	}
	kind, err := Sniff(prefix)
	if err != nil {
		return nil, err
	}
	m, err := formats[kind].outline(from)
	if err != nil {
		return nil, err
	}
	m.Format = kind
	return m, nil
}

// checkCapacity refuses, before any allocation, a header that claims more than a file's bytes can expand to.
func checkCapacity(m *raster.Image, bitsPerPixel int, capacity int64) error {
	if int64(m.Width)*int64(m.Height)*int64(bitsPerPixel)/8 > capacity {
		return damaged("the file is cut short: it is too small to hold %dx%d pixels", m.Width, m.Height)
	}
	return nil
}

// checkUndescribed refuses bytes that no header describes if they could be further
// frames, which the stream would hold unpacked and no reader of it would see.
func checkUndescribed(data []byte, frameBytes int64) error {
	const leastFrame = 256 // padding alone can outweigh a tiny image
	if int64(len(data)) >= max(frameBytes, leastFrame) && !isZero(data) {
		return unsupported("the file holds %d bytes besides its image, enough for more images, as in a stack; save each in its own file", len(data))
	}
	return nil
}

func isZero(b []byte) bool { return len(bytes.TrimLeft(b, "\x00")) == 0 }
