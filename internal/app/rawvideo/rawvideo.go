// Package rawvideo reads frames that follow each other with no headers, as ffmpeg and GStreamer write them.
package rawvideo

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/parallax/parallax/raster"
)

type format struct {
	name             string // ffmpeg's
	channels, maxVal int
	// swap exchanges bytes that are this far apart, in each group of one more.
	swap int
}

var formats = []format{
	{"gray", 1, 255, 0}, {"gray16le", 1, 65535, 1}, {"gray16be", 1, 65535, 0},
	{"rgb24", 3, 255, 0}, {"bgr24", 3, 255, 2}, {"rgb48le", 3, 65535, 1}, {"rgb48be", 3, 65535, 0},
}

// Formats lists the pixel formats. The first is the default.
func Formats() (names []string) {
	for _, f := range formats {
		names = append(names, f.name)
	}
	return names
}

// A Layout describes the frames.
type Layout struct {
	Width, Height int
	// Stride is the bytes from one row to the next. 0 means that rows have no padding.
	Stride int

	format int
}

// SetSize reads a size such as 640x480.
func (l *Layout) SetSize(text string) error {
	across, down, _ := strings.Cut(strings.ToLower(text), "x")
	width, err1 := strconv.Atoi(across)
	height, err2 := strconv.Atoi(down)
	if err1 != nil || err2 != nil || width < 1 || height < 1 {
		return errors.New("use a size such as 640x480")
	}
	l.Width, l.Height = width, height
	return raster.CheckSize(width, height)
}

// SetFormat takes one of Formats.
func (l *Layout) SetFormat(name string) error {
	i := slices.Index(Formats(), strings.ToLower(name))
	if i < 0 {
		return errors.New("use " + strings.Join(Formats(), ", "))
	}
	l.format = i
	return nil
}

func (l *Layout) rowBytes() int {
	f := formats[l.format]
	return (&raster.Image{Width: l.Width, Channels: f.channels, MaxVal: f.maxVal}).RowBytes()
}

// Check refuses a stride that cannot be right.
func (l *Layout) Check() error {
	const mostPadding = 4096
	if row := l.rowBytes(); l.Stride != 0 && (l.Stride < row || l.Stride > row+mostPadding) {
		return fmt.Errorf("a row has %d bytes, so its stride must be from that to %d", row, row+mostPadding)
	}
	return nil
}

// Read gives each frame to take, until the input ends. It reuses the image.
func (l *Layout) Read(r io.Reader, take func(*raster.Image) error) error {
	f, row := formats[l.format], l.rowBytes()
	stride := max(l.Stride, row)
	frame := make([]byte, stride*l.Height)
	m := &raster.Image{Width: l.Width, Height: l.Height, Channels: f.channels, MaxVal: f.maxVal, Pix: frame[:row*l.Height]}
	for {
		switch n, err := io.ReadFull(r, frame); {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			return fmt.Errorf("it ends %d bytes into a frame of %d; check the size, the pixel format and the stride", n, len(frame))
		case err != nil:
			return err
		}
		for y := 1; y < l.Height && stride > row; y++ {
			copy(m.Pix[y*row:][:row], frame[y*stride:])
		}
		for i := 0; i < len(m.Pix) && f.swap > 0; i += f.swap + 1 {
			m.Pix[i], m.Pix[i+f.swap] = m.Pix[i+f.swap], m.Pix[i]
		}
		if err := take(m); err != nil {
			return err
		}
	}
}
