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
