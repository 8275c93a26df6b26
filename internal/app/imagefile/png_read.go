package imagefile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/klauspost/compress/zlib"

	"github.com/parallax/parallax/raster"
)

// decodePNG stands in for image/png, which widens pixels to four channels, and so
// would need a second copy of the samples, and does not tell what it left unread.
func decodePNG(data []byte, a *account) (*raster.Image, error) {
	h, err := readPNGHeader(wholeFile(data))
	if err != nil {
		return nil, err
	}
	samples, err := scanPNG(data, a != nil)
	if err != nil {
		return nil, err
	}
	if err := checkCapacity(&h.outline, h.depth*h.channels(), samples.size*deflateRatio); err != nil {
		return nil, err
	}
	m, err := h.inflate(bufio.NewReaderSize(&idatReader{chunks: data[samples.at:samples.end()]}, 1<<16), a != nil)
	if err != nil && !errors.Is(err, ErrUnsupported) {
		return nil, damaged("damaged PNG: %w", err)
	} else if err != nil || a == nil {
		return m, err
	}
	l := cut(data, samples).loosen()
	copy(l.kept, appendPNGSize(nil, m, h.depth, h.colorType)) // not interlaced
	if len(l.kept) > pngSizeEnd+len(pngEnd) {
		a.layout = l
	}
	return m, nil
}

// scanPNG checks the chunks, and returns the span of the IDATs. If whole is set, the others must bear being kept.
func scanPNG(data []byte, whole bool) (samples span, err error) {
	var refusal error
	for c, err := range chunks(wholeFile(data)) {
		if err != nil {
			return samples, damaged("the PNG file is cut short")
		}
		if sum := c.end() - 4; crc32.ChecksumIEEE(data[c.at+4:sum]) != binary.BigEndian.Uint32(data[sum:]) {
			return samples, damaged("damaged PNG: chunk %q has a wrong checksum", c.name)
		}
		switch {
		case c.name == "IDAT" && samples.size == 0:
			samples = c.span
		case c.name == "IDAT" && c.at == samples.end():
			samples.size += c.size
		case !survivesCompression(c.name) && !isAncillary(c.name):
			return samples, unsupported("the PNG file has an unknown critical chunk, %q", c.name)
		case refusal != nil || !whole:
		case c.name == "IDAT":
			refusal = unsupported("the PNG file has more image data after other chunks")
		case c.name == "acTL":
			refusal = unsupported("the PNG file is animated; save each frame in its own file")
		case c.name == "IEND" && bytes.HasPrefix(data[c.end():], []byte(pngMagic)):
			refusal = unsupported("the PNG file holds more than one image; save each in its own file")
		case !survivesCompression(c.name):
			refusal = unsupported("the PNG file has a chunk, %q, that is marked unsafe to copy once its samples are compressed anew", c.name)
		}
	}
	if samples.size == 0 {
		return samples, damaged("damaged PNG: it has no image data")
	}
	return samples, refusal
}

// An idatReader joins the bodies of whole chunks.
type idatReader struct{ chunks, body []byte }

func (r *idatReader) Read(p []byte) (int, error) {
	for len(r.body) == 0 {
		if len(r.chunks) == 0 {
			return 0, io.EOF
		}
		r.body = r.chunks[chunkHead:][:binary.BigEndian.Uint32(r.chunks)]
		r.chunks = r.chunks[chunkFrame+len(r.body):]
	}
	n := copy(p, r.body)
	r.body = r.body[n:]
	return n, nil
}

// A pass is the pixels from (x, y) at steps of dx and dy.
type pass struct{ x, y, dx, dy int }

var adam7 = []pass{{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4}, {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}}

// inflate reads the samples. If whole is set, the compressed data must hold nothing else.
func (h *pngHeader) inflate(compressed *bufio.Reader, whole bool) (*raster.Image, error) {
	z, err := zlib.NewReader(compressed)
	if err != nil {
		return nil, err
	}
	m := raster.New(h.outline.Width, h.outline.Height, h.outline.Channels, h.outline.MaxVal)
	passes := []pass{{0, 0, 1, 1}}
	if h.interlaced {
		passes = adam7
	}
	for _, p := range passes {
		if err := h.readPass(m, p, z); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, errors.New("its image data ends before the last row")
		} else if err != nil {
			return nil, err
		}
	}
	if m.Palette = h.outline.Palette; m.Palette != nil {
		extendPalette(m, int(slices.Max(m.Pix))+1)
	}
	extra, err := io.Copy(io.Discard, io.LimitReader(z, 1)) // on to the checksum
	if _, end := compressed.ReadByte(); err == nil && whole && (extra > 0 || end == nil) {
		err = unsupported("the PNG file's image data goes on after its last row")
	}
	return m, err
}

func (h *pngHeader) readPass(m *raster.Image, p pass, r io.Reader) error {
	width := (m.Width - p.x + p.dx - 1) / p.dx
	if width == 0 {
		return nil
	}
	size, pixelBytes := h.rowBytes(width), h.channels()*m.SampleBytes()
	row, above, filter := make([]byte, size), make([]byte, size), make([]byte, 1)
	var wide []byte
	if h.depth < 8 {
		wide = make([]byte, width)
	}
	inPlace := !h.interlaced && size == m.RowBytes() && h.depth >= 8
	for y := p.y; y < m.Height; y += p.dy {
		pix := m.Pix[y*m.RowBytes():][:m.RowBytes()]
		if inPlace {
			row = pix
		}
		if _, err := io.ReadFull(r, filter); err != nil {
			return err
		}
		if _, err := io.ReadFull(r, row); err != nil {
			return err
		}
		if !unfilter(filter[0], row, above, pixelBytes) {
			return fmt.Errorf("row %d has the unknown filter %d", y, filter[0])
		}
		if wide != nil {
			unpackRow(wide, row, h.depth)
			h.place(pix, wide, p)
		} else if !inPlace {
			h.place(pix, row, p)
		}
		row, above = above, row
	}
	return nil
}

// place spreads the samples of a pass over a row of the image, with the alpha that a colour key gives.
func (h *pngHeader) place(pix, samples []byte, p pass) {
	if !h.interlaced && h.key == nil {
		copy(pix, samples)
		return
	}
	size := h.outline.SampleBytes()
	stored, step := h.channels()*size, h.outline.Channels*size
	for at := p.x * step; len(samples) > 0; at, samples = at+p.dx*step, samples[stored:] {
		if copy(pix[at:], samples[:stored]); h.key != nil && !bytes.Equal(samples[:stored], h.key) {
			pix[at+stored], pix[at+step-1] = byte(h.outline.MaxVal), byte(h.outline.MaxVal)
		}
	}
}
