package kernel

import "github.com/parallax/parallax/engine"

// Phases is the number of a Reference's samples for each pixel.
const Phases = 4

// A Reference is one channel of another view, as rows of 15-bit uint16 samples.
// Rows follow each other with no padding, and reads are clamped to the whole array, not to a row.
type Reference struct {
	At           engine.Addr
	Size, Stride int32 // samples in all, and in a row
	// Origin is the sample under the coded view's first pixel. StepX and StepY lead to those under its neighbours.
	Origin, StepX, StepY int32
}

// Index is where the sample under a pixel of the coded view is.
func (r *Reference) Index(x, y int) int { return int(r.Origin) + x*int(r.StepX) + y*int(r.StepY) }

// A Misalignment is how far down the reference shows each place, in sixteenths of a row.
// It is a polynomial that covers tilt, keystone and radial distortion.
type Misalignment [8]int32

const (
	// MisalignmentStep is the number of pixels along a row that move together.
	MisalignmentStep = 32
	// MisalignmentBits is the precision of MisalignmentTerms.
	MisalignmentBits = 10
	// GainBits is the precision of an Exposure's Gain.
	GainBits = 7
	// OffsetShift scales an Exposure's Offset.
	OffsetShift = 7
	// FilterBits is the precision of InterpolationFilter.
	FilterBits = 8
)

// MisalignmentCoordinate maps 0 to size onto −1 to 1.
func MisalignmentCoordinate(at, size int) int {
	return at<<(MisalignmentBits+1)/size - 1<<MisalignmentBits
}

// MisalignmentTerms returns the polynomial's terms at a pixel.
func MisalignmentTerms(x, y, width, height int) [len(Misalignment{})]int {
	u, v := MisalignmentCoordinate(x/MisalignmentStep*MisalignmentStep, width), MisalignmentCoordinate(y, height)
	uu, vv := u*u>>MisalignmentBits, v*v>>MisalignmentBits
	return [...]int{1 << MisalignmentBits, u, v, u * v >> MisalignmentBits, uu, vv, uu * v >> MisalignmentBits, vv * v >> MisalignmentBits}
}

// A MisalignmentRow is a Misalignment along one row: the coefficients of 1, u and u², in 2^−MisalignmentBits.
type MisalignmentRow [3]int

// Row fixes the polynomial's second coordinate.
func (b *Misalignment) Row(v int) MisalignmentRow {
	vv := v * v >> MisalignmentBits
	return MisalignmentRow{
		int(b[0])<<MisalignmentBits + int(b[2])*v + int(b[5])*vv + int(b[7])*(vv*v>>MisalignmentBits),
		int(b[1]) + int(b[3])*v>>MisalignmentBits,
		int(b[4]) + int(b[6])*v>>MisalignmentBits,
	}
}

// At evaluates the polynomial.
func (r *MisalignmentRow) At(u int) int {
	return (r[0] + r[1]*u + r[2]*(u*u>>MisalignmentBits) + 1<<(MisalignmentBits-1)) >> MisalignmentBits
}

// At evaluates the polynomial at a pixel.
func (b *Misalignment) At(x, y, width, height int) (rise int) {
	row := b.Row(MisalignmentCoordinate(y, height))
	return row.At(MisalignmentCoordinate(x/MisalignmentStep*MisalignmentStep, width))
}

// An Exposure maps the reference's brightness to the coded view's.
type Exposure struct{ Gain, Offset int32 }

// Apply exposes a sample, without clamping it.
func (e Exposure) Apply(sample int) int {
	return sample + sample*int(e.Gain)>>GainBits + int(e.Offset)<<OffsetShift
}

// InterpolationFilter weighs the pixels at −3 to +4 for each sixteenth of a pixel. It is a windowed sinc.
var InterpolationFilter = [16][8]int16{
	{0, 0, 0, 256, 0, 0, 0, 0},
	{-2, 5, -13, 254, 16, -6, 2, 0},
	{-3, 9, -24, 250, 33, -12, 4, -1},
	{-4, 13, -33, 241, 52, -18, 6, -1},
	{-5, 15, -40, 230, 73, -24, 9, -2},
	{-5, 17, -44, 215, 94, -30, 11, -2},
	{-5, 18, -46, 198, 116, -36, 14, -3},
	{-5, 18, -46, 180, 138, -40, 15, -4},
	{-4, 17, -44, 159, 159, -44, 17, -4},
	{-4, 15, -40, 138, 180, -46, 18, -5},
	{-3, 14, -36, 116, 198, -46, 18, -5},
	{-2, 11, -30, 94, 215, -44, 17, -5},
	{-2, 9, -24, 73, 230, -40, 15, -5},
	{-1, 6, -18, 52, 241, -33, 13, -4},
	{-1, 4, -12, 33, 250, -24, 9, -3},
	{0, 2, -6, 16, 254, -13, 5, -2},
}

// PhaseFilter is the filter of one of a Reference's phases.
func PhaseFilter(phase int) *[8]int16 {
	return &InterpolationFilter[phase*len(InterpolationFilter)/Phases]
}

// Resample makes a view look like the coded one, and interpolates it: it undoes a Misalignment
// and a difference in exposure, then filters each row to Phases samples a pixel.
// The first and last rows, and a row's end pixels, repeat beyond it.
type Resample struct {
	In            engine.Addr // Width × Height uint16 of 15 bits
	Out           engine.Addr // Phases times as many
	Width, Height int32
	Misalignment  Misalignment
	Exposure      Exposure
}

// Kernel implements engine.Job.
func (*Resample) Kernel() string { return "resample" }

// Groups implements engine.Job. A group does 248 pixels of a row.
func (j *Resample) Groups() int { return groupsFor(int(j.Width), 248) * int(j.Height) }

// Outputs implements engine.Job.
func (j *Resample) Outputs() []engine.Span {
	return []engine.Span{{At: j.Out, Bytes: 2 * Phases * int(j.Width) * int(j.Height)}}
}
