package ldpc

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"golang.org/x/sync/errgroup"

	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/ladder"
)

// A Problem is a codeword as its decoder sees it.
type Problem struct {
	Code *Code
	// LLR holds ln(P(0)/P(1)) for each bit. The decoder resolves eighths, and trusts none beyond about ±9.
	LLR []float32
	// Syndrome has as many words as the decoder may use.
	Syndrome Syndrome
}

// A Solution is the outcome of a Problem.
type Solution struct {
	// Bits is the codeword, or nil if the syndrome was too short.
	Bits []uint8
	// Words is the length of the prefix that decoded. If Decode searched, a word fewer did not.
	Words int
	// Iterations is the number of sweeps that decoded it, or else that the last attempt made.
	// A whole syndrome is solved with none.
	Iterations int
	// LLR holds that attempt's posteriors, up to ±16, if Options.Posteriors asks for them.
	LLR []float32
}

// Options configure Decode. The zero value is a good default.
type Options struct {
	// Engine does the work. If it is nil, all cores of the CPU do.
	Engine engine.Engine
	// Iterations bounds the sweeps of one attempt, from 1 to MaxIterations. 0 means 100.
	Iterations int
	// FixedRate makes one attempt with all of each syndrome's words, and no search. It does not give up early.
	FixedRate bool
	// Posteriors asks for Solution.LLR.
	Posteriors bool
}

// MaxIterations bounds Options.Iterations.
const MaxIterations = 1000

// groupSize is the number of problems that share device memory, about 5 MB.
const groupSize = 16

// Decode solves a batch of problems by layered belief propagation. For each with
// a checksum it searches for the shortest prefix of the syndrome that decodes, starting from
// the entropy of its LLRs. Every engine gives the same solutions.
func Decode(ctx context.Context, problems []Problem, o Options) ([]Solution, error) {
	if o.Iterations < 0 || o.Iterations > MaxIterations {
		return nil, fmt.Errorf("ldpc: %d iterations, not 0 to %d", o.Iterations, MaxIterations)
	}
	for i, p := range problems {
		if p.Code == nil || len(p.LLR) != p.Code.length || len(p.Syndrome.Words) > p.Code.Words() {
			return nil, fmt.Errorf("ldpc: the LLRs or the syndrome of problem %d do not fit its code", i)
		}
	}
	if o.Engine == nil {
		o.Engine = cpu.New(cpu.Options{})
	}
	o.Iterations = cmp.Or(o.Iterations, 100)
	solutions := make([]Solution, len(problems))
	work, ctx := errgroup.WithContext(ctx)
	work.SetLimit(o.Engine.Parallelism())
	for first := 0; first < len(problems); first += groupSize {
		g := group(problems[first:min(first+groupSize, len(problems))])
		work.Go(func() error { return g.solve(ctx, o, solutions[first:]) })
	}
	if err := work.Wait(); err != nil {
		return nil, err
	}
	return solutions, nil
}

// A group is problems that are decoded in step. It is their ladder.Supply.
type group []Problem

func (g group) solve(ctx context.Context, o Options, solutions []Solution) error {
	var memory engine.Layout
	slots := make([]ladder.Slot, len(g))
	for i, p := range g {
		slots[i] = ladder.NewSlot(&memory, p.Code.Words())
	}
	return o.Engine.Run(ctx, memory.Size(), func(q engine.Queue) error {
		trials := make([]*ladder.Trial, len(g))
		var searching, fixed []*ladder.Trial
		for i, p := range g {
			priors, entropy := p.priors()
			q.Write(slots[i].Prior, engine.Bytes(priors))
			trials[i] = &ladder.Trial{Slot: slots[i], Index: i}
			if c, held := p.Code, len(p.Syndrome.Words); o.FixedRate || p.Syndrome.Checksum == 0 {
				trials[i].Search, fixed = ladder.FixedSearch(c.Words(), c.family, held), append(fixed, trials[i])
			} else {
				trials[i].Search = ladder.NewSearch(c.Words(), c.family, c.series.Need(c.Words(), entropy)/WordBits, ladder.SearchOptions{Missing: c.Words() - held})
				searching = append(searching, trials[i])
			}
		}
		sweeps := int32(o.Iterations)
		if err := ladder.Climb(q, g, ladder.Effort{Sweeps: sweeps, Patience: 4 + sweeps/8, Gain: 4}, searching); err != nil {
			return err
		}
		// A search's last attempt need not be the one that counts, so that is repeated for its posteriors.
		for _, t := range searching {
			if p := g[t.Index]; o.Posteriors {
				t.Search, fixed = ladder.FixedSearch(p.Code.Words(), p.Code.family, min(t.Rung, len(p.Syndrome.Words))), append(fixed, t)
			}
		}
		if err := ladder.Climb(q, g, ladder.Effort{Sweeps: sweeps}, fixed); err != nil {
			return err
		}
		for i, t := range trials {
			solutions[i] = g.solution(t)
		}
		if o.Posteriors {
			return g.readPosteriors(q, trials, solutions)
		}
		return nil
	})
}

func (g group) solution(t *ladder.Trial) Solution {
	s := Solution{Iterations: t.Sweeps}
	if t.Word != nil && g.Accepts(t.Index, t.Word) {
		s.Bits, s.Words = make([]uint8, g[t.Index].Code.length), t.Rung
		for bit := range s.Bits {
			s.Bits[bit] = uint8(t.Word[bit/WordBits] >> (bit % WordBits) & 1)
		}
	}
	return s
}

func (g group) readPosteriors(q engine.Queue, trials []*ladder.Trial, solutions []Solution) error {
	beliefs := make([][]int8, len(g))
	for i, t := range trials {
		beliefs[i] = make([]int8, g[i].Code.Words()*WordBits)
		if t.Sweeps > 0 {
			q.Read(t.Slot.Posterior, engine.Bytes(beliefs[i]))
			continue
		}
		for bit := range beliefs[i] { // a whole syndrome leaves no doubt
			beliefs[i][bit] = kernel.Certain * (1 - 2*int8(t.Word[bit/WordBits]>>(bit%WordBits)&1))
		}
	}
	if err := q.Wait(); err != nil {
		return err
	}
	for i, p := range g {
		solutions[i].LLR = make([]float32, p.Code.length)
		for bit := range solutions[i].LLR {
			solutions[i].LLR[bit] = float32(beliefs[i][bit]) / kernel.BeliefUnit
		}
	}
	return nil
}

// priors quantises the LLRs, with known zeros up to a whole word. It also returns their entropy in bits.
func (p Problem) priors() (priors []int8, entropy int) {
	priors = make([]int8, p.Code.Words()*WordBits)
	for i := range priors {
		belief := float64(kernel.MaxPrior)
		if i < len(p.LLR) {
			belief = min(max(math.Round(float64(p.LLR[i])*kernel.BeliefUnit), -kernel.MaxPrior), kernel.MaxPrior)
		}
		if !math.IsNaN(belief) {
			priors[i] = int8(belief)
		}
		entropy += int(kernel.BeliefEntropy[max(priors[i], -priors[i])])
	}
	return priors, entropy / kernel.BitUnit
}

func (g group) Syndromes(trials []*ladder.Trial) ([][]uint64, error) {
	syndromes := make([][]uint64, len(trials))
	for i, t := range trials {
		syndromes[i] = g[t.Index].Syndrome.Words[:t.Rung]
	}
	return syndromes, nil
}

func (g group) Accepts(index int, word []uint64) bool {
	checksum := g[index].Syndrome.Checksum
	return checksum == 0 || checksum == ladder.Checksum(word)
}
