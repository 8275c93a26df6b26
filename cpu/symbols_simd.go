//go:build (amd64 || arm64) && !purego

package cpu

import (
	"sync"

	"github.com/parallax/parallax/internal/core/kernel"
)

type trellisRoutines struct {
	lanes  int
	update func(prior, posterior, evidence *int8, mixture *int16, planes, components int, scratch *byte)
	known  func(energies *int16, candidates *uint16, depth, low int, outlier, symbol, step int16)
	soft   func(energies *int16, candidates *uint16, depth, low, planes int, outlier int16, scratch *[7][16]uint32)
	least  func(energies *int16, count int) int
}

func (t trellisRoutines) register(tier Tier) {
	register(tier, t.symbols)
	register(tier, func(m *machine, j *kernel.Likelihoods) { likelihoods(m, j, t.adders) })
	register(tier, func(m *machine, j *kernel.Shortlist) {
		shortlist(m, j, func(energies []int16) int { return t.least(&energies[0], len(energies)) })
	})
}

// symbolScratchPool holds twelve vectors for each plane.
var symbolScratchPool = sync.Pool{New: func() any { return &aligned(kernel.MaxPlanes * 12 * 64)[0] }}

func (t trellisRoutines) symbols(m *machine, j *kernel.Symbols) {
	s, running := startSymbols(m, j)
	if !running {
		return
	}
	scratch := symbolScratchPool.Get().(*byte)
	defer symbolScratchPool.Put(scratch)
	for group := range int(j.SlotGroups) {
		for lane := 0; lane < kernel.Lanes; lane += t.lanes {
			at := group*int(j.Planes)*kernel.Lanes + lane
			t.update(&s.prior[at], &s.posterior[at], &s.evidence[group*kernel.EvidenceBytes+lane],
				&s.mixtures[group*int(j.Components)*kernel.ComponentBytes/2+lane],
				int(j.Planes), int(j.Components), scratch)
		}
	}
}

func (t trellisRoutines) adders(j *kernel.Likelihoods) (knownAdder, softAdder) {
	const twice = 0x10001
	scratch := new([7][16]uint32)
	for p := range kernel.MaxPlanes {
		scratch[1][p] = uint32(stepEnergy(int(j.Slope), p)) * twice
	}
	return func(energies []int16, candidates []uint16, symbol int) {
			t.known(&energies[0], &candidates[0], len(candidates), int(j.Low), int16(j.Outlier), int16(symbol), int16(j.Slope>>kernel.SlopeShift))
		}, func(energies []int16, candidates []uint16, evidence []int8) {
			for p := range int(j.Planes) {
				scratch[0][p] = uint32(uint16(evidence[p*kernel.Lanes])) * twice
			}
			t.soft(&energies[0], &candidates[0], len(candidates), int(j.Low), int(j.Planes), int16(j.Outlier), scratch)
		}
}
