package imagefile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"image/color"
	"math"
	"slices"

	"github.com/parallax/parallax/raster"
)

// A bmpHeader is BITMAPFILEHEADER and BITMAPINFOHEADER.
type bmpHeader struct {
	Magic                       [2]byte
	FileSize, _, Offset         uint32
	InfoSize                    uint32
	Width, Height               int32 // a negative height puts the top row first
	Planes, Depth               uint16
	Compression, ImageSize      uint32
	Density                     [8]byte
	Colors, ImportantColorCount uint32
}

// A bmpColorSpace is what BITMAPV4HEADER adds.
type bmpColorSpace struct {
	Masks       [4]uint32
	Kind        [4]byte
	Calibration [48]byte
}

const (
	bmpFileSize, bmpInfoSize, bmpV4Size = 14, 40, 108
	bmpBitFields                        = 3
	bmpSRGB, bmpSystemColors            = "BGRs", " niW"
)

// bmpMasks are those of a pixel whose bytes are blue, green, red and alpha.
var bmpMasks = [4]uint32{0xff0000, 0xff00, 0xff, 0xff000000}

func isBMP(prefix []byte) bool {
	return len(prefix) >= 18 && string(prefix[:2]) == "BM" &&
		slices.Contains([]uint32{12, 40, 52, 56, 64, 108, 124}, binary.LittleEndian.Uint32(prefix[14:]))
}

// A bmpFile is what a file's headers say. x/image/bmp is not used, because it widens
// pixels, which costs a second copy, and takes only files with nothing between the parts.
type bmpFile struct {
	grid
	header     bmpHeader
	space      bmpColorSpace
	headersEnd int64 // after the palette
	// undeclared is set if pixels have a fourth byte that the header does not describe.
	undeclared bool
}

var errBMPKind = unsupported("this kind of BMP is not supported (only uncompressed Windows files of 1 to 8, 24 or 32 bits a pixel are); save it as PNG")

func readBMP(file source) (*bmpFile, error) {
	b := &bmpFile{}
	if err := b.readHeaders(file); err != nil {
		return nil, err
	}
	h := &b.header
	standard := h.Compression == 0 || h.Compression == bmpBitFields &&
		(b.space.Masks == bmpMasks || h.Depth == 32 && [3]uint32(b.space.Masks[:]) == [3]uint32(bmpMasks[:]) && b.space.Masks[3] == 0)
	if !standard || h.Planes != 1 || !slices.Contains([]uint16{1, 2, 4, 8, 24, 32}, h.Depth) || h.Depth <= 8 && h.Colors > 1<<h.Depth {
		return nil, errBMPKind
	}
	height := int(min(max(int64(h.Height), -int64(h.Height)), math.MaxInt32))
	m := raster.Image{Width: int(h.Width), Height: height, Channels: max(int(h.Depth)/8, 1), MaxVal: 255}
	if err := checkSize(m.Width, m.Height); err != nil {
		return nil, err
	}
	if h.Depth <= 8 {
		colors := int64(h.Colors)
		if colors == 0 {
			colors = 1 << h.Depth
		}
		table, err := file.slice(b.headersEnd, 4*colors)
		if err != nil {
			return nil, err
		}
		for bgr := range slices.Chunk(table, 4) {
			m.Palette = append(m.Palette, opaque(bgr[2], bgr[1], bgr[0]))
		}
		if b.headersEnd += 4 * colors; slices.Equal(m.Palette, grayPalette()) { // BMP has no other way to say gray
			m.Palette = nil
		}
	}
	if int64(h.Offset) < b.headersEnd {
		return nil, unsupported("the BMP file's pixels start inside its headers")
	}
	b.grid = newBMPGrid(m, h)
	b.undeclared = h.Depth == 32 && (h.Compression != bmpBitFields || b.space.Masks[3] == 0)
	return b, nil
}

func (b *bmpFile) readHeaders(file source) error {
	start, err := file.slice(0, bmpFileSize+4)
	if err != nil {
		return err
	}
	size := int64(binary.LittleEndian.Uint32(start[bmpFileSize:]))
	if !isBMP(start) || size == 12 || size == 64 { // OS/2's
		return errBMPKind
	}
	b.headersEnd = bmpFileSize + size
	headers, err := file.slice(0, b.headersEnd)
	if err != nil {
		return err
	}
	n, _ := binary.Decode(headers, binary.LittleEndian, &b.header) // it is long enough
	if size == bmpInfoSize && b.header.Compression == bmpBitFields {
		b.headersEnd += 12 // three masks
		if headers, err = file.slice(0, b.headersEnd); err != nil {
			return err
		}
	}
	_, err = binary.Decode(slices.Concat(headers[n:], make([]byte, bmpV4Size)), binary.LittleEndian, &b.space)
	return err
}

