package scene

import (
	"encoding/binary"

	"github.com/parallax/parallax/raster"
)

// A scanline is one row of a view while it is painted. Light runs from 0 to 255·256.
type scanline struct {
	light     []colour
	disparity []float32
	// offsets is the camera's fixed pattern.
	offsets []int64
}

// render returns the view from eye, which sees each point eye·d to the left of where eye 0 does.
func (s *stage) render(eye int64) (*raster.Image, []float32) {
	m := &raster.Image{Width: s.Width, Height: s.Height, Channels: s.Channels, MaxVal: s.MaxVal}
	m.Pix = make([]byte, 0, s.Width*s.Height*s.Channels*m.SampleBytes())
	disparity := make([]float32, s.Width*s.Height)
	sensor := random(s.Seed ^ uint64(eye+100)<<48)
	line := scanline{light: make([]colour, s.Width), offsets: make([]int64, s.Width)}
	camera := random(eye)
	for x := range line.offsets {
		line.offsets[x] = camera.bell() * int64(s.Sensor.Column*256) >> 15
	}
	for y := range s.Height {
		line.disparity = disparity[y*s.Width:][:s.Width]
		for i := range s.surfaces {
			s.paint(line, &s.surfaces[i], int64(y), eye)
		}
		s.expose(m, line, &sensor)
	}
	return m, disparity
}

// paint draws row y of a surface over the line.
func (s *stage) paint(line scanline, f *surface, y, eye int64) {
	down := y - f.y
	if down < -f.halfH || down >= f.halfH {
		return
	}
	half, rise := f.halfW*one, (2*down+1)*one/(2*f.halfH)
	if f.round {
		half = f.halfW * squareRoot(one*one-rise*rise)
	}
	rowLight := one - rise/8
	if f.stripes != 0 && (down+f.halfH)%f.stripes < f.stripes/3 {
		rowLight = rowLight * 3 / 4
	}
	rowDisparity := f.disparity + f.slantY*down
	centre, stretch := f.x*one-eye*rowDisparity, one-eye*f.slantX
	first := max((centre-half>>8*stretch>>8)>>16-1, 0)
	last := min((centre+half>>8*stretch>>8)>>16+1, int64(s.Width)-1)
	step, roundness := one*one/stretch, one*256/f.halfW
	grain := s.texture.row(y + f.grainY)
	mask := int64(len(grain) - 1)

	for x := first; x <= last; x++ {
		across := (x*one - centre) * step >> 16 // from the surface's centre, as eye 0 sees it
		cover := min(half-max(across, -across)+one/2, one)
		if cover <= 0 {
			continue
		}
		at := across>>16 + f.grainX
		a, b := int64(grain[at&mask]), int64(grain[(at+1)&mask])
		light, side := rowLight, across*roundness>>24
		if f.round {
			dx, dy := side+one/3, rise+one/3
			light = one*9/8 - (dx*dx+dy*dy)>>18
		} else {
			light -= side / 8
		}
		light += (a + (b-a)*(across&(one-1))>>16) * f.contrast >> 9 * light >> 16
		pixel := &line.light[x]
		for c, paint := range f.paint {
			pixel[c] += (paint*light>>8 - pixel[c]) * cover >> 16
		}
		if cover >= one/2 {
			line.disparity[x] = float32(min(max(rowDisparity+f.slantX*across>>16, 0), int64(s.MaxShift)*one)) / one
		}
	}
}

// expose adds noise to the line and appends its samples to the image.
func (s *stage) expose(m *raster.Image, line scanline, sensor *random) {
	const white = 255 << 8
	noise, maxVal := int64(s.Noise*256), int64(s.MaxVal)
	emit := func(light int64) {
		sample := (min(max(light, 0), white)*maxVal + white/2) / white
		if maxVal > 255 {
			m.Pix = binary.BigEndian.AppendUint16(m.Pix, uint16(sample))
		} else {
			m.Pix = append(m.Pix, byte(sample))
		}
	}
	shot, read := int64(s.Sensor.Shot*256), int64(s.Sensor.Read*256)
	sense := func(light int64) int64 {
		sensed := light + sensor.bell()*noise>>15
		if s.Sensor != (Sensor{}) {
			sensed += sensor.bell() * squareRoot(shot*shot*max(light, 0)/white+read*read) >> 15
		}
		return sensed
	}
	for x, p := range line.light {
		if s.Channels < 3 {
			emit(sense((77*p[0]+150*p[1]+29*p[2])>>8) + line.offsets[x])
		} else {
			for _, light := range p {
				emit(sense(light) + line.offsets[x])
			}
		}
		if s.Channels%2 == 0 {
			emit(white - 2*(p[2]-p[0])) // blue things are translucent
		}
	}
}
