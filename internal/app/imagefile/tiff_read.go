package imagefile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/color"
	"io"
	"slices"

	"github.com/parallax/parallax/raster"
)

// A tiffFile is what the first directory says. x/image/tiff is not used, because it
// misreads separate planes and some fax files without a word, and lacks 10 and 12 bits.
type tiffFile struct {
	grid
	first           *directory
	compression     int
	tileHeight      int // 0 for strips
	offsets, counts entry
	// reversedCode is set if the bits of compressed bytes are in reverse order.
	reversedCode bool
	// deepColors is the palette if its colours need 16 bits. The outline then has only a black one.
	deepColors color.Palette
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

func (t *tiffFile) isFax() bool {
	return t.compression == compressionFax3 || t.compression == compressionFax4
}

func isCompressedTIFF(data []byte) bool {
	d, err := readFirstDirectory(wholeFile(data))
	return err == nil && d.number(tagCompression, compressionNone) != compressionNone
}

func readTIFF(file source) (*tiffFile, error) {
	d, err := readFirstDirectory(file)
	if err != nil {
		return nil, err
	}
	t := &tiffFile{first: d, compression: d.number(tagCompression, compressionNone)}
	if err = t.readSamplesFormat(); err == nil {
		err = t.readBlocksFormat()
	}
	return t, cmp.Or(d.err, err)
}

func (t *tiffFile) readSamplesFormat() error {
	const mostChannels = 16 // that a message lists
	d := t.first
	m := raster.Image{Width: d.number(tagWidth, 0), Height: d.number(tagHeight, 0), Channels: d.number(tagSamplesPerPixel, 1)}
	depth, photometric, predictor := d.number(tagBitsPerSample, 1), d.number(tagPhotometric, whiteIsZero), 1
	if slices.Contains([]int{compressionLZW, compressionDeflate, compressionOldDeflate}, t.compression) {
		predictor = d.number(tagPredictor, 1)
	}
	channels := map[int][]int{whiteIsZero: {1}, blackIsZero: {1, 2}, photometricRGB: {3, 4}, photometricPalette: {1}}[photometric]
	switch {
	case t.compression == compressionOldJPEG || t.compression == compressionJPEG:
		return unsupported("a JPEG-compressed TIFF is refused: %s", lossyReason)
	case expansion[t.compression] == 0 || t.isFax() && (depth != 1 || m.Channels != 1):
		return unsupportedTIFF("compression %d", t.compression)
	case t.compression == compressionFax3 && d.number(tagFaxOptions, 0) != 0:
		return unsupportedTIFF("two-dimensional or padded Group 3 coding")
	case slices.ContainsFunc(d.numbers(tagSampleFormat, mostChannels), func(f int) bool { return f != 1 && f != 4 }):
		return unsupported("the TIFF file has signed or floating-point samples; only unsigned integers are supported")
	case !slices.Contains(channels, m.Channels):
		return unsupportedTIFF("colour model %d and %d channels", photometric, m.Channels)
	case depth < 1 || depth > 16 || len(slices.Compact(d.numbers(tagBitsPerSample, mostChannels))) > 1 || photometric == photometricPalette && depth > 8:
		return unsupportedTIFF("%d bits a sample", d.numbers(tagBitsPerSample, mostChannels))
	case predictor != 1 && (predictor != 2 || depth%8 != 0):
		return unsupportedTIFF("predictor %d at %d bits", predictor, depth)
	}
	if err := checkSize(m.Width, m.Height); err != nil {
		return err
	}
	m.MaxVal = 1<<depth - 1
	t.grid = newGrid(m, depth)
	t.differenced, t.inverted, t.littleEndian = predictor == 2, photometric == whiteIsZero, d.order.Uint16([]byte{1, 0}) == 1
	if reversed := d.number(tagFillOrder, 1) == 2; t.compression == compressionNone {
		t.reversedBits = reversed
	} else {
		t.reversedCode = reversed
	}
	if photometric == photometricPalette {
		return t.readPalette()
	}
	return nil
}

func (t *tiffFile) readPalette() error {
	n := 1 << t.depth
	colors := t.first.numbers(tagColorMap, 3*n+1)
	if len(colors) != 3*n {
		return unsupportedTIFF("a palette that does not have %d colours", n)
	}
	// Many programs widen 8-bit colours by a shift, and not by a factor of 257.
	shifted := !slices.ContainsFunc(colors, func(v int) bool { return v&0xff != 0 })
	for i := 0; shifted && i < len(colors); i++ {
		colors[i] |= colors[i] >> 8
	}
	deep := slices.ContainsFunc(colors, func(v int) bool { return uint16(v)%257 != 0 })
	t.outline.MaxVal, t.outline.Palette = 255, make([]color.NRGBA, n)
	for i := range n {
		if r, g, b := uint16(colors[i]), uint16(colors[n+i]), uint16(colors[2*n+i]); deep {
			t.deepColors = append(t.deepColors, color.RGBA64{R: r, G: g, B: b, A: 0xffff})
		} else {
			t.outline.Palette[i] = opaque(byte(r), byte(g), byte(b))
		}
	}
	return nil
}

func (t *tiffFile) readBlocksFormat() error {
	d, m := t.first, &t.outline
	if d.number(tagPlanar, 1) == 2 {
		t.planes, t.perPixel = m.Channels, 1
	}
	t.blockHeight = cmp.Or(d.number(tagRowsPerStrip, 0), m.Height)
	t.offsets, t.counts = d.integers(tagStripOffsets), d.integers(tagStripByteCounts)
	if tileWidth := d.number(tagTileWidth, 0); tileWidth > 0 {
		t.tileHeight = d.number(tagTileHeight, 0)
		t.blockWidth, t.blockHeight = tileWidth, t.tileHeight
		t.offsets, t.counts = d.integers(tagTileOffsets), d.integers(tagTileByteCounts)
	}
	if t.blockHeight = min(t.blockHeight, m.Height); t.blockHeight == 0 {
		return damaged("damaged TIFF: its tiles have no height")
	}
	// The padding of a tile is decoded too, so it is bounded like an image.
	if t.blockWidth > m.Width+4096 || int64(t.blockWidth)*int64(m.Height) > 2*raster.MaxPixels {
		return unsupportedTIFF("tiles far wider than its image")
	}
	t.stride = (t.blockWidth*t.perPixel*t.depth + 7) / 8
	if t.listed(t.offsets) < t.blocks() || t.listed(t.counts) < t.blocks() && t.compression != compressionNone {
		return damaged("damaged TIFF: it lists too few strips or tiles")
	}
	return nil
}

func (t *tiffFile) listed(e entry) int {
	return int(min(e.value.size/int64(fieldTypes[e.kind].size), int64(t.blocks())+1))
}

// A storedBlock is a block's place in the file.
type storedBlock struct {
	span
	index int
}

// storedBlocks lists the blocks as their slack is ordered: by position if they are uncompressed.
// Such a block's size follows from its rows, as readers do not trust its count either.
func (t *tiffFile) storedBlocks() ([]storedBlock, error) {
	offsets, counts := t.first.values(t.offsets, t.blocks()), t.first.values(t.counts, t.blocks())
	if t.first.err != nil {
		return nil, t.first.err
	}
	blocks := make([]storedBlock, len(offsets))
	for i, at := range offsets {
		blocks[i] = storedBlock{span{int64(at), t.blockBytes(i)}, i}
		if at == 0 && (i >= len(counts) || counts[i] == 0) {
			return nil, unsupportedTIFF("strips or tiles that are left out (a sparse file)")
		}
		if t.compression != compressionNone {
			blocks[i].size = int64(counts[i])
		}
		if blocks[i].end() > t.first.file.size() {
			return nil, damaged("the TIFF file is cut short")
		}
	}
	if t.compression == compressionNone {
		slices.SortStableFunc(blocks, func(a, b storedBlock) int { return cmp.Compare(a.at, b.at) })
	}
	return blocks, nil
}

func outlineTIFF(file source) (*raster.Image, error) {
	t, err := readTIFF(file)
	if err != nil {
		return nil, err
	}
	if t.deepColors != nil {
		t.outline.Channels, t.outline.MaxVal, t.outline.Palette = 3, 65535, nil
	}
	return &t.outline, nil
}

func decodeTIFF(data []byte, a *account) (*raster.Image, error) {
	t, err := readTIFF(wholeFile(data))
	if err != nil {
		return nil, err
	}
	blocks, err := t.storedBlocks()
	if err != nil {
		return nil, err
	}
	if err := checkCapacity(&t.outline, t.depth*t.outline.Channels, int64(len(data))*expansion[t.compression]); err != nil {
		return nil, err
	}
	if t.keepSlack = a != nil; a != nil {
		if a.layout, err = t.cut(data, blocks); err != nil {
			return nil, err
		}
	}
	m := t.newImage()
	var code blockDecoder
	for _, b := range blocks {
		if err := t.readBlock(m, b.index, &code, data[b.at:b.end()]); errors.Is(err, ErrUnsupported) {
			return nil, err
		} else if err != nil {
			return nil, damaged("damaged TIFF: strip or tile %d: %w", b.index, err)
		}
	}
	if a != nil {
		a.layout.slack = t.slack
	}
	if t.deepColors != nil {
		return raster.FromImage(&image.Paletted{Pix: m.Pix, Stride: m.Width, Rect: m.Bounds(), Palette: t.deepColors})
	}
	return m, nil
}

// paddingRows counts those of a tile that lie below the image.
func (t *tiffFile) paddingRows(i int) int { return max(t.tileHeight-t.block(i).rows, 0) }

func (t *tiffFile) readBlock(m *raster.Image, i int, code *blockDecoder, stored []byte) error {
	if t.compression == compressionNone {
		return t.read(m, i, bytes.NewReader(stored))
	}
	r, err := code.open(t, stored, t.block(i).rows+t.paddingRows(i))
	if err == nil {
		err = t.read(m, i, r)
	}
	if err != nil && t.isFax() {
		return unsupportedTIFF("fax coding that cannot be read (%v)", err)
	} else if err != nil {
		return err
	}
	if !t.keepSlack {
		if _, err := io.CopyN(io.Discard, r, int64(t.blockHeight)*int64(t.stride)+1); !errors.Is(err, io.EOF) && code.hasChecksum {
			return err
		}
		return nil
	}
	// Rows below the image may be missing. Only a tile has room for them in the slack, so a strip's must be black.
	padding := int64(t.paddingRows(i)) * int64(t.stride)
	rest, err := io.ReadAll(io.LimitReader(r, padding+int64(t.blockHeight)*int64(t.stride)+1))
	if err != nil && code.hasChecksum {
		return err
	}
	kept := rest[:min(int64(len(rest)), padding)]
	if !isZero(rest[len(kept):]) || !code.isSpent() || err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		return unsupported("strip or tile %d of the TIFF file goes on after its last row", i)
	}
	t.slack = append(append(t.slack, kept...), make([]byte, padding-int64(len(kept)))...)
	return nil
}
