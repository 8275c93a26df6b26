package ldpc_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/testaid/enginetest"
	"github.com/parallax/parallax/ldpc"
)

func cut(p ldpc.Problem, words int) ldpc.Problem {
	p.Syndrome.Words = p.Syndrome.Words[:words]
	return p
}

func signs(llr []float32) (bits []uint8) {
	for _, belief := range llr {
		bits = append(bits, uint8(math.Float32bits(belief)>>31))
	}
	return bits
}

func TestAttemptsReportWhatTheyDid(t *testing.T) {
	bits, whole := symmetric(t, rand.New(rand.NewPCG(6, 6)), 3000, 0.05)
	unchecked := cut(whole, 30)
	unchecked.Syndrome.Checksum = 0
	enginetest.Each(t, func(t *testing.T, e engine.Engine) {
		decode := func(p ldpc.Problem, fixedRate bool) ldpc.Solution {
			solutions, err := ldpc.Decode(t.Context(), []ldpc.Problem{p}, ldpc.Options{Engine: e, Iterations: 40, FixedRate: fixedRate, Posteriors: true})
			if err != nil {
				t.Fatal(err)
			}
			return solutions[0]
		}
		searched := decode(whole, false)
		for name, c := range map[string]struct {
			got             ldpc.Solution
			words, from, to int
		}{
			"a search":         {searched, searched.Words, 3, 40},
			"its rate again":   {decode(cut(whole, searched.Words), true), searched.Words, searched.Iterations, searched.Iterations},
			"a generous rate":  {decode(cut(whole, 30), true), 30, 1, searched.Iterations - 1},
			"no checksum":      {decode(unchecked, false), 30, 1, searched.Iterations - 1},
			"a whole syndrome": {decode(whole, true), whole.Code.Words(), 0, 0},
		} {
			if s := c.got; !slices.Equal(s.Bits, bits) || !slices.Equal(signs(s.LLR), bits) || s.Words != c.words || s.Iterations < c.from || s.Iterations > c.to {
				t.Errorf("%s: %d bits and %d LLRs at %d words after %d iterations", name, len(s.Bits), len(s.LLR), s.Words, s.Iterations)
			}
		}
		for _, fixedRate := range []bool{true, false} {
			if s := decode(cut(whole, 8), fixedRate); s.Bits != nil || s.Iterations != 40 || len(s.LLR) != len(bits) {
				t.Errorf("too few words give %d bits and %d LLRs after %d iterations", len(s.Bits), len(s.LLR), s.Iterations)
			}
		}
	})
}

// An error floor would show as failures with half as many words again as the bound.
func TestSpareWordsAlwaysDecode(t *testing.T) {
	if cpu.Tiers()[0] == cpu.Plain {
		t.Skip("too slow without SIMD, and every tier gives the same results")
	}
	r := rand.New(rand.NewPCG(7, 7))
	for block := range 900 {
		crossover := []float64{0.01, 0.02, 0.05}[block%3]
		bits, p := symmetric(t, r, ldpc.MaxLength, crossover)
		p = cut(p, int(1.5*entropy(crossover)*float64(p.Code.Words())))
		if s, err := ldpc.Decode(t.Context(), []ldpc.Problem{p}, ldpc.Options{FixedRate: true}); err != nil || !slices.Equal(s[0].Bits, bits) {
			t.Errorf("block %d fails: %v", block, err)
		}
	}
}

func TestTheFirstReleasesSyndromesDecode(t *testing.T) {
	bits, p := symmetric(t, rand.New(rand.NewPCG(8, 8)), 640, 0.02)
	for profile, stored := range map[ldpc.Profile]ldpc.Syndrome{
		ldpc.FlatV1:  {Words: []uint64{0x117b0007f105beb8, 0x9f81b0fbbcb1c37d, 0xb5325a2d61816c6e, 0xc3ebbfe2baad2e58}, Checksum: 0x58a0925a},
		ldpc.MixedV1: {Words: []uint64{0x46935bd4a7bd67ba, 0xb9808ee3f6aff7f4, 0xe1015900a452cca7, 0x6bf9dddcf97aedc6}, Checksum: 0x58a0925a},
	} {
		code, err := ldpc.New(len(bits), 0.4, profile)
		if err != nil {
			t.Fatal(err)
		}
		solve(t, nil, [][]uint8{bits}, []ldpc.Problem{{Code: code, LLR: p.LLR, Syndrome: stored}})
	}
}
