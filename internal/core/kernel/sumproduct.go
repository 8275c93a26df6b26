package kernel

// SumProduct is the belief propagation of format 2. Its check rule does not
// depend on the order of a row's edges, so threads can share a long row.
// docs/format-codes.md specifies the arithmetic.
//
// It has Converged after the first sweep that leaves Word meeting the syndrome.
// StatusViolated holds the latest sweep's unreliability, which measures progress.
type SumProduct struct {
	Propagate
	// Gain is the share of StatusFewest, in 1/GainUnit, by which the unreliability must
	// fall to count as progress.
	Gain int32
}

const (
	// GainUnit is the whole in SumProduct.Gain.
	GainUnit = 1 << 10
	// Assured is the magnitude from which a check's strongest message adds nothing to the unreliability.
	Assured = 63
)

// Kernel implements engine.Job.
func (*SumProduct) Kernel() string { return "sumproduct" }

// A RuleTable is a function of 0 to 15. Larger arguments take the last entry.
type RuleTable = [16]uint8

// The tables of the check rule. Stretched, a magnitude a becomes −ln(−ln tanh(a/2)),
// plus a constant, and sum-product is then −ln Σ exp(−a). All are in beliefs.
const (
	Weight  = iota // exp(−d), where Weight[0] is 1
	NearLog        // ln(1 + s), for a sum s of weights
	FarLog         // the same for 16 times the sum
	Stretch        // what stretching adds
	Shrink         // what undoing it takes away
	Join           // ln(1 + exp(−d))
	Leave          // −ln(1 − exp(−d))
	RuleTables
)

// CheckRule holds the tables. They are rounded towards stronger messages, which converge sooner.
var CheckRule = [RuleTables]RuleTable{
	Weight:  {8, 7, 6, 5, 4, 4, 3, 3, 2, 2, 2, 1, 1, 1, 1, 0},
	NearLog: {0, 1, 2, 3, 3, 4, 4, 5, 6, 6, 6, 7, 7, 8, 8, 8},
	FarLog:  {0, 11, 14, 17, 18, 20, 21, 22, 23, 24, 25, 26, 26, 27, 28, 28},
	Stretch: {3, 5, 7, 8, 8, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9},
	Shrink:  {0, 1, 2, 3, 4, 4, 5, 6, 6, 7, 7, 8, 8, 8, 8, 9},
	Join:    {6, 5, 5, 4, 4, 3, 3, 3, 3, 2, 2, 2, 2, 1, 1, 0},
	Leave:   {24, 17, 12, 9, 7, 6, 5, 4, 4, 3, 3, 2, 2, 2, 2, 1},
}
