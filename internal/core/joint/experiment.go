package joint

import (
	"context"
	"image"
	"math"
	"slices"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/internal/core/scheme"
	"github.com/parallax/parallax/raster"
)

// PaperSteps is the number of rates in the paper's code.
const PaperSteps = 66

// An Experiment decodes a tile of one 8-bit channel, with changes to the decoder that
// its methods make before Run. Some need the coded view itself, so none makes a stream.
type Experiment struct {
	job      *scheme.Job
	coded    []byte
	settings settings
	whole    shifts

	oracle    []int // each block's candidate, if the decoder is told them
	published bool
	noise     noise
	watched   image.Point

	// trace holds the watched block's energies in the latest attempt, and bestTrace in the best.
	trace, bestTrace   [][]int16
	sweeps, propagated int
}

func (s *settings) asPublished() bool { return s.experiment != nil && s.experiment.published }

// NewExperiment starts from the decoder of streams. The job needs a Range.
func NewExperiment(job *scheme.Job, coded []byte) (*Experiment, error) {
	whole, err := newShifts(*job.Range, job.Width, 0)
	return &Experiment{job: job, coded: coded, settings: streams, whole: whole}, err
}

// BestShifts returns each block's least-squares shift, and the entropy of what they leave.
func (e *Experiment) BestShifts() (best []int, bits float64) {
	best, residuals := matchBlocks(e.job, e.coded, e.whole)
	for i := range best {
		best[i] += e.whole.least
	}
	return best, entropy(residuals)
}

// IsolateBlocks turns off the diffusion between blocks.
func (e *Experiment) IsolateBlocks() { e.settings.diffuses = false }

// IgnoreShifts takes every shift to be zero. It comes before FollowPaper, which fits the noise that remains.
func (e *Experiment) IgnoreShifts() { e.job.Range, e.whole = &raster.Range{}, shifts{steps: 1} }

// FollowPaper switches to the published settings, with the Laplacian that fits best, and traces the block of a pixel.
func (e *Experiment) FollowPaper(watched image.Point) {
	_, residuals := matchBlocks(e.job, e.coded, e.whole)
	mean := 0.0
	for _, z := range residuals {
		mean += math.Abs(float64(z)) / float64(len(residuals))
	}
	slope := int(min(math.Asinh(1/mean), 8) * (kernel.EnergyUnit << kernel.SlopeShift))
	for class := range e.noise {
		e.noise[class] = mixture{{slope: slope}, {slope: slope, weight: kernel.MaxWeight}}
	}
	e.published, e.watched, e.settings = true, watched, settings{
		waveEnds: []int{64}, learningWaves: 1, iterations: 150, rounds: 1, sweeps: 1,
		slope: int32(slope), outlier: kernel.MaxWeight, choices: int32(min(e.whole.count(), kernel.MaxChoices)),
	}
}

// TellShifts gives the decoder each block's least-squares shift, so that it learns none. It comes last.
func (e *Experiment) TellShifts() {
	candidates, _ := newShifts(*e.job.Range, e.job.Width, e.settings.finestCandidates) // NewExperiment accepted the range
	e.oracle, _ = matchBlocks(e.job, e.coded, candidates)
	e.settings.learningWaves, e.settings.choices = 0, 1
}

// Run returns the syndrome bits a pixel. Its feed comes from connect, given the tile's codewords.
func (e *Experiment) Run(ctx context.Context, connect func(words [][]uint64) *scheme.Feed) (rate float64, _ error) {
	var words [][]uint64
	newLayout(e.job.Shape, e.settings.waveEnds).encode([]scheme.Plane{{Pix: e.coded, PixelBytes: 1, RowBytes: e.job.Width}},
		func(word []uint64) { words = append(words, slices.Clone(word)) })
	e.job.Feed, e.settings.experiment = connect(words), e
	if _, err := decode(ctx, e.job, &e.settings); err != nil {
		return 0, err
	}
	for _, rung := range e.job.Feed.Rungs {
		rate += float64(len(rung.Syndromes)*kernel.Lanes) / float64(len(e.coded))
	}
	return rate, nil
}

// Sweeps is Run's mean number over the codewords that needed any.
func (e *Experiment) Sweeps() float64 { return float64(e.sweeps) / float64(max(e.propagated, 1)) }

