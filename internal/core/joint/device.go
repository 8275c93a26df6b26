package joint

import (
	"slices"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/ladder"
)

const (
	// The energies of neighbouring blocks whose shifts differ by a pixel, and by any amount.
	stepEnergy, jumpEnergy = 200, 250
	// misfitGain is kernel.Blend's MisfitGain for a block with one known pixel.
	misfitGain = 64
)

// device is a decode's memory on the engine.
type device struct {
	queue engine.Queue
	// batch is the number of independent codewords that are decoded at a time:
	// few enough for a core's cache, or enough to fill a GPU.
	batch int

	// These cover the tile.
	pixelsAt, slotsAt, lookupAt, choicesAt, noiseAt engine.Addr
	// These are volumes: the energies from decoded pixels; those with the
	// evidence's, and later the posterior; and a step of the diffusion.
	settledAt, likelihoodAt, rowsAt engine.Addr
	// These cover a wave.
	hintsAt, guessesAt, mixturesAt, evidenceAt engine.Addr
	codewordsAt                                []ladder.Slot
}

func (d *decoder) sites() int { return kernel.Blocks(d.Width) * kernel.Blocks(d.Height) }

func (d *decoder) depth() int { return kernel.VolumeDepth(d.shifts.count()) }

// components is the size of a slot's mixture. Only the first band is unsure of the shifts.
func (d *decoder) components(b band) int {
	if !b.first() {
		return kernel.NoiseTerms
	}
	return kernel.NoiseTerms + int(d.choices) - 1
}

// plan lays out the memory and returns its size.
func (d *decoder) plan() int {
	var memory engine.Layout
	parallelism := min(d.job.Engine.Parallelism(), 16)
	d.batch = parallelism * parallelism
	d.pixelsAt, d.slotsAt = memory.Alloc(4*len(d.pixels)), memory.Alloc(4*len(d.pixels))
	d.lookupAt = memory.Alloc(2 * d.shifts.lookupLength(d.Shape))
	d.choicesAt, d.noiseAt = memory.Alloc(4*d.sites()*int(d.choices+1)), memory.Alloc(4*kernel.NoiseClasses*kernel.NoiseTerms)
	volume := 2 * d.sites() * d.depth()
	d.settledAt, d.likelihoodAt, d.rowsAt = memory.Alloc(volume), memory.Alloc(volume), memory.Alloc(volume)

	groups, codewords, columns := 0, 0, 0
	for _, b := range d.bands {
		for w, wave := range b.waves {
			groups, codewords = max(groups, d.waves[w].length()), max(codewords, min(len(wave), d.batch))
			if b.first() && w < d.learningWaves {
				codewords = max(codewords, len(wave))
			}
			for _, c := range wave {
				columns = max(columns, c.columns)
			}
		}
	}
	d.hintsAt, d.guessesAt = memory.Alloc(4*groups*kernel.Lanes), memory.Alloc(4*groups*kernel.Lanes)
	d.mixturesAt = memory.Alloc(groups * d.components(d.bands[0]) * kernel.ComponentBytes)
	d.evidenceAt = memory.Alloc(groups * kernel.EvidenceBytes)
	for range codewords {
		d.codewordsAt = append(d.codewordsAt, ladder.NewSlot(&memory, columns))
	}
	return memory.Size()
}

// start uploads the order of the pixels and the prior over shifts.
func (d *decoder) start() {
	slots := make([]uint32, d.Width*d.Height)
	for slot, pixel := range d.pixels[:len(slots)] {
		slots[pixel] = uint32(slot)
	}
	d.queue.Write(d.pixelsAt, engine.Bytes(d.pixels))
	d.queue.Write(d.slotsAt, engine.Bytes(slots))

	site := make([]int16, d.depth())
	for c := d.shifts.count(); c < len(site); c++ {
		site[c] = kernel.Impossible
	}
	prior := slices.Repeat(site, d.sites())
	if d.experiment != nil {
		d.experiment.setPrior(prior, d.shifts)
	}
	d.queue.Write(d.settledAt, engine.Bytes(prior))
}

