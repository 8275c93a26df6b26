package imagefile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"image/color"
	"slices"

	"golang.org/x/image/bmp"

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

func isBMP(prefix []byte) bool {
	return len(prefix) >= 18 && string(prefix[:2]) == "BM" &&
		slices.Contains([]uint32{12, 40, 52, 56, 64, 108, 124}, binary.LittleEndian.Uint32(prefix[14:]))
}

func decodeBMP(data []byte, extra *extras) (*raster.Image, error) {
	var h bmpHeader
	n, err := binary.Decode(data, binary.LittleEndian, &h)
	if err != nil {
		return nil, damaged("the BMP file is cut short")
	}
	config, err := bmp.DecodeConfig(bytes.NewReader(data))
	if errors.Is(err, bmp.ErrUnsupported) {
		return nil, unsupported("this kind of BMP is not supported (only uncompressed Windows files of 1 to 8, 24 or 32 bits a pixel are); save it as PNG")
	} else if err != nil {
		return nil, damaged("damaged BMP: %w", err)
	}
	if err := checkClaim(config.Width, config.Height, int(h.Depth), int64(len(data))); err != nil {
		return nil, err
	}
	decoded, err := bmp.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, damaged("damaged BMP: %w", err)
	}
	m, err := raster.FromImage(decoded)
	if err != nil {
		return nil, err
	}
	var space bmpColorSpace
	if _, err := binary.Decode(data[n:], binary.LittleEndian, &space); err == nil && h.InfoSize >= bmpV4Size {
		if kind := string(space.Kind[:]); kind != bmpSRGB && kind != bmpSystemColors && space != (bmpColorSpace{Masks: space.Masks}) {
			extra.note("not kept: the BMP file's colour profile, gamma or calibration")
		}
	}
	if h.Density != [8]byte{} {
		extra.carry(keyDensity, h.Density[:], "resolution")
	}
	if slices.Equal(m.Palette, grayPalette()) { // BMP has no other way to say gray
		m.Palette = nil
	}
	if h.Depth == 32 && (h.InfoSize == bmpInfoSize || h.Compression != bmpBitFields) {
		if m = withFourthByte(m, data[h.Offset:], h.Height > 0); m.Reduced().HasAlpha() {
			extra.note("the fourth byte of each pixel, which the BMP header does not describe, is kept as alpha")
		}
	}
	return m, nil
}

// withFourthByte settles a byte that the header does not describe. Some programs
// keep alpha there, and the others leave it zero.
func withFourthByte(m *raster.Image, rows []byte, bottomUp bool) *raster.Image {
	row, seen := m.RowBytes(), byte(0)
	for y := range m.Height {
		from := y
		if bottomUp {
			from = m.Height - 1 - y
		}
		for i := 3; i < row; i += 4 {
			m.Pix[y*row+i] = rows[from*row+i]
			seen |= rows[from*row+i]
		}
	}
	if seen == 0 {
		return m.Select(0, 1, 2)
	}
	return m
}

func grayPalette() []color.NRGBA {
	palette := make([]color.NRGBA, 256)
	for i := range palette {
		palette[i] = color.NRGBA{R: uint8(i), G: uint8(i), B: uint8(i), A: 255}
	}
	return palette
}

// encodeBMP stands in for x/image/bmp, which does not declare alpha in the header.
func encodeBMP(w *bufio.Writer, m *raster.Image) {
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
		space := bmpColorSpace{Masks: [4]uint32{0xff0000, 0xff00, 0xff, 0xff000000}, Kind: [4]byte([]byte(bmpSRGB))}
		tail, _ = binary.Append(nil, binary.LittleEndian, space) // only a type without a fixed size fails
	}
	row := m.RowBytes()
	line := make([]byte, (row+3)&^3)
	h.Offset, h.ImageSize = uint32(bmpFileSize+bmpInfoSize+len(tail)), uint32(len(line)*m.Height)
	h.FileSize = h.Offset + h.ImageSize
	head, _ := binary.Append(nil, binary.LittleEndian, h)
	put(w, head, tail)
	for y := m.Height - 1; y >= 0; y-- {
		copy(line, m.Pix[y*row:][:row])
		for i := 0; i < row && m.Channels >= 3; i += m.Channels {
			line[i], line[i+2] = line[i+2], line[i]
		}
		put(w, line)
	}
}
