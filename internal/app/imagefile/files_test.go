package imagefile

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/parallax/parallax/raster"
)

// This file makes the inputs: files as other programs write them.

func patch(file []byte, at int, text string) []byte {
	return slices.Concat(file[:at], []byte(text), file[at+len(text):])
}

func deflated(raw []byte) []byte {
	var code bytes.Buffer
	z, _ := zlib.NewWriterLevel(&code, zlib.BestCompression)
	_, _ = z.Write(raw)
	_ = z.Close()
	return code.Bytes()
}

// pngOf joins a header, chunks given as name and body, and an end.
func pngOf(width, height, depth, colorType, interlace int, chunks ...string) []byte {
	size := binary.BigEndian.AppendUint64(nil, uint64(width)<<32|uint64(height))
	file := appendChunk([]byte(pngMagic), "IHDR", append(size, byte(depth), byte(colorType), 0, 0, byte(interlace)))
	for pair := range slices.Chunk(chunks, 2) {
		file = appendChunk(file, pair[0], []byte(pair[1]))
	}
	return append(file, pngEnd...)
}

func idat(rows string) string { return string(deflated([]byte(rows))) }

// A tiffMaker lays out a little-endian file: the header, before, the blocks, after, and the directory with its values.
type tiffMaker struct {
	blocks                 []string
	before, between, after string
	fields                 []field // these win over those of a 16x16 gray image in one strip
	trailer                string
}

func short(tag uint16, values ...int) field { return newField(tag, typeShort, values...) }
func long(tag uint16, values ...int) field  { return newField(tag, typeLong, values...) }

func (k tiffMaker) file() []byte {
	file := []byte("MM\x00*\x00\x00\x00\x00" + k.before)
	var offsets, counts []int
	for _, b := range k.blocks {
		offsets, counts = append(offsets, len(file)), append(counts, len(b))
		file = append(file, b+k.between...)
	}
	file = append(wordAligned(file), k.after...)
	offsetTag, countTag := uint16(tagStripOffsets), uint16(tagStripByteCounts)
	if slices.ContainsFunc(k.fields, func(f field) bool { return f.tag == tagTileWidth }) {
		offsetTag, countTag = tagTileOffsets, tagTileByteCounts
	}
	binary.BigEndian.PutUint32(file[4:], uint32(len(file)))
	file = append(file, encodeDirectory(slices.Concat(k.fields, []field{
		short(tagWidth, 16), short(tagHeight, 16), short(tagBitsPerSample, 8), short(tagPhotometric, blackIsZero),
		long(offsetTag, offsets...), long(countTag, counts...),
	}), len(file))...)
	return append(littleEndian(file), k.trailer...)
}

// littleEndian turns round the header and the first directory.
func littleEndian(file []byte) []byte {
	d, _ := readFirstDirectory(wholeFile(file))
	words := []span{{2, 2}, {4, 4}, {d.at, 2}}
	for i, e := range d.entries {
		at, word := d.at+2+int64(i)*entrySize, int64(fieldTypes[e.kind].word)
		if words = append(words, span{at, 2}, span{at + 2, 2}, span{at + 4, 4}); !e.isInline() {
			words = append(words, span{at + 8, 4})
		}
		for at := e.value.at; at < e.value.end(); at += word {
			words = append(words, span{at, word})
		}
	}
	for _, w := range words {
		slices.Reverse(file[w.at:w.end()])
	}
	return patch(file, 0, "II")
}

// gpsDirectory has one tag, for the start of a file: latitude north.
const gpsDirectory = "\x01\x00\x01\x00\x02\x00\x02\x00\x00\x00N\x00\x00\x00\x00\x00\x00\x00"

func bmpOf(width, height, depth int, table, gap, rows, trailer string) []byte {
	h := bmpHeader{Magic: [2]byte{'B', 'M'}, InfoSize: bmpInfoSize, Width: int32(width), Height: int32(height), Planes: 1, Depth: uint16(depth)}
	h.Offset, h.Colors, h.Density[0] = uint32(bmpFileSize+bmpInfoSize+len(table)+len(gap)), uint32(len(table)/4), 9
	file, _ := binary.Append(nil, binary.LittleEndian, h)
	return append(file, table+gap+rows+trailer...)
}

func noiseText(size int) string { return string(noise(size, 1, 1, 255, 0).Pix) }

