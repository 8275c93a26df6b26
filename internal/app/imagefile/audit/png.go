// Package audit tells whether two image files differ only in how their samples are compressed.
//
// It is the second opinion before an original is deleted. So it shares no code with
// the readers and writers of package imagefile, and decodes with other libraries where there are any.
package audit

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"image/png"
	"io"
	"slices"

	"github.com/zeebo/xxh3"
)

var errSamples = errors.New("the samples differ")

const signatureSize, headerSize = 8, 25

// A pngFile is every byte of a file, in parts.
type pngFile struct {
	header        []byte   // the signature and IHDR
	before, after [][]byte // the other chunks, around the IDATs
	data          [][]byte
	trailer       []byte
}

func chunkType(chunk []byte) string { return string(chunk[4:8]) }
func chunkBody(chunk []byte) []byte { return chunk[8 : len(chunk)-4] }

func splitPNG(file []byte) (*pngFile, error) {
	if len(file) < signatureSize+headerSize {
		return nil, io.ErrUnexpectedEOF
	}
	p := &pngFile{header: file[:signatureSize+headerSize]}
	for p.trailer = file[len(p.header):]; len(p.after) == 0 || chunkType(p.after[len(p.after)-1]) != "IEND"; {
		if len(p.trailer) < 12 || int64(binary.BigEndian.Uint32(p.trailer)) > int64(len(p.trailer)-12) {
			return nil, io.ErrUnexpectedEOF
		}
		chunk := p.trailer[:12+int(binary.BigEndian.Uint32(p.trailer))]
		switch p.trailer = p.trailer[len(chunk):]; {
		case chunkType(chunk) == "IDAT" && len(p.after) == 0:
			p.data = append(p.data, chunk)
		case len(p.data) == 0:
			p.before = append(p.before, chunk)
		default:
			p.after = append(p.after, chunk)
		}
	}
	return p, nil
}

// The header holds the size up to sizeEnd, then the depth, the colour type and three methods, of which interlacing is the last.
const sizeEnd, depthAt, colorTypeAt, interlaceAt = 24, 24, 25, 28

// PNG returns nil if two files have the same samples, and the same bytes outside their IDAT chunks but for interlacing.
func PNG(original, restored []byte) error {
	return comparePNG(original, restored, func(a, b *pngFile) error {
		switch {
		case !bytes.Equal(a.header[:interlaceAt], b.header[:interlaceAt]):
			return errSamples
		case !slices.EqualFunc(a.before, b.before, bytes.Equal) || !slices.EqualFunc(a.after, b.after, bytes.Equal):
			return errors.New("the restored file would have other chunks")
		case !bytes.Equal(a.trailer, b.trailer):
			return errors.New("the restored file would have other bytes after its end")
		}
		return nil
	})
}

// PNGSamples returns nil if two files have the same samples or palette indices, and their IDAT chunks hold nothing else.
func PNGSamples(original, restored []byte) error {
	return comparePNG(original, restored, func(a, b *pngFile) error {
		if !bytes.Equal(a.header[:sizeEnd], b.header[:sizeEnd]) {
			return errSamples
		}
		return nil
	})
}

func comparePNG(original, restored []byte, compareRest func(a, b *pngFile) error) error {
	a, err := splitPNG(original)
	if err != nil {
		return fmt.Errorf("the original is not a whole PNG file: %w", err)
	}
	b, err := splitPNG(restored)
	if err != nil {
		return fmt.Errorf("the restored file is not a whole PNG file: %w", err)
	}
	if err := compareRest(a, b); err != nil {
		return err
	}
	want, err := a.samples()
	if err != nil {
		return fmt.Errorf("reading the original: %w", err)
	}
	got, err := b.samples()
	if err != nil {
		return fmt.Errorf("reading the restored file: %w", err)
	}
	if got != want {
		return errSamples
	}
	return a.checkSpent()
}

// samples returns a hash of what image/png decodes, so that only one image is held at a time.
// That package sees no chunk that it would apply or might refuse.
func (p *pngFile) samples() (sum xxh3.Uint128, err error) {
	const paletted = 3
	parts := [][]byte{p.header}
	if p.header[colorTypeAt] == paletted {
		parts = append(parts, newChunk("PLTE", make([]byte, 3<<min(p.header[depthAt], 8))))
	}
	m, err := png.Decode(join(append(append(parts, p.data...), newChunk("IEND", nil))))
	switch m := m.(type) {
	case *image.Gray:
		sum = xxh3.Hash128(m.Pix)
	case *image.Gray16:
		sum = xxh3.Hash128(m.Pix)
	case *image.Paletted:
		sum = xxh3.Hash128(m.Pix)
	case *image.RGBA:
		sum = xxh3.Hash128(m.Pix)
	case *image.RGBA64:
		sum = xxh3.Hash128(m.Pix)
	case *image.NRGBA:
		sum = xxh3.Hash128(m.Pix)
	case *image.NRGBA64:
		sum = xxh3.Hash128(m.Pix)
	default:
		err = cmp.Or(err, errors.New("it gives no samples"))
	}
	return sum, err
}

// checkSpent looks for bytes after the compressed samples, which image/png passes over.
func (p *pngFile) checkSpent() error {
	var bodies [][]byte
	for _, chunk := range p.data {
		bodies = append(bodies, chunkBody(chunk))
	}
	code := bufio.NewReader(join(bodies))
	z, err := zlib.NewReader(code)
	if err == nil {
		_, err = io.Copy(io.Discard, z)
	}
	if _, end := code.ReadByte(); err == nil && end == nil {
		return errors.New("the original's image data goes on after its last row")
	}
	return err
}

func newChunk(name string, body []byte) []byte {
	chunk := slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(body))), []byte(name), body)
	return binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))
}

func join(parts [][]byte) io.Reader {
	readers := make([]io.Reader, len(parts))
	for i, part := range parts {
		readers[i] = bytes.NewReader(part)
	}
	return io.MultiReader(readers...)
}
