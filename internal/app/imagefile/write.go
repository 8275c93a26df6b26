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

	"github.com/parallax/parallax/internal/app/atomicfile"
	"github.com/parallax/parallax/raster"
)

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

	ext     string
	restore encoder // nil for a new file
}

// Restore prepares the file that m came from, to be saved with Extension(m, raster.Unknown).
// Use it and not Prepare wherever the user has not chosen a format: that extension
// may be anything (.left, none), or even another format's.
func Restore(m *raster.Image) (*Output, error) {
	if _, ok := openEnvelope(m.Metadata); !ok {
		return Prepare(m, Extension(m, raster.Unknown))
	}
	if m.Format == raster.PNM {
		return Prepare(m, ".pnm") // which takes every kind
	}
	return Prepare(m, Extension(m, ownFormat(m)))
}

// Prepare fits m to the kind of file that an extension stands for, or says why
// that kind cannot hold its samples. If m came from such a file, or the extension
// is that file's own and stands for nothing, the result is as Restore's.
func Prepare(m *raster.Image, ext string) (*Output, error) {
	to := extensions[strings.ToLower(ext)]
	if to == raster.Unknown {
		if ext == Extension(m, raster.Unknown) {
			return Restore(m)
		}
		return nil, ErrExtension
	}
	if err := m.Validate(); err != nil {
		return nil, err
	}
	fitted := *m
	out := &Output{Image: &fitted, ext: strings.ToLower(ext)}
	e, enveloped := openEnvelope(m.Metadata)
	if enveloped && suits(ext, m) {
		if err := out.useLayout(e); err != nil { // as when a program changed the image and kept its metadata
			fitted.Metadata = nil
			out.Notes = []string{fmt.Sprintf("the stream's metadata is not written: %v", err)}
		} else if out.restore != nil || len(e.body) == 0 && out.holds(m) {
			return out, nil
		}
	}
	if err := out.convert(to); err != nil {
		return nil, err
	}
	return out, nil
}

// useLayout sets restore, if there is a layout and it is of the kind of file that is wanted.
func (o *Output) useLayout(e envelope) error {
	l, err := e.layout()
	if l == nil || o.Image.Format == raster.PNM && !isPNMKind(l.kept, o.ext) {
		return err
	}
	o.restore, err = formats[o.Image.Format].restorer(o.Image, l)
	return err
}

// convert fits the image to a new file.
func (o *Output) convert(to raster.Format) error {
	m, kind := *o.Image, strings.ToUpper(o.ext[1:])
	if _, enveloped := openEnvelope(m.Metadata); enveloped || m.Format != to {
		o.Image.Metadata = nil
	}
	if o.Image.Format = to; !o.fit() {
		err := fmt.Errorf("a %s file cannot hold this image (%s)", kind, &m)
		if better := Extension(&m, home(&m)); better != o.ext {
			err = fmt.Errorf("%w; write %s", err, better)
		}
		return err
	}
	if form := o.Image.String(); form != m.String() {
		o.Image.Metadata = nil // some of it describes the old layout
		o.Notes = append(o.Notes, fmt.Sprintf("%s is written as %s, the nearest that %s has", &m, form, kind))
	}
	if lost := Carried(m.Format, m.Metadata); len(lost) > 0 && o.Image.Metadata == nil {
		own := Extension(&m, raster.Unknown)
		if !suits(own, &m) {
			own = Extension(&m, m.Format)
		}
		o.Notes = append(o.Notes, fmt.Sprintf("not written to the %s file: %s (the stream has it; decode to %s to get it)",
			kind, strings.Join(lost, ", "), own))
	}
	return nil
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
	buffered := bufio.NewWriter(w)
	var err error
	switch m := o.Image; {
	case o.restore != nil:
		err = o.restore(buffered)
	case m.Format == raster.PNG:
		err = encodePNG(buffered, m)
	case m.Format == raster.TIFF:
		err = encodeTIFF(buffered, m)
	case m.Format == raster.BMP:
		err = encodeBMP(buffered, m)
	default:
		err = encodePNM(buffered, m, isBilevel(m) && o.ext != ".pgm")
	}
	return cmp.Or(err, buffered.Flush())
}

// put writes to a buffer whose Flush reports any error.
func put(w *bufio.Writer, parts ...[]byte) {
	for _, part := range parts {
		_, _ = w.Write(part)
	}
}
