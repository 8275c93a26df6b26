package imagefile

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"image/color"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parallax/parallax/internal/atomicfile"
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

// ErrExtension means that a path does not say which format to write.
var ErrExtension = errors.New("the name must end in .png, .pgm, .ppm, .pbm, .pnm, .tif, .tiff or .bmp")

// Write saves m, atomically, in the format of the path's extension. It
// overwrites a file only if replace is set.
func Write(path string, m *raster.Image, replace bool) error {
	out, err := Prepare(m, filepath.Ext(path))
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return atomicfile.Write(path, replace, out.Encode)
}

// An Output is an image that is known to fit a kind of file.
type Output struct {
	// Image is what the file will hold: the same picture, in a layout that the format has.
	Image *raster.Image
	// Notes name what the file will lack, or hold in another form.
	Notes []string

	ext string
}

// Restore prepares the file that m came from, to be saved with Extension(m, raster.Unknown).
// Use it and not Prepare wherever the user has not chosen a format: that extension
// may be anything (.left, none), or even another format's.
func Restore(m *raster.Image) (*Output, error) { return Prepare(m, Extension(m, raster.Unknown)) }

// Prepare fits m to the kind of file that an extension stands for, or says why
// that kind cannot hold its samples.
func Prepare(m *raster.Image, ext string) (*Output, error) {
	ext = strings.ToLower(ext)
	to := extensions[ext]
	if to == raster.Unknown {
		return nil, ErrExtension
	}
	if err := m.Validate(); err != nil {
		return nil, err
	}
	fitted := *m
	fitted.Format, fitted.Metadata = to, withoutName(m.Metadata)
	if m.Format != to {
		fitted.Metadata = nil
	}
	out := &Output{Image: &fitted, ext: ext}
	kind := strings.ToUpper(ext[1:])
	if !out.fit() {
		err := fmt.Errorf("a %s file cannot hold this image (%s)", kind, m)
		if better := Extension(m, home(m)); better != ext {
			err = fmt.Errorf("%w; write %s", err, better)
		}
		return nil, err
	}
	if layout := out.Image.String(); layout != m.String() {
		out.Image.Metadata = nil // some of it describes the old layout
		out.Notes = append(out.Notes, fmt.Sprintf("%s is written as %s, the nearest that %s has", m, layout, kind))
	}
	if lost := Carried(m.Format, m.Metadata); len(lost) > 0 && out.Image.Metadata == nil {
		out.Notes = append(out.Notes, fmt.Sprintf("not written to the %s file: %s (the stream has it; decode to %s to get it)",
			kind, strings.Join(lost, ", "), Extension(m, raster.Unknown)))
	}
	return out, nil
}

// home is the format most likely to hold m.
func home(m *raster.Image) raster.Format {
	if m.MaxVal != 255 && m.MaxVal != 65535 && !m.HasAlpha() {
		return raster.PNM
	}
	return raster.PNG
}

// fit takes the first form of the picture that the file can hold.
func (o *Output) fit() bool {
	m := o.Image
	forms := []func() *raster.Image{
		func() *raster.Image { return m },
		func() *raster.Image { return m.Expanded().Reduced() },
		func() *raster.Image { return inColour(m.Expanded().Reduced()) },
		m.Canonical,
		func() *raster.Image { return inColour(m.Canonical()) },
	}
	for _, form := range forms {
		// Samples that happen to fit 8 bits are still 16-bit samples.
		if o.Image = form(); o.holds(o.Image) && o.Image.MaxVal >= m.MaxVal {
			return true
		}
	}
	return false
}

func inColour(m *raster.Image) *raster.Image {
	switch m.Channels {
	case 1:
		return m.Select(0, 0, 0)
	case 2:
		return m.Select(0, 0, 0, 1)
	}
	return m
}

func (o *Output) holds(m *raster.Image) bool {
	whole := m.MaxVal == 255 || m.MaxVal == 65535
	opaquePalette := !slices.ContainsFunc(m.Palette, func(c color.NRGBA) bool { return c.A != 255 })
	switch m.Format {
	case raster.PNG:
		return whole || (m.Channels == 1 || m.Channels == 2 && hasColorKey(m)) && slices.Contains([]int{1, 3, 15}, m.MaxVal)
	case raster.TIFF:
		return m.MaxVal&(m.MaxVal+1) == 0 && opaquePalette
	case raster.BMP:
		return m.MaxVal == 255 && m.Channels != 2 && opaquePalette
	default:
		return len(m.Palette) == 0 && !m.HasAlpha() && suits(o.ext, m)
	}
}

// Encode writes the file.
func (o *Output) Encode(w io.Writer) error {
	// Encoders leave write errors to Flush, which reports the first.
	buffered := bufio.NewWriter(w)
	var err error
	switch m := o.Image; m.Format {
	case raster.PNG:
		err = encodePNG(buffered, m)
	case raster.TIFF:
		err = encodeTIFF(buffered, m)
	case raster.BMP:
		encodeBMP(buffered, m)
	default:
		encodePNM(buffered, m, isBilevel(m) && o.ext != ".pgm")
	}
	return cmp.Or(err, buffered.Flush())
}

// put writes to a buffer whose Flush reports any error.
func put(w *bufio.Writer, parts ...[]byte) {
	for _, part := range parts {
		_, _ = w.Write(part)
	}
}

// packRow packs samples, laid out as in Pix, into dst with depth bits each, high bits first.
func packRow(dst, samples []byte, depth int) {
	var window uint32
	held := 0
	for i := 0; i < len(samples); i++ {
		v := uint32(samples[i])
		if depth > 8 {
			i++
			v = v<<8 | uint32(samples[i])
		}
		for window, held = window<<depth|v, held+depth; held >= 8; dst = dst[1:] {
			held -= 8
			dst[0] = byte(window >> held)
		}
	}
	if held > 0 {
		dst[0] = byte(window << (8 - held))
	}
}
