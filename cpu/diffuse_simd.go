//go:build (amd64 || arm64) && !purego

package cpu

import (
	"sync"

	"github.com/parallax/parallax/internal/core/kernel"
)

// An advanceFunc takes several chains along some sites. Its distances are in bytes.
type advanceFunc func(in, base, out, beliefs, next *int16, links *uint8, couplings *uint32, sites, chains, size, ahead, carry,
	inPitch, basePitch, outPitch, linkPitch, inTurn, baseTurn, outTurn, linkTurn, beliefTurn int)

// A diffuser holds a tier's advanceFunc for each value of Soft.
type diffuser [2]advanceFunc

const (
	// bundleRows are enough chains to hide each one's latency.
	bundleRows = 12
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

// A route is where a bundle's sites lie in some memory. Its distances are in cells.
type route struct {
	cells                []int16
	first, stride, pitch int
}

func (b *bundle) route(c chain, volume []int16) route {
	depth := int(b.Depth)
	return route{volume, c.first * depth, c.stride * depth, b.pitch * depth}
}

func (r route) reversed(length int) route {
	return route{r.cells, r.first + (length-1)*r.stride, -r.stride, r.pitch}
}

func (r route) at(i int) *int16 { return &r.cells[r.first+i*r.stride] }

func (t diffuser) run(m *machine, j *kernel.Diffuse) {
	f := diffusionOf(m, j)
	forward, backward := vectorCouplings(f.couplings)
	depth := int(j.Depth)
	lines, length := j.Lines()
	size, pitch := bundleCells/depth, 1
	switch j.Axis {
	case kernel.AlongRows:
		size, pitch = bundleRows, int(j.Width)
	case kernel.InPlace:
		lines *= int(j.Width)
	}

	bundles := (lines + size - 1) / size
	// A bundle prefers a part of Spare that an earlier one has left in the cache to its own.
	warm := make(chan []int16, bundles)
	m.parallel(bundles, func(i int) {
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
			c := chain{first: i * size, length: 2}
			b.pass(c, b.route(c, f.base), b.route(c, f.out), forward)
			return
		}
		c := chainOf(j, i*size)
		halfway := b.route(c, f.out)
		if j.Out == j.In {
			halfway = route{cells: f.halfway[i*size*length*depth:], stride: b.chains * depth, pitch: depth}
			select {
			case halfway.cells = <-warm:
			default:
			}
			if b.chains == size {
				defer func() { warm <- halfway.cells }()
			}
		}
		b.pass(c, b.route(c, f.base), halfway, forward)
		b.pass(c.reversed(), halfway.reversed(length), b.route(c.reversed(), f.out), backward)
	})
}

// vectorCouplings repeats each entry in both halves of a word, with gains scaled for a high multiply.
func vectorCouplings(couplings []int32) (forward, backward []uint32) {
	forward, backward = make([]uint32, 0, len(couplings)), make([]uint32, 0, len(couplings))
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

func (b *bundle) pass(c chain, base, out route, couplings []uint32) {
	depth, in := int(b.Depth), b.route(c, b.in)
	ahead := 2 * 2 * in.stride
	if b.Axis == kernel.AlongRows {
		ahead = rowAhead * c.stride
	}
	turn := func(stride, pitch int) int { return stride - b.chains*pitch }
	advance := func(first, sites int, beliefs, next []int16, links *uint8, linkBytes int, table *uint32) {
		b.advance(in.at(first), base.at(first), out.at(first), &beliefs[0], &next[0], links, table, sites, b.chains, 2*depth, ahead, -int(b.Carry),
			2*in.pitch, 2*base.pitch, 2*out.pitch, linkBytes*b.pitch,
			2*turn(in.stride, in.pitch), 2*turn(base.stride, base.pitch), 2*turn(out.stride, out.pitch), linkBytes*turn(c.stride, b.pitch),
			2*turn(0, depth+kernel.DepthStep))
	}
	advance(0, 1, b.beliefs, b.next, &firstClass, 0, &uncoupled[0])
	if c.length == 1 {
		return
	}
	links, linkBytes := &firstClass, 0
	if b.links != nil {
		links, linkBytes = &b.links[4*max(c.first, c.first+c.stride)], 4
	}
	advance(1, c.length-1, b.next, b.beliefs, links, linkBytes, &couplings[0])
}
