package kernel

import "github.com/parallax/parallax/engine"

// BlockSide is the side of the blocks that share a shift in the joint scheme.
const BlockSide = 8

// A Lookup is one channel of the reference, interpolated to Steps samples a
// pixel and padded, so that candidate c for pixel (x, y) is the uint16 at index
// y×Stride + x×Steps + c. Each row has Steps more samples at either end.
type Lookup struct {
	Samples       engine.Addr
	Stride, Steps int32
}

// Likelihoods is the E-step. To the energy of each block and candidate shift it
// adds, over the block's pixels whose slots run from First to End−1,
//
//	−ln(Σ_w α(w) e^(−|w − y| × Slope>>SlopeShift) + e^−Outlier)
//
// where y is the candidate's sample, less its Low bits, and α is the pixel's
// distribution under its evidence alone.
type Likelihoods struct {
	Base, Out            engine.Addr // volumes over the blocks; they may be the same
	Width, Height, Depth int32       // Width and Height count pixels

	Reference     engine.Addr // with Stride and Steps, a Lookup; Depth more samples can be read
	Stride, Steps int32
	Low, Planes   int32

	Slots      engine.Addr // the uint32 slot of each pixel
	First, End int32
	// Evidence is that of Symbols, from slot First on. If Known is 1, it holds
	// instead a byte for each slot: the symbol.
	Evidence engine.Addr
	Known    int32

	Slope, Outlier int32
}

// MaxLikelihoodSlope keeps the energy of any distance within 16 bits.
const MaxLikelihoodSlope = 4096

// Blocks is the number of blocks that cover a length.
func Blocks[T int | int32](pixels T) int { return (int(pixels) + BlockSide - 1) / BlockSide }

// Kernel implements engine.Job.
func (*Likelihoods) Kernel() string { return "likelihoods" }

// Groups implements engine.Job: one for each block.
func (j *Likelihoods) Groups() int { return Blocks(j.Width) * Blocks(j.Height) }

// Outputs implements engine.Job.
func (j *Likelihoods) Outputs() []engine.Span {
	return []engine.Span{{At: j.Out, Bytes: 2 * j.Groups() * int(j.Depth)}}
}

// MaxChoices bounds the shifts that a block's side information blends.
const MaxChoices = 11

// Shortlist picks each block's likeliest shifts, one after another, each more than
// Apart candidates from the earlier ones. For each block it writes Count words,
// energy<<16 | candidate, with the energies normalised, and then the block's
// misfit: the first choice's energy in Settled.
type Shortlist struct {
	Posterior, Settled engine.Addr // volumes
	Choices            engine.Addr
	Sites, Depth       int32
	Count, Apart       int32
}

// Kernel implements engine.Job.
func (*Shortlist) Kernel() string { return "shortlist" }

// Groups implements engine.Job: one for each block.
func (j *Shortlist) Groups() int { return int(j.Sites) }

// Outputs implements engine.Job.
func (j *Shortlist) Outputs() []engine.Span {
	return []engine.Span{{At: j.Choices, Bytes: 4 * int(j.Sites) * int(j.Count+1)}}
}

const (
	// NoiseClasses is the number of kinds of pixel that each have a noise model.
	NoiseClasses = 16
	// NoiseTerms is the number of Laplacians in a noise model, narrowest first.
	NoiseTerms = 2
	// NoPixel marks a slot that only pads its group. Its symbol is zero.
	NoPixel = 1<<32 - 1
)

// Blend makes the side information of slots. The first NoiseTerms components
// are the noise model around the block's first choice. The others are the
// model's first term around further choices.
type Blend struct {
	Pixels engine.Addr // y×Width + x, or NoPixel, for each slot
	// Hints has offset<<8 | surprise for each slot. The signed offset is added to
	// the reference's samples, and the surprise to the activity that selects the class.
	Hints                     engine.Addr
	SlotGroups, Width, Height int32

	Reference     engine.Addr // with Stride and Steps, a Lookup
	Stride, Steps int32
	Excess        int32 // the bits that its samples have beyond eight
	Low, Planes   int32 // symbols are bits Low to Low+Planes−1

	Choices    engine.Addr // from Shortlist
	Count      int32       // as in Shortlist
	MisfitGain int32       // the activity that a misfit of 256 adds
	Noise      engine.Addr // NoiseClasses × NoiseTerms words: weight<<16 | slope

	Mixtures   engine.Addr // SlotGroups × Components × ComponentBytes
	Components int32       // NoiseTerms to NoiseTerms+Count−1
	// Guesses gets class<<16 | the first choice's sample, for each slot.
	Guesses engine.Addr
}

// Kernel implements engine.Job.
func (*Blend) Kernel() string { return "blend" }

// Groups implements engine.Job: an invocation owns two slots.
func (j *Blend) Groups() int { return (int(j.SlotGroups) + 1) / 2 }

// Outputs implements engine.Job.
func (j *Blend) Outputs() []engine.Span {
	return []engine.Span{
		{At: j.Mixtures, Bytes: int(j.SlotGroups*j.Components) * ComponentBytes},
		{At: j.Guesses, Bytes: int(j.SlotGroups) * Lanes * 4},
	}
}
