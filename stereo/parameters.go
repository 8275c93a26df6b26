package stereo

import "github.com/parallax/parallax/internal/core/kernel"

// The default method's one set of parameters. docs/performance.md says how it was chosen.

var (
	fullEvidence = kernel.Mismatch{
		ColourWeight: 3, ColourSlack: 16, ColourLimit: 150,
		GradientWeight: 9, GradientLimit: 15,
		CensusWeight: 14,
	}
	reducedEvidence = kernel.Mismatch{
		ColourWeight: 2, ColourSlack: 22, ColourLimit: 338,
		GradientWeight: 8, GradientLimit: 50,
		CensusWeight: 10,
	}
	// textureEvidence holds whatever the views' exposures are.
	textureEvidence = kernel.Mismatch{GradientWeight: 4, GradientLimit: 30, CensusWeight: 20}

	// Surfaces more often come nearer down an image, as floors do, so a rise is cheaper there.
	fullPasses = []pass{
		{axis: kernel.AlongRows, rise: fade{60, 16, 3}, fall: fade{60, 16, 3}, jump: fade{200, 60, 5}, gain: fade{256, 74, 27}},
		{axis: kernel.AlongColumns, rise: fade{127, 58, 18}, fall: fade{385, 130, 10}, jump: fade{904, 307, 18}, gain: fade{256, 40, 21}},
	}
	// The view that checks the reference has half its height.
	checkPasses = []pass{
		{axis: kernel.AlongRows, rise: fade{81, 28, 4}, fall: fade{81, 28, 4}, jump: fade{220, 50, 7}, gain: fade{238, 67, 18}},
		{axis: kernel.AlongColumns, rise: fade{176, 147, 13}, fall: fade{257, 117, 13}, jump: fade{1220, 690, 13}, gain: fade{256, 84, 21}},
	}
	sketchPasses = []pass{
		{axis: kernel.AlongRows, rise: fade{81, 28, 5}, fall: fade{81, 28, 5}, jump: fade{220, 50, 7}, gain: fade{256, 67, 18}},
		{axis: kernel.AlongColumns, rise: fade{96, 60, 18}, fall: fade{347, 117, 13}, jump: fade{1220, 1258, 13}, gain: fade{256, 114, 12}},
	}

	sketchVotePasses = []pass{
		{axis: kernel.AlongRows, rise: fade{960, 500, 9}, fall: fade{960, 500, 9}, jump: fade{4950, 163, 9}, gain: fade{254, 22, 17}},
		{axis: kernel.AlongColumns, rise: fade{850, 340, 5}, fall: fade{681, 530, 4}, jump: fade{13487, 860, 4}, gain: fade{256, 210, 38}},
	}
	fullVotePasses = []pass{
		{axis: kernel.AlongRows, rise: fade{1296, 675, 9}, fall: fade{710, 500, 9}, jump: fade{4945, 220, 7}, gain: fade{246, 135, 17}},
		{axis: kernel.AlongColumns, rise: fade{850, 252, 5}, fall: fade{681, 967, 4}, jump: fade{9981, 860, 4}, gain: fade{256, 210, 38}},
	}
)

const (
	// These are in sixteenths of a shift.
	crossTolerance   = 10
	partnerTolerance = 12
	guideTolerance   = 41
	voteLimit        = 30

	confirmedWeight  = 11
	unverifiedWeight = 1

	// evenLead is the lead, for each partner, that gives a confidence of one half.
	evenLead = 500

	defaultOverlap = 16
)

// A pass is one diffusion along an axis. Its couplings weaken where the view has an edge.
type pass struct {
	axis                   int32
	rise, fall, jump, gain fade
}

// A fade goes from its value between equal colours towards that at a sharp
// edge, and is half way at a contrast of half.
type fade struct{ flat, edge, half int }

// appendCouplings appends the pass's table, with its energies scaled.
func (p pass) appendCouplings(table []int32, scale int) []int32 {
	for contrast := range kernel.LinkClasses {
		c := kernel.Coupling{
			kernel.Rise: p.rise.at(contrast, scale), kernel.Fall: p.fall.at(contrast, scale),
			kernel.Jump: p.jump.at(contrast, scale), kernel.Gain: p.gain.at(contrast, 1),
		}
		table = append(table, c[:]...)
	}
	return table
}

// at halves the excess over edge for every half of contrast, with a parabola between the halvings.
func (f fade) at(contrast, scale int) int32 {
	const one = 1 << 12
	part := contrast % f.half * one / f.half
	share := (one - part*(43*one-11*part)/(64*one)) >> (contrast / f.half)
	return int32(scale*f.edge + (scale*(f.flat-f.edge)*share+one/2)/one)
}
