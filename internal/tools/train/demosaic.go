package main

import "slices"

// A mosaic is the phase of a Bayer pattern.
type mosaic int

// colourAt is the channel that a pixel has.
func (m mosaic) colourAt(x, y int) int { return [4]int{1, 0, 0, 2}[(x^int(m))&1|(y<<1^int(m))&2] }

// A demosaicer gives three channels from the one that a sensor reads.
type demosaicer func(m mosaic, raw picture) picture

// These families leave unlike traces.
var (
	interpolating  = []demosaicer{bilinear}
	copying        = []demosaicer{nearest(0.5), nearest(1)}
	followingGreen = []demosaicer{alongGreen(linearGreen), alongGreen(directedGreen)}

	allDemosaicers = slices.Concat(interpolating, copying, followingGreen)
)

// nearest takes each channel from the 2×2 square that starts at a pixel. Of its two greens, the upper has that share.
func nearest(share float32) demosaicer {
	return func(m mosaic, raw picture) picture {
		return draw(raw.width, raw.height, 3, func(c, x, y int) (sum float32) {
			for i := range 4 {
				if weight := float32(1); m.colourAt(x+i&1, y+i>>1) == c {
					if c == 0 {
						weight = [2]float32{share, 1 - share}[i>>1]
					}
					sum += weight * raw.at(0, x+i&1, y+i>>1)
				}
			}
			return sum
		})
	}
}

// fill averages the values at a channel's nearest pixels.
func (m mosaic) fill(values *picture, c, x, y int) float32 {
	switch {
	case m.colourAt(x, y) == c:
		return values.at(0, x, y)
	case c == 0:
		return (values.at(0, x-1, y) + values.at(0, x+1, y) + values.at(0, x, y-1) + values.at(0, x, y+1)) / 4
	case m.colourAt(x+1, y) == c:
		return (values.at(0, x-1, y) + values.at(0, x+1, y)) / 2
	case m.colourAt(x, y+1) == c:
		return (values.at(0, x, y-1) + values.at(0, x, y+1)) / 2
	}
	return (values.at(0, x-1, y-1) + values.at(0, x+1, y-1) + values.at(0, x-1, y+1) + values.at(0, x+1, y+1)) / 4
}

func bilinear(m mosaic, raw picture) picture {
	return draw(raw.width, raw.height, 3, func(c, x, y int) float32 { return m.fill(&raw, c, x, y) })
}

// An estimate is green at a pixel of another colour, from along one line, and how much that line varies.
type estimate struct{ green, variation float32 }

func linearGreen(across, down estimate) float32 { return (across.green + down.green) / 2 }

// directedGreen is Hamilton and Adams's rule.
func directedGreen(across, down estimate) float32 {
	if across.variation < down.variation {
		return across.green
	}
	return down.green
}

// alongGreen finds green first. Red and blue then follow its detail.
func alongGreen(join func(across, down estimate) float32) demosaicer {
	return func(m mosaic, raw picture) picture {
		along := func(x, y, dx, dy int) estimate {
			before, after := raw.at(0, x-dx, y-dy), raw.at(0, x+dx, y+dy)
			curve := 2*raw.at(0, x, y) - raw.at(0, x-2*dx, y-2*dy) - raw.at(0, x+2*dx, y+2*dy)
			return estimate{(before+after)/2 + curve/4, max(before-after, after-before) + max(curve, -curve)}
		}
		green := raw.redraw(func(_, x, y int) float32 {
			if m.colourAt(x, y) == 0 {
				return raw.at(0, x, y)
			}
			return join(along(x, y, 1, 0), along(x, y, 0, 1))
		})
		excess := raw.redraw(func(_, x, y int) float32 { return raw.at(0, x, y) - green.at(0, x, y) })
		return draw(raw.width, raw.height, 3, func(c, x, y int) float32 {
			if c == 0 {
				return green.at(0, x, y)
			}
			return green.at(0, x, y) + m.fill(&excess, c, x, y)
		})
	}
}
