//go:build (amd64 || arm64) && !purego

package cpu

func registerDealing(
	tier Tier, vectorCells int,
	transpose func(to *int16, offsets *int32, groups int, from *int16, strideBytes int),
	assemble func(to *int16, words *uint64, slots *int32, count, strideBytes, depth int),
	subtract func(out, a, b *int16, bytes int),
	zip func(out, even, odd *int16, vectors, flip, shift int),
) {
	dealer{
		transpose: func(to []int16, offsets []int32, from []int16, stride int) {
			if len(offsets) > 0 {
				transpose(&to[0], &offsets[0], len(offsets)/8, &from[0], 2*stride)
			}
		},
		assemble: func(to []int16, words []uint64, slots []int32, stride, depth int) {
			assemble(&to[0], &words[0], &slots[0], len(slots), 8*stride, depth)
		},
		subtract: func(out, a, b []int16) { subtract(&out[0], &a[0], &b[0], 2*len(out)) },
	}.register(tier)
	zipper(func(out, even, odd []int16, flip, shift int) {
		if len(out) > 0 {
			zip(&out[0], &even[0], &odd[0], len(out)/vectorCells, flip, shift)
		}
	}).register(tier)
}
