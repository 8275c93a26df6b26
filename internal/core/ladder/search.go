package ladder

import (
	"cmp"
	"math"

	"github.com/parallax/parallax/internal/core/kernel"
)

// A Search looks for the lowest rung at which one codeword decodes. Streams
// record its result, so it may change between releases.
type Search struct {
	// Family and Rung are the next attempt or, once Done, the result.
	Family, Rung int

	options       SearchOptions
	columns, top  int
	failed        int // the highest rung that failed, or −1
	best          int // the lowest rung that decoded, or top+1
	bestFamily    int
	step, retries int
	suitedTo      int // the rung for which Family was chosen
	descents      int // successes that have set the step
	rivals        int // twists that have been tried below the best rung
}

// SearchOptions say what asking for more syndrome words costs.
type SearchOptions struct {
	// Thrifty means that every word asked for is paid for, so the search only climbs.
	Thrifty bool
	// Series, unless it is zero, gives each attempt the family that suits its rung.
	Series Series
	// Missing is the number of the syndrome's last words that cannot be had.
	Missing int
	// Step is about how many words the first guess is off by. 0 means a 64th of it.
	Step int
}

// hasRivals reports whether a search spends many attempts on the last words.
func (o SearchOptions) hasRivals() bool { return o.Series == Best && !o.Thrifty }

// NewSearch starts at the rung that is expected to be needed.
func NewSearch(columns, family, expected int, o SearchOptions) Search {
	top := columns - o.Missing
	return Search{Family: family, Rung: min(max(expected, 0), top), options: o, columns: columns, top: top, failed: -1, best: top + 1, step: cmp.Or(o.Step, 1+expected/64), suitedTo: expected}
}

// FixedSearch makes one attempt at one rung.
func FixedSearch(columns, family, rung int) Search {
	s := NewSearch(columns, family, rung, SearchOptions{Missing: columns - rung})
	s.failed = rung - 1
	return s
}

// Need is Series.Need for the families of format 1.
// Their loss grows about as the root of the rate.
func Need(columns, entropy int) int {
	return entropy + isqrt(entropy*columns*kernel.Lanes)*3/64 + isqrt(16*entropy)
}

// isqrt is the same on every machine, since IEEE 754 rounds square roots correctly.
func isqrt(v int) int { return int(math.Sqrt(float64(v))) }

// StartSearch starts from an estimate of the bits needed, in the family of o.Series that suits it.
func StartSearch(columns, bits int, o SearchOptions) Search {
	rung := (bits + kernel.Lanes/2) / kernel.Lanes
	if !o.Series.IsWorthDecoding(columns, rung) && (!o.hasRivals() || rung >= columns) {
		// The saving would not be worth the time.
		return FixedSearch(columns, Regular, columns-o.Missing)
	}
	spread := isqrt(rung)
	if o.Series.First >= OriginalCount {
		spread = isqrt(rung * (columns - rung) / columns)
		o.Step = cmp.Or(o.Step, 1+spread/6)
	}
	if o.Thrifty { // it cannot come down, so it starts below the estimate
		rung -= spread * 3 / 4
	}
	return NewSearch(columns, o.Series.Suited(columns, rung), rung, o)
}

// Done reports whether the search has ended. If it failed, Rung is above all that can be had.
func (s *Search) Done() bool { return s.Rung == s.best }

// Bound returns the effort that the next attempt deserves. A search that is free to
// come down stops where a word fewer would not be worth the sweeps, or, if it has rivals, where the next is a better bet.
func (s *Search) Bound(most Effort) Effort {
	const rivalPatience = 20
	if s.options.hasRivals() {
		most.Patience = min(most.Patience, rivalPatience)
	} else if s.weighsSweeps() {
		most.Sweeps = min(most.Sweeps, int32(s.worthwhileSweeps()*9/8))
	}
	return most
}

// worthwhileSweeps is the number beyond which a word more costs less than the time.
// Only Best goes as far as its families were designed for: the others have to keep up with JPEG XL's decoder.
func (s *Search) worthwhileSweeps() int {
	sweeps := designs[s.Family].Sweeps
	switch s.options.Series {
	case Default:
		return max(sweeps*5/8, min(sweeps, 6))
	case Fast:
		return max(sweeps*3/4, min(sweeps, 6))
	}
	return sweeps
}

func (s *Search) weighsSweeps() bool {
	return !s.options.Thrifty && s.options.Series.First >= OriginalCount && s.Family >= OriginalCount
}

// RecordSweeps is Record for an attempt that took that many sweeps. They tell how
// far the rung can come down, which saves most of the attempts.
func (s *Search) RecordSweeps(decoded bool, sweeps int) {
	if !decoded || !s.weighsSweeps() || s.rivals > 0 {
		s.Record(decoded)
		return
	}
	// Sweeps go about inversely as the words in excess of the information.
	bits, worth := s.Rung*kernel.Lanes, s.worthwhileSweeps()
	excess := s.options.Series.Need(s.columns, bits) - bits
	spare := (excess*2*(worth-sweeps)/(worth+sweeps) + kernel.Lanes/2) / kernel.Lanes
	if spare <= 0 && !s.options.hasRivals() {
		s.failed = s.Rung - 1
	}
	s.step, s.retries, s.descents = max(spare, 1+s.descents/2), 0, s.descents+1
	s.Record(true)
}

// Record takes the outcome of the attempt and chooses the next one.
func (s *Search) Record(decoded bool) {
	if decoded {
		s.best, s.bestFamily = s.Rung, s.Family
		s.failed = min(s.failed, s.best-1)
	} else {
		s.failed = s.Rung
	}
	switch {
	case s.best-s.failed <= 1 && s.tryRival():
		return
	case s.best-s.failed <= 1 || decoded && s.options.Thrifty:
		s.Family, s.Rung = s.bestFamily, s.best
		return
	case s.best > s.top:
		s.Rung = min(s.failed+s.stride(), s.top)
	case s.failed < 0:
		s.Rung = max(s.best-s.stride(), 0)
	default:
		s.Rung = (s.failed + s.best + 1) / 2
	}
	// A change of family wastes the words held. But a family that has failed far
	// above its rate often fails right up to the top, which wastes more.
	outgrown := s.Rung > s.suitedTo*13/8+4 && s.Rung < s.columns/2
	if s.options.Series != (Series{}) && (outgrown || !s.options.Thrifty) {
		s.Family, s.suitedTo = s.options.Series.Suited(s.columns, s.Rung), s.Rung
	}
}

// mostRivals is 0 but for Best. Codes differ in luck by a word or two at any length, so short ones, which are quick to try, get the most.
func (s *Search) mostRivals() int {
	if !s.options.hasRivals() {
		return 0
	}
	return min(48+4000/s.columns, 128)
}

// tryRival sets the next twist on the rung below the best so far.
func (s *Search) tryRival() bool {
	if s.rivals == s.mostRivals() || s.best < 2 || s.best > s.top {
		return false
	}
	s.Rung, s.rivals = s.best-1, s.rivals+1
	s.Family = Twisted(s.options.Series.Suited(s.columns, s.Rung), s.rivals)
	return true
}

// stride grows once the first guess has proved poor, and gently if overshooting is paid for.
func (s *Search) stride() int {
	switch s.retries++; {
	case !s.options.Thrifty && s.retries > 1:
		s.step *= 2
	case s.retries > 6:
		s.step += max(s.step/2, 1)
	}
	return s.step
}
