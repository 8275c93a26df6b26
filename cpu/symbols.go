package cpu

import "github.com/parallax/parallax/internal/core/kernel"

func init() { register(Plain, symbols) }

// bitEnergies holds, for each plane of a symbol, the energies of a 0 and of a 1.
type bitEnergies [kernel.MaxPlanes][2]int

func energiesOf(belief int) [2]int {
	return [2]int{max(-belief, 0) << kernel.BeliefShift, max(belief, 0) << kernel.BeliefShift}
}

func softEither(a, b int) int { return kernel.Either(a, b, kernel.SoftReach) }

// stepEnergy is the energy of a distance of 2^plane.
func stepEnergy(slope, plane int) int { return min(slope<<plane, kernel.MaxSlope) >> kernel.SlopeShift }

// A Laplacian factors over the bits of a symbol w once it is known whether w's
// higher bits equal the centre's, are greater or are less. So a sum over all w
// is a walk through a trellis with those three states, one stage a plane.
//
// If w first exceeds the centre y at some plane, w − y = 1 + Σ (w_p + 1 − y_p) 2^p
// over the planes p below it; and likewise if it is less.
type trellis struct {
	// Entry p sums over the planes below p: equal[p] if the others equal the
	// centre's, and away[1][p] and away[0][p] if they are greater and less.
	equal [kernel.MaxPlanes + 1]int
	away  [2][kernel.MaxPlanes + 1]int
}

// ascend fills the trellis from the least significant plane.
func (t *trellis) ascend(bits *bitEnergies, planes, centre, slope int) {
	t.equal[0], t.away[0][0], t.away[1][0] = 0, stepEnergy(slope, 0), stepEnergy(slope, 0)
	for p, bit := range bits[:planes] {
		y, step := centre>>p&1, stepEnergy(slope, p)
		t.equal[p+1] = softEither(bit[y]+t.equal[p], bit[1-y]+t.away[1-y][p])
		for side := range t.away {
			t.away[side][p+1] = t.away[side][p] + softEither(bit[side]+step, bit[1-side]) + (side^y)*step
		}
	}
}

// descend adds, for each plane and value, the component's sum over the symbols
// that have that bit, without the bit's own energy.
func (t *trellis) descend(sums, bits *bitEnergies, planes, centre, slope, weight int) {
	equal, away := weight, [2]int{kernel.Impossible, kernel.Impossible} // the planes above p
	for p := planes - 1; p >= 0; p-- {
		y, step := centre>>p&1, stepEnergy(slope, p)
		var through [2]int
		for side := range away {
			through[side] = addEnergies(away[side], t.away[side][p]+(side^y)*step)
		}
		for value := range sums[p] {
			below := t.equal[p]
			if value != y {
				below = t.away[value][p]
			}
			sum := softEither(softEither(addEnergies(through[value], step), through[1-value]), equal+below)
			sums[p][value] = softEither(sums[p][value], sum)
		}
		for side := range away {
			away[side] = addEnergies(away[side], t.away[side][p+1]-t.away[side][p])
		}
		away[1-y] = softEither(away[1-y], equal+bits[p][1-y])
		equal += bits[p][y]
	}
}

// symbolMemory is a view of what kernel.Symbols points at.
type symbolMemory struct {
	prior, posterior, evidence []int8
	mixtures                   []int16
}

// startSymbols resets a fresh codeword and reports whether there is work to do.
func startSymbols(m *machine, j *kernel.Symbols) (s symbolMemory, running bool) {
	groups, bits := int(j.SlotGroups), int(j.SlotGroups*j.Planes)*kernel.Lanes
	s = symbolMemory{
		prior: view[int8](m, j.Prior, bits), posterior: view[int8](m, j.Posterior, bits),
		evidence: view[int8](m, j.Evidence, groups*kernel.EvidenceBytes),
		mixtures: view[int16](m, j.Mixtures, groups*int(j.Components)*kernel.ComponentBytes/2),
	}
	if j.Fresh != 0 {
		clear(s.prior)
		clear(s.posterior)
		return s, true
	}
	return s, view[uint32](m, j.Status, kernel.StatusWords)[kernel.StatusOutcome] == kernel.Running
}

func symbols(m *machine, j *kernel.Symbols) {
	s, running := startSymbols(m, j)
	if !running {
		return
	}
	groups, planes, components := int(j.SlotGroups), int(j.Planes), int(j.Components)
	for slot := range groups * kernel.Lanes {
		group, lane := slot/kernel.Lanes, slot%kernel.Lanes
		var bits, sums bitEnergies
		for p := range planes {
			at := (group*planes+p)*kernel.Lanes + lane
			belief := saturate8(int(s.posterior[at]) - int(s.prior[at]))
			s.evidence[group*kernel.EvidenceBytes+p*kernel.Lanes+lane] = int8(belief)
			bits[p], sums[p] = energiesOf(belief), [2]int{kernel.Impossible, kernel.Impossible}
		}
		for k := range components {
			c := s.mixtures[(group*components+k)*3*kernel.Lanes+lane:]
			centre, slope, weight := int(c[0]), int(c[kernel.Lanes]), int(c[2*kernel.Lanes])
			var t trellis
			t.ascend(&bits, planes, centre, slope)
			t.descend(&sums, &bits, planes, centre, slope, weight)
		}
		for p, sum := range sums[:planes] {
			at := (group*planes+p)*kernel.Lanes + lane
			belief := (sum[1] - sum[0] + 1<<kernel.BeliefShift/2) >> kernel.BeliefShift
			belief = min(max(belief, -kernel.MaxSymbolPrior), kernel.MaxSymbolPrior)
			s.posterior[at] = int8(saturate8(int(s.evidence[group*kernel.EvidenceBytes+p*kernel.Lanes+lane]) + belief))
			s.prior[at] = int8(belief)
		}
	}
}
