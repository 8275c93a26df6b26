//go:build (amd64 || arm64) && !purego

package cpu

import (
	"slices"
	"sync"

	"github.com/parallax/parallax/internal/core/kernel"
)

// A matcher holds a tier's assembly. Sizes, pitches and strides are in bytes.
type matcher struct {
	vectorPixels   int
	describePixels func(textures, links, top *uint32, count, pitch int)
	mismatchPixels func(out, start, ceiling *int16, colours, textures, links *uint32, partner *uint16, constants *[8][32]uint16,
		count, size, pitch, outStride, startStride, ceilingStride, pixelStride, partnerStride int)
	splitRightwards, splitLeftwards func(arrays *uint16, colours, textures *uint32, count, pitch int)

	rankSites    func(ranks, lower, upper *uint32, energies *int16, shifts *uint16, count, size int)
	leadSites    func(ranks *uint32, energies *int16, shifts *uint16, count, size int)
	refineRanks  func(ranks, lower, upper *uint32, count, last, keep int)
	voteSites    func(out, padding *int16, votes *uint32, subshifts *uint16, count, size, limit, confirmed, unverified int)
	settlePixels func(out, votes, above, level, below *uint32, count int)
}

func (t matcher) register(tier Tier) {
	register(tier, func(m *machine, j *kernel.Describe) { describeWith(m, j, t.describe) })
	register(tier, t.mismatch)
	register(tier, t.choose)
	register(tier, t.vote)
	register(tier, func(m *machine, j *kernel.Settle) { settleWith(m, j, t.settle) })
}

var everyShift, everySubshift = func() (shifts, subshifts [kernel.MaxDepth]uint16) {
	for d := range uint16(kernel.MaxDepth) {
		shifts[d], subshifts[d] = d, d*kernel.Subshifts
	}
	return shifts, subshifts
}()

// padding returns a site that has no energy but that of its unused shifts.
func padding(shifts, depth int32) []int16 {
	energies := make([]int16, depth)
	ruleOut(energies[shifts:])
	return energies
}

func (t matcher) describe(p colourPlane, y int, textures, links []uint32) int {
	last := len(textures) - t.vectorPixels
	if last < 0 {
		return 0
	}
	t.describePixels(&textures[0], &links[0], &p.words[p.index(0, y-2)], len(textures)/t.vectorPixels, 4*p.pitch)
	t.describePixels(&textures[last], &links[last], &p.words[p.index(last, y-2)], 1, 4*p.pitch)
	return len(textures)
}

func mismatchConstants(j *kernel.Mismatch) (constants [8][32]uint16) {
	for i, value := range []int32{j.ColourWeight, j.ColourSlack, j.ColourLimit, j.GradientWeight, j.GradientLimit, j.CensusWeight * 0x101, 0, 0x0f0f} {
		for lane := range constants[i] {
			constants[i][lane] = uint16(value)
		}
	}
	bitCounts := [8]uint16{0x100, 0x201, 0x201, 0x302, 0x201, 0x302, 0x302, 0x403}
	copy(constants[6][:], slices.Repeat(bitCounts[:], 4))
	return constants
}

var partnerPool = sync.Pool{New: func() any { return new([]uint16) }}

// mismatch lays the partner's features out in the order of the shifts, so that a
// pixel reads a window of them. Pixels that are |Spacing| apart share a layout.
func (t matcher) mismatch(m *machine, j *kernel.Mismatch) {
	constants, empty, unlimited := mismatchConstants(j), padding(j.Shifts, j.Depth), padding(0, j.Depth)
	width, depth, baseline, spacing := int(j.Width), int(j.Depth), int(j.Baseline), int(j.Spacing)
	period := abs(spacing)
	slide := -baseline * spacing / period // of the window, from one of those pixels to the next

	m.parallel(int(j.Height), func(y int) {
		own := featureRowOf(m, &j.Sweep, j.Colours, j.Texture, y)
		partner := featureRowOf(m, &j.Sweep, j.PartnerColours, j.PartnerTexture, y)
		links, out := planeRow(m, &j.Sweep, j.Links, y), volumeRow(m, &j.Sweep, j.Out, y)
		scratch := partnerPool.Get().(*[]uint16)
		defer partnerPool.Put(scratch)

		for x := range min(period, width) {
			count := (width - x + period - 1) / period
			pitch, window := (count-1)*baseline+depth, max(-slide*(count-1), 0)
			*scratch = slices.Grow((*scratch)[:0], 5*pitch)[:5*pitch]
			t.layOut(partner, &j.Sweep, *scratch, x*baseline-(int(j.First)-window)*spacing)
			start, startStride := &empty[0], 0
			if j.Add != 0 {
				start, startStride = &out[x*depth], 2*depth*period
			}
			ceiling, ceilingStride := &unlimited[0], 0
			if j.Cap != 0 {
				ceiling, ceilingStride = &volumeRow(m, &j.Sweep, j.Ceiling, y)[x*depth], 2*depth*period
			}
			t.mismatchPixels(&out[x*depth], start, ceiling, &own.colours[x], &own.textures[x], &links[x], &(*scratch)[window], &constants,
				count, 2*depth, 2*pitch, 2*depth*period, startStride, ceilingStride, 4*period, 2*slide)
		}
	})
}

