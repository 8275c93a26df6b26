package cpu

import "github.com/parallax/parallax/internal/core/kernel"

func init() { register(Plain, diffuse) }

// A chain is a row or column of sites, in the order that messages travel.
type chain struct{ first, stride, length int }

func chainOf(j *kernel.Diffuse, line int) chain {
	if j.Axis == kernel.AlongColumns {
		return chain{first: line, stride: int(j.Width), length: int(j.Height)}
	}
	return chain{first: line * int(j.Width), stride: 1, length: int(j.Width)}
}

func (c chain) reversed() chain {
	return chain{first: c.first + (c.length-1)*c.stride, stride: -c.stride, length: c.length}
}

// A diffusion is a view of a job's memory.
type diffusion struct {
	*kernel.Diffuse
	in, base, out []int16
	// halfway gets the sums with the first direction's messages.
	halfway   []int16
	links     []uint8
	couplings []int32
}

func diffusionOf(m *machine, j *kernel.Diffuse) diffusion {
	sites := int(j.Width) * int(j.Height)
	cells := sites * int(j.Depth)
	f := diffusion{
		Diffuse: j,
		in:      view[int16](m, j.In, cells), base: view[int16](m, j.Base, cells), out: view[int16](m, j.Out, cells),
		couplings: []int32{kernel.Rise: j.Step, kernel.Fall: j.Step, kernel.Jump: j.Jump, kernel.Gain: j.Gain},
	}
	if f.halfway = f.out; j.Out == j.In {
		f.halfway = view[int16](m, j.Spare, cells)
	}
	if j.Guided != 0 {
		f.links = view[uint8](m, j.Links, 4*sites)[j.Axis:]
		f.couplings = view[int32](m, j.Couplings, kernel.LinkClasses*len(kernel.Coupling{}))
	}
	return f
}

// coupling returns the one between two sites, with Rise and Fall as the sender sees them.
func (f diffusion) coupling(sender, site int) kernel.Coupling {
	class := 0
	if f.links != nil {
		class = int(f.links[4*max(sender, site)])
	}
	c := kernel.Coupling(f.couplings[class*len(kernel.Coupling{}):])
	if sender > site {
		c[kernel.Rise], c[kernel.Fall] = c[kernel.Fall], c[kernel.Rise]
	}
	return c
}

func diffuse(m *machine, j *kernel.Diffuse) {
	f := diffusionOf(m, j)
	lines, _ := j.Lines()
	m.parallel(lines, func(line int) {
		f.pass(chainOf(j, line), f.base, f.halfway)
		if j.Axis != kernel.InPlace {
			f.pass(chainOf(j, line).reversed(), f.halfway, f.out)
		}
	})
}

// pass sends messages down a chain, and writes their sums with base to out.
func (f diffusion) pass(c chain, base, out []int16) {
	depth, reach := int(f.Depth), int(f.Soft)*kernel.SoftReach
	belief, message := make([]int, depth), make([]int, depth)
	for i := range c.length {
		site := c.first + i*c.stride
		own := f.in[site*depth:][:depth]
		if f.Axis == kernel.InPlace {
			for d, energy := range own {
				belief[d] = int(energy)
			}
			sendMessage(belief, message, f.coupling(site, site), reach)
		} else if i > 0 {
			sendMessage(belief, message, f.coupling(site-c.stride, site), reach)
		}
		for d, energy := range message {
			belief[d] = addEnergies(int(own[d]), int(f.Carry)*energy)
			out[site*depth+d] = int16(addEnergies(int(base[site*depth+d]), energy))
		}
	}
}

// sendMessage computes the message of a site with the given energies.
func sendMessage(belief, message []int, c kernel.Coupling, reach int) {
	either := func(a, b int) int { return kernel.Either(a, b, reach) }

	// Rounding makes the order of a soft sum matter. This one suits vectors.
	sums := [kernel.DepthStep]int(belief)
	for d := kernel.DepthStep; d < len(belief); d++ {
		sums[d%kernel.DepthStep] = either(sums[d%kernel.DepthStep], belief[d])
	}
	for half := kernel.DepthStep / 2; half > 0; half /= 2 {
		for d := range half {
			sums[d] = either(sums[d], sums[d+half])
		}
	}
	total := sums[0]

	for d := range message {
		below, above := kernel.Impossible, kernel.Impossible
		if d > 0 {
			below = belief[d-1]
		}
		if d+1 < len(belief) {
			above = belief[d+1]
		}
		step := either(addEnergies(below, int(c[kernel.Rise])), addEnergies(above, int(c[kernel.Fall])))
		energy := either(addEnergies(either(belief[d], step), -total), int(c[kernel.Jump]))
		message[d] = max(energy, 0) * int(c[kernel.Gain]) / kernel.FullGain
	}
}

func addEnergies(a, b int) int { return min(a+b, kernel.Impossible) }
