//go:build !purego

package cpu

import "github.com/parallax/parallax/internal/core/kernel"

// rotations[s] is the permutation that rotates a column by s lanes.
var rotations = func() *uint8 {
	table := make([]uint8, kernel.Lanes*kernel.Lanes) // a size that the allocator aligns
	for i := range table {
		table[i] = uint8((i/kernel.Lanes + i) % kernel.Lanes)
	}
	return &table[0]
}()

// sumProductAVX512 rotates columns as it reads and writes them, in place.
func sumProductAVX512(m *machine, j *kernel.SumProduct) {
	s := sumProductScratchPool.Get().(*sumProductScratch)
	defer sumProductScratchPool.Put(s)
	columns, edges := int(j.Columns), graphOf(m, &j.Propagate).edges
	posterior := &view[int8](m, j.Posterior, columns*kernel.Lanes)[0]
	if j.Fresh != 0 {
		clampAVX512(posterior, &view[int8](m, j.Prior, columns*kernel.Lanes)[0], columns, int(j.Limit))
	}
	iterate(m, j,
		func() int { return s.sweep(m, j, updateRowsAVX512, posterior, edges, rotations) },
		func(word []uint64) { decideAVX512(&word[0], posterior, columns) })
}
