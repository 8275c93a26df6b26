package codec

import (
	"github.com/parallax/parallax/internal/core/format2"
	"github.com/parallax/parallax/internal/core/progressive"
	"github.com/parallax/parallax/internal/core/progressive/search"
	"github.com/parallax/parallax/internal/core/scheme"
	"github.com/parallax/parallax/internal/core/stream"
	"github.com/parallax/parallax/raster"
)

// jointBytes is what the joint scheme, and format 1's progressive one, take at most for a pixel of a tile.
const jointBytes, jointChannelBytes = 160, 12

const (
	// wholeCopies counts what may be as large as the samples: the image, its sources in canonical form,
	// the camera's codewords, and the syndromes as they are fetched, kept, written and read back.
	wholeCopies = 10
	// fixedBytes covers codes, tables and the slots of short codewords.
	fixedBytes = 16 << 20
)

// Memory bounds the bytes that one call takes to pack or decode such an image, with
// sources like it. It leaves out the caller's own images, and garbage not yet collected.
func Memory(width, height, channels, maxVal int, o Options) int64 {
	if raster.CheckSize(width, height) != nil {
		return fixedBytes // it is refused at once
	}
	h := stream.Header{Image: raster.Image{Width: width, Height: height, Channels: channels, MaxVal: maxVal}}
	return memory(&h.Image, format2.Tiling(&h), o)
}

// Memory is like the function, for decoding this stream. One of format 1 may need more, as its tiles may be larger.
func (i *Info) Memory(o Options) int64 {
	o.Scheme = i.Scheme
	n := Memory(i.Width, i.Height, i.Channels, i.MaxVal, o)
	if i.Version == 1 {
		o.Scheme = Joint
		n = max(n, memory(&i.outline, i.tiling, o))
	}
	return n + 3*int64(len(i.outline.Metadata))
}

func memory(m *raster.Image, t stream.Tiling, o Options) int64 {
	pixels, channels := int64(m.Width*m.Height), int64(m.Channels)
	whole := wholeCopies * pixels * channels * int64(m.SampleBytes())
	if o.KeepDisparity {
		whole += 8 * pixels
	}
	width, height := m.Width/t.Across+1, m.Height/t.Down+1
	// A mosaic's margins span twice as many pixels.
	window := int64(min(width+4*t.MarginColumns, m.Width+1) * min(height+4*t.MarginRows, m.Height+1))
	// Each channel's ranks, and its guesses from two sources.
	tile := 2 * channels * (int64(width*height) + 2*window)
	if o.Scheme == Joint {
		tile += int64(width*height) * (jointBytes + jointChannelBytes*(channels-1))
	} else {
		tile += progressive.Memory(width, height, int(window), m.Channels) + search.PackingMemory(width*height)
		whole += search.Memory(int(pixels), m.Channels, scheme.Effort(o.Effort))
	}
	return fixedBytes + whole + tile*int64(min(stream.TilesAtOnce(int(pixels)), t.Across*t.Down))
}