func newBMPGrid(m raster.Image, h *bmpHeader) grid {
	g := newGrid(m, min(int(h.Depth), 8))
	g.stride, g.blueFirst, g.bottomUp = (g.stride+3)&^3, h.Depth > 8, h.Height > 0
	return g
}

func outlineBMP(file source) (*raster.Image, error) {
	b, err := readBMP(file)
	if err != nil {
		return nil, err
	}
	return &b.outline, nil
}

func decodeBMP(data []byte, a *account) (*raster.Image, error) {
	b, err := readBMP(wholeFile(data))
	if err != nil {
		return nil, err
	}
	samples := span{int64(b.header.Offset), b.blockBytes(0)}
	rows, err := wholeFile(data).slice(samples.at, samples.size)
	if err != nil {
		return nil, err
	}
	if b.undeclared && !usesFourthByte(rows) {
		b.outline.Channels = 3
	}
	m := b.newImage()
	b.keepSlack = a != nil
	if err := b.read(m, 0, bytes.NewReader(rows)); err != nil {
		return nil, err
	}
	if err := m.Validate(); err != nil {
		return nil, unsupported("in the BMP file, %w", err)
	}
	if a == nil {
		return m, nil
	}
	a.layout = cut(data, samples)
	if a.layout.slack = b.slack; b.undeclared && !m.IsOpaque() {
		a.notes = []string{"the fourth byte of each pixel, which the BMP header does not describe, is kept as alpha"}
	}
	if b.hasColorSpace() { // a profile follows the pixels
		return m, nil
	}
	return m, checkUndescribed(data[samples.end():], samples.size)
}

// usesFourthByte settles a byte that the header does not describe. Some programs
// keep alpha there, and the others leave it zero.
func usesFourthByte(rows []byte) bool {
	for i := 3; i < len(rows); i += 4 {
		if rows[i] != 0 {
			return true
		}
	}
	return false
}

func (b *bmpFile) hasColorSpace() bool {
	kind := string(b.space.Kind[:])
	return kind != bmpSRGB && kind != bmpSystemColors && b.space != bmpColorSpace{Masks: b.space.Masks}
}

func grayPalette() []color.NRGBA {
	palette := make([]color.NRGBA, 256)
	for i := range palette {
		palette[i] = opaque(byte(i), byte(i), byte(i))
	}
	return palette
}

// encodeBMP writes a new file. It stands in for x/image/bmp, which does not declare alpha in the header.
func encodeBMP(w *bufio.Writer, m *raster.Image) error {
	h := bmpHeader{Magic: [2]byte{'B', 'M'}, InfoSize: bmpInfoSize, Width: int32(m.Width), Height: int32(m.Height), Planes: 1, Depth: uint16(8 * m.Channels)}
	copy(h.Density[:], findRecord(m.Metadata, keyDensity))
	var tail []byte
	switch m.Channels {
	case 1:
		palette := m.Palette
		if len(palette) == 0 {
			palette = grayPalette()
		}
		for _, c := range palette {
			tail = append(tail, c.B, c.G, c.R, 0)
		}
		h.Colors = uint32(len(palette))
	case 4:
		h.InfoSize, h.Compression = bmpV4Size, bmpBitFields
		space := bmpColorSpace{Masks: bmpMasks, Kind: [4]byte([]byte(bmpSRGB))}
		tail, _ = binary.Append(nil, binary.LittleEndian, space) // only a type without a fixed size fails
	}
	g := newBMPGrid(*m, &h)
	h.Offset, h.ImageSize = uint32(bmpFileSize+bmpInfoSize+len(tail)), uint32(g.blockBytes(0))
	h.FileSize = h.Offset + h.ImageSize
	head, _ := binary.Append(nil, binary.LittleEndian, h)
	put(w, head, tail)
	return g.write(w, m, 0)
}

func restoreBMP(m *raster.Image, l *layout) (encoder, error) {
	b, err := readBMP(l)
	if err != nil || len(l.holes) != 1 || l.holes[0].at != int64(b.header.Offset) {
		return nil, errBadMetadata
	}
	if b.undeclared && m.Channels == 3 {
		b.outline.Channels = 3
	}
	if err := checkFit(m, &b.outline, b.depth); err != nil {
		return nil, err
	}
	return func(w *bufio.Writer) error {
		g := b.grid
		g.slack = l.slack
		put(w, l.piece(0))
		err := g.write(w, m, 0)
		put(w, l.piece(1))
		return err
	}, nil
}

func inventoryOfBMP(l *layout) (v inventory) {
	b, err := readBMP(l)
	if err != nil {
		return v
	}
	if b.header.Density != [8]byte{} {
		v.add(keyDensity, b.header.Density[:])
	}
	if b.hasColorSpace() {
		v.addOther("colour profile, gamma or calibration")
	} else if gap, _ := l.slice(b.headersEnd, int64(b.header.Offset)-b.headersEnd); !isZero(gap) {
		v.addOther("bytes before the pixels")
	}
	v.addTrailer(l.piece(len(l.holes)))
	return v
}
