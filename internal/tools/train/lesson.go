package main

import (
	"math"

	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/internal/core/scheme"
	"github.com/parallax/parallax/internal/testaid/scene"
)

// A pair is two views of a scene.
type pair struct {
	name  string
	views [2]picture
}

// A shot is a coded view, its reference and the frame before it.
type shot [3]picture

func (s *shot) each(change func(picture) picture) {
	for i := range s {
		s[i] = change(s[i])
	}
}

// A variant is a mix of lessons. Some keep their samples, some pass through a
// simulated sensor, and the rest imitate other depths and kinds of image.
type variant struct {
	plain, sensed float64
	gray          bool // if no lesson is in colour
	// from is the variant that a new one starts from.
	from int
	// demosaicers, if there are any, make every lesson one of a colour camera that has one of them, and that is rectified or not.
	demosaicers []demosaicer
	rectified   bool
}

// variants has the general one, one for photographs, six for colour cameras, and one for gray photographs.
var variants = [...]variant{
	{plain: 0.15, sensed: 0.65},
	{plain: 0.86, sensed: 0.03},
	{sensed: 1, demosaicers: interpolating},
	{sensed: 1, demosaicers: interpolating, rectified: true},
	{sensed: 1, demosaicers: copying},
	{sensed: 1, demosaicers: copying, rectified: true},
	{sensed: 1, demosaicers: followingGreen},
	{sensed: 1, demosaicers: followingGreen, rectified: true},
	{plain: 0.96, sensed: 0.01, gray: true, from: 1},
}

// lessonPixels is enough for the finest passes to have halves.
const lessonPixels = 148_000

// randomLesson takes a window of a pair.
func (v variant) randomLesson(d dice, pairs []pair, colour bool) lesson {
	colour = colour && !v.gray || v.demosaicers != nil
	views, kind := pairs[d.IntN(len(pairs))].views, d.Float64()
	plain, sensed := kind < v.plain, kind > 1-v.sensed
	if !plain && d.chance(0.05) {
		s := scene.Generate(scene.Options{Width: 320, Height: 240, Channels: 3, MaxVal: 255, MaxShift: 8 + d.IntN(40), Noise: d.between(0, 2), Seed: d.Uint64()})
		views = [2]picture{pictureOf(s.Left), pictureOf(s.Right)}
	}
	textured := !plain && !sensed && d.chance(0.3)
	w := window{shrink: 1, mirror: d.chance(0.4), flip: d.chance(0.4)}
	if views[0].width > 700 && d.chance(0.5) || !plain && d.chance(0.1) {
		w.shrink = 2 + d.IntN(1+views[0].width/1200)
	}
	w.width, w.height = min(views[0].width/w.shrink, 560)-d.IntN(16), min(views[0].height/w.shrink, lessonPixels/min(views[0].width/w.shrink, 560))-d.IntN(16)
	// Windows often meet the border, where sensors have their oddest pixels.
	place := func(room int) int { return min(max(d.IntN(room+room/4+1)-room/8, 0), room) }
	w.x, w.y = place(views[0].width-w.width*w.shrink), place(views[0].height-w.height*w.shrink)
	side := d.IntN(2)
	s := shot{views[side].cut(w), views[1-side].cut(w)}
	if textured {
		s.texture(d)
	}
	// Some gray comes from a colour sensor.
	lateLuma := !colour && sensed && d.chance(0.1)
	if !colour && !lateLuma {
		// Other shares of the channels round differently, which makes few scenes go further.
		red, blue := float32(d.between(0.2, 0.4)), float32(d.between(0.05, 0.2))
		s[0], s[1] = s[0].mixed(red, blue), s[1].mixed(red, blue)
	}
	s[2] = s.earlier(d, sensed)
	depth := 8
	switch {
	case plain:
	case textured:
		s[2] = s[1]
	case sensed:
		camera, pattern := v.randomSensor(d, colour || lateLuma), d.Uint64()
		s.mismatch(d)
		s = shot{camera.expose(s[0], d, pattern), camera.expose(s[1], d, pattern+1), camera.expose(s[2], d, pattern)}
		if d.chance(0.15) {
			depth = []int{10, 12}[d.IntN(2)]
		}
	default:
		depth = s.vary(d)
	}
	if lateLuma {
		s.each(picture.luma)
	}
	return s.lesson(depth)
}

// texture covers both views with dots of up to the full contrast, which match exactly or nearly, as in test patterns and renderings.
func (s *shot) texture(d dice) {
	contrast, binary, shift, stripes := float32(min(d.around(0.2, 3), 1)), d.chance(0.2), d.IntN(20)-10, 40+d.IntN(200)
	s[1] = s[1].redraw(func(c, x, y int) float32 {
		dot := d.Float32()
		if binary {
			dot = float32(int(2 * dot))
		}
		return contrast*dot + (1-contrast)*s[1].at(c, x, y)
	})
	if d.chance(0.3) {
		s[1] = s[1].blurred(0.6)
	}
	noise := float32(d.IntN(3)/2) * float32(d.around(0.3, 4)/255)
	s[0] = s[1].redraw(func(c, x, y int) float32 { return s[1].at(c, x+shift+y/stripes*3, y) + noise*float32(d.NormFloat64()) })
}

