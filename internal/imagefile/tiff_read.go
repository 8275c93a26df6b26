package imagefile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"io"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/zlib"
	"golang.org/x/image/ccitt"
	"golang.org/x/image/tiff/lzw"

	"github.com/parallax/parallax/raster"
)

// A tiffLayout says how samples are stored. x/image/tiff is not used, because it
// misreads separate planes and some fax files without a word, and lacks 10 and 12 bits.
type tiffLayout struct {
	width, height, channels, depth int
	photometric, compression       int
	planes                         int // 1 if channels are interleaved
	blockWidth, blockHeight        int // of a strip or a tile
	offsets, counts                []int
	differenced, littleEndian      bool
	reversedBits                   bool
}

// expansion is the most that each supported compression gives for a byte.
var expansion = map[int]int64{
	compressionNone: 1, compressionPackBits: 64, compressionLZW: 4096,
	compressionDeflate: deflateRatio, compressionOldDeflate: deflateRatio,
	compressionFax3: raster.MaxSide, compressionFax4: raster.MaxSide, // one bit can repeat a row
}

func unsupportedTIFF(format string, a ...any) error {
	return unsupported("a TIFF file with %s is not supported; save it as PNG", fmt.Sprintf(format, a...))
}

func readLayout(d directory, data []byte) (*tiffLayout, error) {
	l := &tiffLayout{
		width: d.number(tagWidth, 0), height: d.number(tagHeight, 0), channels: d.number(tagSamplesPerPixel, 1), depth: d.number(tagBitsPerSample, 1),
		photometric: d.number(tagPhotometric, whiteIsZero), compression: d.number(tagCompression, compressionNone),
		planes: 1, littleEndian: data[0] == 'I', reversedBits: d.number(tagFillOrder, 1) == 2,
	}
	predictor := 1
	if slices.Contains([]int{compressionLZW, compressionDeflate, compressionOldDeflate}, l.compression) {
		predictor = d.number(tagPredictor, 1)
	}
	channels := map[int][]int{whiteIsZero: {1}, blackIsZero: {1, 2}, photometricRGB: {3, 4}, photometricPalette: {1}}[l.photometric]
	fax := l.compression == compressionFax3 || l.compression == compressionFax4
	switch l.differenced = predictor == 2; {
	case l.compression == compressionOldJPEG || l.compression == compressionJPEG:
		return nil, unsupported("a JPEG-compressed TIFF is refused: %s", lossyReason)
	case expansion[l.compression] == 0 || fax && l.depth*l.channels != 1:
		return nil, unsupportedTIFF("compression %d", l.compression)
	case l.compression == compressionFax3 && d.number(tagFaxOptions, 0) != 0:
		return nil, unsupportedTIFF("two-dimensional or padded Group 3 coding")
	case slices.ContainsFunc(d.numbers(tagSampleFormat), func(f int) bool { return f != 1 && f != 4 }):
		return nil, unsupported("the TIFF file has signed or floating-point samples; only unsigned integers are supported")
	case !slices.Contains(channels, l.channels):
		return nil, unsupportedTIFF("colour model %d and %d channels", l.photometric, l.channels)
	case l.depth < 1 || l.depth > 16 || len(slices.Compact(d.numbers(tagBitsPerSample))) > 1 || l.photometric == photometricPalette && l.depth > 8:
		return nil, unsupportedTIFF("%d bits a sample", d.numbers(tagBitsPerSample))
	case predictor != 1 && (predictor != 2 || l.depth%8 != 0):
		return nil, unsupportedTIFF("predictor %d at %d bits", predictor, l.depth)
	}
	if d.number(tagPlanar, 1) == 2 {
		l.planes = l.channels
	}
	if err := checkClaim(l.width, l.height, l.depth*l.channels, int64(len(data))*expansion[l.compression]); err != nil {
		return nil, err
	}
	return l, l.readBlocks(d)
}

