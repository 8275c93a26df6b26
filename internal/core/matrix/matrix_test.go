package matrix

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func random(r *rand.Rand, rows, columns int) Matrix {
	m := New(rows, columns+Tile)
	for i := range m.Data {
		m.Data[i] = float32(r.NormFloat64())
	}
	return m.Slice(3, columns)
}

func TestEveryTierGivesThePlainProduct(t *testing.T) {
	defer func(best kernelSet) { kernels = best }(kernels)
	for seed := range uint64(30) {
		var want []float32
		for _, kernels = range tiers {
			r := rand.New(rand.NewPCG(seed, 0))
			rows, inner, columns := Tile*(1+r.IntN(4)), 1+r.IntN(40), Tile*(1+r.IntN(8))
			a, flipped, b, c := random(r, rows, inner), random(r, inner, rows), random(r, inner, columns), random(r, rows, columns)
			exact := float64(c.Row(rows - 1)[1])
			for k := range inner {
				exact += float64(a.Row(rows - 1)[k]+flipped.Row(k)[rows-1]) * float64(b.Row(k)[1])
			}
			c.Add(a, b)
			c.AddTransposed(flipped, b)
			if got := float64(c.Row(rows - 1)[1]); math.Abs(got-exact) > 1e-4 {
				t.Fatalf("seed %d: an entry is %v, want %v", seed, got, exact)
			}
			if c.Rectify(random(r, rows, columns)); want == nil {
				want = c.Data
			} else if !slices.Equal(c.Data, want) {
				t.Fatalf("seed %d: a tier differs from the plain one", seed)
			}
		}
	}
}
