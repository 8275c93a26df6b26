package ladder

// A Series is the families numbered First to End−1: one for each band of
// rates, lowest first, all for one kind of source.
type Series struct{ First, End int }

const (
	// Regular numbers the family of degree 3. It is the cheapest to encode, so
	// complete streams and full-rate codewords use it.
	Regular = 0
	// Published numbers the family that behaves like Varodayan's regular code:
	// its bits have degree 3, and above half rate its checks have 3 or 6.
	Published = 48
	// OriginalCount is the number of format 1's families, which come first.
	OriginalCount = 77
	// FamilyCount is the number of families.
	FamilyCount = 256
)

// The series of format 1, which kernel.Propagate decodes.
var (
	// Bitplanes suits an image's bitplanes, whose bits differ widely in reliability.
	Bitplanes = Series{1, 29}
	// Symbols suits bits that share symbol nodes. Those tie bits together
	// already, so its families have few columns of high degree.
	Symbols = Series{29, 48}
	// Flat suits bits that are equally reliable, as from a binary symmetric source.
	Flat = Series{49, 77}
)

// The series of format 2, which kernel.SumProduct decodes.
var (
	// Fast, Default and Best suit an image's bitplanes, with few, some and many sweeps.
	Fast    = Series{77, 109}
	Default = Series{109, 149}
	Best    = Series{149, 205}
	// Mixed suits bitplanes too. It has no extensions, so its codes also work far below their base rungs.
	Mixed = Series{205, 230}
	// Symmetric suits bits that are equally reliable, and has no extensions either.
	Symmetric = Series{230, 256}
)

// BaseRung is the rung at which a family's code is built.
func BaseRung(family, columns int) int {
	if family < OriginalCount {
		return baseRung(originals[family].Rate, columns)
	}
	return baseRung(designs[family].Rate, columns)
}

// Suited returns the family that serves a rung best: the last one whose base
// rung is not above it, since split rows lose less than merged ones. Rungs
// below those of Symbols are served by Bitplanes.
func (s Series) Suited(columns, rung int) int {
	if rung >= columns {
		return Regular
	}
	if s == Symbols && BaseRung(s.First, columns) > rung {
		s = Bitplanes
	}
	family := s.First
	for family+1 < s.End && BaseRung(family+1, columns) <= max(rung, 3) {
		family++
	}
	return family
}
