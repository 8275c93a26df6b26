package search

import (
	"math"
	"slices"
	"sync"

	"github.com/parallax/parallax/internal/core/scheme"
)

// A History holds what one tile of a camera's frames has needed lately. It is safe for concurrent use.
type History struct {
	mu   sync.Mutex
	last *record
}

// A record is never changed, so frames in flight may share it.
type record struct {
	depths []int
	// needs has the words of each codeword, and misses how far its priors' entropy fell short of them.
	needs, misses []float64
	// scatter is, for each part, the variance of forecasts for each unit of play.
	scatter [parts]float64
}

// A tile is asked for in two parts. The coarse one tells how this frame differs from the last.
const (
	coarse = iota
	fine
	parts
)

func (h *History) recall(depths []int) *record {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.last == nil || !slices.Equal(h.last.depths, depths) {
		return nil
	}
	return h.last
}

func (h *History) keep(r *record) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.last = r
}

// An estimate is the words that a codeword will need, and their standard deviation.
type estimate struct{ words, deviation float64 }

// play is how far a need moves when a scene gets harder: not at all at either end of the rates.
func play(words float64, columns int) float64 { return max(words*(1-words/float64(columns)), 0) }

// luck is the variance, in words, between the information in a codeword and the rung at which it decodes.
func luck(words float64, columns int) float64 {
	return min(0.5, 0.05+words/2) + play(words, columns)/40
}

// margin returns how many deviations to ask for beyond an estimate, if a further round trip is worth
// that many words. The expected waste and price are least where Φ(z)/φ(z) = price/deviation.
func (e estimate) margin(price float64) float64 {
	low, high := -1.5, 3.0
	for range 8 {
		z := (low + high) / 2
		if math.Erfc(-z/math.Sqrt2)*math.Sqrt(math.Pi/2)*math.Exp(z*z/2) < price/e.deviation {
			low = z
		} else {
			high = z
		}
	}
	return low
}

// A drift sums how recent codewords differed from the last frame's, and their play.
type drift struct{ change, play float64 }

// A line is the codewords of one bitplane of one channel, through all passes.
type line struct {
	drift
	// rate is the latest codeword's need over its length, and miss that of its entropy over its play.
	rate  float64
	miss  drift
	begun bool
}

// A forecaster estimates what a tile's codewords need, from the last frame and from those decoded so far.
type forecaster struct {
	codewords []scheme.Codeword
	// lines has each codeword's. firstFine is where the fine part starts.
	lines     []*line
	firstFine int
	overall   drift

	before *record
	now    record
	// foretold has each codeword's first forecast, if any.
	foretold []estimate
	errors   [parts]drift
	// surprises counts the planes that needed far more than was foretold.
	surprises int
}

func newForecaster(codewords []scheme.Codeword, depths []int, before *record) *forecaster {
	n := len(codewords)
	f := &forecaster{codewords: codewords, lines: make([]*line, n), before: before, foretold: make([]estimate, n)}
	f.now = record{depths: slices.Clone(depths), needs: make([]float64, n), misses: make([]float64, n)}
	total, passed := f.columns(), 0
	for i, c := range codewords {
		if f.lines[i] = new(line); c.Like > 0 {
			f.lines[i] = f.lines[i-c.Like]
		}
		if c.Samples > 0 && passed < total/3 { // the finest level has three quarters of the samples
			f.firstFine = i
		}
		passed += c.Columns
	}
	return f
}

func (f *forecaster) columns() (total int) {
	for _, c := range f.codewords {
		total += c.Columns
	}
	return total
}

func (f *forecaster) part(codeword int) int {
	if codeword < f.firstFine {
		return coarse
	}
	return fine
}

// horizon is the end of the codewords that can be foretold while that one is being decoded.
func (f *forecaster) horizon(codeword int) int {
	switch {
	case f.before == nil: // only the pass before is a guide
		for codeword++; codeword < len(f.codewords) && f.codewords[codeword].Samples == 0; {
			codeword++
		}
		return codeword
	case codeword < f.firstFine:
		return f.firstFine
	}
	return len(f.codewords)
}

