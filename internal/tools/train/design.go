package main

import (
	"cmp"
	"slices"

	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/model"
)

// A design is the shape of an effort's model.
type design struct {
	// tracking has the reference's, then the previous frame's.
	tracking [model.SourceCount][model.TrackedLevels]model.Tracking
	// layers has the number of filters and then the sizes of the hidden layers. Channels
	// with guides have their own: they need no tracking, which leaves them more time.
	layers, guidedLayers []int
	// Each of these counts taps beyond the nearest four: of the point's own samples; of an aligned
	// plane's mismatch with them; and of that plane's points that are not decoded yet.
	samples, mismatches, ahead int
	// rivals adds the reference along the least and the most shift nearby.
	rivals bool
	// errors is the number of neighbours whose errors count, and signedErrors of those that the filters see.
	errors, signedErrors int
	// signed lets the hidden layers see the responses, and not only their magnitudes.
	signed bool
	// peers adds the errors of the four nearest points in the same pass, which large passes then decode in halves for.
	peers bool
	// guidedMismatches is mismatches for the reference in a channel with guides. If there are any, each guide shows its own at the same points.
	guidedMismatches int
}

// tracking takes the rounds and the swept spans of each level, from the finest.
func tracking(rounds, swept [model.TrackedLevels]uint8) (t [model.TrackedLevels]model.Tracking) {
	for level := range t {
		t[level] = model.Tracking{Rounds: rounds[level], Swept: swept[level]}
	}
	return t
}

type levels = [model.TrackedLevels]uint8

var designs = map[string]design{
	"fast": {
		tracking: [...][model.TrackedLevels]model.Tracking{
			tracking(levels{0b1, 0b1, 0b1, 0b11}, levels{0, 0, 0, 8}),
			tracking(levels{0b1, 0b1, 0b1, 0b111}, levels{0, 0, 0, 16}),
		},
		layers: []int{8, 16}, guidedLayers: []int{16, 16}, samples: 8, mismatches: 4, ahead: 4, errors: 4,
	},
	"default": {
		tracking: [...][model.TrackedLevels]model.Tracking{
			tracking(levels{0b1, 0b1, 0b11, 0b111}, levels{0, 0, 0, 16}),
			tracking(levels{0b1, 0b1, 0b11, 0b111}, levels{0, 0, 2, 24}),
		},
		layers: []int{16, 32}, guidedLayers: []int{24, 32}, samples: 12, mismatches: 12, ahead: 8, rivals: true, errors: 4,
	},
	"best": {
		tracking: [...][model.TrackedLevels]model.Tracking{
			tracking(levels{0b1111, 0b1111, 0b1111, 0b1111}, levels{0, 0, 6, 64}),
			tracking(levels{0b111, 0b111, 0b111, 0b111}, levels{0, 0, 12, 128}),
		},
		layers: []int{40, 88, 32}, guidedLayers: []int{40, 88, 32}, samples: 20, mismatches: 20, ahead: 12, rivals: true, errors: 12, signedErrors: 4, signed: true,
		peers: true, guidedMismatches: 8,
	},
}

// offsets sorts the points around one of a pass by distance: those decoded before it, and the others from its own.
func offsets(pass int) (decoded, ahead []kernel.Tap) {
	var all []kernel.Tap
	for i := range int32(11 * 11) {
		all = append(all, kernel.Tap{X: i%11 - 5, Y: i/11 - 5})
	}
	slices.SortStableFunc(all, func(a, b kernel.Tap) int { return cmp.Compare(a.X*a.X+a.Y*a.Y, b.X*b.X+b.Y*b.Y) })
	lattice := model.PassLattices[pass]
	for _, t := range all {
		if model.Decoded(pass, t.X+lattice&1, t.Y+lattice>>1) {
			decoded = append(decoded, t)
		} else {
			ahead = append(ahead, t)
		}
	}
	return decoded, ahead
}

// A plane is one that a network reads.
type plane struct {
	guide uint8
	kind  model.Kind
}

func (p plane) at(t kernel.Tap) model.Cell {
	return model.Cell{Guide: p.guide, Kind: p.kind, X: int8(t.X), Y: int8(t.Y)}
}

// A stencil is a network's groups in the making.
type stencil struct {
	model.Network
	decoded, ahead []kernel.Tap
}

func (s *stencil) add(subtract, centre, weight int32, cells ...[2]model.Cell) {
	if len(cells) > 0 {
		s.Groups[s.GroupCount] = kernel.TapGroup{Taps: int32(len(cells)), Subtract: subtract, Centre: centre, Weight: weight}
		s.GroupCount, s.TapCount, s.Cells = s.GroupCount+1, s.TapCount+int32(len(cells)), append(s.Cells, cells...)
	}
}

func (s *stencil) read(p plane, centre, weight int32, taps []kernel.Tap) {
	s.add(0, centre, weight, differences(p, p, taps)...)
}

func differences(p, minus plane, taps []kernel.Tap) (cells [][2]model.Cell) {
	for _, t := range taps {
		cells = append(cells, [2]model.Cell{p.at(t), minus.at(t)})
	}
	return cells
}

// centre is a plane's value at the point, against one of the nearest decoded ones.
func (s *stencil) centre(p plane, near int) [2]model.Cell {
	return [2]model.Cell{p.at(kernel.Tap{}), p.at(s.decoded[near])}
}

