package model

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/scheme"
)

var files = map[scheme.Effort][]byte{scheme.Default: defaultFile, scheme.Fast: fastFile, scheme.Best: bestFile}

// Stored streams need these very bytes. A better model is a new revision, beside them.
func TestReleasedModelsNeverChange(t *testing.T) {
	const want = "77e6c92fd3901bb0cd79782ae5fa9e40"
	if got := fmt.Sprintf("%.16x", sha256.Sum256(slices.Concat(defaultFile, fastFile, bestFile))); got != want {
		t.Errorf("the models have the digest %s, want %s", got, want)
	}
	for effort, file := range files {
		if !bytes.Equal(Released(effort).Marshal(), file) {
			t.Errorf("effort %d's model is not written as it was read", effort)
		}
	}
}

func TestNetworksReadOnlyWhatIsThere(t *testing.T) {
	for effort := range files {
		for i := range RoleCount {
			role := RoleAt(i)
			n, lattice := Released(effort).Network(role), PassLattices[role.Pass]
			n.EachCell(func(c Cell) {
				source, _ := c.Kind.Warp()
				ahead := c.Guide == 0 && c.Kind < FirstWarped && !Decoded(role.Pass, int32(c.X)+lattice&1, int32(c.Y)+lattice>>1)
				missing := int(c.Guide) > role.Guides || c.Kind >= FirstWarped && !role.Sources.Has(source)
				if ahead && !c.IsPeer() || missing || max(c.X, -c.X, c.Y, -c.Y) >= 2*kernel.GridPad {
					t.Errorf("effort %d, %+v reads %+v", effort, role, c)
				}
			})
			// The schedule can make a peer's tap zero only if that subtracts the point's own error.
			cells := n.Cells
			for _, g := range n.Groups[:n.GroupCount] {
				for _, tap := range cells[:g.Taps] {
					if (tap[0].IsPeer() || tap[1].IsPeer()) && (g.Subtract == 0 || tap[1] != Cell{Kind: Errors} || (tap[0].X+tap[0].Y)/2%2 == 0) {
						t.Errorf("effort %d, %+v has the tap %+v", effort, role, tap)
					}
				}
				cells = cells[g.Taps:]
			}
			units := n.FirstFeature() + n.Features()
			for _, l := range n.Layers[1:n.LayerCount] {
				if int(l.Inputs) > units-n.Taps() {
					t.Errorf("effort %d, %+v has a layer that reads the taps", effort, role)
				}
				units += int(l.Outputs)
			}
			if role.Index() != i || units > kernel.MaxUnits || int(n.Layers[n.LayerCount-1].Outputs) != n.Filters()+kernel.OutputGroup {
				t.Errorf("effort %d, %+v has the shape %+v", effort, role, n.Layers)
			}
		}
	}
}

// randomFit returns a stream's weights for one role, and the network's weights that they stand for.
func randomFit(r *rand.Rand, m *Model, role Role) (fitted []byte, want []int16) {
	n := m.Network(role)
	variant, density := r.IntN(len(n.Variants)), r.IntN(4)
	want = slices.Clone(n.Variants[variant])
	var changes []Change
	weights := want
	for _, l := range n.Layers[:n.LayerCount] {
		for output := range int(l.Outputs) {
			var c Change
			if r.IntN(3) < density {
				c = Change{r.IntN(MaxShift + 1), make([]int, l.Inputs)}
			}
			for input := range c.Steps {
				c.Steps[input] = r.IntN(2) * (r.IntN(600) - 300)
				weights[l.Weight(output, input)] += int16(c.Steps[input] << c.Shift)
			}
			changes = append(changes, c)
		}
		weights = weights[l.Weights():]
	}
	return AppendFitted(nil, role, variant, changes), want
}

func TestFittedWeightsComeBack(t *testing.T) {
	m := Released(scheme.Fast)
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		first, second := RoleAt(r.IntN(9)), RoleAt(9+r.IntN(9))
		a, wantFirst := randomFit(r, m, first)
		b, wantSecond := randomFit(r, m, second)
		for role, want := range map[Role][]int16{first: wantFirst, second: wantSecond, RoleAt(20): m.Network(RoleAt(20)).Variants[0]} {
			if got, err := m.Fitted(nil, role, slices.Concat(a, b)); err != nil || !slices.Equal(got, want) {
				t.Fatalf("seed %d, %+v: other weights, or %v", seed, role, err)
			}
		}
		for name, bad := range map[string][]byte{"out of order": slices.Concat(b, a), "cut": a[:len(a)-1], "unknown variant": {byte(first.Index()), 1, 0b1000}} {
			if _, err := m.Fitted(nil, first, bad); err == nil {
				t.Fatalf("seed %d: weights that are %s pass", seed, name)
			}
		}
	}
}

func FuzzFitted(f *testing.F) {
	m, role := Released(scheme.Fast), RoleAt(9)
	for seed := range uint64(4) {
		fitted, _ := randomFit(rand.New(rand.NewPCG(seed, 0)), m, role)
		f.Add(fitted)
	}
	f.Fuzz(func(t *testing.T, fitted []byte) {
		if weights, err := m.Fitted(nil, role, fitted); err == nil && len(weights) != m.Network(role).Weights() {
			t.Errorf("it gives %d weights", len(weights))
		}
	})
}
