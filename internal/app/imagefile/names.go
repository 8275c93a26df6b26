package imagefile

import (
	"cmp"
	"math"
	"path/filepath"
	"strings"

	"github.com/parallax/parallax/raster"
)

var extensions = map[string]raster.Format{
	".png": raster.PNG,
	".pbm": raster.PNM, ".pgm": raster.PNM, ".ppm": raster.PNM, ".pnm": raster.PNM,
	".tif": raster.TIFF, ".tiff": raster.TIFF,
	".bmp": raster.BMP,
}

// FormatOf returns the format that a path's extension stands for, or Unknown.
func FormatOf(path string) raster.Format { return extensions[strings.ToLower(filepath.Ext(path))] }

// RememberName is RememberExtension for filepath.Ext(path). The path "-" has no name.
func RememberName(m *raster.Image, path string) {
	if path != "-" {
		RememberExtension(m, filepath.Ext(path))
	}
}

// RememberExtension records, in an image from Decode, what the stream's name lacks
// of the file's: .tif, .PNG, .left or nothing at all. Extension gives it back.
func RememberExtension(m *raster.Image, ext string) {
	if e, ok := openEnvelope(m.Metadata); ok && isExtension(ext) && ext != Extension(m, raster.Unknown) {
		e.flags, e.extension = e.flags|flagNamed, ext
		m.Metadata = e.seal()
	}
}

// isExtension reports whether text from a stream can end a file's name, and do nothing else to its path.
func isExtension(ext string) bool {
	return ext == filepath.Ext(ext) && len(ext) <= math.MaxUint8 && !strings.Contains(ext, "\x00") && filepath.IsLocal("name"+ext)
}

// Extension returns the extension for saving m in a format. For Unknown it is that
// of the file that m came from, which goes with Restore. It does not look at Pix.
func Extension(m *raster.Image, as raster.Format) string {
	if as == raster.Unknown {
		if e, ok := openEnvelope(m.Metadata); ok && e.flags&flagNamed != 0 && isExtension(e.extension) {
			return e.extension
		}
		if own := string(findRecord(m.Metadata, keyExtension)); suits(own, m) {
			return own
		}
		as = ownFormat(m)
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

func ownFormat(m *raster.Image) raster.Format { return cmp.Or(m.Format, home(m)) }

// home is the format most likely to hold m.
func home(m *raster.Image) raster.Format {
	if m.MaxVal != 255 && m.MaxVal != 65535 && !m.HasAlpha() {
		return raster.PNM
	}
	return raster.PNG
}

func isBilevel(m *raster.Image) bool { return m.Channels == 1 && m.MaxVal == 1 }
