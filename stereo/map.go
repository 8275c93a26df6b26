package stereo

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"

	"github.com/parallax/parallax/raster"
)

// A Map holds one number for each pixel of a view, such as its disparity.
// A value that is not finite means unknown.
type Map struct {
	Width, Height int
	// Values holds the rows from the top.
	Values []float32
}

func newMap(width, height int) *Map {
	return &Map{Width: width, Height: height, Values: make([]float32, width*height)}
}

func known(v float32) bool { return v-v == 0 }

// Span returns the least and the greatest known value, or zeros if there is none.
func (m *Map) Span() (low, high float32) {
	low, high = math.MaxFloat32, -math.MaxFloat32
	for _, v := range m.Values {
		if known(v) {
			low, high = min(low, v), max(high, v)
		}
	}
	if low > high {
		return 0, 0
	}
	return low, high
}

// WritePFM writes the map as a gray Portable Float Map: little-endian, bottom row first.
func (m *Map) WritePFM(w io.Writer) error {
	out := bufio.NewWriter(w)
	// A bufio.Writer keeps its first error for Flush.
	_, _ = fmt.Fprintf(out, "Pf\n%d %d\n-1.0\n", m.Width, m.Height)
	row := make([]byte, 4*m.Width)
	for y := m.Height - 1; y >= 0; y-- {
		for x, v := range m.Values[y*m.Width:][:m.Width] {
			binary.LittleEndian.PutUint32(row[4*x:], math.Float32bits(v))
		}
		_, _ = out.Write(row)
	}
	return out.Flush()
}

// ErrNotPFM means that data does not start as a gray Portable Float Map does.
var ErrNotPFM = errors.New("not a gray PFM file")

// ParsePFM reads a gray Portable Float Map of either byte order.
func ParsePFM(data []byte) (*Map, error) {
	const longestHeader = 256
	var (
		width, height int
		scale         float64
	)
	fields, samples := headerFields(data[:min(len(data), longestHeader)], 4)
	if len(fields) == 0 || fields[0] != "Pf" {
		return nil, ErrNotPFM
	}
	if len(fields) < 4 {
		return nil, errors.New("the PFM header is cut short")
	}
	if _, err := fmt.Sscanf(fields[1]+" "+fields[2]+" "+fields[3]+"\n", "%d %d %g\n", &width, &height, &scale); err != nil {
		return nil, fmt.Errorf("bad PFM header: %w", err)
	}
	if err := raster.CheckSize(width, height); err != nil {
		return nil, err
	}
	size := 4 * width * height
	if len(data)-samples == size+1 && data[samples-1] == '\r' && data[samples] == '\n' {
		samples++
	}
	if data = data[samples:]; len(data) < size {
		return nil, fmt.Errorf("the PFM file is cut short: %dx%d needs %d bytes of samples, and it has %d", width, height, size, len(data))
	}
	var order binary.ByteOrder = binary.BigEndian
	if scale < 0 {
		order = binary.LittleEndian
	}
	m := newMap(width, height)
	for i := range m.Values {
		m.Values[(height-1-i/width)*width+i%width] = math.Float32frombits(order.Uint32(data[4*i:]))
	}
	return m, nil
}

// headerFields returns up to count fields that each end in white space, and
// the offset after the single byte of it that ends the last.
func headerFields(data []byte, count int) (fields []string, end int) {
	for i := 0; i < len(data) && len(fields) < count; i++ {
		if c := data[i]; c == ' ' || c == '\t' || c == '\r' || c == '\n' {
			if i > end {
				fields = append(fields, string(data[end:i]))
			}
			end = i + 1
		}
	}
	return fields, end
}

// WritePNG writes the map in colour, over its whole Span.
func (m *Map) WritePNG(w io.Writer) error { return png.Encode(w, m.Colour(m.Span())) }

// KITTIScale is the levels of KITTI's PNG for one pixel of disparity.
const KITTIScale = 256

// kittiLevel returns 0 for what the format cannot hold. Since that means unknown, what rounds to no disparity gets 1.
func kittiLevel(v float32) uint16 {
	if !(v > -0.5 && v < (math.MaxUint16+0.5)/KITTIScale) {
		return 0
	}
	return uint16(max(math.Round(float64(v)*KITTIScale), 1))
}

// FitsKITTI reports whether WriteKITTI keeps every known value.
func (m *Map) FitsKITTI() bool {
	low, high := m.Span()
	return kittiLevel(low) != 0 && kittiLevel(high) != 0
}

// WriteKITTI writes a 16-bit gray PNG of KITTIScale × the values. Those that are unknown, negative or from 256 are 0.
func (m *Map) WriteKITTI(w io.Writer) error {
	picture := image.NewGray16(image.Rect(0, 0, m.Width, m.Height))
	for i, v := range m.Values {
		binary.BigEndian.PutUint16(picture.Pix[2*i:], kittiLevel(v))
	}
	return png.Encode(w, picture)
}

// Colour draws the map from dark blue at low, through green, to dark red at high. Unknown values are black.
func (m *Map) Colour(low, high float32) *image.Paletted {
	picture := image.NewPaletted(image.Rect(0, 0, m.Width, m.Height), rainbow())
	for i, v := range m.Values {
		if known(v) {
			share := (float64(v) - float64(low)) / max(float64(high)-float64(low), math.SmallestNonzeroFloat32)
			picture.Pix[i] = 1 + uint8(math.Round(254*min(max(share, 0), 1)))
		}
	}
	return picture
}

// rainbow returns black and then 255 colours from blue to red.
func rainbow() color.Palette {
	stops := [][3]int{{45, 20, 100}, {60, 110, 235}, {30, 200, 215}, {110, 240, 100}, {235, 215, 55}, {245, 120, 30}, {140, 15, 10}}
	palette := color.Palette{color.NRGBA{A: 255}}
	for i := range 255 {
		at := i * (len(stops) - 1)
		from, to, part := stops[at/255], stops[at/255+1], at%255
		mix := func(c int) uint8 { return uint8((from[c]*(255-part) + to[c]*part) / 255) }
		palette = append(palette, color.NRGBA{R: mix(0), G: mix(1), B: mix(2), A: 255})
	}
	return palette
}
