package scene

import (
	"image"
	"math"

	"github.com/parallax/parallax/raster"
)

// Dots describe a gray random-dot stereogram, as in Varodayan, Mavlankar, Flierl and Girod (2007).
type Dots struct {
	Width, Height int
	// Inside Region, coded column x shows reference column x + Shift. Elsewhere it shows column x.
	Region image.Rectangle
	Shift  int
	// NoiseEntropy is the entropy, in bits, of the Laplacian noise on the coded view.
	NoiseEntropy float64
	Seed         uint64
}

// RandomDots returns the two views of a stereogram.
func RandomDots(o Dots) (coded, reference *raster.Image) {
	r := random(o.Seed)
	coded, reference = blank(o.Width, o.Height), blank(o.Width, o.Height)
	for i := range reference.Pix {
		reference.Pix[i] = byte(r.next())
	}
	ratio := laplacianRatio(o.NoiseEntropy)
	geometric := func() (n int) {
		for r.between(0, one-1) < ratio {
			n++
		}
		return n
	}
	for i := range coded.Pix {
		x, y := i%o.Width, i/o.Width
		if image.Pt(x, y).In(o.Region) {
			x = min(max(x+o.Shift, 0), o.Width-1)
		}
		// The difference of two geometric variables is a discrete Laplacian.
		coded.Pix[i] = byte(min(max(int(reference.Pix[y*o.Width+x])+geometric()-geometric(), 0), 255))
	}
	return coded, reference
}

// laplacianRatio returns q, in fixed point, such that P(z) ∝ q^|z| has the given entropy.
func laplacianRatio(entropy float64) (ratio int64) {
	for step := int64(one / 2); step > 0; step /= 2 {
		q := float64(ratio+step) / one
		if math.Log2((1+q)/(1-q))-2*q/(1-q*q)*math.Log2(q) <= entropy {
			ratio += step
		}
	}
	return ratio
}

// DotViews returns an odd number of gray random-dot views, left to right, of
// squares stacked at disparities 1 to MaxShift, and the centre view's disparity.
// It ignores Channels and MaxVal.
func DotViews(o Options, count int) (views []*raster.Image, disparity []float32) {
	o = o.withDefaults()
	disparity = make([]float32, o.Width*o.Height)
	sensor, noise := random(o.Seed), int64(o.Noise*256)
	for eye := -(count / 2); eye <= count/2; eye++ {
		view := blank(o.Width, o.Height)
		for i := range view.Pix {
			x, y, d := i%o.Width, i/o.Width, o.MaxShift
			for ; d > 0; d-- {
				inX, inY := o.Width*d/(2*o.MaxShift+2), o.Height*d/(2*o.MaxShift+2)
				if image.Pt(x+eye*d, y).In(image.Rect(inX, inY, o.Width-inX, o.Height-inY)) {
					break
				}
			}
			dot := random(o.Seed + uint64(d)<<48 + uint64(y)<<24 + uint64(x+eye*d))
			light := int64(dot.next()&1)*128<<8 + 64<<8 + sensor.bell()*noise>>15
			view.Pix[i] = byte(min(max((light+128)>>8, 0), 255))
			if eye == 0 {
				disparity[i] = float32(d)
			}
		}
		views = append(views, view)
	}
	return views, disparity
}

func blank(width, height int) *raster.Image {
	return &raster.Image{Width: width, Height: height, Channels: 1, MaxVal: 255, Pix: make([]byte, width*height)}
}