// aligned adds a plane that resembles the samples: how well it fits them so far, and what it shows of the point.
func (s *stencil) aligned(p plane, weight int32, mismatches, ahead int) {
	s.add(1, kernel.OnOwnMean, weight, differences(plane{}, p, s.decoded[:4])...)
	s.add(1, kernel.OnLastMean, weight/4, differences(plane{}, p, s.decoded[4:][:mismatches])...)
	detail := [][2]model.Cell{s.centre(p, 0), s.centre(p, 3)}
	for _, t := range s.ahead[1:][:ahead] {
		detail = append(detail, [2]model.Cell{p.at(kernel.Tap{}), p.at(t)})
	}
	s.add(1, kernel.OnZero, 16/int32(len(detail)), detail...)
}

// alternatives adds planes that fit only here and there.
func (s *stencil) alternatives(a, b plane) {
	s.add(1, kernel.OnOwnMean, 0, differences(plane{}, a, s.decoded[:4])...)
	s.add(1, kernel.OnOwnMean, 0, differences(plane{}, b, s.decoded[:4])...)
	s.add(1, kernel.OnZero, 1, s.centre(a, 0), s.centre(b, 0))
}

// network lays out the network of a role, without weights.
func (d design) network(role model.Role) *model.Network {
	var s stencil
	s.decoded, s.ahead = offsets(role.Pass)
	samples, mismatches, ahead := d.samples, d.mismatches, d.ahead
	if role.Sources == 0 && role.Guides == 0 {
		samples += 8
	}
	if role.Guides > 0 && d.guidedMismatches > 0 {
		samples, mismatches, ahead = min(samples, 12), min(mismatches, 12), min(ahead, 8)
	}
	s.read(plane{}, kernel.OnOwnMean, 12, s.decoded[:4])
	s.read(plane{}, kernel.OnLastMean, 32/int32(samples), s.decoded[4:][:samples])
	for guide := range uint8(role.Guides) {
		s.aligned(plane{guide: guide + 1}, 12, mismatches>>guide&^3, ahead)
	}
	if role.Guides > 0 {
		first, last := plane{1, model.Errors}, plane{uint8(role.Guides), model.Errors}
		other := last.at(kernel.Tap{})
		if first == last {
			other = first.at(s.ahead[1])
		}
		s.add(0, kernel.OnZero, 8, [2]model.Cell{first.at(kernel.Tap{})}, [2]model.Cell{other})
		mismatches, ahead = d.guidedMismatches, ahead/8*4+d.guidedMismatches/2
	}
	for source := range model.SourceCount {
		if !role.Sources.Has(source) {
			continue
		}
		if source == model.Previous { // it has two planes, and must add little time
			mismatches, ahead = min(mismatches, d.mismatches/8*4), min(ahead, (d.ahead+4)/8*4)
			if role.Guides > 0 {
				mismatches, ahead = 0, min(ahead, 4)
			}
		}
		warped := func(guide uint8, follow int) plane { return plane{guide, model.Warped(source, follow)} }
		s.aligned(warped(0, kernel.FollowMatch), 8, mismatches, ahead)
		// A guide shows how far the match is off at the point itself.
		for guide := uint8(role.Guides); guide > 0; guide-- {
			around := slices.Concat(s.decoded[:4+mismatches], s.ahead[:2+mismatches])
			if s.add(1, kernel.OnOwnMean, 0, differences(plane{guide: guide}, warped(guide, kernel.FollowMatch), around)...); mismatches == 0 {
				break
			}
		}
		switch {
		case source == model.Previous && role.Guides == 0:
			s.aligned(warped(0, kernel.FollowNothing), 0, mismatches, ahead)
		case source == model.Previous:
			s.add(1, kernel.OnOwnMean, 0, differences(plane{}, warped(0, kernel.FollowNothing), s.decoded[:4])...)
			s.add(1, kernel.OnZero, 1, s.centre(warped(0, kernel.FollowNothing), 0), s.centre(warped(0, kernel.FollowNothing), 3))
		case d.rivals && role.Guides == 0:
			s.alternatives(warped(0, kernel.FollowLeast), warped(0, kernel.FollowMost))
		}
	}
	errors := plane{kind: model.Errors}
	if d.peers { // the point's own error is still zero
		own := errors.at(kernel.Tap{})
		peer := func(x, y int32) [2]model.Cell { return [2]model.Cell{errors.at(kernel.Tap{X: x, Y: y}), own} }
		s.add(1, kernel.OnZero, 0, peer(-2, 0), peer(2, 0), peer(0, -2), peer(0, 2))
	}
	s.read(errors, kernel.OnZero, 8, s.decoded[:d.signedErrors])
	filtered := s.TapCount
	s.read(errors, kernel.OnZero, 32/int32(d.errors), s.decoded[d.signedErrors:d.errors])
	if s.GroupCount%2 == 1 { // features come in pairs
		s.read(errors, kernel.OnZero, 0, s.decoded[d.errors:][:8])
	}
	layers := d.layers
	if role.Guides > 0 {
		layers = d.guidedLayers
	}
	s.addLayers(int(filtered), layers, d.signed)
	return &s.Network
}

func (s *stencil) addLayers(taps int, sizes []int, signed bool) {
	add := func(inputs, outputs int) {
		s.Layers[s.LayerCount], s.LayerCount = kernel.Layer{Inputs: int32(inputs), Outputs: int32(outputs)}, s.LayerCount+1
	}
	filters := sizes[0]
	add(taps, filters)
	inputs := s.Features() + filters
	if signed {
		inputs += filters
	}
	// Later layers go back to the context, which holds the constant.
	since := kernel.ContextFeatures
	for _, outputs := range sizes[1:] {
		add(inputs, outputs)
		since += outputs
		inputs = since
	}
	add(inputs, filters+kernel.OutputGroup)
}
