package main

import (
	"math"
	"math/rand/v2"
)

// dice draws a lesson's random choices.
type dice struct{ *rand.Rand }

func (d dice) chance(p float64) bool             { return d.Float64() < p }
func (d dice) between(low, high float64) float64 { return low + (high-low)*d.Float64() }

// around draws evenly from the logarithms.
func (d dice) around(low, high float64) float64 {
	return math.Exp(d.between(math.Log(low), math.Log(high)))
}

// A sensor imitates a machine-vision camera, which a reduced photograph is not:
// it is soft and noisy, and its noise has been through demosaicing and rectification.
type sensor struct {
	blurs          int
	gain, gamma    float64
	read, shot     float32 // the noise's deviation in the dark, and its variance at white
	columns, fixed float32 // the deviations of the offsets that stay from frame to frame
	demosaic       int
	phase          int
	zoom           float64 // of the rectification; 0 for none
	sharpen        float32
}

// The ways of demosaicing.
const (
	fullColour = iota
	bilinear
	alongGreen // red and blue follow green's detail
)

func randomSensor(d dice, colour bool) sensor {
	s := sensor{blurs: d.IntN(4), gain: d.around(0.4, 2.6), gamma: 1, read: float32(d.around(0.25, 2.5) / 255), shot: float32(math.Pow(d.around(0.4, 3.5)/255, 2)), phase: d.IntN(4)}
	if d.chance(0.5) {
		s.columns, s.fixed = s.read*float32(d.between(0, 0.7)), s.read*float32(d.around(0.2, 2))
	}
	if d.chance(0.25) {
		s.gamma = d.between(0.5, 0.9)
	}
	if colour && d.chance(0.85) {
		s.demosaic = bilinear + d.IntN(2)
	}
	if d.chance(0.4) {
		s.zoom = d.between(0.85, 1.15)
	}
	if d.chance(0.15) {
		s.sharpen = float32(d.between(0.2, 1))
	}
	return s
}

// expose takes a picture. Those with one pattern have the same fixed noise.
func (s sensor) expose(p picture, d dice, pattern uint64) picture {
	for range s.blurs {
		p = p.blurred(0.6)
	}
	fixed, columns := rand.New(rand.NewPCG(pattern, 0)), make([]float32, p.width)
	for x := range columns {
		columns[x] = s.columns * float32(fixed.NormFloat64())
	}
	p = p.redraw(func(c, x, y int) float32 {
		v := max(p.at(c, x, y), 0) * float32(s.gain)
		noise := float32(d.NormFloat64()*math.Sqrt(float64(s.read*s.read+s.shot*v))) + columns[x]
		if s.fixed > 0 {
			noise += s.fixed * float32(fixed.NormFloat64())
		}
		return min(v+noise, 1)
	})
	if s.gamma != 1 {
		p = p.toned(1, 0, s.gamma)
	}
	if s.demosaic != fullColour {
		p = s.demosaiced(p)
	}
	if s.sharpen > 0 {
		p = p.blurred(-s.sharpen)
	}
	if s.zoom > 0 {
		middleX, middleY := float64(p.width)/2, float64(p.height)/2
		p = p.remapped(func(x, y float64) (float64, float64) {
			x, y = x-middleX, y-middleY
			return middleX + x*(s.zoom+4e-7*x*x), middleY + y*(s.zoom+4e-7*y*y)
		})
	}
	return p
}

// colourAt is the channel that the mosaic has at a pixel.
func (s sensor) colourAt(x, y int) int { return [4]int{1, 0, 0, 2}[(x^s.phase)&1|(y<<1^s.phase)&2] }

func (s sensor) demosaiced(p picture) picture {
	// fill averages a channel's nearest samples.
	fill := func(c, x, y int, at func(x, y int) float32) (sum float32) {
		if s.colourAt(x, y) == c {
			return at(x, y)
		}
		count := float32(0)
		for i := range 9 {
			if x, y := x+i%3-1, y+i/3-1; s.colourAt(x, y) == c {
				sum, count = sum+at(x, y), count+1
			}
		}
		return sum / count
	}
	plain := p.redraw(func(c, x, y int) float32 { return fill(c, x, y, func(x, y int) float32 { return p.at(c, x, y) }) })
	if s.demosaic == bilinear {
		return plain
	}
	green := draw(p.width, p.height, 1, func(_, x, y int) float32 {
		c := s.colourAt(x, y)
		if c == 0 {
			return p.at(0, x, y)
		}
		return plain.at(0, x, y) + (p.at(c, x, y)-(p.at(c, x-2, y)+p.at(c, x+2, y)+p.at(c, x, y-2)+p.at(c, x, y+2))/4)/2
	})
	return p.redraw(func(c, x, y int) float32 {
		if c == 0 {
			return green.at(0, x, y)
		}
		return green.at(0, x, y) + fill(c, x, y, func(x, y int) float32 { return p.at(c, x, y) - green.at(0, x, y) })
	})
}
