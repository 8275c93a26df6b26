package scene

import (
	"math"
	"math/bits"
)

// one is the fixed-point unit of positions, disparities and light.
const one = 1 << 16

type colour [3]int64

var paints = []colour{
	{214, 92, 70}, {232, 178, 72}, {74, 150, 142}, {70, 110, 176}, {150, 104, 168}, {126, 168, 84}, {226, 140, 150}, {222, 214, 196},
}

// A surface is a textured plane, cut to a box or a disc. It is placed as eye 0 sees it.
type surface struct {
	x, y           int64 // the centre, in pixels
	halfW, halfH   int64
	round          bool
	disparity      int64 // at the centre
	slantX, slantY int64 // the change of disparity over a pixel
	paint          colour
	contrast       int64 // of the texture, in 1/256
	stripes        int64 // their period in pixels, or 0
	grainX, grainY int64 // where the surface starts in the texture
}

type stage struct {
	Options
	texture  texture
	surfaces []surface // from far to near
}

func compose(o Options) *stage {
	r := random(o.Seed)
	s := &stage{Options: o.withDefaults(), texture: newTexture(max(o.Width, o.Height), &r)}
	w, h, nearest := int64(o.Width), int64(o.Height), int64(s.MaxShift)*one
	add := func(f surface) {
		f.grainX, f.grainY = r.between(0, 1<<12), r.between(0, 1<<12)
		f.slantX = min(max(f.slantX, -one/16), one/16)
		s.surfaces = append(s.surfaces, f)
	}

	// The wall and the floor reach past every view's frame.
	const endless = 1 << 28
	horizon := h * r.between(52, 62) / 100
	floorSlant := nearest * 7 / 10 / (h - horizon + 1)
	floorAt := func(y int64) int64 { return nearest/4 + floorSlant*(y-horizon) }
	add(surface{
		x: w / 2, y: horizon, halfW: endless, halfH: endless, disparity: nearest / 6,
		slantX: r.between(-nearest, nearest) / 8 / w, paint: colour{150, 176, 200}, contrast: 90,
	})
	add(surface{
		x: w / 2, y: horizon + endless, halfW: endless, halfH: endless, disparity: floorAt(horizon + endless),
		slantY: floorSlant, paint: colour{164, 132, 98}, contrast: 150,
	})

	const objects = 9
	size, firstPaint, firstPlace := min(w, 2*h), r.between(0, 7), r.between(0, objects)
	for i := range int64(objects) {
		foot := horizon + (h-horizon)*(i+1)/(objects+1)
		f := surface{
			x:     w * (2*((firstPlace+4*i)%objects) + 1) / (2 * objects),
			halfW: 1 + size*r.between(50, 105)/1000, round: r.between(0, 4) < 1+i/3,
			disparity: floorAt(foot), paint: paints[(firstPaint+i)%int64(len(paints))], contrast: r.between(50, 190),
		}
		f.halfH = f.halfW
		if !f.round {
			f.halfH = 1 + h*r.between(10, 30-2*i)/100
			f.slantX = r.between(-nearest, nearest) / 32 / f.halfW
			f.stripes = r.between(0, 1) * (6 + f.halfH/r.between(2, 5))
		}
		f.y = foot - f.halfH
		add(f)
	}
	return s
}

// A texture is a square of noise that tiles, with a spectrum that falls as photographs' do.
type texture struct {
	shift  int // the side is 1<<shift
	values []int32
}

// newTexture doubles the square again and again, adding finer and weaker detail each time.
func newTexture(extent int, r *random) texture {
	final := min(max(bits.Len(uint(extent-1)), 5), 9)
	t := texture{values: []int32{0}}
	for t.shift < final {
		finer := texture{shift: t.shift + 1, values: make([]int32, 4<<(2*t.shift))}
		strength := [...]int64{5, 14, 20, 22, 22, 20, 16, 12, 8}[final-finer.shift]
		for y := range int64(1) << finer.shift {
			near, far := t.row(y/2), t.row(y/2+y%2*2-1)
			row, mask := finer.row(y), len(near)-1
			for x := range row {
				a, b := x/2, (x/2+x%2*2-1)&mask
				row[x] = (9*near[a]+3*near[b]+3*far[a]+far[b])>>4 + int32(r.bell()*strength>>6)
			}
		}
		t = finer
	}
	return t
}

func (t texture) row(y int64) []int32 {
	return t.values[y&(1<<t.shift-1)<<t.shift:][:1<<t.shift]
}

// squareRoot is exact, because IEEE 754 rounds square roots correctly.
func squareRoot(v int64) int64 { return int64(math.Sqrt(float64(v))) }