func (l *tiffLayout) readBlocks(d directory) error {
	l.blockWidth, l.blockHeight = l.width, cmp.Or(d.number(tagRowsPerStrip, 0), l.height)
	l.offsets, l.counts = d.numbers(tagStripOffsets), d.numbers(tagStripByteCounts)
	if tileWidth := d.number(tagTileWidth, 0); tileWidth > 0 {
		l.blockWidth, l.blockHeight = tileWidth, d.number(tagTileHeight, 0)
		l.offsets, l.counts = d.numbers(tagTileOffsets), d.numbers(tagTileByteCounts)
	}
	// The padding of a tile is decoded too, so it is bounded like an image.
	if l.blockHeight = min(l.blockHeight, l.height); l.blockHeight == 0 || l.blockWidth > l.width+4096 || int64(l.blockWidth)*int64(l.height) > 2*raster.MaxPixels {
		return damaged("damaged TIFF: its tiles do not fit the image")
	}
	blocks := l.planes * ((l.width + l.blockWidth - 1) / l.blockWidth) * ((l.height + l.blockHeight - 1) / l.blockHeight)
	if len(l.offsets) < blocks || len(l.counts) < blocks {
		return damaged("damaged TIFF: it lists too few strips or tiles")
	}
	return nil
}

func decodeTIFF(data []byte, extra *extras) (*raster.Image, error) {
	d, more, err := readDirectory(data)
	if err != nil {
		return nil, err
	}
	if more || d.has(tagSubIFDs) {
		return nil, unsupported("the TIFF file has more than one page or image; save each in its own file")
	}
	l, err := readLayout(d, data)
	if err != nil {
		return nil, err
	}
	m, err := l.samples(data)
	if err != nil {
		return nil, err
	}
	switch l.photometric {
	case whiteIsZero:
		invert(m)
	case photometricPalette:
		if m, err = withColorMap(m, d.numbers(tagColorMap)); err != nil {
			return nil, err
		}
	}
	for _, f := range d {
		unusual := f.tag == tagPhotometric && l.photometric == whiteIsZero ||
			f.tag == tagExtraSamples && d.number(f.tag, 0) != alphaStraight && m.Reduced().HasAlpha()
		switch name := directoryTags[f.tag]; {
		case isStorageTag(f.tag) && !unusual:
		case name != "" || f.value == nil || f.tag == 0:
			extra.note("not kept: the TIFF file's %s", cmp.Or(name, describeTag(f.key())))
		default:
			extra.carry(f.key(), f.value, describeTag(f.key()))
		}
	}
	return m, nil
}

func invert(m *raster.Image) {
	for i := range m.Width * m.Height * m.Channels {
		m.SetSample(i, m.MaxVal-m.Sample(i))
	}
}

// withColorMap gives indices their palette, or their colours if those need 16 bits.
func withColorMap(m *raster.Image, colors []int) (*raster.Image, error) {
	n := m.MaxVal + 1
	if len(colors) != 3*n {
		return nil, damaged("damaged TIFF: its palette has the wrong size")
	}
	// Many programs widen 8-bit colours by a shift, and not by a factor of 257.
	shifted := !slices.ContainsFunc(colors, func(v int) bool { return v&0xff != 0 })
	for i := 0; shifted && i < len(colors); i++ {
		colors[i] |= colors[i] >> 8
	}
	indexed := &image.Paletted{Pix: m.Pix, Stride: m.Width, Rect: m.Bounds()}
	for i := range n {
		indexed.Palette = append(indexed.Palette, color.RGBA64{R: uint16(colors[i]), G: uint16(colors[n+i]), B: uint16(colors[2*n+i]), A: 0xffff})
	}
	return raster.FromImage(indexed)
}