// likelihoods returns the E-step's job for a wave's evidence.
func (d *decoder) likelihoods(w *wave) *kernel.Likelihoods {
	slots := d.waves[w.index].slots()
	return &kernel.Likelihoods{
		Base: d.settledAt, Out: d.likelihoodAt, Width: int32(d.Width), Height: int32(d.Height), Depth: int32(d.depth()),
		Reference: d.lookupAt, Stride: int32(d.shifts.stride(d.Width)), Steps: int32(d.shifts.steps), Low: int32(w.low), Planes: int32(w.planes),
		Slots: d.slotsAt, First: int32(slots.first), End: int32(slots.end), Evidence: d.evidenceAt,
		Slope: min(d.slope<<((kernel.MaxPlanes-w.planes)/2), kernel.MaxLikelihoodSlope), Outlier: d.outlier,
	}
}

// settle adds a decoded wave to what is known of the shifts.
func (d *decoder) settle(w *wave, symbols []byte) {
	d.queue.Write(d.evidenceAt, symbols)
	job := d.likelihoods(w)
	job.Out, job.Known = d.settledAt, 1
	d.queue.Launch(job)
}

// choose picks each block's shifts, from a volume of likelihoods and its neighbours' opinions.
func (d *decoder) choose(likelihoods engine.Addr) {
	posterior := likelihoods
	if d.diffuses {
		rows := kernel.Diffuse{
			In: likelihoods, Base: likelihoods, Out: d.rowsAt, Axis: kernel.AlongRows,
			Width: int32(kernel.Blocks(d.Width)), Height: int32(kernel.Blocks(d.Height)), Depth: int32(d.depth()),
			Step: stepEnergy / int32(d.shifts.steps), Jump: jumpEnergy, Gain: kernel.FullGain, Carry: 1, Soft: 1,
		}
		columns := rows
		columns.In, columns.Base, columns.Out, columns.Axis = d.rowsAt, d.rowsAt, d.likelihoodAt, kernel.AlongColumns
		d.queue.Launch(&rows)
		d.queue.Launch(&columns)
		posterior = d.likelihoodAt
	}
	d.queue.Launch(&kernel.Shortlist{
		Posterior: posterior, Settled: d.settledAt, Choices: d.choicesAt,
		Sites: int32(d.sites()), Depth: int32(d.depth()), Count: d.choices, Apart: int32(d.shifts.steps - 1),
	})
}

// prepare makes a wave's side information from the pixels decoded so far.
func (d *decoder) prepare(w *wave) {
	w.hints = d.hints(w)
	d.queue.Write(d.hintsAt, engine.Bytes(w.hints))
	d.queue.Write(d.noiseAt, engine.Bytes(d.noise.words()))
	if w.first() {
		d.choose(d.settledAt)
	}
	d.blend(w)
}

// estimate is the E-step: it remakes the side information with the help of the wave's own evidence.
func (d *decoder) estimate(w *wave) {
	d.queue.Launch(d.likelihoods(w))
	if d.asPublished() {
		d.watch(d.likelihoodAt)
	}
	d.choose(d.likelihoodAt)
	d.blend(w)
	w.learned = true
}

// blend makes a wave's side information from the latest choices.
func (d *decoder) blend(w *wave) {
	groups := d.waves[w.index]
	known := kernel.BlockSide * kernel.BlockSide // the pixels of a block that its misfit sums
	if w.first() {
		known = d.waveEnds[max(w.index-1, 0)]
	}
	d.queue.Launch(&kernel.Blend{
		Pixels: d.pixelsAt.Plus(4 * groups.slots().first), Hints: d.hintsAt,
		SlotGroups: int32(groups.length()), Width: int32(d.Width), Height: int32(d.Height),
		Reference: d.lookupAt, Stride: int32(d.shifts.stride(d.Width)), Steps: int32(d.shifts.steps),
		Excess: int32(d.excess(w.channel)), Low: int32(w.low), Planes: int32(w.planes),
		Choices: d.choicesAt, Count: d.choices, MisfitGain: misfitGain / int32(known), Noise: d.noiseAt,
		Mixtures: d.mixturesAt, Components: int32(d.components(w.band)), Guesses: d.guessesAt,
	})
}