// Trace returns the probabilities of the watched block's shifts at each of Run's iterations.
func (e *Experiment) Trace() (trace [][]float64) {
	for _, energies := range e.bestTrace {
		trace = append(trace, probabilities(energies[:e.whole.count()]))
	}
	return trace
}

// matchBlocks returns each block's least-squares candidate, and the residuals that they leave.
func matchBlocks(job *scheme.Job, coded []byte, s shifts) (best, residuals []int) {
	lookup, stride := s.lookup(job, 0), s.stride(job.Width)
	var tried, kept []int
	for top := 0; top < job.Height; top += kernel.BlockSide {
		for left := 0; left < job.Width; left += kernel.BlockSide {
			chosen, least := 0, math.MaxInt
			for c := range s.count() {
				sum := 0
				tried = tried[:0]
				for y := top; y < min(top+kernel.BlockSide, job.Height); y++ {
					for x := left; x < min(left+kernel.BlockSide, job.Width); x++ {
						z := int(coded[y*job.Width+x]) - int(lookup[y*stride+(x+1)*s.steps+c])
						tried, sum = append(tried, z), sum+z*z
					}
				}
				if sum < least {
					chosen, least, tried, kept = c, sum, kept, tried
				}
			}
			best, residuals = append(best, chosen), append(residuals, kept...)
		}
	}
	return best, residuals
}

func entropy(residuals []int) (bits float64) {
	var counts [511]float64
	for _, z := range residuals {
		counts[z+255]++
	}
	for _, count := range counts {
		if p := count / float64(len(residuals)); p > 0 {
			bits -= p * math.Log2(p)
		}
	}
	return bits
}

func probabilities(energies []int16) []float64 {
	p, least, total := make([]float64, len(energies)), slices.Min(energies), 0.0
	for c, energy := range energies {
		p[c] = math.Exp(float64(least-energy) / kernel.EnergyUnit)
		total += p[c]
	}
	for c := range p {
		p[c] /= total
	}
	return p
}

// setPrior fills a volume with the experiment's prior over each block's shifts.
func (e *Experiment) setPrior(volume []int16, s shifts) {
	depth := kernel.VolumeDepth(s.count())
	unlikely := int16(math.Log(3*float64(max(s.count()-1, 1))) * kernel.EnergyUnit) // zero has 0.75, and the others share 0.25
	for site := range len(volume) / depth {
		for c := range s.count() {
			if e.oracle != nil && c != e.oracle[site] {
				volume[site*depth+c] = kernel.Impossible
			} else if e.published && c != -s.least {
				volume[site*depth+c] = unlikely
			}
		}
	}
}

// watch adds the watched block's energies in a volume to the trace.
func (d *decoder) watch(volume engine.Addr) {
	e := d.experiment
	if at := e.watched; at.In(image.Rect(0, 0, d.Width, d.Height)) {
		energies := make([]int16, d.depth())
		site := at.Y/kernel.BlockSide*kernel.Blocks(d.Width) + at.X/kernel.BlockSide
		d.queue.Read(volume.Plus(2*site*d.depth()), engine.Bytes(energies))
		e.trace = append(e.trace, energies)
	}
}

// searchSteps finds the lowest of the paper's rates at which all codewords decode, by bisection.
func (d *decoder) searchSteps(w *wave, trials []*trial) error {
	e, c := d.experiment, &cohort{trials: trials}
	for failed, decoded := 0, PaperSteps+1; decoded-failed > 1; {
		step := (failed + decoded) / 2
		for _, t := range trials {
			t.family, t.rung = ladder.Published, (t.columns*step+PaperSteps-1)/PaperSteps
		}
		if e.trace = nil; e.oracle == nil {
			d.watch(d.settledAt)
		}
		if err := d.attempt(w, trials); err != nil {
			return err
		}
		if c.judge(d.job.Feed) {
			decoded, e.bestTrace = step, e.trace
		} else {
			failed = step
		}
	}
	c.restore()
	return nil
}

// count adds a decoded wave's sweeps to the tally.
func (e *Experiment) count(trials []*trial) {
	for _, t := range trials {
		if t.rung < t.columns {
			e.sweeps, e.propagated = e.sweeps+int(t.status[kernel.StatusSweeps]), e.propagated+1
		}
	}
}
