package ldpc_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/testaid/enginetest"
	"github.com/parallax/parallax/ldpc"
)

func entropy(p float64) float64 { return -p*math.Log2(p) - (1-p)*math.Log2(1-p) }

// symmetric draws a codeword and its decoder's view through a binary symmetric channel.
func symmetric(t *testing.T, r *rand.Rand, length int, crossover float64) ([]uint8, ldpc.Problem) {
	t.Helper()
	code, err := ldpc.New(length, min(1.05*entropy(crossover)+0.015, 1), ldpc.Flat)
	if err != nil {
		t.Fatal(err)
	}
	bits, p := make([]uint8, length), ldpc.Problem{Code: code, LLR: make([]float32, length)}
	for i := range bits {
		bits[i] = uint8(r.IntN(2))
		if p.LLR[i] = float32(math.Log((1 - crossover) / crossover)); (bits[i] == 1) != (r.Float64() < crossover) {
			p.LLR[i] = -p.LLR[i]
		}
	}
	if p.Syndrome, err = code.Encode(bits); err != nil {
		t.Fatal(err)
	}
	return bits, p
}

func solve(t *testing.T, e engine.Engine, want [][]uint8, problems []ldpc.Problem) (words int) {
	t.Helper()
	solutions, err := ldpc.Decode(t.Context(), problems, ldpc.Options{Engine: e})
	if err != nil {
		t.Fatal(err)
	}
	for i, s := range solutions {
		if words += s.Words; !slices.Equal(s.Bits, want[i]) {
			t.Errorf("codeword %d is wrong at %d words", i, s.Words)
		}
	}
	return words
}

func TestRatesApproachTheBound(t *testing.T) {
	if cpu.Tiers()[0] == cpu.Plain {
		t.Skip("too slow without SIMD, and every tier gives the same rates")
	}
	for crossover, target := range map[float64]float64{0.02: 1.20, 0.05: 1.12, 0.11: 1.10, 0.20: 1.07} {
		r := rand.New(rand.NewPCG(1, 1))
		want, problems := make([][]uint8, 24), make([]ldpc.Problem, 24)
		for i := range problems {
			want[i], problems[i] = symmetric(t, r, ldpc.MaxLength, crossover)
		}
		ratio := float64(solve(t, nil, want, problems)*ldpc.WordBits) / float64(len(problems)*ldpc.MaxLength) / entropy(crossover)
		if t.Logf("crossover %v: %.3f times the bound", crossover, ratio); ratio > target || ratio < 1 {
			t.Errorf("crossover %v needs %.3f times the bound, want 1 to %v", crossover, ratio, target)
		}
	}
}

func TestEnginesAgreeOnMixedLengths(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	want, problems := make([][]uint8, 20), make([]ldpc.Problem, 20)
	for i := range problems {
		want[i], problems[i] = symmetric(t, r, 1+i*i*5, 0.01+0.49*r.Float64())
	}
	words := solve(t, nil, want, problems)
	enginetest.Each(t, func(t *testing.T, e engine.Engine) {
		if got := solve(t, e, want, problems); got != words {
			t.Errorf("%d words, and the default engine needs %d", got, words)
		}
	})
}

func TestShortOrDamagedSyndromesGiveNoBits(t *testing.T) {
	_, whole := symmetric(t, rand.New(rand.NewPCG(3, 3)), 2000, 0.11)
	short, damaged := whole, whole
	short.Syndrome.Words = whole.Syndrome.Words[:10]
	damaged.Syndrome.Checksum++
	solve(t, nil, [][]uint8{nil, nil}, []ldpc.Problem{short, damaged})
}

func TestBadArgumentsAreRefused(t *testing.T) {
	_, p := symmetric(t, rand.New(rand.NewPCG(4, 4)), 100, 0.1)
	_, tooLong := ldpc.New(ldpc.MaxLength+1, 0.5, ldpc.Flat)
	_, noRate := ldpc.New(100, math.NaN(), ldpc.Mixed)
	_, noProfile := ldpc.New(100, 0.5, ldpc.MixedV1+1)
	_, notBits := p.Code.Encode(bytes.Repeat([]byte{2}, 100))
	_, fewLLRs := ldpc.Decode(t.Context(), []ldpc.Problem{{Code: p.Code}}, ldpc.Options{})
	for i, err := range []error{tooLong, noRate, noProfile, notBits, fewLLRs, p.Code.WriteAlist(new(bytes.Buffer), 3)} {
		if err == nil {
			t.Errorf("call %d succeeds", i)
		}
	}
}

func TestAlistHoldsTheChecks(t *testing.T) {
	const length, words = 1000, 9
	bits, p := symmetric(t, rand.New(rand.NewPCG(5, 5)), length, 0.1)
	var b bytes.Buffer
	checks, err := p.Code.Checks(p.Syndrome.Words[:words])
	if err != nil || p.Code.WriteAlist(&b, words) != nil {
		t.Fatal("the export fails:", err)
	}
	read := func(n int) []int {
		numbers := make([]int, n)
		for i := range numbers {
			if _, err := fmt.Fscan(&b, &numbers[i]); err != nil {
				t.Fatal(err)
			}
		}
		return numbers
	}
	size, widest := read(2), read(2)
	if size[0] != length || size[1] != words*ldpc.WordBits {
		t.Fatalf("the matrix is %v", size)
	}
	columnDegrees, rowDegrees, byColumns := read(size[0]), read(size[1]), make([]uint8, size[1])
	for column, degree := range columnDegrees {
		for _, row := range read(widest[0])[:degree] {
			byColumns[row-1] ^= bits[column]
		}
	}
	for row, degree := range rowDegrees {
		var byRow uint8
		for _, column := range read(widest[1])[:degree] {
			byRow ^= bits[column-1]
		}
		if byRow != checks[row].Value || byColumns[row] != checks[row].Value {
			t.Fatalf("check %d is %d, but its row gives %d and the columns %d", row, checks[row].Value, byRow, byColumns[row])
		}
	}
}
