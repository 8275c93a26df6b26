// Package raster holds images as exact integer samples, with what a file needs
// to come back as it was.
package raster

import (
	"encoding/binary"
	"errors"
	"fmt"
	"image/color"
	"math/bits"

	"github.com/zeebo/xxh3"
)

// The largest image that Parallax takes.
const (
	MaxPixels = 1 << 28
	MaxSide   = 1 << 20
)

// ErrTooLarge means that an image exceeds MaxPixels or MaxSide.
var ErrTooLarge = errors.New("the image is too large")

// An Image is a grid of samples from 0 to MaxVal.
type Image struct {
	Width, Height int
	// Channels is 1 (gray, or palette indices), 2 (gray and alpha), 3 (RGB) or 4 (RGBA).
	// Alpha is straight, not premultiplied.
	Channels int
	// MaxVal is the value of white, from 1 to 65535. It is 255 with a Palette.
	MaxVal int
	// Pix holds the rows from the top, with channels interleaved and no padding.
	// A sample is one byte if MaxVal is under 256, and otherwise two, big-endian.
	Pix []byte
	// Palette, if not empty, gives the colours of the one channel's samples.
	Palette []color.NRGBA

	// Format is the kind of file that the image came from.
	Format Format
	// Metadata is whatever else that file holds, so that it can be written again.
	// Streams carry it unread.
	Metadata []byte
}

// SampleBytes is the size of one sample in Pix.
func (m *Image) SampleBytes() int {
	if m.MaxVal > 255 {
		return 2
	}
	return 1
}

// New returns a black image. Sizes from outside must pass CheckSize first.
func New(width, height, channels, maxVal int) *Image {
	m := &Image{Width: width, Height: height, Channels: channels, MaxVal: maxVal}
	m.Pix = make([]byte, height*m.RowBytes())
	return m
}

// RowBytes is the size of one row in Pix.
func (m *Image) RowBytes() int { return m.Width * m.Channels * m.SampleBytes() }

// HasAlpha reports whether the last channel is alpha.
func (m *Image) HasAlpha() bool { return m.Channels%2 == 0 }

// Sample returns sample i, counting through channels, then columns, then rows.
func (m *Image) Sample(i int) int {
	if m.MaxVal > 255 {
		return int(binary.BigEndian.Uint16(m.Pix[2*i:]))
	}
	return int(m.Pix[i])
}

// SetSample sets the sample that Sample(i) returns.
func (m *Image) SetSample(i, value int) {
	if m.MaxVal > 255 {
		binary.BigEndian.PutUint16(m.Pix[2*i:], uint16(value))
	} else {
		m.Pix[i] = byte(value)
	}
}

// CheckSize refuses an empty image, and one beyond the limits with ErrTooLarge.
func CheckSize(width, height int) error {
	switch {
	case width < 1 || height < 1:
		return fmt.Errorf("the image is empty (%dx%d)", width, height)
	case width > MaxSide || height > MaxSide || int64(width)*int64(height) > MaxPixels:
		return fmt.Errorf("%w: %dx%d, and the limits are %d pixels a side and %d in all", ErrTooLarge, width, height, MaxSide, MaxPixels)
	}
	return nil
}

// Validate checks every rule that the fields' comments state.
func (m *Image) Validate() error {
	if err := CheckSize(m.Width, m.Height); err != nil {
		return err
	}
	switch {
	case m.Channels < 1 || m.Channels > 4:
		return fmt.Errorf("the image has %d channels, not 1 to 4", m.Channels)
	case m.MaxVal < 1 || m.MaxVal > 65535:
		return fmt.Errorf("the image's maxval is %d, not 1 to 65535", m.MaxVal)
	case len(m.Pix) != m.Height*m.RowBytes():
		return fmt.Errorf("the image has %d bytes of samples, not %d", len(m.Pix), m.Height*m.RowBytes())
	case len(m.Palette) > 256:
		return fmt.Errorf("the palette has %d colours, more than 256", len(m.Palette))
	case len(m.Palette) > 0 && (m.Channels != 1 || m.MaxVal != 255):
		return errors.New("an image with a palette must have one channel and a maxval of 255")
	case len(m.Palette) > 0 && m.exceeds(len(m.Palette)-1):
		return fmt.Errorf("a pixel lies outside the palette of %d colours", len(m.Palette))
	case m.exceeds(m.MaxVal):
		return fmt.Errorf("a sample exceeds the image's maxval of %d", m.MaxVal)
	}
	return nil
}

// exceeds reports whether any sample is above limit.
func (m *Image) exceeds(limit int) bool {
	size, pix := m.SampleBytes(), m.Pix
	if limit == 1<<(8*size)-1 {
		return false
	}
	if limit&(limit+1) == 0 { // a whole number of bits: test eight bytes at once
		var seen uint64
		for ; len(pix) >= 8; pix = pix[8:] {
			seen |= binary.BigEndian.Uint64(pix)
		}
		everyLane := ^uint64(0) / (1<<(8*size) - 1)
		if seen&^(uint64(limit)*everyLane) != 0 {
			return true
		}
	}
	for i := (len(m.Pix) - len(pix)) / size; i < len(m.Pix)/size; i++ {
		if m.Sample(i) > limit {
			return true
		}
	}
	return false
}

// Hash identifies the samples. It is XXH3-128 (seed 0, high byte first) of:
// Width, Height, Channels, MaxVal and len(Palette) as little-endian 32-bit
// numbers; each palette colour as the bytes R, G, B, A; and Pix.
// Format and Metadata take no part. Streams store this value.
func (m *Image) Hash() [16]byte {
	head := make([]byte, 0, 5*4+256*4)
	for _, v := range []int{m.Width, m.Height, m.Channels, m.MaxVal, len(m.Palette)} {
		head = binary.LittleEndian.AppendUint32(head, uint32(v))
	}
	for _, c := range m.Palette {
		head = append(head, c.R, c.G, c.B, c.A)
	}
	var h xxh3.Hasher
	_, _ = h.Write(head) // a hash never fails
	_, _ = h.Write(m.Pix)
	return h.Sum128().Bytes()
}

// String describes the image's layout, as in "640x480 8-bit gray".
func (m *Image) String() string {
	if len(m.Palette) > 0 {
		return fmt.Sprintf("%dx%d palette of %d", m.Width, m.Height, len(m.Palette))
	}
	return Describe(m.Width, m.Height, m.Channels, m.MaxVal)
}

// Describe puts a layout into words, for messages.
func Describe(width, height, channels, maxVal int) string {
	kind := fmt.Sprintf("%d channels", channels)
	if channels >= 1 && channels <= 4 {
		kind = [...]string{"gray", "gray+alpha", "RGB", "RGBA"}[channels-1]
	}
	if maxVal&(maxVal+1) != 0 {
		return fmt.Sprintf("%dx%d %s with maxval %d", width, height, kind, maxVal)
	}
	return fmt.Sprintf("%dx%d %d-bit %s", width, height, bits.Len(uint(maxVal)), kind)
}
