package cpu

import "github.com/parallax/parallax/internal/core/kernel"

func init() {
	register(Plain, func(m *machine, j *kernel.Likelihoods) { likelihoods(m, j, plainAdders) })
}

// These add one pixel's energy for each candidate.
type (
	knownAdder func(energies []int16, candidates []uint16, symbol int)
	softAdder  func(energies []int16, candidates []uint16, evidence []int8)
)

func likelihoods(m *machine, j *kernel.Likelihoods, adders func(*kernel.Likelihoods) (knownAdder, softAdder)) {
	width, height, depth, across := int(j.Width), int(j.Height), int(j.Depth), kernel.Blocks(j.Width)
	base, out := view[int16](m, j.Base, j.Groups()*depth), view[int16](m, j.Out, j.Groups()*depth)
	reference := view[uint16](m, j.Reference, height*int(j.Stride)+depth)[j.Steps:]
	slots, count := view[uint32](m, j.Slots, width*height), uint32(j.End-j.First)
	evidence := view[int8](m, j.Evidence, int(count))
	if j.Known == 0 {
		evidence = view[int8](m, j.Evidence, (int(count)+kernel.Lanes-1)/kernel.Lanes*kernel.EvidenceBytes)
	}

	m.parallel(kernel.Blocks(height), func(row int) {
		known, soft := adders(j)
		energies := out[row*across*depth:][:across*depth]
		copy(energies, base[row*across*depth:])
		for y := row * kernel.BlockSide; y < min((row+1)*kernel.BlockSide, height); y++ {
			for x, slot := range slots[y*width:][:width] {
				if slot -= uint32(j.First); slot >= count {
					continue
				}
				block := energies[x/kernel.BlockSide*depth:][:depth]
				candidates := reference[y*int(j.Stride)+x*int(j.Steps):][:depth]
				if j.Known != 0 {
					known(block, candidates, int(uint8(evidence[slot])))
				} else {
					soft(block, candidates, evidence[slot/kernel.Lanes*kernel.EvidenceBytes+slot%kernel.Lanes:])
				}
			}
		}
	})
}

func plainAdders(j *kernel.Likelihoods) (knownAdder, softAdder) {
	return func(energies []int16, candidates []uint16, symbol int) { addKnown(j, energies, candidates, symbol) },
		func(energies []int16, candidates []uint16, evidence []int8) {
			addSoft(j, energies, candidates, evidence)
		}
}

func addLikelihood(j *kernel.Likelihoods, total *int16, energy int) {
	*total = int16(addEnergies(int(*total), max(softEither(energy, int(j.Outlier)), 0)))
}

func addKnown(j *kernel.Likelihoods, energies []int16, candidates []uint16, symbol int) {
	for c, sample := range candidates {
		addLikelihood(j, &energies[c], abs(int(sample>>j.Low&0xff)-symbol)*int(j.Slope>>kernel.SlopeShift))
	}
}

func addSoft(j *kernel.Likelihoods, energies []int16, candidates []uint16, evidence []int8) {
	var bits bitEnergies
	total := 0
	for p := range int(j.Planes) {
		bits[p] = energiesOf(int(evidence[p*kernel.Lanes]))
		total += softEither(bits[p][0], bits[p][1])
	}
	var t trellis
	for c, sample := range candidates {
		if energies[c] < kernel.Impossible { // which would stay so
			t.ascend(&bits, int(j.Planes), int(sample>>j.Low), int(j.Slope))
			addLikelihood(j, &energies[c], t.equal[j.Planes]-total)
		}
	}
}
