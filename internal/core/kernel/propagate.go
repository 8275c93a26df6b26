package kernel

import "github.com/parallax/parallax/engine"

// A belief is an int8 log-likelihood ratio ln(P(0)/P(1)), in 1/BeliefUnit nats.
// Bit i of a codeword is lane i%Lanes of column i/Lanes.
const (
	BeliefUnit = 8
	// MaxPrior bounds priors, so that a single check can always overturn one.
	MaxPrior = 96
	// Certain is the magnitude from which a posterior absorbs its messages.
	Certain = 127

	// Lanes is the size of a circulant: the bits in a column and the checks in a row.
	Lanes = 64
	// MaxColumns keeps a codeword's posteriors, and a few counters, within the
	// 32 KiB of shared memory that OpenGL promises.
	MaxColumns = 508
)

// BoxCorrection holds, for each k, about BeliefUnit·ln(1 + exp(−2k/BeliefUnit)), the
// term that separates sum-product from min-sum. It is zero beyond the table.
var BoxCorrection = [16]uint8{6, 5, 4, 3, 3, 2, 2, 1, 1, 1, 1, 1}

// The words of a codeword's status.
const (
	StatusOutcome  = iota // Running, Converged or Stalled
	StatusSweeps          // sweeps since the fresh start
	StatusViolated        // checks that the latest sweep found violated, or that changed a sign
	StatusFewest          // the least StatusViolated so far
	StatusIdle            // sweeps since StatusFewest fell
	StatusWords
)

// The values of StatusOutcome.
const (
	Running = iota
	Converged
	Stalled
)

// Propagate runs layered belief propagation on one codeword: the check and
// bit updates, and the convergence test. Unless Fresh is set, it resumes, and
// does nothing to a codeword that is no longer Running.
type Propagate struct {
	// Graph holds, in this order:
	//
	//	Rows × uint64    each row's syndrome, lane 0 in the lowest bit
	//	Rows × uint32    the index of the edge after each row's last
	//	Layers × uint32  the index of the row after each layer's last
	//	Edges × uint16   column<<6 | shift, padded to a whole word
	//
	// Lane l of a row checks lane (l+shift)%Lanes of each edge's column.
	// A layer touches no column twice, so its rows can run in any order.
	Graph                        engine.Addr
	Columns, Layers, Rows, Edges int32

	Prior     engine.Addr // Columns × Lanes beliefs, read only on a fresh start
	Posterior engine.Addr // Columns × Lanes beliefs; others may change them between launches
	Messages  engine.Addr // Edges × Lanes bytes, in a layout of the engine's own
	Word      engine.Addr // Columns × uint64: 1 where the posterior is negative
	Status    engine.Addr // StatusWords × uint32

	Fresh    int32 // 1: start from Prior, with no messages
	Limit    int32 // 1 to 127: a fresh start clamps the priors to ±Limit
	Sweeps   int32 // the most sweeps that this launch runs
	Patience int32 // the StatusIdle at which the codeword is Stalled; 0 is never
}

// Kernel implements engine.Job.
func (*Propagate) Kernel() string { return "propagate" }

// Groups implements engine.Job.
func (*Propagate) Groups() int { return 1 }

// Outputs implements engine.Job.
func (j *Propagate) Outputs() []engine.Span {
	return []engine.Span{
		{At: j.Posterior, Bytes: int(j.Columns) * Lanes},
		{At: j.Word, Bytes: int(j.Columns) * 8},
		{At: j.Status, Bytes: StatusWords * 4},
	}
}

// GraphBytes is the size of a Graph.
func GraphBytes(layers, rows, edges int) int { return 12*rows + 4*layers + (2*edges+3)&^3 }
