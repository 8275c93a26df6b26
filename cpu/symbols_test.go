package cpu_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/testaid/enginetest"
)

// A workbench places a test's arrays in device memory, and runs one job on them.
type workbench struct {
	engine.Layout
	arrays map[engine.Addr][]byte
}

func place[T engine.Element](w *workbench, values []T) engine.Addr {
	at := w.Alloc(len(engine.Bytes(values)))
	if w.arrays == nil {
		w.arrays = map[engine.Addr][]byte{}
	}
	w.arrays[at] = engine.Bytes(values)
	return at
}

// run leaves the job's results in the arrays.
func (w *workbench) run(t *testing.T, e engine.Engine, job engine.Job) {
	t.Helper()
	if err := e.Run(t.Context(), w.Size(), func(q engine.Queue) error {
		for at, data := range w.arrays {
			q.Write(at, data)
		}
		q.Launch(job)
		for at, data := range w.arrays {
			q.Read(at, data)
		}
		return q.Wait()
	}); err != nil {
		t.Fatalf("%+v: %v", job, err)
	}
}

// draw returns n values from low to high, of which a quarter are at those ends.
func draw[T engine.Element](r *rand.Rand, n, low, high int) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = T([]int{low, high, low + r.IntN(high-low+1)}[min(r.IntN(8), 2)])
	}
	return values
}

// bitProbability is the paper's α: the probability of a bit's value under a belief.
func bitProbability(belief int8, value int) float64 {
	return 1 / (1 + math.Exp(float64(2*value-1)*float64(belief)/kernel.BeliefUnit))
}

func laplacian(distance, slope, weight int) float64 {
	return math.Exp(-(math.Abs(float64(distance))*float64(slope)/(1<<kernel.SlopeShift) + float64(weight)) / kernel.EnergyUnit)
}

// A deviation collects differences from the equations, in nats.
type deviation struct{ squares, worst, count float64 }

func (d *deviation) add(nats float64) {
	d.squares, d.worst, d.count = d.squares+nats*nats, max(d.worst, math.Abs(nats)), d.count+1
}

func (d *deviation) require(t *testing.T, rms, worst float64) {
	t.Helper()
	got := math.Sqrt(d.squares / d.count)
	if t.Logf("%.3f nats rms, %.3f at worst", got, d.worst); !(got <= rms && d.worst <= worst) {
		t.Errorf("want at most %v and %v", rms, worst)
	}
}

type symbolsCase struct {
	workbench
	job                        kernel.Symbols
	mixtures                   []int16
	prior, posterior, evidence []int8
}

func newSymbolsCase(r *rand.Rand, planes, mostBelief, mostSlope int) *symbolsCase {
	groups, components := 1+r.IntN(3), 1+r.IntN(4)
	c := &symbolsCase{
		prior:     draw[int8](r, groups*planes*kernel.Lanes, -mostBelief/3, mostBelief/3),
		posterior: draw[int8](r, groups*planes*kernel.Lanes, -mostBelief-1, mostBelief),
		evidence:  make([]int8, groups*kernel.EvidenceBytes),
	}
	for range groups * components {
		c.mixtures = append(c.mixtures, draw[int16](r, kernel.Lanes, 0, 1<<planes-1)...)
		c.mixtures = append(c.mixtures, draw[int16](r, kernel.Lanes, 1, mostSlope)...)
		c.mixtures = append(c.mixtures, draw[int16](r, kernel.Lanes, 0, kernel.MaxWeight*mostBelief/127)...)
	}
	w := &c.workbench
	c.job = kernel.Symbols{
		Mixtures: place(w, c.mixtures), Components: int32(components), SlotGroups: int32(groups), Planes: int32(planes),
		Prior: place(w, c.prior), Posterior: place(w, c.posterior), Evidence: place(w, c.evidence), Status: place(w, make([]uint32, kernel.StatusWords)),
	}
	return c
}

// priorOf is the paper's β, from a sum over every symbol.
func (c *symbolsCase) priorOf(group, plane, lane int) float64 {
	var sums [2]float64
	for w := range 1 << c.job.Planes {
		psi := 0.0
		for k := range int(c.job.Components) {
			m := c.mixtures[(group*int(c.job.Components)+k)*3*kernel.Lanes+lane:]
			psi += laplacian(w-int(m[0]), int(m[kernel.Lanes]), int(m[2*kernel.Lanes]))
		}
		for p := range int(c.job.Planes) {
			if p != plane {
				psi *= bitProbability(c.evidence[group*kernel.EvidenceBytes+p*kernel.Lanes+lane], w>>p&1)
			}
		}
		sums[w>>plane&1] += psi
	}
	const limit = float64(kernel.MaxSymbolPrior) / kernel.BeliefUnit
	return min(max(math.Log(sums[0]/sums[1]), -limit), limit)
}

func TestSymbolsFollowTheEquations(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var d deviation
	for _, planes := range []int{1, 2, 5, 8, 8, 8} {
		c := newSymbolsCase(r, planes, 24, 1500)
		c.run(t, cpu.New(cpu.Options{Tier: cpu.Plain}), &c.job)
		for i, prior := range c.prior {
			column := i / kernel.Lanes
			d.add(float64(prior)/kernel.BeliefUnit - c.priorOf(column/planes, column%planes, i%kernel.Lanes))
		}
	}
	d.require(t, 0.06, 0.3)
}

type likelihoodsCase struct {
	workbench
	job       kernel.Likelihoods
	out       []int16
	reference []uint16
	slots     []uint32
	evidence  []int8
}