// earlier invents the frame before. Only the other view has noise of its own, so without a sensor that must serve.
func (s *shot) earlier(d dice, sensed bool) picture {
	from := s[0]
	if !sensed || d.chance(0.25) {
		from = s[1]
	} else if d.chance(0.3) {
		return from
	}
	size := d.around(0.3, 6)
	draw := func(scale float64) float64 { return size * scale * d.NormFloat64() }
	dx, dy, turn, zoom, wave, phase := draw(1.5), draw(0.6), draw(0.002), draw(0.004), draw(0.15), d.between(0, 6)
	middleX, middleY := float64(from.width)/2, float64(from.height)/2
	return from.remapped(func(x, y float64) (float64, float64) {
		u, v, ripple := x-middleX, y-middleY, wave*math.Sin(x/47+y/31+phase)
		return x + dx + zoom*u - turn*v + ripple, y + dy + zoom*v + turn*u + ripple
	}).blurred(-0.4)
}

// mismatch makes the reference a little unlike the coded view, and now and then very.
func (s *shot) mismatch(d dice) {
	if d.chance(0.4) {
		s[1] = s[1].toned(d.around(0.75, 1.25), d.between(-0.03, 0.03), d.around(0.9, 1.1))
	}
	if d.chance(0.25) {
		rise, slope, wave := d.between(-3, 3), d.between(-0.01, 0.01), d.around(0.1, 4)
		s[1] = s[1].remapped(func(x, y float64) (float64, float64) { return x, y + rise + slope*x + wave*math.Sin(x/60+y/45) })
	}
	if i := 1 + d.IntN(2); d.chance(0.08) {
		coded := s[0]
		s[i] = coded.redraw(func(c, x, y int) float32 { return coded.at(c, coded.width-1-x, coded.height-1-y) })
	}
}

// vary makes another kind of image, and returns its depth.
func (s *shot) vary(d dice) (depth int) {
	if len(s[0].channels) == 3 && d.chance(0.3) {
		order := [][]int{{0, 2, 1}, {1, 0, 2}, {2, 1, 0}, {0, 0, 0}}[d.IntN(4)]
		s.each(func(p picture) picture {
			return p.redraw(func(c, x, y int) float32 { return p.at(order[c], x, y) })
		})
	} else if len(s[0].channels) == 3 && d.chance(0.4) { // the channels of a mosaic
		first, flip := d.IntN(2), d.IntN(2)
		s.each(func(p picture) picture {
			return draw(p.width/2, p.height/2, 3, func(c, x, y int) float32 {
				return p.at([3]int{0, first, 2}[c], 2*x+([3]int{0, 1, first}[c]^flip), 2*y+[3]int{0, 1 - first, 1}[c])
			})
		})
	}
	if d.chance(0.3) {
		amount := float32(d.between(-0.4, 0.8))
		s.each(func(p picture) picture { return p.blurred(amount) })
	}
	if d.chance(0.6) {
		gain, offset, gamma := d.around(0.4, 2), d.between(-0.1, 0.05), d.around(0.7, 1.5)
		s.each(func(p picture) picture { return p.toned(gain, offset, gamma) })
	}
	s.mismatch(d)
	if depth = 8; d.chance(0.3) {
		depth = []int{1, 2, 4, 5, 6, 7, 10, 12, 14, 16, 16}[d.IntN(11)]
	}
	if depth > 8 { // deep samples need noise to hide the steps of the photograph's own
		camera := sensor{gain: 1, gamma: 1, balance: [3]float32{1, 1, 1}, read: float32(d.around(0.3, 3) / 255)}
		s.each(func(p picture) picture { return camera.expose(p, d, 0) })
	}
	switch odd := d.Float64(); {
	case odd < 0.06:
		s[1+d.IntN(2)] = s[0]
	case odd < 0.16: // like a mask or a drawing
		level := float32(d.between(0.2, 1))
		s.each(func(p picture) picture {
			return p.redraw(func(c, x, y int) float32 { return (p.at(c, x, y)-level)*40 + 0.5 })
		})
		depth = []int{1, 8}[d.IntN(2)]
	}
	return depth
}

// A lesson is a job that has every source.
type lesson = scheme.Job

func (s shot) lesson(depth int) lesson {
	l := lesson{Shape: scheme.Shape{Width: s[0].width, Height: s[0].height}, Engine: cpu.New(cpu.Options{Threads: 1})}
	for channel, samples := range s[0].quantised(depth) {
		l.Depths, l.Tops, l.Guides = append(l.Depths, depth), append(l.Tops, 1<<depth-1), append(l.Guides, []int{0, 1}[:channel])
		pix := make([]byte, 0, 2*len(samples))
		for _, v := range samples {
			pix = append(pix, byte(v>>8), byte(v))
		}
		l.Known = append(l.Known, scheme.Plane{Pix: pix, PixelBytes: 2, RowBytes: 2 * l.Width, Wide: true})
	}
	for i, source := range []*scheme.Reference{&l.Reference, &l.Previous} {
		*source = scheme.Reference{Width: l.Width, Height: l.Height, Channels: s[1+i].quantised(depth)}
		for _, samples := range source.Channels {
			for k, v := range samples {
				samples[k] = uint16(int(v) << scheme.ReferenceBits >> depth)
			}
		}
	}
	return l
}