// foretell estimates a codeword whose priors are not known yet.
func (f *forecaster) foretell(codeword int) estimate {
	const (
		// Other bitplanes count for that share of a line's own, and the last frame for that much play.
		othersShare, trust = 0.15, 20
		// passScatter is the deviation between passes, for each unit of play.
		passScatter = 0.2
	)
	l, columns := f.lines[codeword], f.codewords[codeword].Columns
	if f.before == nil {
		if !l.begun {
			return estimate{float64(columns) / 2, float64(columns) / 3}
		}
		words := l.rate * float64(columns)
		return estimate{words, passScatter*play(words, columns) + math.Sqrt(3*luck(words, columns))}
	}
	words := f.before.needs[codeword]
	words += play(words, columns) * (l.change + othersShare*f.overall.change) / (l.play + othersShare*f.overall.play + trust)
	words = min(max(words, 0), float64(columns))
	return estimate{words, math.Sqrt(luck(words, columns) + f.before.scatter[f.part(codeword)]*play(words, columns))}
}

// weigh estimates a codeword from the words that the entropy of its priors comes to.
func (f *forecaster) weigh(codeword int, expected float64) estimate {
	const trust, samplingScatter = 10, 0.04
	l, columns := f.lines[codeword], f.codewords[codeword].Columns
	miss := play(expected, columns) * l.miss.change / (l.miss.play + trust)
	if f.before != nil {
		miss = (miss + f.before.misses[codeword]) / 2
	}
	words := min(max(expected+miss, 0), float64(columns))
	return estimate{words, math.Sqrt(luck(words, columns) + samplingScatter*play(words, columns))}
}

// learn takes what some codewords of a plane were expected to need and did need.
func (f *forecaster) learn(codewords []int, expected, needed []float64) {
	// The share of a sum that outlasts a pass, a plane and a frame.
	const lineMemory, overallMemory, frameMemory = 0.5, 0.92, 0.4
	first := codewords[0]
	l, columns, count := f.lines[first], f.codewords[first].Columns, float64(len(needed))
	var need, miss float64
	for i, words := range needed {
		need, miss = need+words/count, miss+(words-expected[i])/count
		if e := f.foretold[codewords[i]]; e.deviation > 0 {
			f.errors[f.part(first)].add(1, (words-e.words)*(words-e.words), play(e.words, columns))
		}
	}
	// After a cut to another scene, the frame's own passes are the better guide.
	const surprise, mostSurprises = 5, 3
	if e := f.foretold[first]; e.deviation > 0 && need > e.words+surprise*e.deviation {
		if f.surprises++; f.surprises == mostSurprises {
			f.before = nil
		}
	}
	l.rate, l.begun = need/float64(columns), true
	l.miss.add(lineMemory, count*miss, count*play(need, columns))
	if b := f.before; b != nil {
		change, scale := count*(need-b.needs[first]), count*play((need+b.needs[first])/2, columns)
		l.add(lineMemory, change, scale)
		f.overall.add(overallMemory, change, scale)
		// Smoothing removes the chance in one frame's bits, and must not hide a real change.
		if old := b.needs[first]; math.Abs(need-old) < 2*math.Sqrt(luck(need, columns)) {
			need += frameMemory * (old - need)
		}
		miss += frameMemory * (b.misses[first] - miss)
	}
	for _, codeword := range codewords {
		f.now.needs[codeword], f.now.misses[codeword] = need, miss
	}
}

func (d *drift) add(memory, change, play float64) {
	*d = drift{memory*d.change + change, memory*d.play + play}
}

// finish returns the record for later frames.
func (f *forecaster) finish() *record {
	// One frame, such as the first of a new scene, may raise the scatter only so far.
	const firstScatter, mostRise, memory = 0.25, 3, 0.75
	r := f.now
	for part, e := range f.errors {
		if r.scatter[part] = firstScatter; f.before != nil {
			old := f.before.scatter[part]
			r.scatter[part] = memory*old + (1-memory)*min((e.change+old)/(e.play+1), mostRise*old+0.05)
		}
	}
	return &r
}
