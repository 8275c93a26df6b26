package ladder

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parallax/parallax/internal/core/kernel"
)

// eachCode visits every family at the awkward lengths and at some random ones, with a random word and its syndrome.
func eachCode(t *testing.T, visit func(c *Code, word, syndromes []uint64)) {
	r := rand.New(rand.NewPCG(1, 1))
	for family := range FamilyCount {
		for _, columns := range []int{1, 2, 3, 4, 5 + r.IntN(20), 25 + r.IntN(480), kernel.MaxColumns} {
			c, word, syndromes := build(family, columns), make([]uint64, columns), make([]uint64, columns)
			for i := range word {
				word[i] = r.Uint64()
			}
			c.Syndromes(syndromes, word)
			if visit(c, word, syndromes); t.Failed() {
				t.Fatalf("family %d with %d columns", family, columns)
			}
		}
	}
}

func TestTopRungSolves(t *testing.T) {
	eachCode(t, func(c *Code, word, syndromes []uint64) {
		if !slices.Equal(c.Solve(syndromes), word) {
			t.Error("back-substitution gives another word")
		}
	})
}

func TestEveryPrefixIsACode(t *testing.T) {
	eachCode(t, func(c *Code, word, syndromes []uint64) {
		for rung := c.Columns; rung >= 0; rung -= 1 + rung/24 {
			rows := 0
			c.rows(syndromes[:rung], func(r row) {
				for _, edge := range c.edges[r.first:r.end] {
					r.syndrome ^= rotated(word, edge)
				}
				if rows++; r.syndrome != 0 || r.first == r.end {
					t.Errorf("row %d of rung %d is empty or unmet", rows, rung)
				}
			})
			if rows != rung {
				t.Errorf("rung %d has %d rows", rung, rows)
			}
		}
	})
}

func TestNoLayerTouchesAColumnTwice(t *testing.T) {
	eachCode(t, func(c *Code, _, _ []uint64) {
		first := 0
		for layer, end := range c.layerEnds {
			seen := map[uint16]bool{}
			for _, edge := range c.edges[first:end] {
				seen[edge>>6] = true
			}
			if len(seen) != end-first {
				t.Errorf("layer %d repeats a column", layer)
			}
			first = end
		}
	})
}