// layOut fills five equal arrays with the features that successive shifts meet from a position.
func (t matcher) layOut(r featureRow, s *kernel.Sweep, arrays []uint16, position int) {
	n, spacing, baseline := len(arrays)/5, int(s.Spacing), int(s.Baseline)
	singly := func(start, end int) {
		for i := start; i < end; i++ {
			colour, texture := r.at(position-i*spacing, baseline)
			arrays[i], arrays[n+i], arrays[2*n+i] = uint16(colour&0xff), uint16(colour>>8&0xff), uint16(colour>>16)
			arrays[3*n+i], arrays[4*n+i] = uint16(texture>>16), uint16(texture)
		}
	}
	// Between adjacent views, the entries from start to end are successive columns.
	ends := [2]int{position * spacing, (position - len(r.colours) + 1) * spacing}
	start, end := max(min(ends[0], ends[1]), 0), min(max(ends[0], ends[1])+1, n)
	vectors := (end - start) / t.vectorPixels
	if baseline != 1 || abs(spacing) != 1 || vectors <= 0 {
		singly(0, n)
		return
	}
	split, x := t.splitRightwards, position-start*spacing
	if spacing > 0 {
		split, x = t.splitLeftwards, x-t.vectorPixels+1
	}
	split(&arrays[start], &r.colours[x], &r.textures[x], vectors, 2*n)
	singly(0, start)
	singly(start+vectors*t.vectorPixels, n)
}

var rankPool = sync.Pool{New: func() any { return new([]uint32) }}

func (t matcher) choose(m *machine, j *kernel.Choose) {
	width, size := int(j.Width), 2*int(j.Depth)
	vectors := (width + t.vectorPixels - 1) / t.vectorPixels
	pitch := vectors * t.vectorPixels
	m.parallel(int(j.Height), func(y int) {
		scratch := rankPool.Get().(*[]uint32)
		defer rankPool.Put(scratch)
		*scratch = slices.Grow((*scratch)[:0], 3*pitch)[:3*pitch]
		ranks, lower, upper, energies := &(*scratch)[0], &(*scratch)[pitch], &(*scratch)[2*pitch], &volumeRow(m, &j.Sweep, j.Volume, y)[0]
		t.rankSites(ranks, lower, upper, energies, &everyShift[0], width, size)
		keep := 0
		if j.Leads != 0 {
			t.leadSites(ranks, energies, &everyShift[0], width, size)
			keep = -1 << 16
		}
		t.refineRanks(ranks, lower, upper, vectors, int(j.Shifts)-1, keep)
		copy(planeRow(m, &j.Sweep, j.Choices, y), *scratch)
	})
}

func (t matcher) vote(m *machine, j *kernel.Vote) {
	empty := padding(j.Shifts, j.Depth)
	m.parallel(int(j.Height), func(y int) {
		t.voteSites(&volumeRow(m, &j.Sweep, j.Out, y)[0], &empty[0], &planeRow(m, &j.Sweep, j.Votes, y)[0], &everySubshift[0],
			int(j.Width), 2*int(j.Depth), int(j.Limit), int(j.Confirmed), int(j.Unverified))
	})
}

func (t matcher) settle(r settlingRow) {
	inner := len(r.out) - 2
	if inner < t.vectorPixels {
		r.settleAll()
		return
	}
	from := func(x, vectors int) {
		t.settlePixels(&r.out[x], &r.votes[x], &r.above[x], &r.level[x], &r.below[x], vectors)
	}
	from(1, inner/t.vectorPixels)
	from(1+inner-t.vectorPixels, 1)
	r.settle(0)
	r.settle(1 + inner)
}
