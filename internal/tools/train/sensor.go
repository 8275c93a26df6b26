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
	blurs       int
	gain, gamma float64
	read, shot  float32 // the noise's deviation in the dark, and its variance at white
	// These are the deviations of offsets: of columns and of pixels, which stay from frame to frame, and of rows.
	columns, fixed, rows float32
	// smear is how much of a pixel the read-out passes to the next in its row.
	smear    float32
	balance  [3]float32 // the channels' gains after the noise
	mosaic   mosaic
	demosaic demosaicer // nil if every pixel has every channel
	zoom     float64    // the sensor's pixels for each rectified one; 0 if it is not rectified
	sharpen  float32
}

func (v variant) randomSensor(d dice, colour bool) sensor {
	s := sensor{
		blurs: d.IntN(4), gain: d.around(0.4, 2.6), gamma: 1, balance: [3]float32{1, 1, 1}, mosaic: mosaic(d.IntN(4)),
		read: float32(d.around(0.25, 2.5) / 255), shot: float32(math.Pow(d.around(0.4, 3.5)/255, 2)),
	}
	if d.chance(0.5) {
		s.columns, s.fixed, s.rows = s.read*float32(d.between(0, 0.5)), s.read*float32(d.around(0.2, 2)), s.read*float32(d.between(0, 0.4))
	}
	if d.chance(0.4) {
		s.smear = float32(d.between(0, 0.3))
	}
	if d.chance(0.25) {
		s.gamma = d.between(0.5, 0.9)
	}
	demosaicers, rectified := v.demosaicers, v.rectified
	if demosaicers == nil {
		demosaicers, rectified = allDemosaicers, d.chance(0.45)
	}
	if colour && (v.demosaicers != nil || d.chance(0.9)) {
		s.demosaic, s.balance = demosaicers[d.IntN(len(demosaicers))], [3]float32{1, float32(d.around(1, 1.8)), float32(d.around(1, 1.8))}
	}
	if rectified {
		s.zoom, s.blurs = d.between(0.9, 1.45), d.IntN(2)
	}
	if d.chance(0.15) {
		s.sharpen = float32(d.between(0.2, 1))
	}
	return s
}

// expose takes a picture. Those with one pattern have the same fixed noise.
func (s sensor) expose(p picture, d dice, pattern uint64) picture {
	width, height := p.width, p.height
	if s.zoom > 0 {
		p = p.blurred(-0.5).resized(int(float64(width)*s.zoom), int(float64(height)*s.zoom), func(x, y float64) (float64, float64) { return x / s.zoom, y / s.zoom })
	}
	for range s.blurs {
		p = p.blurred(0.6)
	}
	if p = s.readOut(p, d, pattern); s.gamma != 1 {
		p = p.toned(1, 0, s.gamma)
	}
	if s.demosaic != nil {
		p = s.demosaic(s.mosaic, p).clipped()
	}
	if s.sharpen > 0 {
		p = p.blurred(-s.sharpen)
	}
	if s.zoom > 0 {
		// A lens's barrel distortion, as seen from somewhere off its axis.
		axis := rand.New(rand.NewPCG(math.Float64bits(s.zoom), 0))
		axisX, axisY := axis.Float64()*float64(width), axis.Float64()*float64(height)
		p = p.resized(width, height, func(x, y float64) (float64, float64) {
			u, v := x-axisX, y-axisY
			barrel := 3e-7 * (u*u + v*v)
			return s.zoom * (x - u*barrel), s.zoom * (y - v*barrel)
		})
	}
	return p
}

// readOut adds the noise. A sensor with a mosaic has only one channel to read at each pixel.
func (s sensor) readOut(p picture, d dice, pattern uint64) picture {
	fixed, columns := rand.New(rand.NewPCG(pattern, 0)), make([]float32, p.width)
	for x := range columns {
		columns[x] = s.columns * float32(fixed.NormFloat64())
	}
	channels := len(p.channels)
	if s.demosaic != nil {
		channels = 1
	}
	var row, before float32
	return draw(p.width, p.height, channels, func(c, x, y int) float32 {
		if s.demosaic != nil {
			c = s.mosaic.colourAt(x, y)
		}
		v := max(p.at(c, x, y), 0) * float32(s.gain) / s.balance[c]
		if x == 0 {
			row, before = s.rows*float32(d.NormFloat64()), v
		}
		if v += float32(d.NormFloat64()*math.Sqrt(float64(s.read*s.read+s.shot*v))) + columns[x] + row; s.fixed > 0 {
			v += s.fixed * float32(fixed.NormFloat64())
		}
		v, before = v+s.smear*(before-v), v
		return min(v*s.balance[c], 1)
	})
}
