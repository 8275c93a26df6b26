package worker

import (
	"fmt"
	"image/color"
	"slices"

	"github.com/parallax/parallax/raster"
)

// image takes over the array's memory. Role names it in errors.
func (a array) image(role string) (*raster.Image, error) {
	m := &raster.Image{Height: int(a.Shape[0]), Width: int(a.Shape[1]), Channels: 1, MaxVal: 65535, Pix: a.data}
	if a.Rank == 3 {
		m.Channels = int(a.Shape[2])
	}
	if a.Rank < 2 || m.Channels < 1 || m.Channels > 4 {
		return nil, fmt.Errorf("%s has the shape %d, not height × width or height × width × 1 to 4 channels", role, a.Shape[:a.Rank])
	}
	switch a.Type {
	case booleans:
		m.MaxVal = 1
		for i, v := range m.Pix { // NumPy takes any byte but 0 for true, and Pillow gives 255
			m.Pix[i] = min(v, 1)
		}
	case uint8s:
		m.MaxVal = 255
	case littleWords:
		for i := 1; i < len(m.Pix); i += 2 {
			m.Pix[i-1], m.Pix[i] = m.Pix[i], m.Pix[i-1]
		}
	case bigWords:
	default:
		return nil, fmt.Errorf("%s has samples of type %v, not uint8, uint16 or bool", role, a.Type)
	}
	if err := m.Validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", role, err)
	}
	return m, nil
}

func (t dtype) String() string {
	kind := map[byte]string{'u': "uint", 'i': "int", 'f': "float"}[t[1]]
	return fmt.Sprint(kind, 8*int(t[2]-'0'))
}

// imageArray shares the image's memory. Palette indices stay as they are.
func imageArray(m *raster.Image) array {
	t := uint8s
	if m.SampleBytes() == 2 {
		t = bigWords
	}
	if m.Channels == 1 {
		return newArray(t, m.Pix, m.Height, m.Width)
	}
	return newArray(t, m.Pix, m.Height, m.Width, m.Channels)
}

// coloured replaces palette indices by their colours. The palette alone decides the channels, so that frames agree.
func coloured(m *raster.Image) *raster.Image {
	if len(m.Palette) == 0 {
		return m
	}
	channels := []int{0}
	if slices.ContainsFunc(m.Palette, func(c color.NRGBA) bool { return c.R != c.G || c.G != c.B }) {
		channels = []int{0, 1, 2}
	}
	if slices.ContainsFunc(m.Palette, func(c color.NRGBA) bool { return c.A != 255 }) {
		channels = append(channels, 3)
	}
	return m.Expanded().Select(channels...)
}

// withMaxVal returns the same samples with another white, or nil if that takes another size of sample.
func withMaxVal(m *raster.Image, maxVal int) *raster.Image {
	other := *m
	if other.MaxVal = maxVal; other.SampleBytes() != m.SampleBytes() {
		return nil
	}
	return &other
}
