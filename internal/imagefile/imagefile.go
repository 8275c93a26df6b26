// Package imagefile reads and writes PNG, PNM, TIFF and BMP files, sample for sample.
//
// Whatever else a file holds travels in raster.Image.Metadata and returns to a
// file of the same format. What cannot be carried is named in notes.
package imagefile

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/parallax/parallax/raster"
)

// SniffBytes is how much of a file Sniff looks at.
const SniffBytes = 32

const lossyReason = "its pixels depend on the decoder, so a stream that relies on them could become unreadable; convert it to PNG once and keep that"

// Sniff names the format of the file that starts with prefix. It returns
// ErrNotImage, or another error for a kind of image that is refused.
func Sniff(prefix []byte) (raster.Format, error) {
	at := func(offset int, magic string) bool {
		return len(prefix) >= offset && bytes.HasPrefix(prefix[offset:], []byte(magic))
	}
	switch {
	case at(0, pngMagic):
		return raster.PNG, nil
	case isPNM(prefix):
		return raster.PNM, nil
	case at(0, "II*\x00"), at(0, "MM\x00*"):
		return raster.TIFF, nil
	case isBMP(prefix):
		return raster.BMP, nil
	case at(0, "\xff\xd8\xff"):
		return raster.Unknown, unsupported("JPEG is refused: %s", lossyReason)
	case at(0, "II+\x00"), at(0, "MM\x00+"):
		return raster.Unknown, unsupported("BigTIFF is not supported; save it as ordinary TIFF or PNG")
	case at(0, "\x89PNG"):
		return raster.Unknown, damaged("damaged PNG: its signature was changed, as by a transfer in text mode")
	}
	return raster.Unknown, ErrNotImage
}

// Decode parses a file, whose content decides the format. The image may share
// memory with data. Notes name anything in the file that the image lacks.
func Decode(data []byte) (m *raster.Image, notes []string, err error) {
	if len(data) == 0 {
		return nil, nil, fmt.Errorf("%w: the file is empty", ErrNotImage)
	}
	format, err := Sniff(data)
	if err != nil {
		return nil, nil, err
	}
	var extra extras
	if m, err = formats[format].decode(data, &extra); err != nil {
		return nil, nil, err
	}
	m.Format, m.Metadata = format, extra.metadata
	return m, extra.notes, nil
}

// Read is Decode for the file at a path.
func Read(path string) (*raster.Image, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m, _, err := Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// DecodeSamples returns the first image of a file, without metadata. It is for
// references and for matching, so it also reads files that cannot be packed whole.
// Where Decode succeeds, the samples are the same.
func DecodeSamples(data []byte) (*raster.Image, error) {
	m, _, err := Decode(data)
	if err == nil {
		m.Metadata = nil
	}
	return m, err
}

// ReadSamples is DecodeSamples for the file at a path.
func ReadSamples(path string) (*raster.Image, error) {
	m, err := Read(path)
	if err == nil {
		m.Metadata = nil
	}
	return m, err
}

// Outline returns the Width, Height, Channels, MaxVal and Format of a file's first
// image, from its header alone. A 32-bit BMP counts as four channels, even if Decode finds three.
func Outline(file io.ReaderAt, size int64) (*raster.Image, error) {
	data, err := io.ReadAll(io.NewSectionReader(file, 0, size))
	if err != nil {
		return nil, err
	}
	m, err := DecodeSamples(data)
	if err == nil {
		m.Pix = nil
	}
	return m, err
}

// A format is the code for one kind of file.
type format struct {
	name   string
	decode func(data []byte, extra *extras) (*raster.Image, error)
	// describe names a metadata record for people.
	describe func(key uint32) string
}

var formats = map[raster.Format]format{
	raster.PNG:  {"PNG", decodePNG, describeChunk},
	raster.PNM:  {"PNM", decodePNM, func(uint32) string { return "comments" }},
	raster.TIFF: {"TIFF", decodeTIFF, describeTag},
	raster.BMP:  {"BMP", decodeBMP, func(uint32) string { return "resolution" }},
}

// checkClaim refuses, before any allocation, a header that claims more than the
// limits allow, or more than a file's bytes can expand to.
func checkClaim(width, height, bitsPerPixel int, capacity int64) error {
	if err := checkSize(width, height); err != nil {
		return err
	}
	if int64(width)*int64(height)*int64(bitsPerPixel)/8 > capacity {
		return damaged("the file is cut short: it is too small to hold %dx%d pixels", width, height)
	}
	return nil
}

// deflateRatio is the most that deflate can expand its input.
const deflateRatio = 1032
