package kernel

import "github.com/parallax/parallax/engine"

// The default matcher's kernels work on planes: one word for each pixel, row by row.
const (
	// PixelThreads is the size of their work groups.
	PixelThreads = 256

	// Border is the number of pixels by which a colour plane exceeds its view on
	// every side. A colour is the bytes red, green, blue and zero.
	Border = 2

	// Subshifts is the number of fractions in a shift.
	Subshifts = 16
)

func planeSpan(at engine.Addr, width, height int32) engine.Span {
	return engine.Span{At: at, Bytes: 4 * int(width) * int(height)}
}

func volumeSpan(at engine.Addr, width, height, depth int32) engine.Span {
	return engine.Span{At: at, Bytes: VolumeBytes(int(width), int(height), int(depth))}
}

// Describe's thresholds. Brightness is red + 2 × green + blue.
const (
	// CensusMargin keeps noise from setting the census bits of a flat area.
	CensusMargin = 4
	// SurfaceReach is how far a neighbour's brightness can be from a pixel's on the same surface.
	SurfaceReach = 27
	// GradientBias makes gradients positive.
	GradientBias = 1024
	// DenoiseReach is the difference in a channel from which a neighbour no longer pulls on a pixel.
	DenoiseReach = 26
)

// Describe computes what the matcher needs to know about each pixel of a view.
//
// A census covers 14 neighbours: every other column of a 5×5 window, with the
// first in the highest bit. Contrast is the largest difference of any channel
// after denoising.
type Describe struct {
	Colours engine.Addr // with a Border
	// Texture gets the census of brighter neighbours in its low half, and the
	// horizontal gradient of brightness in its high half.
	Texture engine.Addr
	// Links gets the contrast with the left and the upper neighbour in its two low
	// bytes, and the census of neighbours on the same surface in its high half.
	Links         engine.Addr
	Width, Height int32
}

// Kernel implements engine.Job.
func (*Describe) Kernel() string { return "describe" }

// Groups implements engine.Job.
func (j *Describe) Groups() int { return groupsFor(int(j.Width)*int(j.Height), PixelThreads) }

// Outputs implements engine.Job.
func (j *Describe) Outputs() []engine.Span {
	return []engine.Span{planeSpan(j.Texture, j.Width, j.Height), planeSpan(j.Links, j.Width, j.Height)}
}

// A Sweep relates a volume's shifts to two views. Shift d, below Shifts, pairs
// column x of one with column x − (First + d) × Spacing/Baseline of its partner.
type Sweep struct {
	Width, Height, Depth int32
	First, Shifts        int32
	Spacing, Baseline    int32 // Spacing is not 0, and Baseline is positive
}

// Mismatch fills a volume with the energies of pairing each pixel with its
// partner, whose colour and gradient are interpolated and whose edges repeat:
//
//	ColourWeight × min(max(Σ |channel differences| − ColourSlack, 0), ColourLimit)
//	+ GradientWeight × min(|gradient difference|, GradientLimit)
//	+ CensusWeight × (census bits that differ, among those on the pixel's surface)
type Mismatch struct {
	Sweep
	Colours, Texture, Links        engine.Addr
	PartnerColours, PartnerTexture engine.Addr
	Out, Ceiling                   engine.Addr // volumes
	Add                            int32       // 1: add to what Out holds
	Cap                            int32       // 1: then keep Out at or below Ceiling

	ColourWeight, ColourSlack, ColourLimit int32
	GradientWeight, GradientLimit          int32
	CensusWeight                           int32 // below 128
}

// VolumeThreads invocations share each site of the shaders that fill or search a volume.
const VolumeThreads = 4

func (s *Sweep) siteGroups() int {
	return groupsFor(int(s.Width)*int(s.Height), PixelThreads/VolumeThreads)
}

// Kernel implements engine.Job.
func (*Mismatch) Kernel() string { return "mismatch" }

// Groups implements engine.Job.
func (j *Mismatch) Groups() int { return j.siteGroups() }

// Outputs implements engine.Job.
func (j *Mismatch) Outputs() []engine.Span {
	return []engine.Span{volumeSpan(j.Out, j.Width, j.Height, j.Depth)}
}

