package joint

import (
	"context"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/internal/core/scheme"
)

// A System is one of the paper's three decoders.
type System uint8

const (
	// Learning estimates the disparity as it decodes.
	Learning System = iota
	// Oracle is told each block's least-squares shift.
	Oracle
	// NoCompensation takes every shift to be zero.
	NoCompensation
)

// PaperSteps is the number of rates in the paper's code.
const PaperSteps = 66

// An Experiment is a variant of the decoder. Some need the coded view itself, so none makes a stream.
type Experiment struct {
	System System
	// Paper selects the published settings: one wave, whole shifts with a prior
	// of 0.75 on zero, Laplacian noise of known variance, the regular code in
	// PaperSteps steps, and 150 iterations.
	Paper bool
	// IndependentBlocks turns off the diffusion between blocks, as Paper also does.
	IndependentBlocks bool
	// Watch is a pixel whose block fills Outcome.Trace, with Paper and Learning.
	Watch image.Point
}

// An Outcome is what an Experiment measured.
type Outcome struct {
	// Rate is the syndrome bits a pixel, with no headers or checksums.
	Rate float64
	// Bound is the entropy of the oracle's residual, in bits a pixel.
	Bound float64
	// Sweeps is the mean number over the codewords that needed any.
	Sweeps float64
	// OracleShifts holds each 8×8 block's least-squares shift, row by row.
	OracleShifts []int
	// Trace holds the probabilities of the watched block's shifts, from the least, at each iteration.
	Trace [][]float64
}

// experiment is an Experiment under way.
type experiment struct {
	Experiment
	oracle []int // each block's candidate, unless the system learns
	noise  noise
	// trace holds the watched block's energies in the latest attempt, and bestTrace in the best.
	trace, bestTrace   [][]int16
	sweeps, propagated int
}

func (s *settings) asPublished() bool { return s.experiment != nil && s.experiment.Paper }

// Measure runs an experiment on a tile of one 8-bit channel, whose samples are coded.
// The job needs a Range. Its feed comes from connect, given the tile's codewords.
func Measure(ctx context.Context, job *scheme.Job, coded []byte, e Experiment, connect func(words [][]uint64) *scheme.Feed) (*Outcome, error) {
	whole, err := newShifts(*job.Range, job.Width, 0)
	if err != nil {
		return nil, err
	}
	if e.System > NoCompensation {
		return nil, fmt.Errorf("there is no system %d", e.System)
	}
	if e.Paper && (whole.least > 0 || whole.most < 0) {
		return nil, fmt.Errorf("the paper's prior needs a range that includes 0, not %d:%d", job.Range.Min, job.Range.Max)
	}
	oracle, residuals := matchBlocks(job, coded, whole)
	outcome := &Outcome{Bound: entropy(residuals)}
	for _, c := range oracle {
		outcome.OracleShifts = append(outcome.OracleShifts, whole.least+c)
	}

	s := streams
	s.experiment, s.diffuses = &experiment{Experiment: e}, !e.IndependentBlocks
	if e.System == NoCompensation {
		job.Range = &scheme.Range{}
		_, residuals = matchBlocks(job, coded, shifts{steps: 1})
	}
	if e.Paper {
		s.usePaper(residuals, whole.count())
	}
	if e.System == Oracle {
		candidates, _ := newShifts(*job.Range, job.Width, s.finestCandidates) // the range passed above
		s.experiment.oracle, _ = matchBlocks(job, coded, candidates)
	}
	if e.System != Learning {
		s.learningWaves, s.choices = 0, 1
	}

	var words [][]uint64
	newLayout(job.Shape, s.waveEnds).encode([]scheme.Plane{{Pix: coded, PixelBytes: 1, RowBytes: job.Width}},
		func(word []uint64) { words = append(words, slices.Clone(word)) })
	job.Feed = connect(words)
	if _, err := decode(ctx, job, &s); err != nil {
		return nil, err
	}
	for _, rung := range job.Feed.Rungs {
		outcome.Rate += float64(len(rung.Syndromes)*kernel.Lanes) / float64(len(coded))
	}
	outcome.Sweeps = float64(s.experiment.sweeps) / float64(max(s.experiment.propagated, 1))
	for _, energies := range s.experiment.bestTrace {
		outcome.Trace = append(outcome.Trace, probabilities(energies[:whole.count()]))
	}
	return outcome, nil
}

// usePaper switches to the published settings, with the Laplacian that fits the residuals best.
func (s *settings) usePaper(residuals []int, shiftCount int) {
	mean := 0.0
	for _, z := range residuals {
		mean += math.Abs(float64(z)) / float64(len(residuals))
	}
	slope := int(min(math.Asinh(1/mean), 8) * (kernel.EnergyUnit << kernel.SlopeShift))
	for class := range s.experiment.noise {
		s.experiment.noise[class] = mixture{{slope: slope}, {slope: slope, weight: kernel.MaxWeight}}
	}
	*s = settings{
		waveEnds: []int{64}, learningWaves: 1, iterations: 150, rounds: 1, sweeps: 1,
		slope: int32(slope), outlier: kernel.MaxWeight, choices: int32(min(shiftCount, kernel.MaxChoices)), experiment: s.experiment,
	}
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
func (e *experiment) setPrior(volume []int16, s shifts) {
	depth := kernel.VolumeDepth(s.count())
	unlikely := int16(math.Log(3*float64(max(s.count()-1, 1))) * kernel.EnergyUnit) // zero has 0.75, and the others share 0.25
	for site := range len(volume) / depth {
		for c := range s.count() {
			if e.oracle != nil && c != e.oracle[site] {
				volume[site*depth+c] = kernel.Impossible
			} else if e.Paper && c != -s.least {
				volume[site*depth+c] = unlikely
			}
		}
	}
}

// watch adds the watched block's energies in a volume to the trace.
func (d *decoder) watch(volume engine.Addr) {
	e := d.experiment
	if at := e.Watch; at.In(image.Rect(0, 0, d.Width, d.Height)) {
		energies := make([]int16, d.depth())
		site := at.Y/kernel.BlockSide*kernel.Blocks(d.Width) + at.X/kernel.BlockSide
		d.queue.Read(volume.Plus(2*site*d.depth()), engine.Bytes(energies))
		e.trace = append(e.trace, energies)
	}
}

// searchSteps finds the lowest of the paper's rates at which all codewords decode, by bisection.
func (d *decoder) searchSteps(w *wave, trials []*trial) error {
	e, g := d.experiment, &cohort{trials: trials}
	for failed, decoded := 0, PaperSteps+1; decoded-failed > 1; {
		step := (failed + decoded) / 2
		for _, t := range trials {
			t.family, t.rung = ladder.Published, (t.columns*step+PaperSteps-1)/PaperSteps
		}
		if e.trace = nil; e.System == Learning {
			d.watch(d.settledAt)
		}
		if err := d.attempt(w, trials); err != nil {
			return err
		}
		if g.judge(d.job.Feed) {
			decoded, e.bestTrace = step, e.trace
		} else {
			failed = step
		}
	}
	g.restore()
	return nil
}

// count adds a decoded wave's sweeps to the tally.
func (e *experiment) count(trials []*trial) {
	for _, t := range trials {
		if t.rung < t.columns {
			e.sweeps, e.propagated = e.sweeps+int(t.status[kernel.StatusSweeps]), e.propagated+1
		}
	}
}
