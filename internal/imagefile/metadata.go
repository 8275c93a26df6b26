package imagefile

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parallax/parallax/raster"
)

// Metadata is a list of records: a key and a length, each 32 bits and
// big-endian, then that many bytes. The image's Format gives keys their meaning.
const (
	keyExtension = 0 // any format: the file name's extension, if it is not the usual one
	keyComment   = 1 // PNM: the text after a #
	keyDensity   = 2 // BMP: the two pixels-per-metre fields, as stored
	// PNG keys are chunk types. TIFF keys are tag<<16 | field type, with big-endian values.
)

// maxMetadata bounds what is carried. Large colour profiles take a few MiB.
const maxMetadata = 1 << 23

// extras collects what a file holds besides its samples.
type extras struct {
	metadata []byte
	notes    []string
}

func (e *extras) carry(key uint32, value []byte, name string) {
	if len(e.metadata)+len(value) > maxMetadata {
		e.note("not kept: %s, as the file has over %d MiB of metadata", name, maxMetadata>>20)
		return
	}
	e.metadata = appendRecord(e.metadata, key, value)
}

func (e *extras) note(format string, a ...any) {
	if text := fmt.Sprintf(format, a...); !slices.Contains(e.notes, text) && len(e.notes) < 32 {
		e.notes = append(e.notes, text)
	}
}

func appendRecord(metadata []byte, key uint32, value []byte) []byte {
	metadata = binary.BigEndian.AppendUint32(metadata, key)
	metadata = binary.BigEndian.AppendUint32(metadata, uint32(len(value)))
	return append(metadata, value...)
}

// records yields the whole records in metadata.
func records(metadata []byte) iter.Seq2[uint32, []byte] {
	return func(yield func(uint32, []byte) bool) {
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

// withoutName returns metadata without what RememberName added.
func withoutName(metadata []byte) (content []byte) {
	for key, value := range records(metadata) {
		if key != keyExtension {
			content = appendRecord(content, key, value)
		}
	}
	return content
}

// Carried names what the metadata of an image from the given format holds.
func Carried(from raster.Format, metadata []byte) (names []string) {
	f, known := formats[from]
	if !known {
		return nil
	}
	seen := map[string]bool{}
	for key := range records(withoutName(metadata)) {
		if name := f.describe(key); !seen[name] {
			seen[name], names = true, append(names, name)
		}
	}
	return names
}

// RememberName is RememberExtension for filepath.Ext(path). The path "-" has no name.
func RememberName(m *raster.Image, path string) {
	if path != "-" {
		RememberExtension(m, filepath.Ext(path))
	}
}

// RememberExtension records, in an image from Decode, what the stream's name lacks
// of the file's: .tif, .PNG, .left or nothing at all. Extension gives it back.
func RememberExtension(m *raster.Image, ext string) {
	if ext != Extension(m, raster.Unknown) && suits(ext, m) {
		m.Metadata = appendRecord(m.Metadata, keyExtension, []byte(ext))
	}
}

// suits reports whether a file with this extension holds m as it is.
func suits(ext string, m *raster.Image) bool {
	ext = strings.ToLower(ext)
	switch ext {
	case ".pbm":
		return m.Format == raster.PNM && isBilevel(m)
	case ".pgm":
		return m.Format == raster.PNM && m.Channels == 1
	case ".ppm":
		return m.Format == raster.PNM && m.Channels == 3
	}
	return m.Format != raster.Unknown && extensions[ext] == m.Format
}

// Extension returns the extension for saving m in a format, or in its own if
// that is Unknown. It does not look at Pix.
func Extension(m *raster.Image, as raster.Format) string {
	if as == raster.Unknown {
		if own := string(findRecord(m.Metadata, keyExtension)); suits(own, m) {
			return own
		}
		as = cmp.Or(m.Format, home(m))
	}
	switch {
	case as == raster.TIFF:
		return ".tiff"
	case as == raster.BMP:
		return ".bmp"
	case as != raster.PNM:
		return ".png"
	case isBilevel(m):
		return ".pbm"
	case m.Channels <= 2 && len(m.Palette) == 0:
		return ".pgm"
	}
	return ".ppm"
}

func isBilevel(m *raster.Image) bool { return m.Channels == 1 && m.MaxVal == 1 }

// SameMetadata reports whether two images carry the same things, in any order and whatever their names.
func SameMetadata(a, b []byte) bool {
	sorted := func(metadata []byte) (all []string) {
		for key, value := range records(withoutName(metadata)) {
			all = append(all, string(appendRecord(nil, key, value)))
		}
		slices.Sort(all)
		return all
	}
	return slices.Equal(sorted(a), sorted(b))
}
