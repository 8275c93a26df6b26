package imagefile

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
)

// Tags of TIFF 6.0 that say how the samples are stored.
const (
	tagWidth           = 256
	tagHeight          = 257
	tagBitsPerSample   = 258
	tagCompression     = 259
	tagPhotometric     = 262
	tagFillOrder       = 266
	tagStripOffsets    = 273
	tagSamplesPerPixel = 277
	tagRowsPerStrip    = 278
	tagStripByteCounts = 279
	tagPlanar          = 284
	tagFaxOptions      = 292
	tagPredictor       = 317
	tagColorMap        = 320
	tagTileWidth       = 322
	tagTileHeight      = 323
	tagTileOffsets     = 324
	tagTileByteCounts  = 325
	tagSubIFDs         = 330
	tagExtraSamples    = 338
	tagSampleFormat    = 339
)

// Values of those tags.
const (
	compressionNone, compressionFax3, compressionFax4, compressionLZW = 1, 3, 4, 5
	compressionOldJPEG, compressionJPEG, compressionDeflate           = 6, 7, 8
	compressionPackBits, compressionOldDeflate                        = 32773, 32946
	whiteIsZero, blackIsZero, photometricRGB, photometricPalette      = 0, 1, 2, 3
	alphaStraight                                                     = 2
)

// isStorageTag reports whether a tag is rewritten, and not carried. The numbers
// are free space and further fax options.
func isStorageTag(tag uint16) bool {
	return slices.Contains([]uint16{
		tagWidth, tagHeight, tagBitsPerSample, tagCompression, tagPhotometric, tagFillOrder, tagStripOffsets,
		tagSamplesPerPixel, tagRowsPerStrip, tagStripByteCounts, tagPlanar, tagPredictor, tagColorMap,
		tagSubIFDs, tagExtraSamples, tagSampleFormat, tagFaxOptions, tagTileWidth, tagTileHeight, tagTileOffsets, tagTileByteCounts,
		288, 289, 293,
	}, tag)
}

// directoryTags point to further directories, which are not carried.
var directoryTags = map[uint16]string{34665: "Exif data", 34853: "GPS data", 40965: "interoperability data"}

func describeTag(key uint32) string {
	switch tag := key >> 16; tag {
	case tagPhotometric:
		return "storage with white as zero"
	case tagExtraSamples:
		return "the mark that the last channel is premultiplied alpha, or not alpha at all"
	case 274:
		return "orientation"
	case 34675:
		return "ICC profile"
	case 290, 291, 301, 318, 319, 342, 532:
		return "transfer curve or colour space"
	case 280, 281, 340, 341:
		return "sample range"
	case 282, 283, 296:
		return "resolution"
	case 269, 270, 271, 272, 285, 305, 306, 315, 316, 700, 33432:
		return "text"
	default:
		return fmt.Sprintf("tag %d", tag)
	}
}

const typeShort, typeLong = 3, 4

// fieldTypes gives the size of each type's values, and of the words in them that have a byte order.
var fieldTypes = map[uint16]struct{ size, word int }{
	1: {1, 1}, 2: {1, 1}, typeShort: {2, 2}, typeLong: {4, 4}, 5: {8, 4}, 6: {1, 1},
	7: {1, 1}, 8: {2, 2}, 9: {4, 4}, 10: {8, 4}, 11: {4, 4}, 12: {8, 8},
}

// A field is one entry of a directory. Its value is big-endian, and nil if its type is unknown.
type field struct {
	tag, kind uint16
	value     []byte
}

func (f field) key() uint32 { return uint32(f.tag)<<16 | uint32(f.kind) }

type directory []field

func (d directory) has(tag uint16) bool {
	return slices.ContainsFunc(d, func(f field) bool { return f.tag == tag })
}

// numbers returns the values of a tag that holds integers.
func (d directory) numbers(tag uint16) (values []int) {
	for _, f := range d {
		if size := fieldTypes[f.kind].size; f.tag == tag && len(f.value) > 0 && size <= 4 {
			for value := range slices.Chunk(f.value, size) {
				var padded [4]byte
				copy(padded[4-size:], value)
				values = append(values, int(min(uint64(binary.BigEndian.Uint32(padded[:])), math.MaxInt)))
			}
			break
		}
	}
	return values
}

func (d directory) number(tag uint16, otherwise int) int { return append(d.numbers(tag), otherwise)[0] }

var errTIFFCut = damaged("the TIFF file is cut short or damaged: its directory points outside it")

// readDirectory returns the first directory, and whether another follows.
func readDirectory(data []byte) (d directory, more bool, err error) {
	order := binary.ByteOrder(binary.BigEndian)
	if data[0] == 'I' {
		order = binary.LittleEndian
	}
	size := int64(len(data))
	if size < 8 || int64(order.Uint32(data[4:]))+2 > size {
		return nil, false, errTIFFCut
	}
	entries := data[order.Uint32(data[4:]):]
	count := int(order.Uint16(entries))
	if entries = entries[2:]; len(entries) < 12*count {
		return nil, false, errTIFFCut
	}
	unclaimed := 2 * size // fields may share a value, but not so that a small file fills memory
	for entry := range slices.Chunk(entries[:12*count], 12) {
		f := field{tag: order.Uint16(entry), kind: order.Uint16(entry[2:])}
		if t, known := fieldTypes[f.kind]; known {
			length, value := int64(order.Uint32(entry[4:]))*int64(t.size), entry[8:]
			if length > 4 {
				value = data[min(int64(order.Uint32(value)), size):]
			}
			if unclaimed -= length; length > int64(len(value)) || unclaimed < 0 {
				return nil, false, errTIFFCut
			}
			f.value = slices.Clone(value[:length])
			for i := 0; order == binary.LittleEndian && t.word > 1 && i < len(f.value); i += t.word {
				slices.Reverse(f.value[i : i+t.word])
			}
		}
		d = append(d, f)
	}
	next := entries[12*count:]
	return d, len(next) >= 4 && order.Uint32(next) != 0, nil
}

func newField(tag, kind uint16, values ...int) field {
	f := field{tag: tag, kind: kind}
	for _, v := range values {
		f.value = append(f.value, binary.BigEndian.AppendUint32(nil, uint32(v))[4-fieldTypes[kind].size:]...)
	}
	return f
}

// encode returns the directory, followed by its long values, for a file position.
// Of two fields with one tag, the first counts.
func (d directory) encode(at int) []byte {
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