func newLikelihoodsCase(r *rand.Rand, width, height, planes, mostBelief, mostBase int) *likelihoodsCase {
	depth, steps, low := kernel.DepthStep*(1+r.IntN(5)), 1<<r.IntN(3), r.IntN(9)
	stride, cells := (width+1)*steps+depth, kernel.Blocks(width)*kernel.Blocks(height)*depth
	c := &likelihoodsCase{
		out: make([]int16, cells), reference: draw[uint16](r, (height*stride+depth+1)&^1, 0, 1<<(planes+low)-1),
		evidence: draw[int8](r, (width*height/kernel.Lanes+1)*kernel.EvidenceBytes, -mostBelief-1, mostBelief),
	}
	for _, slot := range r.Perm(width * height) {
		c.slots = append(c.slots, uint32(slot))
	}
	w := &c.workbench
	c.job = kernel.Likelihoods{
		Base: place(w, draw[int16](r, cells, 0, mostBase)), Out: place(w, c.out), Width: int32(width), Height: int32(height), Depth: int32(depth),
		Reference: place(w, c.reference), Stride: int32(stride), Steps: int32(steps), Low: int32(low), Planes: int32(planes),
		Slots: place(w, c.slots), End: int32(width * height), Evidence: place(w, c.evidence),
		Slope: 32 * (4 + r.Int32N(60)), Outlier: 7 * kernel.EnergyUnit,
	}
	return c
}

func TestLikelihoodsFollowTheEquations(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	var d deviation
	for trial := range 64 {
		// With one pixel, the block's energy is the pixel's.
		c := newLikelihoodsCase(r, 1, 1, 8-trial%8/6*3, 24, 0)
		c.job.Known = int32(trial % 2)
		c.run(t, cpu.New(cpu.Options{Tier: cpu.Plain}), &c.job)
		for candidate, energy := range c.out {
			y, sum := int(c.reference[int(c.job.Steps)+candidate]>>c.job.Low), laplacian(0, 0, int(c.job.Outlier))
			for w := range 1 << c.job.Planes {
				alpha := 1.0
				for p := range int(c.job.Planes) {
					alpha *= bitProbability(c.evidence[p*kernel.Lanes], w>>p&1)
				}
				sum += float64(1-c.job.Known) * alpha * laplacian(w-y, int(c.job.Slope), 0)
			}
			sum += float64(c.job.Known) * laplacian(int(uint8(c.evidence[0]))-y, int(c.job.Slope), 0)
			d.add(float64(energy)/kernel.EnergyUnit + math.Log(sum))
		}
	}
	d.require(t, 0.06, 0.3)
}

func TestJointKernelsAgreeAtTheExtremes(t *testing.T) {
	enginetest.Mirrored(t, func(t *testing.T, e engine.Engine) {
		r := rand.New(rand.NewPCG(3, 3))
		for trial := range 32 {
			planes := 1 + trial%kernel.MaxPlanes
			s := newSymbolsCase(r, planes, 127, kernel.MaxSlope/2)
			s.job.Fresh = int32(trial / 8 % 2)
			s.arrays[s.job.Status][kernel.StatusOutcome] = byte(trial % 5 / 4 * kernel.Converged)
			s.run(t, e, &s.job)

			l := newLikelihoodsCase(r, 1+r.IntN(20), 1+r.IntN(20), planes, 127, kernel.Impossible)
			l.job.Known, l.job.First = int32(trial/8%2), r.Int32N(l.job.End)
			l.job.Slope, l.job.Outlier = 1+r.Int32N(kernel.MaxLikelihoodSlope), r.Int32N(kernel.MaxWeight)
			l.run(t, e, &l.job)

			blendShortlisted(t, e, r, l)
		}
	})
}

// blendShortlisted takes a case's likelihoods through the other two kernels.
func blendShortlisted(t *testing.T, e engine.Engine, r *rand.Rand, l *likelihoodsCase) {
	w, from := &l.workbench, &l.job
	count, groups := 1+r.IntN(kernel.MaxChoices), len(l.slots)/kernel.Lanes+1
	shortlist := kernel.Shortlist{
		Posterior: from.Out, Settled: from.Base, Choices: place(w, make([]uint32, from.Groups()*(count+1))),
		Sites: int32(from.Groups()), Depth: from.Depth, Count: int32(count), Apart: r.Int32N(4),
	}
	w.run(t, e, &shortlist)

	pixels := l.slots
	for len(pixels) < groups*kernel.Lanes {
		pixels = append(pixels, kernel.NoPixel)
	}
	var noise []uint16
	for range kernel.NoiseClasses * kernel.NoiseTerms {
		noise = append(noise, uint16(r.IntN(1<<14)), uint16(r.IntN(kernel.MaxWeight)))
	}
	components, reach := kernel.NoiseTerms+r.IntN(count), 1<<r.IntN(28)
	w.run(t, e, &kernel.Blend{
		Pixels: place(w, pixels), Hints: place(w, draw[int32](r, len(pixels), -reach, reach)),
		SlotGroups: int32(groups), Width: from.Width, Height: from.Height,
		Reference: from.Reference, Stride: from.Stride, Steps: from.Steps, Excess: from.Low, Low: from.Low, Planes: from.Planes,
		Choices: shortlist.Choices, Count: shortlist.Count, MisfitGain: r.Int32N(65), Noise: place(w, noise),
		Mixtures: w.Alloc(groups * components * kernel.ComponentBytes), Components: int32(components), Guesses: w.Alloc(4 * len(pixels)),
	})
}
