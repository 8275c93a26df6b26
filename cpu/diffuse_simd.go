//go:build (amd64 || arm64) && !purego

package cpu

import (
	"sync"

	"github.com/parallax/parallax/internal/core/kernel"
)

// An advanceFunc takes several chains from their beliefs to the next ones. Sizes and strides are in bytes.
type advanceFunc func(in, base, out, beliefs, next *int16, links *uint8, couplings *uint32, chains, size, stride, linkStride, ahead, carry int)

// A diffuser holds a tier's advanceFunc for each value of Soft.
type diffuser [2]advanceFunc

const (
	// bundleRows are enough chains to hide each one's latency.
	bundleRows = 8
	// bundleCells of adjacent sites make long runs for the prefetcher, and their beliefs fit the first cache.
	bundleCells = 2048
	// rowAhead is how many bytes ahead a row is prefetched.
	rowAhead = 512
)

// beliefPool holds two sets of beliefs for a bundle, each with a margin before and after it.
var beliefPool = sync.Pool{New: func() any {
	block := aligned(2 * 2 * (bundleRows*(kernel.MaxDepth+kernel.DepthStep) + kernel.DepthStep))
	return &machine{memory: block}
}}

// A bundle is a set of chains that advance together.
type bundle struct {
	diffusion
	advance       advanceFunc
	chains, pitch int // pitch is the distance between chains, in sites
	beliefs, next []int16
}

func (t diffuser) run(m *machine, j *kernel.Diffuse) {
	f := diffusionOf(m, j)
	forward, backward := vectorCouplings(f.couplings)
	depth := int(j.Depth)
	lines, _ := j.Lines()
	size, pitch := bundleCells/depth, 1
	switch j.Axis {
	case kernel.AlongRows:
		size, pitch = bundleRows, int(j.Width)
	case kernel.InPlace:
		lines *= int(j.Width)
	}

	m.parallel((lines+size-1)/size, func(i int) {
		scratch := beliefPool.Get().(*machine)
		defer beliefPool.Put(scratch)
		cells := size*(depth+kernel.DepthStep) + kernel.DepthStep
		both := view[int16](scratch, 0, 2*cells)
		b := bundle{
			diffusion: f, advance: t[j.Soft], chains: min(size, lines-i*size), pitch: pitch,
			beliefs: both[kernel.DepthStep:], next: both[cells+kernel.DepthStep:],
		}
		for chain := range size + 1 {
			for _, margin := range [][]int16{both[chain*(depth+kernel.DepthStep):], both[cells+chain*(depth+kernel.DepthStep):]} {
				margin[0], margin[kernel.DepthStep-1] = kernel.Impossible, kernel.Impossible
			}
		}
		if j.Axis == kernel.InPlace {
			// A chain of the same site twice: the second visit gets the first one's message.
			b.pass(chain{first: i * size, length: 2}, f.base, forward)
			return
		}
		b.pass(chainOf(j, i*size), f.base, forward)
		b.pass(chainOf(j, i*size).reversed(), f.out, backward)
	})
}

// vectorCouplings repeats each entry in both halves of a word, with gains scaled for a high multiply.
func vectorCouplings(couplings []int32) (forward, backward []uint32) {
	for i := 0; i < len(couplings); i += len(kernel.Coupling{}) {
		twice := func(entry int) uint32 { return uint32(couplings[i+entry]) * 0x10001 }
		gain := twice(kernel.Gain) * (1 << 15 / kernel.FullGain)
		forward = append(forward, twice(kernel.Rise), twice(kernel.Fall), twice(kernel.Jump), gain)
		backward = append(backward, twice(kernel.Fall), twice(kernel.Rise), twice(kernel.Jump), gain)
	}
	return forward, backward
}

// Without links every class is the first, and the first site of a chain has no gain.
var (
	firstClass uint8
	uncoupled  [len(kernel.Coupling{})]uint32
)

func (b *bundle) pass(c chain, base []int16, couplings []uint32) {
	depth := int(b.Depth)
	ahead := 2 * 2 * depth * c.stride
	if b.Axis == kernel.AlongRows {
		ahead = rowAhead * c.stride
	}
	for i := range c.length {
		site := c.first + i*c.stride
		links, linkStride, table := &firstClass, 0, &couplings[0]
		if i == 0 {
			table = &uncoupled[0]
		} else if b.links != nil {
			links, linkStride = &b.links[4*max(site, site-c.stride)], 4*b.pitch
		}
		at := site * depth
		b.advance(&b.in[at], &base[at], &b.out[at], &b.beliefs[0], &b.next[0], links, table,
			b.chains, 2*depth, 2*depth*b.pitch, linkStride, ahead, -int(b.Carry))
		b.beliefs, b.next = b.next, b.beliefs
	}
}
