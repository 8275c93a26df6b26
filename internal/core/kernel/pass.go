package kernel

import (
	"iter"

	"github.com/parallax/parallax/engine"
)

// A Pass is the points of one lattice, dealt over codewords so that each samples them all.
//
// Counted in rows of Pitch, the points form Lanes stretches of Words. Word w has, in each lane, point
// (w + Skew) mod Words of that lane's stretch, and is column w / Codewords of codeword w mod Codewords.
// Bits that have no point are zero. If there are several codewords, each has points of one Half.
type Pass struct {
	Across, Down       int32
	Codewords, Columns int32
}

// NewPass uses one codeword, or else as few pairs as will hold the points, all of one length.
func NewPass(across, down int) Pass {
	if words := groupsFor(across*down, Lanes); words <= MaxColumns {
		return Pass{int32(across), int32(down), int32(min(words, 1)), int32(words)}
	}
	words := groupsFor((across|1)*down, Lanes)
	codewords := 2 * groupsFor(words, 2*MaxColumns)
	return Pass{int32(across), int32(down), int32(codewords), int32(groupsFor(words, codewords))}
}

// Pitch is the length of a row. With several codewords it is odd, so that even and odd words lie as on a chessboard.
func (p Pass) Pitch() int {
	if p.Codewords > 1 {
		return int(p.Across) | 1
	}
	return int(p.Across)
}

// A Half is a lattice's points of one colour on a chessboard, and the codewords that hold them.
type Half int32

// The halves.
const (
	BothHalves Half = iota
	FirstHalf       // x + y is even, as are the codewords' numbers
	SecondHalf
)

// Has reports whether the half has a point of the lattice.
func (h Half) Has(x, y int) bool { return h != SecondHalf-Half((x+y)&1) }

// Points is the number of points.
func (p Pass) Points() int { return int(p.Across) * int(p.Down) }

// Words is the number of columns in all codewords of one bitplane.
func (p Pass) Words() int { return int(p.Codewords) * int(p.Columns) }

// Skew keeps a word's lanes from lining up in the image, whatever its width. It is even, to keep the halves apart.
func (p Pass) Skew(lane int) int { return 3 * lane * (lane + 1) % p.Words() }

// A Run is points that follow each other both in a lane and in a row. Where there are none, Y is −1.
// With a fifth field, the compiler would keep it in memory.
type Run struct{ Word, X, Y, Length int }

// Runs yields each lane with its runs in count words, which it numbers from the first.
func (p Pass) Runs(first, count int) iter.Seq2[int, Run] {
	return func(yield func(int, Run) bool) {
		words, across, down, pitch := p.Words(), int(p.Across), int(p.Down), p.Pitch()
		for lane := range Lanes {
			// A lane's words wrap round at most once.
			at := (first + p.Skew(lane)) % words
			for done := 0; done < count; at = 0 {
				end := min(done+words-at, count)
				y, x := (lane*words+at)/pitch, (lane*words+at)%pitch
				for done < end {
					r := Run{Word: done, Y: -1, Length: end - done}
					if y < down && x < across {
						r.X, r.Y, r.Length = x, y, min(r.Length, across-x)
					} else if y < down {
						r.Length = 1
					}
					if !yield(lane, r) {
						return
					}
					if done, x = done+r.Length, x+r.Length; x == pitch {
						x, y = 0, y+1
					}
				}
			}
		}
	}
}

// Slot is a word's place when the codewords follow each other.
func (p Pass) Slot(word int) int {
	return word%int(p.Codewords)*int(p.Columns) + word/int(p.Codewords)
}

// ColumnMixtureBytes is the size of the mixtures of a column: each part for all lanes in turn.
const ColumnMixtureBytes = 2 * MixtureParts * Lanes

// Deal puts a lattice's mixtures in the order of the codewords' bits.
// Those that have no point are certain of the lowest sample.
type Deal struct {
	Grid     Grid
	Pass     Pass
	Mixtures [MixtureParts]engine.Addr // as Predict wrote them
	Out      engine.Addr               // ColumnMixtureBytes for each slot
}

// Kernel implements engine.Job.
func (*Deal) Kernel() string { return "deal" }

// DealWords is the number of words that a group deals.
const DealWords = 16

// Groups implements engine.Job.
func (j *Deal) Groups() int { return groupsFor(j.Pass.Words(), DealWords) }

// Outputs implements engine.Job.
func (j *Deal) Outputs() []engine.Span {
	return []engine.Span{{At: j.Out, Bytes: j.Pass.Words() * ColumnMixtureBytes}}
}

