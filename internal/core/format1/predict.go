package format1

import (
	"math"
	"math/bits"
)

// A mixture is a sample's distribution: two logistics, in sixteenths of a sample's 16 bits.
type mixture struct {
	mean, scale [2]int32
	odds        int32
}

// miss is the error that later points see.
func (m *mixture) miss(sample int) int16 {
	return saturate16(sample - int(m.mean[m.odds>>31&1]>>4))
}

// A predictor runs the pixel model over one pass of one channel.
type predictor struct {
	*decoder
	pass
	own   *channel
	lines []line
	// The point that is being predicted: where each tap lies in the tile and in the phases, and its match.
	pixels, indices [tapCount]int
	match           match
}

func (d *decoder) predict(c int, r run) []mixture {
	alone, guides := 0, len(d.Guides[c])
	if !d.Reference.Has(c) {
		alone = 1
	}
	p, n := predictor{decoder: d, pass: r.pass, own: &d.channels[c], lines: stencils[alone][guides]}, &networks()[alone][guides][r.number]
	mixtures := make([]mixture, r.count)
	var seen, hidden [maxInputs]int16
	var o [group]int16
	for i := range mixtures {
		p.moveTo(r.point(i))
		mean, s := p.features(seen[:])
		n[0].apply(hidden[:], seen[:], 0)
		n[1].apply(seen[n[0].inputs:], hidden[:], 0)
		n[2].apply(o[:], seen[:], math.MinInt16)
		m := &mixtures[i]
		for k, offset := range [...]int{int(o[0]), int(o[0]) + int(o[1])} {
			m.mean[k] = int32(clamp(mean<<4+offset*(17+s>>3&7*2)<<8>>(18-s>>6), 0, 1<<20-1))
			m.scale[k] = int32(clamp(s>>3+32+(int(o[2+k])+64)>>7, 8*(16-p.own.depth), 255))
		}
		m.odds = int32(clamp((int(o[4])+32)>>6, -128, 127))
	}
	return mixtures
}

func (p *predictor) moveTo(x, y int) {
	for i, o := range &taps[p.number] {
		p.pixels[i], p.indices[i] = p.pixel(x+o.x, y+o.y, p.Width), p.index(p.grid, x+o.x, y+o.y)
	}
	if p.own.phases != nil {
		p.match = p.field.match(x<<p.level, y<<p.level)
	}
}

// read appends a line's values.
func (p *predictor) read(values []int, l *line) []int {
	c, v := p.own, p.match.own
	if l.guide > 0 {
		c = &p.channels[l.guide-1]
	}
	if l.source == rival {
		v = p.match.rival
	}
	along, part := l.nudge+phases*p.Width*v.rise+v.shift>>2, v.shift&3
	for i := range l.groups {
		for _, tap := range l.groups[i].taps {
			switch l.source {
			case samples:
				values = append(values, int(c.ranks[p.pixels[tap]])<<(16-c.depth))
			case misses:
				values = append(values, int(c.errors[p.pixels[tap]]))
			default:
				at := clamp(p.indices[tap]+along, 0, len(c.phases)-2)
				values = append(values, (int(c.phases[at])*(4-part)+int(c.phases[at+1])*part)>>1)
			}
		}
	}
	return values
}

// features fills out, and returns the mean of the nearest samples and the log of the local contrast.
func (p *predictor) features(out []int16) (mean, logScale int) {
	values, activities, weighted := make([]int, 0, 80), make([]int, 0, 20), 0
	for n := range p.lines {
		l, at, origin := &p.lines[n], len(values), 0
		if values = p.read(values, l); l.source != misses {
			origin = (values[at] + values[at+1] + values[at+2] + values[at+3]) >> 2
		}
		if n == 0 {
			mean = origin
		}
		for i := range l.groups {
			s, activity := &l.groups[i], 0
			for _, tap := range s.taps {
				v := values[at] - origin
				if s.against {
					v = values[tap] - v // the first line has the taps in order
				}
				values[at], activity, at = v, activity+abs(v), at+1
			}
			activities, weighted = append(activities, activity), weighted+s.weight*activity
		}
	}
	step := 1 << (16 - p.own.depth)
	s := lg(min(weighted>>6+step/2+4, 1<<18))
	reciprocal := [...]int{3855, 3449, 3121, 2849, 2621, 2427, 2260, 2114}[s>>3&7]
	out = out[:0]
	for _, v := range values {
		out = append(out, saturate16(v*reciprocal>>(s>>6+2)))
	}
	for _, activity := range activities {
		out = append(out, int16(8*(lg(activity+step)-s)))
	}
	for _, v := range [contextFeatures]int{
		4*(s-lg(step)) - 1024, mean>>5 - 1024, 8*lg(p.match.cost+16) - 4096, 4 * lg(p.match.apart+1),
		1024 * (1 - min(p.level, 1)), 1024 * (1 - min(p.level>>1, 1)),
	} {
		out = append(out, int16(v))
	}
	return mean, s
}

// lg is 64·log₂(v), linear within each octave.
func lg(v int) int {
	whole := bits.Len(uint(v)) - 1
	return 64*whole + v<<6>>whole&63
}
