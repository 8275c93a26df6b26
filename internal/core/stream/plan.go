package stream

import (
	"slices"

	"github.com/parallax/parallax/internal/core/scheme"
	"github.com/parallax/parallax/raster"
)

// An Arrangement says how an image's samples become the channels that are coded.
type Arrangement int

const (
	// Plain codes each of the image's channels.
	Plain Arrangement = iota
	// GrayAsRGB codes one of three equal colours, and alpha if there is any.
	GrayAsRGB
	// MosaicGreenFirst splits a gray image into the four colours of a Bayer
	// mosaic whose first pixel is green. The gray may be stored as RGB.
	MosaicGreenFirst
	// MosaicGreenSecond does so for a mosaic whose second pixel is green.
	MosaicGreenSecond
)

// Mosaic reports whether the coded channels have half the image's width and height.
func (a Arrangement) Mosaic() bool { return a >= MosaicGreenFirst }

// Step is the distance in the image between two samples of a coded channel.
func (a Arrangement) Step() int {
	if a.Mosaic() {
		return 2
	}
	return 1
}

// A Channel is one of those that are coded.
type Channel struct {
	// Index is the image's channel, and X and Y are its first pixel.
	Index, X, Y int
	Guides      []int
}

var (
	grayChannels    = []Channel{{}, {Index: 1}}
	mergedChannels  = []Channel{{}, {Index: 3}}
	colourChannels  = []Channel{{Index: 1}, {Index: 0, Guides: []int{0}}, {Index: 2, Guides: []int{0, 1}}, {Index: 3}}
	mosaicsChannels = [][]Channel{
		{{}, {X: 1, Y: 1, Guides: []int{0}}, {X: 1, Guides: []int{0, 1}}, {Y: 1, Guides: []int{0, 2}}},
		{{X: 1}, {Y: 1, Guides: []int{0}}, {Guides: []int{0, 1}}, {X: 1, Y: 1, Guides: []int{0, 2}}},
	}
)

// Channels lists the channels as they are coded. Green comes first, as it says the most about the others.
func (h *Header) Channels() []Channel {
	switch n := h.Image.Channels; {
	case h.Arrangement.Mosaic():
		return mosaicsChannels[h.Arrangement-MosaicGreenFirst]
	case h.Arrangement == GrayAsRGB:
		return mergedChannels[:n-2]
	case n < 3:
		return grayChannels[:n]
	default:
		return colourChannels[:n]
	}
}

// Coded reports whether a channel of the image is coded, and so has levels.
func (h *Header) Coded(index int) bool {
	return slices.ContainsFunc(h.Channels(), func(c Channel) bool { return c.Index == index })
}

// CodedSize is the size of every coded channel.
func (h *Header) CodedSize() (width, height int) {
	step := h.Arrangement.Step()
	return (h.Image.Width + step - 1) / step, (h.Image.Height + step - 1) / step
}

// A Tiling is how a format cuts the coded channels.
type Tiling struct {
	Across, Down int
	// A tile sees this many columns and rows of its sources on each side.
	MarginColumns, MarginRows int
}

// A Plan is what follows from a header: the tiles, row by row, and their codewords.
type Plan struct {
	Tiling
	Coder scheme.Reader
	Tiles []Tile
	// Codewords counts those of all tiles.
	Codewords int

	key planKey
}

type planKey struct {
	version, scheme, width, height int
	arrangement                    Arrangement
	levels, strays                 [4]int
}

// A Tile is a part of the coded channels that is decoded on its own.
type Tile struct {
	scheme.Shape
	Left, Top int
	// First is the number of its first codeword in the stream.
	First int
	// Codewords is shared by the tiles of one size, so a false header costs little.
	Codewords []scheme.Codeword
}

// Cut makes the plan, unless the stream has it from a header that was alike.
func (s *Stream) Cut(coder scheme.Reader, tiling Tiling) {
	key := planKey{version: s.Version, scheme: s.Scheme, width: s.Image.Width, height: s.Image.Height, arrangement: s.Arrangement}
	for i, l := range s.Levels {
		key.levels[i], key.strays[i] = len(l), len(s.Strays[i])
	}
	if s.Tiling = tiling; key == s.key {
		return
	}
	s.Plan = Plan{Tiling: tiling, Coder: coder, key: key}
	var t Tile
	for _, c := range s.Channels() {
		t.Depths, t.Tops, t.Guides = append(t.Depths, s.Depth(c.Index)), append(t.Tops, len(s.Levels[c.Index])-1), append(t.Guides, c.Guides)
	}
	width, height := s.CodedSize()
	bySize := map[[2]int][]scheme.Codeword{}
	for y := range tiling.Down {
		for x := range tiling.Across {
			t.Left, t.Top, t.First = x*width/tiling.Across, y*height/tiling.Down, s.Codewords
			t.Width, t.Height = (x+1)*width/tiling.Across-t.Left, (y+1)*height/tiling.Down-t.Top
			size := [2]int{t.Width, t.Height}
			if bySize[size] == nil {
				bySize[size] = coder.Codewords(t.Shape)
			}
			t.Codewords = bySize[size]
			s.Tiles, s.Codewords = append(s.Tiles, t), s.Codewords+len(t.Codewords)
		}
	}
}

// Planes returns the coded channels of the stream's own image, whole.
func (h *Header) Planes(m *raster.Image) (planes []scheme.Plane) {
	if h.Arrangement.Mosaic() && (m.Width|m.Height)&1 == 1 {
		m = evened(m)
	}
	step, pixel := h.Arrangement.Step(), m.Channels*m.SampleBytes()
	for _, c := range h.Channels() {
		planes = append(planes, scheme.Plane{
			Pix:        m.Pix[c.Y*m.RowBytes()+c.X*pixel+c.Index*m.SampleBytes():],
			PixelBytes: step * pixel, RowBytes: step * m.RowBytes(), Wide: m.SampleBytes() == 2,
			Ranks: h.ranks(c.Index),
		})
	}
	return planes
}

// evened completes a mosaic's last cells with the same colours from the cells before.
func evened(m *raster.Image) *raster.Image {
	out := raster.New(m.Width+m.Width&1, m.Height+m.Height&1, m.Channels, m.MaxVal)
	pixel := m.Channels * m.SampleBytes()
	for y := range out.Height {
		from := y
		if y == m.Height {
			from -= 2
		}
		src, dst := m.Pix[from*m.RowBytes():][:m.RowBytes()], out.Pix[y*out.RowBytes():][:out.RowBytes()]
		copy(dst[copy(dst, src):], src[len(src)-2*pixel:])
	}
	return out
}

// Crop returns the tile's part of whole planes.
func (t *Tile) Crop(planes []scheme.Plane) []scheme.Plane {
	planes = slices.Clone(planes)
	for i := range planes {
		p := &planes[i]
		p.Pix = p.Pix[t.Top*p.RowBytes+t.Left*p.PixelBytes:]
	}
	return planes
}
