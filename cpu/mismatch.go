package cpu

import (
	"math/bits"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
)

func init() { register(Plain, mismatch) }

// planeRow returns row y of a plane.
func planeRow(m *machine, s *kernel.Sweep, at engine.Addr, y int) []uint32 {
	return view[uint32](m, at.Plus(4*y*int(s.Width)), int(s.Width))
}

// volumeRow returns row y of a volume.
func volumeRow(m *machine, s *kernel.Sweep, at engine.Addr, y int) []int16 {
	cells := int(s.Width) * int(s.Depth)
	return view[int16](m, at.Plus(2*y*cells), cells)
}

// A featureRow is a row of a described view.
type featureRow struct{ colours, textures []uint32 }

func featureRowOf(m *machine, s *kernel.Sweep, colours, texture engine.Addr, y int) featureRow {
	p := colourPlaneOf(view[uint32](m, colours, borderedSize(s.Width, s.Height)), s.Width)
	return featureRow{colours: p.words[p.index(0, y):][:s.Width], textures: planeRow(m, s, texture, y)}
}

// at returns the features at a position in 1/baseline columns.
func (r featureRow) at(position, baseline int) (colour, texture uint32) {
	position = min(max(position, 0), (len(r.colours)-1)*baseline)
	if baseline == 1 {
		return r.colours[position], r.textures[position]
	}
	return r.between(uint32(position), uint32(baseline))
}

// between interpolates all but the census, which is the nearest column's.
func (r featureRow) between(position, baseline uint32) (colour, texture uint32) {
	left, right, part := position/baseline, (position+baseline-1)/baseline, position%baseline
	mix := func(words []uint32, shift int, mask uint32) uint32 {
		return (words[left]>>shift&mask*(baseline-part) + words[right]>>shift&mask*part + baseline/2) / baseline << shift
	}
	colour = mix(r.colours, 0, 0xff) | mix(r.colours, 8, 0xff) | mix(r.colours, 16, 0xff)
	return colour, mix(r.textures, 16, 0xffff) | r.textures[(position+baseline/2)/baseline]&0xffff
}

func mismatch(m *machine, j *kernel.Mismatch) {
	m.parallel(int(j.Height), func(y int) {
		own := featureRowOf(m, &j.Sweep, j.Colours, j.Texture, y)
		partner := featureRowOf(m, &j.Sweep, j.PartnerColours, j.PartnerTexture, y)
		out := volumeRow(m, &j.Sweep, j.Out, y)
		for x, link := range planeRow(m, &j.Sweep, j.Links, y) {
			energies := out[x*int(j.Depth):][:j.Depth]
			for d := range int(j.Shifts) {
				otherColour, otherTexture := partner.at(x*int(j.Baseline)-(int(j.First)+d)*int(j.Spacing), int(j.Baseline))
				colour := 0
				for shift := 0; shift < 24; shift += 8 {
					colour += abs(int(own.colours[x]>>shift&0xff) - int(otherColour>>shift&0xff))
				}
				gradient := abs(int(own.textures[x]>>16) - int(otherTexture>>16))
				census := bits.OnesCount32((own.textures[x] ^ otherTexture) & (link >> 16))
				energy := int(j.ColourWeight)*min(max(colour-int(j.ColourSlack), 0), int(j.ColourLimit)) +
					int(j.GradientWeight)*min(gradient, int(j.GradientLimit)) + int(j.CensusWeight)*census
				energies[d] = int16(addEnergies(energy, int(j.Add)*int(energies[d])))
			}
			ruleOut(energies[j.Shifts:])
		}
		if j.Cap != 0 {
			for i, ceiling := range volumeRow(m, &j.Sweep, j.Ceiling, y) {
				out[i] = min(out[i], ceiling)
			}
		}
	})
}

func ruleOut(energies []int16) {
	for d := range energies {
		energies[d] = kernel.Impossible
	}
}