// Choose finds each site's first shift of least energy, and refines it to the tip
// of a symmetric V through its neighbours. The low half of a choice is that shift
// in Subshifts, and rounds back to it. The high half is 0, or its lead: how much more
// energy the best rival has, among shifts that are not adjacent to it.
type Choose struct {
	Sweep
	Volume, Choices engine.Addr
	Leads           int32 // 1 to find the leads, which takes a second look at every energy
}

// Kernel implements engine.Job.
func (*Choose) Kernel() string { return "choose" }

// Groups implements engine.Job.
func (j *Choose) Groups() int { return j.siteGroups() }

// Outputs implements engine.Job.
func (j *Choose) Outputs() []engine.Span {
	return []engine.Span{planeSpan(j.Choices, j.Width, j.Height)}
}

// CrossCheck turns choices into votes. A choice is confirmed if the partner's
// pixel that it points at made one within Tolerance Subshifts of it; its vote is
// the choice, with a lead of at least 1. Any other pixel is probably hidden from
// the partner, so it votes with no lead for the farther of the nearest confirmed
// pixels to each side, within Shifts columns, or else for its own choice.
type CrossCheck struct {
	Sweep
	Choices, PartnerChoices, Votes engine.Addr
	Tolerance                      int32
}

// Kernel implements engine.Job.
func (*CrossCheck) Kernel() string { return "crosscheck" }

// Groups implements engine.Job.
func (j *CrossCheck) Groups() int { return groupsFor(int(j.Width)*int(j.Height), PixelThreads) }

// Outputs implements engine.Job.
func (j *CrossCheck) Outputs() []engine.Span {
	return []engine.Span{planeSpan(j.Votes, j.Width, j.Height)}
}

// SlopeReach is the most Subshifts by which one surface differs between two rows of half height.
const SlopeReach = 4 * Subshifts

// Reconcile turns choices into votes, given two coarser matches: the partner's at half
// the height, and a guide at half the width and height. A choice is confirmed if the guide
// has a lead and is within GuideTolerance Subshifts of it, or as in CrossCheck. Any other
// pixel votes with no lead for the guide's shift, or the nearest that the sweep has.
type Reconcile struct {
	Sweep
	Choices, PartnerChoices, Guide, Votes engine.Addr
	// Odd is 1 if row 0 is the lower of the two that make the coarser planes' first row.
	Odd int32
	// GuideFirst is the guide's First, in its own shifts.
	GuideFirst                int32
	Tolerance, GuideTolerance int32
}

// Kernel implements engine.Job.
func (*Reconcile) Kernel() string { return "reconcile" }

// Groups implements engine.Job.
func (j *Reconcile) Groups() int { return groupsFor(int(j.Width)*int(j.Height), PixelThreads) }

// Outputs implements engine.Job.
func (j *Reconcile) Outputs() []engine.Span {
	return []engine.Span{planeSpan(j.Votes, j.Width, j.Height)}
}

// Vote fills a volume with each shift's distance from the site's vote, in
// Subshifts and at most Limit, times a weight.
type Vote struct {
	Sweep
	Votes, Out            engine.Addr
	Limit                 int32
	Confirmed, Unverified int32 // the weights of votes with a lead, and without
}

// Kernel implements engine.Job.
func (*Vote) Kernel() string { return "vote" }

// Groups implements engine.Job.
func (j *Vote) Groups() int { return j.siteGroups() }

// Outputs implements engine.Job.
func (j *Vote) Outputs() []engine.Span {
	return []engine.Span{volumeSpan(j.Out, j.Width, j.Height, j.Depth)}
}

// Settle makes the final choices: the median of the row medians of 3×3 choices.
// Each has the lead of the pixel's vote if that is within one shift, and otherwise none.
type Settle struct {
	Votes, Choices, Out engine.Addr
	Width, Height       int32
}

// Kernel implements engine.Job.
func (*Settle) Kernel() string { return "settle" }

// Groups implements engine.Job.
func (j *Settle) Groups() int { return groupsFor(int(j.Width)*int(j.Height), PixelThreads) }

// Outputs implements engine.Job.
func (j *Settle) Outputs() []engine.Span { return []engine.Span{planeSpan(j.Out, j.Width, j.Height)} }
