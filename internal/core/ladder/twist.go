package ladder

import "github.com/parallax/parallax/internal/core/kernel"

// A twist deals a codeword's bits to other places in a family's graph. That gives a code of the same
// quality and of other luck, without building one. It rides in the family's number, and has no solvable top rung.

// MaxTwist is the last twist. Twist 0 is the family's own code.
const MaxTwist = 255

// Twisted returns the number of a family with a twist.
func Twisted(family, twist int) int { return family + FamilyCount*twist }

// Untwist is the inverse of Twisted.
func Untwist(number int) (family, twist int) { return number % FamilyCount, number / FamilyCount }

// A twister holds one twisted code.
type twister struct {
	code  Code
	edges [MaxMeanDegree*kernel.MaxColumns + MaxLayers]uint16
}

func (t *twister) twist(base *Code, twist int) *Code {
	const golden = 2654435761
	hash, columns := uint32(twist)*golden, uint32(base.Columns)
	offset := hash >> 16 * columns >> 16
	for i, edge := range base.edges {
		column := uint32(edge>>6) + offset
		if column >= columns {
			column -= columns
		}
		t.edges[i] = uint16(column<<6 | (uint32(edge)+hash*(column+1)>>26)&63)
	}
	t.code = Code{Columns: base.Columns, edges: t.edges[:len(base.edges)], layerEnds: base.layerEnds, ends: base.ends, cuts: base.cuts}
	return &t.code
}
