package imagefile

import (
	"fmt"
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
	tagImageDepth      = 32997
)

// Values of those tags.
const (
	compressionNone, compressionFax3, compressionFax4, compressionLZW = 1, 3, 4, 5
	compressionOldJPEG, compressionJPEG, compressionDeflate           = 6, 7, 8
	compressionPackBits, compressionOldDeflate                        = 32773, 32946
	whiteIsZero, blackIsZero, photometricRGB, photometricPalette      = 0, 1, 2, 3
	alphaStraight                                                     = 2
)

// isStorageTag reports whether a tag is one that a new file gets from its samples. The numbers
// are free space and further fax options.
func isStorageTag(tag uint16) bool {
	return slices.Contains([]uint16{
		tagWidth, tagHeight, tagBitsPerSample, tagCompression, tagPhotometric, tagFillOrder, tagStripOffsets,
		tagSamplesPerPixel, tagRowsPerStrip, tagStripByteCounts, tagPlanar, tagPredictor, tagColorMap,
		tagSubIFDs, tagExtraSamples, tagSampleFormat, tagFaxOptions, tagTileWidth, tagTileHeight, tagTileOffsets, tagTileByteCounts,
		288, 289, 293,
	}, tag)
}

const tagICCProfile = 34675

// offsetTags are the other public tags that hold offsets: of free space, a fax profile's parameters and old JPEG's tables.
var offsetTags = []uint16{288, 400, 513, 519, 520, 521}

// firstPrivateTag starts the tags whose meaning is their owner's.
const firstPrivateTag = 32768

// directoryTags point to further directories.
var directoryTags = map[uint16]string{34665: "Exif data", 34853: "GPS data", 40965: "interoperability data"}

func describeTag(key uint32) string {
	switch tag := key >> 16; tag {
	case tagPhotometric:
		return "storage with white as zero"
	case tagExtraSamples:
		return "the mark that the last channel is premultiplied alpha, or not alpha at all"
	case 274:
		return "orientation"
	case tagICCProfile:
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

const typeShort, typeLong, typeDirectory = 3, 4, 13

// fieldTypes gives the size of each type's values, and of the words in them that have a byte order.
var fieldTypes = map[uint16]struct{ size, word int }{
	1: {1, 1}, 2: {1, 1}, typeShort: {2, 2}, typeLong: {4, 4}, 5: {8, 4}, 6: {1, 1},
	7: {1, 1}, 8: {2, 2}, 9: {4, 4}, 10: {8, 4}, 11: {4, 4}, 12: {8, 8}, typeDirectory: {4, 4},
}
