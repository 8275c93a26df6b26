package codec

import (
	"github.com/parallax/parallax/internal/core/stream"
	"github.com/parallax/parallax/raster"
)

const (
	// Smaller images have too few patches to judge by.
	minMosaicSide = 32
	// The evidence is a grid of this many patches each way, of 4 × 4 pixels.
	mosaicPatches = 24
	// mosaicMargin is the least that splitting must gain on a difference, in sixteenths of a bit.
	mosaicMargin = 5
)

// findMosaic tells whether a gray image is a Bayer mosaic. In one, a pixel is
// more like those two steps away than like its neighbours, along both axes.
// Interlacing does that along one axis, and noise along none. Dither does it
// only by one level, so that much counts for nothing.
func findMosaic(m *raster.Image, levels stream.Levels) (_ stream.Arrangement, found bool) {
	if min(m.Width, m.Height) < minMosaicSide || len(levels) < 2 {
		return stream.Plain, false
	}
	// Counting in levels, and in bits, keeps a few strong edges from outvoting the rest.
	spacing := (levels.Last() - int(levels[0]) + len(levels) - 2) / (len(levels) - 1)
	perLevel := 1<<20/spacing + 1
	cost := func(a, b int) int { return log2Sixteenths(max(max(a-b, b-a)*perLevel>>20, 1)) }
	var across, down int
	var diagonals [2]int // how unlike each other the pixels of even and of odd x + y are
	const patches, scouts = mosaicPatches * mosaicPatches, mosaicPatches * mosaicPatches / 5
	for n := range patches {
		if n == scouts && min(across, down) < 0 { // most images are plainly no mosaic
			return stream.Plain, false
		}
		i := 5 * n % patches // the scouts cover the image
		// Each column of patches is a little lower than the last, so that more rows are seen.
		left, top := i%mosaicPatches*(m.Width-4)/mosaicPatches&^1, i*(m.Height-4)/patches&^1
		var p [4][4]int
		for y := range p {
			for x := range p[y] {
				p[y][x] = m.Sample(((top+y)*m.Width + left + x) * m.Channels)
			}
		}
		for k := range 4 {
			x, y := k&1, k>>1
			right, below := cost(p[y][x], p[y][x+2]), cost(p[y][x], p[y+2][x])
			across += cost(p[y][x], p[y][x+1]) - right
			down += cost(p[y][x], p[y+1][x]) - below
			diagonals[x^y] += cost(p[y+1][x+1], p[y][x]) + cost(p[y+1][x+1], p[y+2][x]) - right - below
		}
	}
	if min(across, down) < mosaicMargin*4*patches {
		return stream.Plain, false
	}
	// Greens meet at their corners, and so do red and blue.
	if diagonals[0] <= diagonals[1] {
		return stream.MosaicGreenFirst, true
	}
	return stream.MosaicGreenSecond, true
}
