package search

import (
	"math"
	"slices"

	"github.com/parallax/parallax/internal/core/learn"
	"github.com/parallax/parallax/internal/core/model"
)

// bestVariant returns the variant that costs a role the fewest bits, with those of that many copies of the block that names it.
func (s *Sample) bestVariant(m *model.Model, role model.Role, copies float64) (variant int, block []byte, least float64) {
	least = s.roleBits(m, role, nil)
	for _, i := range s.shortlist(m, role) {
		naming := model.AppendFitted(nil, role, i, nil)
		if bits := s.roleBits(m, role, naming) + copies*float64(8*len(naming)); bits < least {
			variant, block, least = i, naming, bits
		}
	}
	return variant, block, least
}

// shortlist returns the variants other than 0 that a few of a role's examples do not rule out.
func (s *Sample) shortlist(m *model.Model, role model.Role) []int {
	const (
		few = 512
		// Two variants differ by under half a bit in most examples, so chance seldom gives this times the root of their number.
		margin = 0.7
	)
	examples, list := s.Examples[role.Index()], &s.shortlists[role.Index()]
	if len(examples) == 0 || *list != nil {
		return *list
	}
	n := m.Network(role)
	size, count := n.ExampleSize(), len(examples)/n.ExampleSize()
	var some []int16
	for i := range min(count, few) {
		some = append(some, examples[i*count/min(count, few)*size:][:size]...)
	}
	bits := make([]float64, len(n.Variants))
	for i, weights := range n.Variants {
		bits[i] = learn.New(&n.Network, weights).Bits(some)
	}
	*list = []int{}
	for i := 1; i < len(bits); i++ {
		if bits[i] <= slices.Min(bits)+margin*math.Sqrt(float64(min(count, few))) {
			*list = append(*list, i)
		}
	}
	return *list
}
