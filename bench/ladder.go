package bench

import (
	"bytes"
	"context"
	"math"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/ldpc"
)

func binaryEntropy(p float64) float64 { return distuv.Bernoulli{P: p}.Entropy() / math.Ln2 }

// symmetricSource draws a codeword, and what a binary symmetric channel tells of it.
func symmetricSource(random *rand.Rand, length int, crossover float64) (bits []uint8, llr []float32) {
	bits, llr = make([]uint8, length), make([]float32, length)
	belief := float32(math.Log((1 - crossover) / crossover))
	for i := range bits {
		bits[i], llr[i] = uint8(random.IntN(2)), belief
		if (bits[i] == 1) != (random.Float64() < crossover) {
			llr[i] = -belief
		}
	}
	return bits, llr
}

// measureLadder finds the mean rate that decodes. A code is best just above its design rate.
func (r *run) measureLadder(ctx context.Context, share time.Duration) error {
	const mostCodewords = 64
	crossovers := []float64{0.02, 0.05, 0.11, 0.20}
	for _, crossover := range crossovers {
		row := Rung{Crossover: crossover, Bound: binaryEntropy(crossover)}
		code, err := ldpc.New(ldpc.MaxLength, 1.05*row.Bound+0.015, ldpc.Flat)
		if err != nil {
			return err
		}
		random, words, end := rand.New(rand.NewPCG(2, 2)), 0, time.Now().Add(share/time.Duration(len(crossovers)))
		for ; row.Codewords == 0 || row.Codewords < mostCodewords && time.Now().Before(end); row.Codewords++ {
			bits, llr := symmetricSource(random, ldpc.MaxLength, crossover)
			syndrome, err := code.Encode(bits)
			if err != nil {
				return err
			}
			solutions, err := ldpc.Decode(ctx, []ldpc.Problem{{Code: code, LLR: llr, Syndrome: syndrome}}, ldpc.Options{Engine: r.cpu})
			if err != nil {
				return err
			}
			if !bytes.Equal(solutions[0].Bits, bits) {
				return errWrong
			}
			words += solutions[0].Words
		}
		row.Rate = float64(words) / float64(row.Codewords*code.Words())
		r.report.Ladder = append(r.report.Ladder, row)
	}
	return nil
}

// syndromeDecoding is an exercise that searches for the rate of one codeword.
func syndromeDecoding(length int, crossover float64) exercise {
	return func(ctx context.Context, e engine.Engine) ([]byte, error) {
		bits, llr := symmetricSource(rand.New(rand.NewPCG(3, 3)), length, crossover)
		code, err := ldpc.New(length, binaryEntropy(crossover), ldpc.Flat)
		if err != nil {
			return nil, err
		}
		syndrome, err := code.Encode(bits)
		if err != nil {
			return nil, err
		}
		solutions, err := ldpc.Decode(ctx, []ldpc.Problem{{Code: code, LLR: llr, Syndrome: syndrome}}, ldpc.Options{Engine: e, Iterations: 20})
		if err != nil {
			return nil, err
		}
		if !bytes.Equal(solutions[0].Bits, bits) {
			return nil, errWrong
		}
		return append(solutions[0].Bits, byte(solutions[0].Words), byte(solutions[0].Iterations)), nil
	}
}
