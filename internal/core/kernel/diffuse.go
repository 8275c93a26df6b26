package kernel

import "github.com/parallax/parallax/engine"

// An energy is an int16 from 0 to Impossible: −ln of a probability, up to a
// constant, in 1/EnergyUnit nats. A volume holds Depth energies for each site
// of a grid, a pixel or a block, at index (y×Width + x)×Depth + shift.
// It starts on a multiple of 16 bytes.
const (
	EnergyUnit = 64
	// Impossible rules a shift out. It fills the shifts that only pad a site to Depth.
	Impossible = 32767

	// DepthStep divides every Depth, so that a site is a whole number of vectors.
	DepthStep = 32
	// MaxDepth lets one work group hold both of a line's messages in registers.
	MaxDepth = 1024

	// Energies closer than SoftReach add up to a lower one: the sum of two
	// probabilities has energy min(a, b) − (SoftReach − |a − b|)² >> SoftShift,
	// within 0.06 nats.
	SoftReach = 213
	SoftShift = 10

	// FullGain is the Gain that passes a message unchanged.
	FullGain = 256
)

// VolumeDepth is the Depth that holds the given number of shifts.
func VolumeDepth(shifts int) int { return (shifts + DepthStep - 1) / DepthStep * DepthStep }

// VolumeBytes is the size of a volume.
func VolumeBytes(width, height, depth int) int { return 2 * width * height * depth }

func groupsFor(items, perGroup int) int { return (items + perGroup - 1) / perGroup }

// The values of Diffuse.Axis: who sends to a site.
const (
	AlongRows    = iota // its left and right neighbours
	AlongColumns        // its upper and lower neighbours
	InPlace             // the site itself
)

// Diffuse adds to each site's energies what its neighbours believe of it:
//
//	Out = Base + Σ message, saturating
//	message(d) = −Gain × ln(p(d) + e^−Step × (p(d−1) + p(d+1)) + e^−Jump)
//
// where p ∝ e^−In is the sender's distribution over shifts. Formula (4) of Lee,
// Park and Lee is one launch along rows and another along columns.
type Diffuse struct {
	In   engine.Addr // volume
	Base engine.Addr // volume; may be In
	Out  engine.Addr // volume; may be Base, and along rows or columns also In
	// Spare is a volume that is needed only if Out is In, and is left undefined.
	// The CPU keeps to a part that fits its cache, so that memory moves half as much.
	Spare engine.Addr

	Width, Height, Depth int32
	Axis                 int32

	Step, Jump int32 // energies of a change by one shift, and by any number
	Gain       int32 // 0 to FullGain
	// Carry is 1 if a sender first adds to In the message that came from behind
	// it. Evidence then crosses the whole line in one launch, and none returns
	// to its source: belief propagation on a chain.
	Carry int32
	// Soft is 1 to sum probabilities, and 0 to keep each sum's largest term, which is faster.
	Soft int32

	// Guided is 1 if Step, Jump and Gain vary from link to link, and come from these:
	Guided int32
	// Links holds a word for each site. Its byte number Axis picks the Coupling
	// with the site to the left, or the one above.
	Links     engine.Addr
	Couplings engine.Addr // LinkClasses × Coupling
}

// LinkClasses is the number of couplings that a link can pick from.
const LinkClasses = 256

// A Coupling ties two neighbouring sites. Its Step is Rise if the shift grows by
// one from the left or upper site to the other, and Fall if it shrinks.
type Coupling [4]int32

// The entries of a Coupling.
const (
	Rise = iota
	Fall
	Jump
	Gain
)

// The shader gives each direction of a line one invocation for every DiffuseShifts shifts.
const (
	DiffuseShifts  = 8
	DiffuseThreads = 2 * MaxDepth / DiffuseShifts
	// DiffuseLines bounds the lines of a group, so that one image spreads over a large GPU.
	DiffuseLines = 4
)

// Lines returns the number of rows or columns, and the sites in each.
func (j *Diffuse) Lines() (count, length int) {
	if j.Axis == AlongColumns {
		return int(j.Width), int(j.Height)
	}
	return int(j.Height), int(j.Width)
}

// Kernel implements engine.Job.
func (*Diffuse) Kernel() string { return "diffuse" }

// Groups implements engine.Job.
func (j *Diffuse) Groups() int {
	lines, _ := j.Lines()
	return groupsFor(lines, min(MaxDepth/int(j.Depth), DiffuseLines))
}

// Outputs implements engine.Job.
func (j *Diffuse) Outputs() []engine.Span {
	return []engine.Span{volumeSpan(j.Out, j.Width, j.Height, j.Depth)}
}
