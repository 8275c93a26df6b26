package cpu_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/testaid/enginetest"
)

// randomEnergies returns energies up to high, one in every few of them at an extreme.
func randomEnergies(r *rand.Rand, n, high int) []int16 {
	energies := make([]int16, n)
	for i := range energies {
		energies[i] = int16(r.IntN(high + 1))
		if r.IntN(8) == 0 {
			energies[i] = int16(r.IntN(2) * kernel.Impossible)
		}
	}
	return energies
}

// runDiffuse adds the job's messages to base, or to in if base is nil. With overwrite, Out is In.
func runDiffuse(tb testing.TB, e engine.Engine, j kernel.Diffuse, overwrite bool, in, base []int16, links []uint32, couplings []int32) []int16 {
	tb.Helper()
	var layout engine.Layout
	j.In, j.Out = layout.Alloc(2*len(in)), layout.Alloc(2*len(in))
	j.Links, j.Couplings = layout.Alloc(4*len(links)), layout.Alloc(4*len(couplings))
	if j.Base = j.In; base != nil {
		j.Base = j.Out
	}
	if overwrite {
		j.Out, j.Spare = j.In, layout.Alloc(2*len(in))
	}
	out := make([]int16, len(in))
	err := e.Run(tb.Context(), layout.Size(), func(q engine.Queue) error {
		q.Write(j.In, engine.Bytes(in))
		q.Write(j.Base, engine.Bytes(base))
		q.Write(j.Links, engine.Bytes(links))
		q.Write(j.Couplings, engine.Bytes(couplings))
		q.Launch(&j)
		q.Read(j.Out, engine.Bytes(out))
		return q.Wait()
	})
	if err != nil {
		tb.Fatal(err)
	}
	return out
}

func TestDiffuseMatchesReference(t *testing.T) {
	enginetest.Mirrored(t, func(t *testing.T, e engine.Engine) {
		r := rand.New(rand.NewPCG(1, 2))
		for trial := range int32(96) {
			high := []int{40, 600, kernel.Impossible}[r.IntN(3)]
			penalty := func() int32 { return r.Int32N(int32(high) + 1) }
			gain := func() int32 { return min(r.Int32N(2*kernel.FullGain), kernel.FullGain) }
			j := kernel.Diffuse{
				Width: 1 + r.Int32N(19), Height: 1 + r.Int32N(11) + 20*(trial%5/4),
				Depth: []int32{32, 64, 96, 160, 416, kernel.MaxDepth}[r.IntN(6)],
				Axis:  trial % 3, Soft: trial / 3 % 2, Carry: trial / 6 % 2, Guided: trial / 12 % 2,
				Step: penalty(), Jump: penalty(), Gain: gain(),
			}
			links := make([]uint32, j.Width*j.Height)
			for i := range links {
				links[i] = r.Uint32()
			}
			var couplings []int32
			for range kernel.LinkClasses {
				couplings = append(couplings, penalty(), penalty(), penalty(), gain())
			}
			in := randomEnergies(r, len(links)*int(j.Depth), high)
			var base []int16
			if r.IntN(2) == 0 {
				base = randomEnergies(r, len(in), high)
			}
			if trial%7 == 0 {
				in = slices.Repeat([]int16{kernel.Impossible}, len(in))
			}
			runDiffuse(t, e, j, j.Axis != kernel.InPlace && r.IntN(2) == 0, in, base, links, couplings)
		}
	})
}

// exactMessage is the formula in Diffuse's comment, in nats.
func exactMessage(energies []float64, step, jump float64) []float64 {
	p, total := make([]float64, len(energies)+2), 0.0
	for d, energy := range energies {
		p[d+1] = math.Exp(slices.Min(energies) - energy)
		total += p[d+1]
	}
	message := make([]float64, len(energies))
	for d := range message {
		message[d] = -math.Log((p[d+1]+math.Exp(-step)*(p[d]+p[d+2]))/total + math.Exp(-jump))
	}
	return message
}

func TestDiffuseFollowsItsFormula(t *testing.T) {
	const (
		width, depth = 40, 64
		step, jump   = 200, 295
		tolerance    = 0.25 // nats, for the sum of two messages
	)
	r := rand.New(rand.NewPCG(3, 4))
	in := make([]int16, width*depth)
	for i := range in {
		in[i] = int16(r.IntN(10 * kernel.EnergyUnit))
	}
	nats := func(energy int16) float64 { return float64(energy) / kernel.EnergyUnit }
	for carry := range int32(2) {
		want := make([]float64, len(in))
		for _, way := range []struct{ first, stride int }{{0, 1}, {width - 1, -1}} {
			message := make([]float64, depth)
			for i := range width - 1 {
				sender := way.first + i*way.stride
				for d := range message {
					message[d] = nats(in[sender*depth+d]) + float64(carry)*message[d]
				}
				message = exactMessage(message, nats(step), nats(jump))
				for d, energy := range message {
					want[(sender+way.stride)*depth+d] += energy
				}
			}
		}
		j := kernel.Diffuse{Width: width, Height: 1, Depth: depth, Step: step, Jump: jump, Gain: kernel.FullGain, Soft: 1, Carry: carry}
		for i, energy := range runDiffuse(t, cpu.New(cpu.Options{Tier: cpu.Plain}), j, false, in, nil, nil, nil) {
			if got := nats(energy - in[i]); math.Abs(got-want[i]) > tolerance {
				t.Fatalf("carry %d: site %d, shift %d received %.2f nats, not %.2f", carry, i/depth, i%depth, got, want[i])
			}
		}
	}
}
