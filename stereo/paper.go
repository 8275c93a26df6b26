package stereo

import (
	"cmp"
	"context"
	"math"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
)

// The paper takes its parameters from Scharstein and Szeliski.
const (
	intensitySigma, intensityOutliers = 5.0, 0.1
	disparitySigma, disparityOutliers = 0.4, 0.01
	paperIterations                   = 25

	// paperOverlap rows make strips exact for as many iterations.
	paperOverlap = 32
)

// likelihood is e^−ρ(x): a Gaussian, with a floor for outliers.
func likelihood(squared, sigma, outliers float64) float64 {
	return (1-outliers)*math.Exp(-squared/(2*sigma*sigma)) + outliers
}

func energyOf(probability float64) int32 {
	return int32(math.Round(min(-kernel.EnergyUnit*math.Log(probability), kernel.Impossible)))
}

// smoothness returns the Step and Jump of the product of e^−ρ over some neighbours.
func smoothness(sigma, neighbours float64) (step, jump int32) {
	adjacent := math.Pow(likelihood(1, sigma, disparityOutliers), neighbours)
	floor := math.Pow(disparityOutliers, neighbours)
	return energyOf((adjacent - floor) / (1 - floor)), energyOf(floor / (1 - floor))
}

// A paperProgram is the memory and schedule of the paper's three diffusions.
type paperProgram struct {
	*rig
	Options
	result *Result

	data, zeros engine.Addr // volumes: E₀, and for Plain an empty sum
	volumes     [2]engine.Addr
	choices     engine.Addr
}

func (r *rig) matchByPaper(ctx context.Context, o Options, result *Result) error {
	o.Iterations, o.Sigma = cmp.Or(o.Iterations, paperIterations), cmp.Or(o.Sigma, disparitySigma)
	err := runStrips(ctx, o.Engine, []strip{r.whole(result.Range)}, min(o.Iterations, paperOverlap), func(l *engine.Layout, s strip) engine.Program {
		volume := func() engine.Addr { return r.allocVolume(l, s) }
		p := &paperProgram{
			rig: r, Options: o, result: result,
			data: volume(), volumes: [2]engine.Addr{volume(), volume()}, choices: l.Alloc(4 * r.width * s.rows()),
		}
		if o.Method == Plain {
			p.zeros = volume()
		}
		return func(q engine.Queue) error { return p.run(q, s) }
	})
	for i, d := range result.Disparity.Values {
		result.Disparity.Values[i] = float32(math.Floor(float64(d) + 0.5))
	}
	return err
}

func (p *paperProgram) run(q engine.Queue, s strip) error {
	sweep := p.sweep(p.result.Range, s.rows(), 0, 1)
	p.writeData(q, s, int(sweep.Depth))

	// send adds to base, in out, the messages that a rule draws from in along each axis.
	send := func(rule kernel.Diffuse, in, base, out engine.Addr, axes ...int32) {
		rule.Width, rule.Height, rule.Depth = sweep.Width, sweep.Height, sweep.Depth
		for _, axis := range axes {
			rule.In, rule.Base, rule.Out, rule.Axis = in, base, out, axis
			q.Launch(new(rule))
			base = out
		}
	}
	smooth := kernel.Diffuse{Gain: kernel.FullGain, Soft: 1}
	smooth.Step, smooth.Jump = smoothness(p.Sigma, 1)
	energies := p.data
	for i := range p.Iterations {
		next := p.volumes[i%2]
		switch p.Method {
		case Scharstein:
			smooth.Gain = kernel.FullGain / 2
			send(smooth, energies, p.data, next, kernel.AlongRows, kernel.AlongColumns, kernel.InPlace)
		case General:
			send(smooth, energies, p.data, next, kernel.AlongRows, kernel.AlongColumns)
		default:
			// The four neighbours share one shift, so their energies add up before they are smoothed.
			product, unchanged := p.volumes[1], kernel.Diffuse{Step: kernel.Impossible, Jump: kernel.Impossible, Gain: kernel.FullGain}
			send(unchanged, energies, p.zeros, product, kernel.AlongRows, kernel.AlongColumns)
			smooth.Step, smooth.Jump = smoothness(p.Sigma, 4)
			next = p.volumes[0]
			send(smooth, product, p.data, next, kernel.InPlace)
		}
		energies = next
	}
	q.Launch(&kernel.Choose{Sweep: sweep, Volume: energies, Choices: p.choices})
	return p.result.read(q, p.choices, s, len(p.views)-1)
}

// intensityEnergies holds ρ for each squared difference. It is constant beyond them.
var intensityEnergies = func() (energies [1024]int16) {
	for square := range energies {
		energies[square] = int16(energyOf(likelihood(float64(square), intensitySigma, intensityOutliers)))
	}
	return energies
}()

// writeData uploads E₀: the sum over the other views of ρ(difference).
func (p *paperProgram) writeData(q engine.Queue, s strip, depth int) {
	shifts := p.result.Range.Count()
	squares, row := make([]int32, p.width*shifts), make([]int16, p.width*depth)
	for y := range s.rows() {
		clear(row)
		if p.Method == Plain {
			q.Write(p.zeros.Plus(2*y*len(row)), engine.Bytes(row))
		}
		for partner := range p.partners() {
			p.squaredDifferences(s.top+y, partner, p.result.Range, squares)
			for x := range p.width {
				for d, square := range squares[x*shifts:][:shifts] {
					row[x*depth+d] += intensityEnergies[min(int(square), len(intensityEnergies)-1)]
				}
			}
		}
		for x := range p.width {
			for d := shifts; d < depth; d++ {
				row[x*depth+d] = kernel.Impossible
			}
		}
		q.Write(p.data.Plus(2*y*len(row)), engine.Bytes(row))
	}
}
