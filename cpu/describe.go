package cpu

import "github.com/parallax/parallax/internal/core/kernel"

func init() { register(Plain, describe) }

// A colourPlane is a view of a plane with a border.
type colourPlane struct {
	words []uint32
	pitch int
}

func colourPlaneOf(words []uint32, width int32) colourPlane {
	return colourPlane{words: words, pitch: int(width) + 2*kernel.Border}
}

func borderedSize(width, height int32) int {
	return (int(width) + 2*kernel.Border) * (int(height) + 2*kernel.Border)
}

func (p colourPlane) index(x, y int) int { return (y+kernel.Border)*p.pitch + x + kernel.Border }

func (p colourPlane) channel(x, y, c int) int { return int(p.words[p.index(x, y)] >> (8 * c) & 0xff) }

func (p colourPlane) brightness(x, y int) int {
	return p.channel(x, y, 0) + 2*p.channel(x, y, 1) + p.channel(x, y, 2)
}

// denoised moves a colour towards its eight neighbours, but not across an edge.
func (p colourPlane) denoised(x, y int) (colour [3]int) {
	for c := range colour {
		own, pull := p.channel(x, y, c), 0
		for i := range 9 {
			difference := p.channel(x+i%3-1, y+i/3-1, c) - own
			limit := max(kernel.DenoiseReach-abs(difference), 0)
			pull += min(max(difference, -limit), limit)
		}
		colour[c] = own + (pull+4)>>3
	}
	return colour
}

func contrast(a, b [3]int) uint32 { return uint32(max(abs(a[0]-b[0]), abs(a[1]-b[1]), abs(a[2]-b[2]))) }

func describe(m *machine, j *kernel.Describe) { describeWith(m, j, nil) }

// A describeFunc describes the first pixels of a row, and returns how many.
type describeFunc func(p colourPlane, y int, texture, links []uint32) int

func describeWith(m *machine, j *kernel.Describe, tuned describeFunc) {
	width, pixels := int(j.Width), int(j.Width)*int(j.Height)
	p := colourPlaneOf(view[uint32](m, j.Colours, borderedSize(j.Width, j.Height)), j.Width)
	textures, links := view[uint32](m, j.Texture, pixels), view[uint32](m, j.Links, pixels)
	m.parallel(int(j.Height), func(y int) {
		textures, links, x := textures[y*width:][:width], links[y*width:][:width], 0
		if tuned != nil {
			x = tuned(p, y, textures, links)
		}
		for ; x < width; x++ {
			textures[x], links[x] = p.describe(x, y)
		}
	})
}

func (p colourPlane) describe(x, y int) (texture, links uint32) {
	var brighter, surface uint32
	for dy := -2; dy <= 2; dy++ {
		for dx := -2; dx <= 2; dx += 2 {
			if dx == 0 && dy == 0 {
				continue
			}
			difference := p.brightness(x+dx, y+dy) - p.brightness(x, y)
			brighter, surface = brighter<<1, surface<<1
			if difference > kernel.CensusMargin {
				brighter |= 1
			}
			if abs(difference) <= kernel.SurfaceReach {
				surface |= 1
			}
		}
	}
	gradient := uint32(kernel.GradientBias + p.brightness(x+1, y) - p.brightness(x-1, y))
	own := p.denoised(x, y)
	return brighter | gradient<<16, contrast(own, p.denoised(x-1, y)) | contrast(own, p.denoised(x, y-1))<<8 | surface<<16
}