func (l *tiffLayout) samples(data []byte) (*raster.Image, error) {
	m := raster.New(l.width, l.height, l.channels, 1<<l.depth-1)
	row, block := make([]byte, (l.blockWidth*l.channels/l.planes*l.depth+7)/8), 0
	for plane := range l.planes {
		for top := 0; top < l.height; top += l.blockHeight {
			for left := 0; left < l.width; left, block = left+l.blockWidth, block+1 {
				if l.offsets[block] > len(data) || l.counts[block] > len(data)-l.offsets[block] {
					return nil, damaged("the TIFF file is cut short")
				}
				rows := min(l.blockHeight, l.height-top)
				r, err := l.decompress(data[l.offsets[block]:][:l.counts[block]], rows, len(row))
				for y := top; err == nil && y < top+rows; y++ {
					_, err = io.ReadFull(r, row)
					l.store(m, row, left, y, plane)
				}
				if _, deflated := r.(zlib.Resetter); deflated && err == nil {
					_, err = io.Copy(io.Discard, io.LimitReader(r, int64(l.blockHeight*len(row)))) // on to its checksum
				}
				if err != nil {
					return nil, damaged("damaged TIFF: strip or tile %d: %w", block, err)
				}
			}
		}
	}
	return m, nil
}

func (l *tiffLayout) decompress(block []byte, rows, rowBytes int) (io.Reader, error) {
	if l.reversedBits {
		block = slices.Clone(block)
		for i, b := range block {
			block[i] = bits.Reverse8(b)
		}
	}
	switch r := bytes.NewReader(block); l.compression {
	case compressionLZW:
		return lzw.NewReader(r, lzw.MSB, 8), nil
	case compressionDeflate, compressionOldDeflate:
		return zlib.NewReader(r)
	case compressionPackBits:
		return bytes.NewReader(unpackBits(block, rows*rowBytes)), nil
	case compressionFax3, compressionFax4:
		group := map[int]ccitt.SubFormat{compressionFax3: ccitt.Group3, compressionFax4: ccitt.Group4}[l.compression]
		// A "white" run is zeros, whatever zero looks like.
		return ccitt.NewReader(r, ccitt.MSB, group, l.blockWidth, rows, &ccitt.Options{Invert: true}), nil
	default:
		return r, nil
	}
}

// unpackBits decodes runs until it has size bytes or the input ends.
func unpackBits(packed []byte, size int) (out []byte) {
	for len(packed) >= 2 && len(out) < size {
		code := int(int8(packed[0]))
		if packed = packed[1:]; code >= 0 {
			n := min(code+1, len(packed))
			out, packed = append(out, packed[:n]...), packed[n:]
		} else if code != -128 {
			out, packed = append(out, bytes.Repeat(packed[:1], 1-code)...), packed[1:]
		}
	}
	return out
}

// store puts one row of a block into the image.
func (l *tiffLayout) store(m *raster.Image, row []byte, left, y, plane int) {
	step := l.channels / l.planes
	for i := 0; l.depth == 16 && l.littleEndian && i < len(row); i += 2 {
		row[i], row[i+1] = row[i+1], row[i]
	}
	for i := step; l.differenced && l.depth == 8 && i < len(row); i++ {
		row[i] += row[i-step]
	}
	for i := 2 * step; l.differenced && l.depth == 16 && i < len(row); i += 2 {
		binary.BigEndian.PutUint16(row[i:], binary.BigEndian.Uint16(row[i:])+binary.BigEndian.Uint16(row[i-2*step:]))
	}
	first, count := (y*l.width+left)*l.channels+plane, min(l.blockWidth, l.width-left)*step
	if size := m.SampleBytes(); l.planes == 1 && l.depth == 8*size {
		copy(m.Pix[first*size:], row[:count*size])
		return
	}
	var window uint32
	for i, held := 0, 0; i < count; i++ {
		for ; held < l.depth; held, row = held+8, row[1:] {
			window = window<<8 | uint32(row[0])
		}
		held -= l.depth
		m.SetSample(first+i*l.planes, int(window>>held)&m.MaxVal)
	}
}
