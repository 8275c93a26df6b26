package imagefile

import (
	"bufio"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/parallax/parallax/raster"
)

// encodeTIFF writes a new file. It stands in for x/image/tiff, which writes no other tags and adds
// alpha to RGB. The file is big-endian, like Pix, with deflated strips and the directory last.
func encodeTIFF(w *bufio.Writer, m *raster.Image) error {
	const stripBytes = 1 << 18
	d := recordedFields(m)
	g := newGrid(*m, tiffDepth(m))
	g.blockHeight, g.differenced = min(max(stripBytes/m.RowBytes(), 1), m.Height), usesPredictor(m)
	g.inverted = slices.ContainsFunc(d, func(f field) bool { return f.tag == tagPhotometric })
	z := takeDeflater(fastLevel(m))
	defer z.release()
	strips, err := (&tiffFile{grid: g}).compress(m, z)
	if err != nil {
		return err
	}
	var offsets, counts []int
	at := tiffHeaderSize
	for _, strip := range strips {
		offsets, counts, at = append(offsets, at), append(counts, len(strip)), at+len(strip)
	}
	d = append(append(d, storageFields(m)...), newField(tagRowsPerStrip, typeLong, g.blockHeight),
		newField(tagStripOffsets, typeLong, offsets...), newField(tagStripByteCounts, typeLong, counts...))
	put(w, binary.BigEndian.AppendUint32([]byte("MM\x00*"), uint32(at+at%2)))
	put(w, strips...)
	put(w, make([]byte, at%2), encodeDirectory(d, at+at%2))
	return nil
}

func tiffDepth(m *raster.Image) int {
	if n := len(m.Palette); n == 2 || n == 4 || n == 16 {
		return bits.Len(uint(n - 1))
	}
	return bits.Len(uint(m.MaxVal))
}

func usesPredictor(m *raster.Image) bool { return tiffDepth(m)%8 == 0 && len(m.Palette) == 0 }

func storageFields(m *raster.Image) []field {
	d := []field{
		newField(tagWidth, typeLong, m.Width),
		newField(tagHeight, typeLong, m.Height),
		newField(tagBitsPerSample, typeShort, slices.Repeat([]int{tiffDepth(m)}, m.Channels)...),
		newField(tagSamplesPerPixel, typeShort, m.Channels),
		newField(tagCompression, typeShort, compressionDeflate),
	}
	photometric := blackIsZero
	if m.Channels >= 3 {
		photometric = photometricRGB
	}
	if len(m.Palette) > 0 {
		photometric = photometricPalette
		n := 1 << tiffDepth(m)
		colors := make([]int, 3*n)
		for i, c := range m.Palette {
			colors[i], colors[n+i], colors[2*n+i] = 257*int(c.R), 257*int(c.G), 257*int(c.B)
		}
		d = append(d, newField(tagColorMap, typeShort, colors...))
	}
	if usesPredictor(m) {
		d = append(d, newField(tagPredictor, typeShort, 2))
	}
	if m.HasAlpha() {
		d = append(d, newField(tagExtraSamples, typeShort, alphaStraight))
	}
	return append(d, newField(tagPhotometric, typeShort, photometric))
}

// A field is a tag with its big-endian value.
type field struct {
	tag, kind uint16
	value     []byte
}

func (f field) key() uint32 { return uint32(f.tag)<<16 | uint32(f.kind) }

func newField(tag, kind uint16, values ...int) field {
	f := field{tag: tag, kind: kind}
	for _, v := range values {
		f.value = append(f.value, binary.BigEndian.AppendUint32(nil, uint32(v))[4-fieldTypes[kind].size:]...)
	}
	return f
}

// encodeDirectory returns a directory, followed by its long values, for a file position.
// Of two fields with one tag, the first counts.
func encodeDirectory(d []field, at int) []byte {
	slices.SortStableFunc(d, func(a, b field) int { return int(a.tag) - int(b.tag) })
	d = slices.CompactFunc(d, func(a, b field) bool { return a.tag == b.tag })
	entries, values := binary.BigEndian.AppendUint16(nil, uint16(len(d))), []byte(nil)
	for _, f := range d {
		entries = binary.BigEndian.AppendUint32(entries, f.key())
		entries = binary.BigEndian.AppendUint32(entries, uint32(len(f.value)/fieldTypes[f.kind].size))
		var inline [4]byte
		if copy(inline[:], f.value); len(f.value) > len(inline) {
			binary.BigEndian.PutUint32(inline[:], uint32(at+2+12*len(d)+4+len(values)))
			values = wordAligned(append(values, f.value...))
		}
		entries = append(entries, inline[:]...)
	}
	return slices.Concat(entries, []byte{0, 0, 0, 0}, values) // no further directory
}

// wordAligned pads b to an even length, as TIFF's offsets must be.
func wordAligned(b []byte) []byte { return append(b, make([]byte, len(b)%2)...) }
