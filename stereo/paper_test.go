package stereo

import (
	"math"
	"slices"
	"testing"

	"github.com/parallax/parallax/internal/testaid/scene"
	"github.com/parallax/parallax/raster"
)

// A transcription computes the paper's methods as they are printed, in float64, on gray views.
type transcription struct {
	views                 []*raster.Image
	width, height, shifts int
	sigma                 float64
}

func rho(x, sigma, epsilon float64) float64 {
	return -math.Log((1-epsilon)*math.Exp(-x*x/(2*sigma*sigma)) + epsilon)
}

// data sums a penalty on the differences from the other views.
func (f transcription) data(penalty func(difference float64) float64) [][]float64 {
	centre := (len(f.views) - 1) / 2
	energies := make([][]float64, f.width*f.height)
	for i := range energies {
		energies[i] = make([]float64, f.shifts)
		for d := range f.shifts {
			for k, v := range f.views {
				x := min(max(i%f.width-d*(k-centre), 0), f.width-1)
				energies[i][d] += penalty(float64(f.views[centre].Pix[i]) - float64(v.Pix[i/f.width*f.width+x]))
			}
		}
	}
	return energies
}

// around lists the pixels whose offsets from pixel i are within reach.
func (f transcription) around(i int, within func(dx, dy int) bool) (pixels []int) {
	for dy := -3; dy <= 3; dy++ {
		for dx := -3; dx <= 3; dx++ {
			if x, y := i%f.width+dx, i/f.width+dy; x >= 0 && x < f.width && y >= 0 && y < f.height && within(dx, dy) {
				pixels = append(pixels, y*f.width+x)
			}
		}
	}
	return pixels
}

func gibbs(energies []float64) []float64 {
	p, total := make([]float64, len(energies)), 0.0
	for d, energy := range energies {
		p[d] = math.Exp(slices.Min(energies) - energy)
		total += p[d]
	}
	for d := range p {
		p[d] /= total
	}
	return p
}

// prior is −log Σ over d′ of the product, over the given pixels, of e^−ρ(d − d′) p(d′).
func (f transcription) prior(p [][]float64, pixels []int, d int) float64 {
	sum := 0.0
	for other := range f.shifts {
		product, smoothness := 1.0, math.Exp(-rho(float64(d-other), f.sigma, 0.01))
		for _, n := range pixels {
			product *= smoothness * p[n][other]
		}
		sum += product
	}
	return -math.Log(sum)
}

func (f transcription) diffuse(method Method, data, energies [][]float64) [][]float64 {
	p, next := make([][]float64, len(data)), make([][]float64, len(data))
	for i := range p {
		p[i] = gibbs(energies[i])
	}
	for i := range next {
		next[i] = slices.Clone(data[i])
		neighbours := f.around(i, func(dx, dy int) bool { return dx*dx+dy*dy == 1 })
		for d := range f.shifts {
			switch method {
			case Scharstein:
				for _, n := range append(neighbours, i) {
					next[i][d] += 0.5 * f.prior(p, []int{n}, d)
				}
			case General:
				for _, n := range neighbours {
					next[i][d] += f.prior(p, []int{n}, d)
				}
			default:
				next[i][d] += f.prior(p, neighbours, d)
			}
		}
	}
	return next
}

func (f transcription) energies(method Method, iterations int) [][]float64 {
	if method == SSD {
		squares := f.data(func(x float64) float64 { return x * x })
		sums := f.data(func(float64) float64 { return 0 })
		for i := range sums {
			for _, n := range f.around(i, func(int, int) bool { return true }) {
				for d, square := range squares[n] {
					sums[i][d] += square
				}
			}
		}
		return sums
	}
	data := f.data(func(x float64) float64 { return rho(x, 5, 0.1) })
	energies := data
	for range iterations {
		energies = f.diffuse(method, data, energies)
	}
	return energies
}

// Rounding can tip a near tie, and diffusion then spreads it. So one iteration
// is held to the energies, and many to the share of pixels that agree.
func TestPaperMethodsFollowTheirEquations(t *testing.T) {
	const width, height, shifts = 48, 70, 6
	o := scene.Options{Width: width, Height: height, MaxShift: shifts - 1, Noise: 3, Seed: 4}
	five, _ := scene.Views(o, 5)
	for _, f := range []transcription{{five[2:4], width, height, shifts, 0.4}, {five, width, height, shifts, 0.1}} {
		for _, method := range everyMethod[1:] {
			for _, c := range []struct {
				iterations      int
				nats, differing float64
			}{{1, 0.2, 0}, {8, 0, 0.04}} {
				if method == SSD {
					c.nats, c.differing = 0, 0
				}
				got := mustMatch(t, Options{Method: method, Range: &Range{Min: 0, Max: shifts - 1}, Iterations: c.iterations, Sigma: f.sigma}, f.views...)
				differing := 0.0
				for i, energies := range f.energies(method, c.iterations) {
					if energies[int(got.Disparity.Values[i])] > slices.Min(energies)+c.nats {
						differing += 1.0 / (width * height)
					}
				}
				if differing > c.differing {
					t.Errorf("%s, %d views, %d iterations: %.2f%% of the pixels differ", method, len(f.views), c.iterations, 100*differing)
				}
			}
		}
	}
}
