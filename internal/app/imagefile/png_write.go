package imagefile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"slices"

	"github.com/parallax/parallax/raster"
)

// encodePNG writes a new file. It stands in for image/png, which cannot write gray
// with alpha, small depths or ancillary chunks, and takes several times as long.
func encodePNG(w *bufio.Writer, m *raster.Image) error {
	var palette, transparency []byte
	h, channels := &pngHeader{depth: bits.Len(uint(m.MaxVal))}, m.Channels
	if hasColorKey(m) {
		transparency, channels = findRecord(m.Metadata, chunkKey("tRNS")), channels-1
	}
	h.colorType = [...]int{0, pngAlpha, pngColor, pngColor | pngAlpha}[channels-1]
	if len(m.Palette) > 0 {
		h.colorType = pngColor | pngPalette
		for h.depth = 1; 1<<h.depth < len(m.Palette); {
			h.depth *= 2
		}
		for _, c := range m.Palette {
			palette, transparency = append(palette, c.R, c.G, c.B), append(transparency, c.A)
		}
		for len(transparency) > 0 && transparency[len(transparency)-1] == 255 {
			transparency = transparency[:len(transparency)-1]
		}
	} else if channels >= 3 {
		palette = findRecord(m.Metadata, chunkKey("PLTE"))
	}

	head := appendPNGSize(nil, m, h.depth, h.colorType)
	addRecords := func(afterPalette bool) {
		for key, body := range records(m.Metadata) {
			name := chunkName(key)
			if isAncillary(name) && name != "tRNS" && afterPalette == (name == "bKGD" || name == "hIST") {
				head = appendChunk(head, name, body)
			}
		}
	}
	addRecords(false)
	if len(palette) > 0 {
		head = appendChunk(head, "PLTE", palette)
	}
	if len(transparency) > 0 {
		head = appendChunk(head, "tRNS", transparency)
	}
	addRecords(true)
	return h.write(w, head, m, []byte(pngEnd))
}

// pngSizeEnd is where the signature and IHDR end.
const pngSizeEnd = 33

func appendPNGSize(file []byte, m *raster.Image, depth, colorType int) []byte {
	size := binary.BigEndian.AppendUint64(nil, uint64(m.Width)<<32|uint64(m.Height))
	return appendChunk(append(file, pngMagic...), "IHDR", append(size, byte(depth), byte(colorType), 0, 0, 0))
}

func restorePNG(m *raster.Image, l *layout) (encoder, error) {
	head := l.piece(0)
	h, err := readPNGHeader(wholeFile(slices.Concat(head, []byte(pngEnd))))
	if err != nil {
		return nil, err
	}
	if len(l.holes) != 1 || h.interlaced || !bytes.HasPrefix(head, []byte(pngMagic)) {
		return nil, errBadMetadata
	}
	indices := *m // a tRNS chunk may list more colours than the depth can reach
	if len(m.Palette) > 1<<h.depth && int(slices.Max(m.Pix)) < 1<<h.depth {
		indices.Palette = m.Palette[:1<<h.depth]
	}
	if checkFit(&indices, &h.outline, h.depth) != nil || h.key != nil && !isKeyed(m, h.key) {
		return nil, errMisfit
	}
	return func(w *bufio.Writer) error { return h.write(w, head, m, l.piece(1)) }, nil
}

// hasColorKey reports whether m's alpha channel is just what its tRNS record says.
func hasColorKey(m *raster.Image) bool {
	trns := findRecord(m.Metadata, chunkKey("tRNS"))
	if !m.HasAlpha() || len(trns) != 2*(m.Channels-1) {
		return false
	}
	h := pngHeader{outline: raster.Image{Channels: m.Channels - 1, MaxVal: m.MaxVal}}
	h.setTransparency(trns)
	return (m.SampleBytes() == 2 || trns[0]|trns[len(trns)/4*2]|trns[len(trns)-2] == 0) && isKeyed(m, h.key)
}

// isKeyed reports whether m is transparent where it has one colour, and opaque elsewhere.
func isKeyed(m *raster.Image, key []byte) bool {
	for pixel := range slices.Chunk(m.Pix, m.Channels*m.SampleBytes()) {
		alpha := byte(m.MaxVal)
		if bytes.HasPrefix(pixel, key) {
			alpha = 0
		}
		if pixel[len(key)] != alpha || pixel[len(pixel)-1] != alpha {
			return false
		}
	}
	return true
}

// write puts m's samples between the other chunks of a file.
func (h *pngHeader) write(w *bufio.Writer, head []byte, m *raster.Image, tail []byte) error {
	const chunkBytes = 1 << 18
	put(w, head)
	z := takeDeflater(fastLevel(m))
	defer z.release()
	var compressed bytes.Buffer
	z.Reset(&compressed)
	line := make([]byte, 1+h.rowBytes(m.Width))
	above := make([]byte, m.Width*h.channels()*m.SampleBytes())
	for y := range m.Height {
		row := m.Pix[y*m.RowBytes():][:m.RowBytes()]
		if h.channels() < m.Channels {
			keyed := raster.Image{Width: m.Width, Height: 1, Channels: m.Channels, MaxVal: m.MaxVal, Pix: row}
			row = keyed.Select([]int{0, 1, 2}[:h.channels()]...).Pix
		}
		switch line[0] = filterNone; {
		case h.depth < 8:
			packRow(line[1:], row, h.depth)
		case len(m.Palette) > 0:
			copy(line[1:], row)
		default: // Paeth suits photographs; trying all five filters gains little
			line[0] = filterPaeth
			paethRow(line[1:], row, above, h.channels()*m.SampleBytes())
		}
		if _, err := z.Write(line); err != nil {
			return err
		}
		if above = row; compressed.Len() >= chunkBytes {
			putIDAT(w, compressed.Bytes())
			compressed.Reset()
		}
	}
	err := z.Close()
	putIDAT(w, compressed.Bytes())
	put(w, tail)
	return err
}

func putIDAT(w *bufio.Writer, body []byte) {
	head := append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), "IDAT"...)
	sum := crc32.Update(crc32.ChecksumIEEE(head[4:]), crc32.IEEETable, body)
	put(w, head, body, binary.BigEndian.AppendUint32(nil, sum))
}
