package imagefile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image/png"
	"math"

	"github.com/parallax/parallax/raster"
)

const pngMagic = "\x89PNG\r\n\x1a\n"

// PNG's colour types are sums of these.
const (
	pngPalette = 1
	pngColor   = 2
	pngAlpha   = 4
)

func chunkKey(name string) uint32 { return binary.BigEndian.Uint32([]byte(name)) }

func chunkName(key uint32) string { return string(binary.BigEndian.AppendUint32(nil, key)) }

func describeChunk(key uint32) string {
	switch name := chunkName(key); name {
	case "gAMA":
		return "gamma"
	case "iCCP":
		return "ICC profile"
	case "sRGB", "cHRM", "cICP", "mDCV", "cLLI":
		return "colour space"
	case "eXIf":
		return "Exif data (with any orientation)"
	case "sBIT":
		return "significant bits"
	case "pHYs":
		return "resolution"
	case "bKGD":
		return "background colour"
	case "tRNS":
		return "colour key"
	case "tEXt", "zTXt", "iTXt":
		return "text"
	case "tIME":
		return "time"
	default:
		return fmt.Sprintf("chunk %q", name)
	}
}

type pngHeader struct{ width, height, depth, colorType int }

func (h pngHeader) channels() int {
	if h.colorType&pngPalette != 0 {
		return 1
	}
	return 1 + h.colorType&pngColor + h.colorType&pngAlpha/pngAlpha
}

// scanPNG walks the chunks, which image/png does not show, and carries the ancillary ones.
func scanPNG(data []byte, extra *extras) (h pngHeader, err error) {
	var compressed int64
	for rest := data[len(pngMagic):]; ; {
		if len(rest) < 12 || int64(binary.BigEndian.Uint32(rest)) > int64(len(rest)-12) {
			return h, damaged("the PNG file is cut short")
		}
		name, body := string(rest[4:8]), rest[8:][:binary.BigEndian.Uint32(rest)]
		rest = rest[12+len(body):]
		switch {
		case name == "IHDR" && len(body) == 13 && h.depth == 0:
			side := func(b []byte) int { return int(min(binary.BigEndian.Uint32(b), math.MaxInt32)) }
			h = pngHeader{side(body), side(body[4:]), int(body[8]), int(body[9])}
		case h.depth == 0:
			return h, damaged("damaged PNG: it does not start with a valid header")
		case name == "IDAT":
			compressed += int64(len(body))
		case name == "IEND":
			if len(bytes.Trim(rest, "\x00"+pnmSpace)) > 0 {
				extra.note("not kept: %d bytes that follow the end of the PNG data", len(rest))
			}
			return h, checkClaim(h.width, h.height, h.depth*h.channels(), compressed*deflateRatio)
		case name == "acTL":
			return h, unsupported("the PNG file is animated; save each frame in its own file")
		case (name == "PLTE" || name == "tRNS") && h.colorType&pngPalette != 0: // both are in the image's palette
		case name == "PLTE" || isAncillary(name):
			extra.carry(chunkKey(name), body, describeChunk(chunkKey(name)))
		default:
			return h, unsupported("the PNG file has an unknown critical chunk, %q", name)
		}
	}
}

func isAncillary(name string) bool { return 'a' <= name[0] && name[0] <= 'z' }

func decodePNG(data []byte, extra *extras) (*raster.Image, error) {
	h, err := scanPNG(data, extra)
	if err != nil {
		return nil, err
	}
	decoded, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, damaged("damaged PNG: %w", err)
	}
	m, err := raster.FromImage(decoded)
	if err != nil || h.colorType&pngColor != 0 {
		return m, err
	}
	// Undo the widening of gray images that image/png does.
	if m.Channels == 4 {
		m = m.Select(0, 3)
	}
	if h.depth < 8 {
		m.MaxVal = 1<<h.depth - 1
		for i := range m.Pix {
			m.Pix[i] >>= 8 - h.depth
		}
	}
	return m, nil
}
