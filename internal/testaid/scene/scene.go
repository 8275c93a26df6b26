// Package scene generates seeded stereo images for tests, benchmarks and demos.
// Rendering is integer arithmetic, so a seed gives the same samples on every machine.
package scene

import (
	"cmp"
	"math"

	"github.com/parallax/parallax/raster"
)

// Options describe a scene: textured objects that stand on a floor before a wall.
type Options struct {
	Width, Height int // from 1×1
	Channels      int // 1 to 4, as in raster.Image; 0 means 1
	MaxVal        int // 0 means 255
	MaxShift      int // no disparity exceeds it; 0 means Width/12
	// Noise is the standard deviation of each view's sensor noise, in 1/255 of MaxVal.
	Noise float64
	// Sensor adds the noises that Noise, which is the same everywhere, leaves out.
	Sensor Sensor
	Seed   uint64
}

// A Sensor has the standard deviations of its noises, in 1/255 of MaxVal. The zero value has none.
type Sensor struct {
	// Shot is that of white. It falls with the root of the light.
	Shot float64
	// Read does not depend on the light.
	Read float64
	// Column is that of an offset which each column of a camera keeps, whatever the scene.
	Column float64
}

// Industrial is a small machine-vision sensor at moderate gain, which holds about 5,000 electrons at white.
var Industrial = Sensor{Shot: 3.6, Read: 1, Column: 0.5}

// A Pair is two views of a scene. Left column x shows what right column x − d shows.
type Pair struct {
	Left, Right *raster.Image
	// Disparity is d for each pixel of the left view.
	Disparity []float32
	// Visible tells which pixels of the left view the right view also shows.
	Visible []bool
}

// Generate renders a scene from two viewpoints.
func Generate(o Options) Pair {
	s := compose(o)
	left, disparity := s.render(0)
	right, _ := s.render(1)
	return Pair{Left: left, Right: right, Disparity: disparity, Visible: visibleFromRight(disparity, o.Width)}
}

// Views renders a scene from an odd number of viewpoints, left to right and one
// disparity apart, and returns them with the centre view's disparity.
func Views(o Options, count int) (views []*raster.Image, disparity []float32) {
	s := compose(o)
	for eye := -(count / 2); eye <= count/2; eye++ {
		view, d := s.render(int64(eye))
		views = append(views, view)
		if eye == 0 {
			disparity = d
		}
	}
	return views, disparity
}

func (o Options) withDefaults() Options {
	o.Channels = cmp.Or(o.Channels, 1)
	o.MaxVal = cmp.Or(o.MaxVal, 255)
	o.MaxShift = cmp.Or(o.MaxShift, o.Width/12)
	return o
}

// visibleFromRight marks the pixels that stay in the frame and that nothing to their right slides over.
func visibleFromRight(disparity []float32, width int) []bool {
	visible := make([]bool, len(disparity))
	for start := 0; start < len(disparity); start += width {
		covered := float32(math.MaxFloat32)
		for x := width - 1; x >= 0; x-- {
			lands := float32(x) - disparity[start+x]
			visible[start+x] = lands >= 0 && lands < covered
			covered = min(covered, lands)
		}
	}
	return visible
}

// random is the SplitMix64 generator.
type random uint64

func (r *random) next() uint64 {
	*r += 0x9e3779b97f4a7c15
	z := uint64(*r)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// between returns a number from low to high, inclusive.
func (r *random) between(low, high int64) int64 {
	return low + int64(r.next()>>1)%(high-low+1)
}

// bell returns a nearly normal number with a standard deviation of 2¹⁵.
func (r *random) bell() int64 {
	z := r.next()
	return int64(z&0xffff+z>>16&0xffff+z>>32&0xffff) - 3<<15
}
