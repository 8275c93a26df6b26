package imagefile

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"iter"
	"math"
	"slices"

	"github.com/parallax/parallax/raster"
)

const (
	pngMagic = "\x89PNG\r\n\x1a\n"
	pngEnd   = "\x00\x00\x00\x00IEND\xae\x42\x60\x82"
)

// PNG's colour types are sums of these.
const (
	pngPalette = 1
	pngColor   = 2
	pngAlpha   = 4
)

// A chunk's length and type come before its body, and its checksum after.
const chunkHead, chunkFrame = 8, 12

// A chunk is a span of a PNG file.
type chunk struct {
	span
	name string
}

func (c chunk) body(file source) ([]byte, error) {
	return file.slice(c.at+chunkHead, c.size-chunkFrame)
}

// chunks yields a file's chunks up to IEND, or ends with an error.
func chunks(file source) iter.Seq2[chunk, error] {
	return func(yield func(chunk, error) bool) {
		for c := (chunk{span: span{size: int64(len(pngMagic))}}); c.name != "IEND"; {
			head, err := file.slice(c.end(), chunkHead)
			if err == nil {
				c = chunk{span{c.end(), chunkFrame + int64(binary.BigEndian.Uint32(head))}, string(head[4:])}
			}
			if err == nil && c.end() > file.size() {
				err = errCut
			}
			if !yield(c, err) || err != nil {
				return
			}
		}
	}
}

func appendChunk(file []byte, name string, body []byte) []byte {
	file = append(binary.BigEndian.AppendUint32(file, uint32(len(body))), name...)
	file = append(file, body...)
	return binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(file[len(file)-len(body)-len(name):]))
}

func isAncillary(name string) bool { return 'a' <= name[0] && name[0] <= 'z' }

// survivesCompression reports whether a chunk stays true when the same samples are compressed
// anew. By a capital last letter PNG forbids copying a chunk to those who do not know that.
func survivesCompression(name string) bool {
	return isAncillary(name) && 'a' <= name[3] && name[3] <= 'z' || slices.Contains([]string{
		"IHDR", "PLTE", "IDAT", "IEND", "tRNS", "cHRM", "gAMA", "iCCP", "sBIT", "sRGB", "cICP", "mDCV", "cLLI",
		"bKGD", "hIST", "sPLT", "tIME", "pCAL", "sCAL", "sTER", "orNT",
	}, name)
}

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

// A pngHeader is what the chunks before the samples say about them.
type pngHeader struct {
	outline          raster.Image
	depth, colorType int
	interlaced       bool
	// key is the transparent colour, laid out as in Pix. The image then has an alpha channel that the file lacks.
	key []byte
}

// channels counts those in the file.
func (h *pngHeader) channels() int {
	if h.colorType&pngPalette != 0 {
		return 1
	}
	return 1 + h.colorType&pngColor + h.colorType&pngAlpha/pngAlpha
}

func (h *pngHeader) rowBytes(width int) int { return (width*h.channels()*h.depth + 7) / 8 }

var pngDepths = map[int][]int{
	0: {1, 2, 4, 8, 16}, pngColor: {8, 16}, pngColor | pngPalette: {1, 2, 4, 8}, pngAlpha: {8, 16}, pngColor | pngAlpha: {8, 16},
}

var errPNGHeader = damaged("damaged PNG: it does not start with a valid header")

func readPNGHeader(file source) (*pngHeader, error) {
	h := &pngHeader{}
	for c, err := range chunks(file) {
		var body []byte
		if err == nil && c.size <= chunkFrame+3*256 && (c.name == "IHDR" || c.name == "PLTE" || c.name == "tRNS") {
			body, err = c.body(file)
		}
		switch {
		case err != nil:
		case c.name == "CgBI":
			err = unsupported("Apple's CgBI variant of PNG is not supported; save it as ordinary PNG")
		case h.depth == 0 && c.name == "IHDR" && len(body) == 13:
			err = h.setSize(body)
		case h.depth == 0 || c.name == "IHDR":
			err = errPNGHeader
		case c.name == "PLTE" && h.colorType&pngPalette != 0 && h.outline.Palette == nil && len(body)%3 == 0:
			for rgb := range slices.Chunk(body[:min(len(body), 3<<h.depth)], 3) {
				h.outline.Palette = append(h.outline.Palette, opaque(rgb[0], rgb[1], rgb[2]))
			}
		case c.name == "tRNS":
			h.setTransparency(body)
		case c.name == "IDAT" || c.name == "IEND":
			if h.colorType&pngPalette == 0 || h.outline.Palette != nil {
				return h, nil
			}
			err = damaged("damaged PNG: it has no valid palette")
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, errCut
}

func (h *pngHeader) setSize(ihdr []byte) error {
	h.depth, h.colorType, h.interlaced = int(ihdr[8]), int(ihdr[9]), ihdr[12] == 1
	if !slices.Contains(pngDepths[h.colorType], h.depth) || ihdr[10] != 0 || ihdr[11] != 0 || ihdr[12] > 1 {
		return errPNGHeader
	}
	side := func(b []byte) int { return int(min(binary.BigEndian.Uint32(b), math.MaxInt32)) }
	h.outline = raster.Image{Width: side(ihdr), Height: side(ihdr[4:]), Channels: h.channels(), MaxVal: 1<<h.depth - 1}
	if h.colorType&pngPalette != 0 {
		h.outline.MaxVal = 255
	}
	return checkSize(h.outline.Width, h.outline.Height)
}

// setTransparency passes over a chunk that does not suit the image, as libpng does.
func (h *pngHeader) setTransparency(trns []byte) {
	switch m := &h.outline; {
	case m.Palette != nil && len(trns) <= 256:
		extendPalette(m, len(trns))
		for i, alpha := range trns {
			m.Palette[i].A = alpha
		}
	case h.colorType&(pngPalette|pngAlpha) == 0 && len(trns) == 2*m.Channels && h.key == nil:
		for sample := range slices.Chunk(trns, 2) {
			h.key = append(h.key, sample[2-m.SampleBytes():]...)
		}
		m.Channels++
	}
}

// extendPalette makes the colours that a file uses and does not list black, as browsers do.
func extendPalette(m *raster.Image, colors int) {
	for len(m.Palette) < colors {
		m.Palette = append(m.Palette, opaque(0, 0, 0))
	}
}

func outlinePNG(file source) (*raster.Image, error) {
	h, err := readPNGHeader(file)
	if err != nil {
		return nil, err
	}
	return &h.outline, nil
}

func inventoryOfPNG(l *layout) (v inventory) {
	file := wholeFile(l.kept)
	h, err := readPNGHeader(file)
	if err != nil {
		return v
	}
	for c, err := range chunks(file) {
		switch {
		case err != nil, c.name == "IHDR":
		case c.name == "IEND":
			v.addTrailer(l.kept[c.end():])
		case h.outline.Palette == nil || c.name != "PLTE" && c.name != "tRNS": // the image has those in its palette
			v.add(chunkKey(c.name), l.kept[c.at+chunkHead:][:c.size-chunkFrame])
		}
	}
	return v
}
