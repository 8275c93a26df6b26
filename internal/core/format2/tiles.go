package format2

import "github.com/parallax/parallax/internal/core/stream"

// The bounds on a tile, which bound the decoder's memory.
const (
	MaxTilePixels = 1 << 20
	maxTileSide   = 8192
)

// Tiling cuts an image's coded channels evenly, into tiles that are wide rather than tall, as shifts are.
func Tiling(h *stream.Header) stream.Tiling {
	width, height := h.CodedSize()
	step := h.Arrangement.Step()
	t := stream.Tiling{
		Across: parts(step*width, maxTileSide), Down: parts(step*height, maxTileSide),
		MarginColumns: 512, MarginRows: 128,
	}
	for {
		switch wide, high := step*parts(width, t.Across), step*parts(height, t.Down); {
		case wide*high <= MaxTilePixels:
			return t
		case wide > 2*high:
			t.Across++
		default:
			t.Down++
		}
	}
}

func parts(n, by int) int { return (n + by - 1) / by }

// Plan gives a stream the tiles and codewords of its header.
func Plan(s *stream.Stream) { s.Cut(coders[s.Scheme], Tiling(&s.Header)) }
