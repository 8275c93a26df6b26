// Package ladder builds the rate-adaptive quasi-cyclic LDPC accumulate codes,
// and searches them for the fewest syndrome bits that decode.
//
// A codeword is 1 to 508 columns of 64 bits. Its syndrome is as many words of
// 64 bits, and the first r of them, rung r, are a code of their own: each
// further word splits one row of checks in two.
//
// Families below OriginalCount are format 1's, which Slot.Load loads for
// kernel.Propagate. The others are format 2's, which Loader.Load loads for
// kernel.SumProduct. The top rung of any is solved by Code.SolveInto.
//
// # Coding bitplanes
//
// Each effort has a series: Fast, Default or Best. To find a codeword's rung,
// put its priors in a slot, and give Climb a trial for it:
//
//	bits := series.Need(columns, information)
//	search := StartSearch(columns, bits, SearchOptions{Series: series})
//	err := Climb(q, supply, series.Effort(), []*Trial{{Search: search, Slot: slot}})
//
// ClimbInTurn serves more trials than there are slots.
//
// The information is the sum of −log2 p over the true bits. A live decoder uses
// the entropy of the priors instead, and sets Thrifty. A codeword that is not
// worth decoding ends at the top rung of Regular, and any other in the series.
// That is usually the family that Series.Suited names, which Best may twist.
//
// To repeat the decode, allow it the series' sweeps and no impatience. It stops
// at the same sweep as in the search:
//
//	job := loader.Load(q, slot, loader.Get(family, columns), syndromes, Effort{Sweeps: series.Effort().Sweeps})
//	q.Launch(&job)
//
// A link that sends ahead takes the family that is Suited to the lowest rung
// that it will try, and adds words in that family. Below their BaseRung, the
// families for high rates soon stop decoding, however good the priors.
package ladder
