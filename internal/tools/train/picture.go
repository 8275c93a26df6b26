package main

import (
	"math"

	"github.com/parallax/parallax/raster"
)

// A picture has channels in coding order, with white at 1.
type picture struct {
	width, height int
	channels      [][]float32
}

func pictureOf(m *raster.Image) picture {
	order := []int{0, 0, 0}
	if m.Channels >= 3 {
		order = []int{1, 0, 2}
	}
	return draw(m.Width, m.Height, 3, func(c, x, y int) float32 {
		return float32(m.Sample((y*m.Width+x)*m.Channels+order[c])) / float32(m.MaxVal)
	})
}

func draw(width, height, channels int, at func(c, x, y int) float32) picture {
	p := picture{width, height, make([][]float32, channels)}
	for c := range p.channels {
		p.channels[c] = make([]float32, 0, width*height)
		for y := range height {
			for x := range width {
				p.channels[c] = append(p.channels[c], at(c, x, y))
			}
		}
	}
	return p
}

func (p *picture) at(c, x, y int) float32 {
	return p.channels[c][min(max(y, 0), p.height-1)*p.width+min(max(x, 0), p.width-1)]
}

func (p picture) redraw(at func(c, x, y int) float32) picture {
	return draw(p.width, p.height, len(p.channels), at)
}

// A window is a part of a picture, perhaps reduced and mirrored.
type window struct {
	x, y, width, height, shrink int
	mirror, flip                bool
}

func (p picture) cut(w window) picture {
	return draw(w.width, w.height, len(p.channels), func(c, x, y int) (sum float32) {
		if w.mirror {
			x = w.width - 1 - x
		}
		if w.flip {
			y = w.height - 1 - y
		}
		for i := range w.shrink * w.shrink {
			sum += p.at(c, w.x+x*w.shrink+i%w.shrink, w.y+y*w.shrink+i/w.shrink)
		}
		return sum / float32(w.shrink*w.shrink)
	})
}

func (p picture) luma() picture { return p.mixed(0.299, 0.114) }

func (p picture) mixed(red, blue float32) picture {
	return draw(p.width, p.height, 1, func(_, x, y int) float32 { return (1-red-blue)*p.at(0, x, y) + red*p.at(1, x, y) + blue*p.at(2, x, y) })
}

func (p picture) toned(gain, offset, gamma float64) picture {
	const steps = 1024 // in each unit, up to two
	var curve [2*steps + 2]float32
	for i := range curve {
		curve[i] = float32(gain*math.Pow(float64(i)/steps, gamma) + offset)
	}
	return p.redraw(func(c, x, y int) float32 {
		v := min(max(p.at(c, x, y), 0), 2) * steps
		return curve[int(v)] + (curve[int(v)+1]-curve[int(v)])*(v-float32(int(v)))
	})
}

func (p picture) clipped() picture {
	return p.redraw(func(c, x, y int) float32 { return min(max(p.at(c, x, y), 0), 1) })
}

// blurred mixes in each pixel's four neighbours. A negative amount sharpens.
func (p picture) blurred(amount float32) picture {
	return p.redraw(func(c, x, y int) float32 {
		return (1-amount)*p.at(c, x, y) + amount/4*(p.at(c, x-1, y)+p.at(c, x+1, y)+p.at(c, x, y-1)+p.at(c, x, y+1))
	})
}

// remapped takes each pixel from another place, by bilinear interpolation.
func (p picture) remapped(from func(x, y float64) (float64, float64)) picture {
	return p.resized(p.width, p.height, from)
}

// resized is remapped, to a picture of another size.
func (p picture) resized(width, height int, from func(x, y float64) (float64, float64)) picture {
	out := picture{width, height, make([][]float32, len(p.channels))}
	for c := range out.channels {
		out.channels[c] = make([]float32, width*height)
	}
	for i := range width * height {
		x, y := from(float64(i%width), float64(i/width))
		left, top := int(math.Floor(x)), int(math.Floor(y))
		u, v := float32(x-float64(left)), float32(y-float64(top))
		for c := range out.channels {
			out.channels[c][i] = (1-v)*((1-u)*p.at(c, left, top)+u*p.at(c, left+1, top)) + v*((1-u)*p.at(c, left, top+1)+u*p.at(c, left+1, top+1))
		}
	}
	return out
}

// quantised returns the samples at a depth.
func (p picture) quantised(depth int) [][]uint16 {
	white, out := float32(int(1)<<depth-1), make([][]uint16, len(p.channels))
	for c, values := range p.channels {
		out[c] = make([]uint16, len(values))
		for i, v := range values {
			out[c][i] = uint16(min(max(v*white+0.5, 0), white))
		}
	}
	return out
}
