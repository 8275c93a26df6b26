package main

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"

	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/shaders"
)

// report measures a series in codewords of 300 columns and more, at some entropies: its loss and work,
// its failures with words to spare in the family that suits its need, and how it fills a GPU's work group.
func (m *meter) report(w io.Writer, p *plan, r *rand.Rand) {
	const samples, codes, blocks = 60, 20, 100
	effort, designs := p.series.Effort(), p.series.Designs()
	fmt.Fprintf(w, "%s\nentropy  excess  edge updates  failures in %d at 1.1, 1.25, 1.5 times the need  steps  useful\n", p.name, codes*blocks)
	for _, entropy := range []float64{0.01, 0.04, 0.13, 0.28, 0.45, 0.58, 0.75, 0.85} {
		c, pool := p.source.channel(entropy), make([]sample, samples)
		for i := range pool {
			pool[i] = c.draw(r, longColumns(r))
		}
		s := m.measure(func(columns, rung int) ladder.Design { return designs[p.band(columns, rung)] }, pool, effort, 0.05*math.Sqrt(entropy*(1-entropy)))
		beliefs, failed, steps, edges := c.stream(r), [3]int{}, 0, 0.0
		for range codes {
			columns := longColumns(r)
			need := float64(columns) * (s.information + s.excess) / s.bits
			code := ladder.Get(p.series.Suited(columns, int(need)), columns)
			for i, margin := range []float64{1.1, 1.25, 1.5} {
				// Low rungs vary by more than a tenth from one codeword to the next.
				if rung := int(math.Ceil(need*margin + 2)); rung < columns {
					failed[i] += m.failures(code, rung, beliefs, ladder.Effort{Sweeps: effort.Sweeps}, blocks, r)
				}
			}
			own, useful := shaders.SumProductSteps(columns, code.RowLengths(int(need)))
			steps, edges = steps+own, edges+useful*float64(own)
		}
		fmt.Fprintf(w, "%7.3f  %6.4f  %12.0f  %15d %15d %17d  %5d  %5.0f%%\n", s.information/s.bits, s.excess/s.bits, s.edgeUpdates/s.bits,
			failed[0], failed[1], failed[2], steps/codes, 100*edges/float64(steps))
	}
}

func longColumns(r *rand.Rand) int { return 300 + r.IntN(kernel.MaxColumns-299) }
