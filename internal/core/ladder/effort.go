package ladder

import (
	"slices"

	"github.com/parallax/parallax/internal/core/kernel"
)

// Effort bounds one attempt. The fields are those of kernel.SumProduct.
type Effort struct{ Sweeps, Patience, Gain int32 }

// Effort returns what a series of format 2 was optimised for.
func (s Series) Effort() Effort {
	switch s {
	case Fast:
		return Effort{Sweeps: 32, Patience: 3, Gain: 16}
	case Default:
		return Effort{Sweeps: 80, Patience: 6, Gain: 8}
	case Best:
		return Effort{Sweeps: 600, Patience: 64, Gain: 1}
	}
	return Effort{Sweeps: 100, Patience: 16, Gain: 4}
}

// A Loss is the excess of a series' syndromes over the information in codewords
// of LongColumns and of ShortColumns. All are in 1/LossUnit bits a bit.
type Loss struct{ Information, Long, Short int }

// The terms of a Loss.
const (
	LossUnit     = 1 << 14
	LongColumns  = 441
	ShortColumns = 49
)

// Losses returns a copy of what was measured for a series of format 2, by rising information.
func (s Series) Losses() []Loss { return slices.Clone(losses[s]) }

// Need estimates the syndrome bits at which a series decodes a codeword. Given the information in
// the codeword, the sum of −log2 p over its true bits, it is right to about two words. Given the
// entropy of the priors, it is right on average if they are honest.
func (s Series) Need(columns, information int) int {
	if s.First < OriginalCount {
		return Need(columns, information)
	}
	bits := columns * kernel.Lanes
	at, below, above := information*LossUnit/bits, Loss{}, Loss{}
	for _, above = range losses[s] {
		if above.Information > at {
			break
		}
		below = above
	}
	// Between the measured lengths, the loss goes as the inverse root of the length.
	const one = 1 << 10
	inverseRoot := func(columns int) int { return one * one / isqrt(columns*one) }
	shortness := one * (inverseRoot(max(columns, 8)) - inverseRoot(LongColumns)) / (inverseRoot(ShortColumns) - inverseRoot(LongColumns))
	loss := func(l Loss) int { return l.Long + (l.Short-l.Long)*shortness/one }
	excess := loss(below) + (loss(above)-loss(below))*(at-below.Information)/max(above.Information-below.Information, 1)
	return information + excess*bits/LossUnit
}

// IsWorthDecoding reports whether a rung saves enough to pay for belief propagation.
func (s Series) IsWorthDecoding(columns, rung int) bool {
	if s.First < OriginalCount {
		return rung < columns-columns/64
	}
	last := designs[s.End-1].Rate
	return rung < columns && 512*rung <= columns*(last+(512-last)/3)
}
