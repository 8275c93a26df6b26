package imagefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/parallax/parallax/internal/app/imagefile/audit"
	"github.com/parallax/parallax/raster"
)

// Format 1's metadata is a list of records: a key and a length, each 32 bits and
// big-endian, then that many bytes. The image's Format gives keys their meaning.
// The writers of new files put the records into them.
const (
	keyExtension = 0 // any format: the file name's extension, if it is not the usual one
	keyComment   = 1 // PNM: the text after a #
	keyDensity   = 2 // BMP: the two pixels-per-metre fields, as stored
	// PNG keys are chunk types. TIFF keys are tag<<16 | field type, with big-endian values.
)

func appendRecord(metadata []byte, key uint32, value []byte) []byte {
	metadata = binary.BigEndian.AppendUint32(metadata, key)
	metadata = binary.BigEndian.AppendUint32(metadata, uint32(len(value)))
	return append(metadata, value...)
}

// records yields the whole records in metadata. An envelope has none.
func records(metadata []byte) iter.Seq2[uint32, []byte] {
	return func(yield func(uint32, []byte) bool) {
		if _, ok := openEnvelope(metadata); ok {
			return
		}
		for rest := metadata; len(rest) >= 8; {
			key, size := binary.BigEndian.Uint32(rest), binary.BigEndian.Uint32(rest[4:])
			if rest = rest[8:]; uint64(size) > uint64(len(rest)) || !yield(key, rest[:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}

func findRecord(metadata []byte, key uint32) []byte {
	for k, value := range records(metadata) {
		if k == key {
			return value
		}
	}
	return nil
}

// sameRecords compares lists in any order, and whatever their extensions.
func sameRecords(a, b []byte) bool {
	sorted := func(metadata []byte) (all []string) {
		for key, value := range records(metadata) {
			if key != keyExtension {
				all = append(all, string(appendRecord(nil, key, value)))
			}
		}
		slices.Sort(all)
		return all
	}
	return slices.Equal(sorted(a), sorted(b))
}

// An inventory lists what a file holds besides its samples.
type inventory struct {
	records []byte
	others  []string // the names of what no record can hold
}

func (v *inventory) add(key uint32, value []byte) { v.records = appendRecord(v.records, key, value) }

func (v *inventory) addOther(name string) {
	if !slices.Contains(v.others, name) && len(v.others) < maxNames {
		v.others = append(v.others, name)
	}
}

func (v *inventory) addTrailer(trailer []byte) {
	if len(bytes.Trim(trailer, "\x00"+pnmSpace)) > 0 {
		v.addOther(fmt.Sprintf("%d bytes after the image", len(trailer)))
	}
}

// maxNames keeps a message short.
const maxNames = 32

func (v inventory) names(f format) []string {
	var named inventory
	for key := range records(v.records) {
		if key != keyExtension {
			named.addOther(f.describe(key))
		}
	}
	return append(named.others, v.others...)
}

// recordsReproduce is Reproduces for an image of format 1, which kept a file's content and not its spelling.
func recordsReproduce(original []byte, m *raster.Image) error {
	var a account
	read, err := decodeFirst(original, &a)
	switch {
	case err != nil:
		return fmt.Errorf("the stream does not hold the whole file: %w", err)
	case read.Hash() != m.Hash():
		return errOtherSamples
	case read.Format != m.Format && m.Format != raster.Unknown:
		return errOtherFormat
	}
	var held inventory
	if a.layout != nil {
		held = formats[read.Format].inventory(a.layout)
	}
	if read.Format == raster.TIFF {
		held = afterRewriting(held, a.layout, m)
	}
	switch {
	case len(held.others) > 0:
		return fmt.Errorf("the stream has the samples, but loses the file's %s", strings.Join(held.others, ", "))
	case !sameRecords(held.records, m.Metadata):
		return errors.New("the stream has the samples, but not the file's metadata")
	case m.Format == raster.PNG:
		restored, err := restoredFile(m)
		if err != nil {
			return err
		}
		return audit.PNGSamples(original, restored)
	}
	return nil
}

// afterRewriting adds the harm that comes of writing a TIFF file's records big-endian and interleaved.
func afterRewriting(v inventory, l *layout, m *raster.Image) inventory {
	const tagDescription, tagIPTC, tagPhotoshopLayers, tagImageJ = 270, 33723, 37724, 50839
	t, err := readTIFF(l)
	if err != nil {
		return v // its inventory is empty, and will not match
	}
	if !t.first.has(tagPhotometric) {
		v.addOther("sample values, which return inverted")
	}
	held := v.records
	v.records = nil
	for key, value := range records(held) {
		switch tag := key >> 16; {
		case tag == tagExtraSamples && m.IsOpaque():
			continue
		case t.littleEndian && (tag == tagImageJ || tag == tagPhotoshopLayers || tag == tagIPTC && uint16(key) == typeLong):
			v.addOther(fmt.Sprintf("byte order, which tag %d depends on", tag))
		case t.planes > 1 && tag == tagDescription && bytes.Contains(value, []byte(`"shape"`)):
			v.addOther("planar layout, which its description depends on")
		}
		v.add(key, value)
	}
	return v
}

// recordedFields returns the TIFF fields in m's records that may be written.
func recordedFields(m *raster.Image) (fields []field) {
	for key, value := range records(m.Metadata) {
		f := field{uint16(key >> 16), uint16(key), value}
		t, known := fieldTypes[f.kind]
		unusual := f.tag == tagExtraSamples && m.HasAlpha() ||
			f.tag == tagPhotometric && m.Channels == 1 && len(m.Palette) == 0 && len(value) > 0 && isZero(value)
		if known && len(value)%t.size == 0 && (unusual || !isStorageTag(f.tag)) {
			fields = append(fields, f)
		}
	}
	return fields
}
