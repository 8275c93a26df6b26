package kernel

import "github.com/parallax/parallax/engine"

// The joint scheme deals pixels into slots, Lanes to a group. A slot's symbol
// has up to MaxPlanes bits, and each plane of a group is a column of a codeword.
//
// A slot's side information is a mixture of Laplacian components. A group holds,
// for each component, Lanes centres, Lanes slopes and Lanes weights, of 16 bits.
// The component gives symbol w the energy weight + |w − centre| × slope>>SlopeShift.
const (
	MaxPlanes = 8
	// ComponentBytes is the size of one component of a group.
	ComponentBytes = 3 * 2 * Lanes
	// EvidenceBytes is the size of a group's evidence: a column for each plane.
	EvidenceBytes = MaxPlanes * Lanes

	SlopeShift = 5
	// MaxSlope and MaxWeight keep every sum of energies within 16 bits.
	MaxSlope  = 1<<16 - 1
	MaxWeight = 24 * EnergyUnit
	// MaxSymbolPrior bounds the priors, and leaves the posteriors room for evidence.
	MaxSymbolPrior = 48
	// BeliefShift turns a belief into an energy.
	BeliefShift = 3
)

// JointThreads is the size of the joint scheme's work groups: the slots of a group, and the pixels of a block.
const JointThreads = Lanes

// Symbols updates the symbol nodes of one codeword. The evidence for a bit is
// what its checks say: posterior − prior. From the side information and the
// evidence for a symbol's other bits comes a new prior, which replaces the old
// one in the posterior. Unless Fresh is set, it leaves alone a codeword that is
// no longer Running.
type Symbols struct {
	Mixtures   engine.Addr // SlotGroups × Components × ComponentBytes
	Components int32
	// Plane p of group g is column g×Planes + p. Plane 0 is the least significant.
	SlotGroups, Planes int32

	Prior, Posterior, Status engine.Addr // as in Propagate
	Evidence                 engine.Addr // SlotGroups × EvidenceBytes; planes from Planes up are not written
	Fresh                    int32       // 1: there is no evidence yet
}

// Kernel implements engine.Job.
func (*Symbols) Kernel() string { return "symbols" }

// Groups implements engine.Job: one for each group of slots.
func (j *Symbols) Groups() int { return int(j.SlotGroups) }

// Outputs implements engine.Job.
func (j *Symbols) Outputs() []engine.Span {
	bits := int(j.SlotGroups*j.Planes) * Lanes
	return []engine.Span{{At: j.Prior, Bytes: bits}, {At: j.Posterior, Bytes: bits}, {At: j.Evidence, Bytes: int(j.SlotGroups) * EvidenceBytes}}
}

// Either is the energy of the sum of two probabilities. With no reach it is the minimum.
func Either(a, b, reach int) int {
	overlap := max(reach-max(a-b, b-a), 0)
	return min(a, b) - overlap*overlap>>SoftShift
}