// exactFiles must come back byte for byte.
func exactFiles() map[string][]byte {
	frame := noiseText(256)
	return map[string][]byte{
		"PGM on one line":         []byte("P5 2 1 255 xy"),
		"PGM with a trailer":      []byte("P5\r\n2 1\r\n255\r\nxy\x00more"),
		"PBM with set padding":    []byte("P4 3 2 \xbf\x47"),
		"PGM of one bit":          []byte("P5\n2 1\n1\n\x00\x01"),
		"plain PGM":               []byte("P2\n3 1\n1000\n0999 # 1 note\n 0\t17\n# end\n"),
		"plain PPM in columns":    []byte("P3\n2 1\n255\n   1  20 255\n 100   0   7\n"),
		"plain PBM":               []byte("P1 3 2 101\n0 1\n0"),
		"1-bit BMP":               bmpOf(3, 2, 1, "abc\x00def\xff", "", "\xa7pad\x40\x00\x00\x00", ""),
		"4-bit BMP, top down":     bmpOf(3, -1, 4, "abc\x00def\x00ghi\x00", "gap", "\x01\x2f\x00\x00", ""),
		"BMP with a trailer":      bmpOf(1, 2, 24, "", "", "bgr.BGR,", "signature"),
		"BMP with a zero byte":    bmpOf(2, 1, 32, "", "", "bgr\x00BGR\x00", ""),
		"TIFF with GPS":           tiffMaker{blocks: []string{frame}, before: gpsDirectory, fields: []field{long(34853, 8)}}.file(),
		"TIFF with a look-up":     tiffMaker{blocks: []string{frame}, fields: []field{short(tagColorMap, make([]int, 768)...)}}.file(),
		"TIFF with a trailer":     tiffMaker{blocks: []string{frame}, trailer: "signature"}.file(),
		"TIFF without a sense":    tiffMaker{blocks: []string{frame}, fields: []field{{tag: tagPhotometric, kind: typeShort}}}.file(),
		"TIFF of 12 bits":         tiffMaker{blocks: []string{frame[:80]}, fields: []field{short(tagWidth, 3), short(tagBitsPerSample, 12)}}.file(),
		"TIFF, bits reversed":     tiffMaker{blocks: []string{frame[:32]}, fields: []field{short(tagWidth, 13), short(tagBitsPerSample, 1), short(tagFillOrder, 2)}}.file(),
		"TIFF of 16-bit planes":   tiffMaker{blocks: []string{frame, noiseText(257)[:256]}, between: "gap", fields: []field{short(tagWidth, 8), short(tagBitsPerSample, 16, 16), short(tagSamplesPerPixel, 2), short(tagPlanar, 2)}}.file(),
		"TIFF with padded tiles":  tiffMaker{blocks: []string{frame, frame}, fields: []field{short(tagWidth, 20), short(tagHeight, 9), short(tagTileWidth, 16), short(tagTileHeight, 16)}}.file(),
		"TIFF with strips turned": tiffMaker{blocks: []string{frame}, fields: []field{short(tagRowsPerStrip, 8), long(tagStripOffsets, 136, 8), long(tagStripByteCounts, 128, 128)}}.file(),
	}
}

// compressedFiles may come back with other compressed samples.
func compressedFiles() map[string][]byte {
	frame, deflate := idat(noiseText(256)), short(tagCompression, compressionDeflate)
	// Deflate finds these repeats only if it looks for runs of three, so they come back larger.
	var repeats string
	for i := range 256 {
		repeats += "abc" + noiseText(256)[i:i+1]
	}
	grown, tall := []string{idat(repeats)}, short(tagHeight, 64)
	split := idat("\x00ab\x02cd")
	return map[string][]byte{
		"PNG with chunks":          append(pngOf(2, 2, 8, 0, 0, "tEXt", "a\x00b", "prVt", "mine", "IDAT", split[:5], "IDAT", "", "IDAT", split[5:], "tIME", "1234567"), "trailer"...),
		"PNG with a large chunk":   pngOf(1, 1, 8, 0, 0, "prVt", strings.Repeat("large", 2<<20), "IDAT", idat("\x00a")),
		"PNG of few colours":       pngOf(2, 1, 8, 3, 0, "PLTE", "abcdef", "tRNS", "\x80\xff", "IDAT", idat("\x00\x01\x00")),
		"PNG beyond its palette":   pngOf(2, 1, 4, 3, 0, "PLTE", "abc", "IDAT", idat("\x00\x05")),
		"PNG with a colour key":    pngOf(2, 1, 16, 0, 0, "tRNS", "ab", "IDAT", idat("\x00abcd")),
		"PNG with a needless tRNS": pngOf(1, 1, 8, 4, 0, "tRNS", "ab", "IDAT", idat("\x00ab")),
		"interlaced PNG":           pngOf(2, 2, 2, 0, 1, "IDAT", idat("\x00\x40\x00\x80\x00\xc0")),
		"TIFF of public tags":      tiffMaker{blocks: grown, fields: []field{deflate, tall, {270, 2, []byte("a description\x00")}}}.file(),
		"TIFF with GPS":            tiffMaker{blocks: []string{frame}, before: gpsDirectory, fields: []field{deflate, long(34853, 8)}}.file(),
		"TIFF with a maker's data": tiffMaker{blocks: grown, after: "private!", fields: []field{deflate, tall, long(40000, 8+len(wordAligned([]byte(grown[0]))))}}.file(),
		"TIFF with a trailer":      tiffMaker{blocks: grown, fields: []field{deflate, tall}, trailer: "signature"}.file(),
		"TIFF of planes":           tiffMaker{blocks: []string{frame, frame, frame}, fields: []field{deflate, short(tagPredictor, 2), short(tagSamplesPerPixel, 3), short(tagPhotometric, photometricRGB), short(tagPlanar, 2)}}.file(),
		"TIFF with padded tiles":   tiffMaker{blocks: []string{frame, frame}, fields: []field{deflate, short(tagPredictor, 2), short(tagBitsPerSample, 16), short(tagWidth, 11), short(tagHeight, 9), short(tagTileWidth, 8), short(tagTileHeight, 16)}}.file(),
		"TIFF in PackBits":         tiffMaker{blocks: []string{"\x81x\x81y"}, fields: []field{short(tagCompression, compressionPackBits)}}.file(),
		"TIFF in LZW":              tiffMaker{blocks: []string{"\x80\x18\x4c\x50\x10"}, fields: []field{short(tagCompression, compressionLZW), short(tagWidth, 2), short(tagHeight, 1)}}.file(),
		"TIFF in fax coding":       tiffMaker{blocks: []string{"\x23\xa0\x01\x00\x10"}, fields: []field{short(tagCompression, compressionFax4), short(tagBitsPerSample, 1), short(tagWidth, 2), short(tagHeight, 1)}}.file(),
	}
}

func samplesOf(t testing.TB, file []byte) *raster.Image {
	t.Helper()
	m, err := DecodeSamples(file)
	if err != nil {
		t.Fatal(err)
	}
	return m
}