// Costs are in 64ths of a nat.
const (
	// CostReach is the gap between two costs beyond which the higher adds nothing.
	CostReach = 285
	// MaxSharpness bounds how many eighths of an octave a component is narrower than a flat one.
	MaxSharpness = 55
	// FlatScale is where a scale is as good as flat, in eighths of an octave below the plane's period.
	FlatScale = 12
)

// Unreachable is added to the cost of clipping where the planes below rule it out.
const Unreachable = 1 << 14

// HalfPeriods holds half a period in 64ths of the scale, for the first eight steps of sharpness. Eight more double it.
var HalfPeriods = [8]uint8{90, 99, 108, 117, 128, 140, 152, 166}

// Marginalise is the progressive scheme's symbol update: it turns one codeword's
// mixtures into the priors of a bitplane, given the planes below it.
type Marginalise struct {
	Columns      int32
	Mixtures     engine.Addr // Columns × ColumnMixtureBytes
	Words        engine.Addr // Columns × uint64: the codeword of plane 0
	PlaneStride  int32       // 32-bit words from there to that of the next plane
	Plane, Depth int32
	Top          int32       // the rank at which samples clip
	Prior        engine.Addr // Columns × Lanes beliefs
}

// Kernel implements engine.Job.
func (*Marginalise) Kernel() string { return "marginalise" }

// Groups implements engine.Job. A group does 16 columns.
func (j *Marginalise) Groups() int { return groupsFor(int(j.Columns), 16) }

// Outputs implements engine.Job.
func (j *Marginalise) Outputs() []engine.Span {
	return []engine.Span{{At: j.Prior, Bytes: int(j.Columns) * Lanes}}
}

// BitUnit is one bit in BeliefEntropy, BeliefSurprise and Measure's sums.
const BitUnit = 1 << 12

// BeliefEntropy is the entropy of a bit, by the magnitude of its prior.
var BeliefEntropy = [129]int32{
	4096, 4084, 4050, 3994, 3917, 3821, 3708, 3580, 3440, 3291, 3134, 2972, 2807, 2642, 2478, 2316, 2159, 2006, 1860, 1720,
	1587, 1461, 1343, 1232, 1128, 1031, 942, 859, 782, 711, 647, 587, 532, 482, 437, 395, 357, 323, 292, 263,
	237, 214, 193, 174, 156, 141, 127, 114, 102, 92, 83, 74, 67, 60, 54, 48, 43, 39, 35, 31,
	28, 25, 22, 20, 18, 16, 14, 13, 11, 10, 9, 8, 7, 7, 6, 5, 5, 4, 4, 3,
	3, 3, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
}

// BeliefSurprise is the information in a bit that has its likelier value. The other has SurpriseStep more for each step of the prior.
var BeliefSurprise = [129]int32{
	4096, 3738, 3403, 3091, 2801, 2533, 2286, 2059, 1851, 1661, 1489, 1332, 1190, 1062, 947, 843, 750, 667, 592, 526,
	466, 413, 366, 324, 287, 254, 225, 199, 176, 155, 137, 121, 107, 95, 84, 74, 65, 58, 51, 45,
	40, 35, 31, 27, 24, 21, 19, 17, 15, 13, 11, 10, 9, 8, 7, 6, 5, 5, 4, 4,
	3, 3, 3, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1,
}

// SurpriseStep is one step of a belief, in BitUnit.
const SurpriseStep = 739

// Measure sums what a codeword's priors promise and what its bits really cost.
type Measure struct {
	Columns int32
	Prior   engine.Addr
	Word    engine.Addr // the bits; any will do if only the entropy is wanted
	// Out gets two words: the priors' entropy, and the information in the bits.
	Out engine.Addr
}

// Kernel implements engine.Job.
func (*Measure) Kernel() string { return "measure" }

// Groups implements engine.Job.
func (*Measure) Groups() int { return 1 }

// Outputs implements engine.Job.
func (j *Measure) Outputs() []engine.Span { return []engine.Span{{At: j.Out, Bytes: 8}} }

// Commit writes a pass's decoded bitplanes to its lattice.
type Commit struct {
	Grid Grid
	Pass Pass
	// Half, if it is the first, gives the other points errors of zero. Their samples mean nothing.
	Half  Half
	Depth int32
	Words engine.Addr // Depth × Pass.Words() uint64, by plane and slot
	// These are the storage of lattices. Errors gets what the samples exceed the Means by.
	Samples, Means, Errors engine.Addr
}

// Kernel implements engine.Job.
func (*Commit) Kernel() string { return "commit" }

// Groups implements engine.Job. A group writes 256 words of each lattice.
func (j *Commit) Groups() int { return groupsFor(j.Grid.paddedWords(), 256) }

// Outputs implements engine.Job.
func (j *Commit) Outputs() []engine.Span {
	return []engine.Span{j.Grid.storage(j.Samples), j.Grid.storage(j.Errors)}
}
