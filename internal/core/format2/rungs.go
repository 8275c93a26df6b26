package format2

import (
	"math/bits"

	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/internal/core/stream"
)

// The rung table has every rung, as a distance from its forecast, and then the families.

const (
	variantSize = 2
	// spreads is the number of ways in which a rung's code can grow with its forecast.
	spreads    = 4
	familySize = 8
	// twistLow is the number of low bits in a twist's code.
	twistLow = 2
)

// How families are named.
const (
	allSuited = iota
	suitedFirst
	likeFirst
	allTwisted
	namings
)

// An entry is a codeword's place in the table.
type entry struct {
	index, columns int
	// like is an earlier codeword of about the same rate, or −1.
	like, likeColumns int
}

// eachEntry goes through the codewords for as long as visit returns true, and reports whether it always did.
func eachEntry(s *stream.Stream, visit func(entry) bool) bool {
	for _, t := range s.Tiles {
		for i, c := range t.Codewords {
			e := entry{index: t.First + i, columns: c.Columns, like: -1}
			if back := max(c.Like, 1); back <= i {
				e.like, e.likeColumns = e.index-back, t.Codewords[i-back].Columns
			}
			if !visit(e) {
				return false
			}
		}
	}
	return true
}

// forecast returns the rung that is expected, and the number of low bits in the code of the distance from it.
func (e entry) forecast(s *stream.Stream, spread int) (rung, low int) {
	if e.like < 0 {
		return e.columns, 0
	}
	rung = (len(s.Rungs[e.like].Syndromes)*e.columns + e.likeColumns/2) / e.likeColumns
	return rung, bits.Len(uint(min(rung, e.columns-rung))) * (spread + 1) / (spreads + 1)
}

// distance numbers the rungs from 0 to columns by how far they are from the forecast, the lower first.
func distance(rung, forecast, columns int) int {
	switch far, room := max(rung-forecast, forecast-rung), min(forecast, columns-forecast); {
	case far > room:
		return room + far
	case rung < forecast:
		return 2*far - 1
	default:
		return 2 * far
	}
}

// rungAt is the inverse of distance.
func rungAt(distance, forecast, columns int) int {
	switch room := min(forecast, columns-forecast); {
	case distance > 2*room && room == forecast:
		return distance
	case distance > 2*room:
		return columns - distance
	case distance%2 == 1:
		return forecast - (distance+1)/2
	default:
		return forecast + distance/2
	}
}

// candidates lists the families that cost less to name than others. It has none for a rung that implies its family.
func (e entry) candidates(s *stream.Stream, naming int) (families [2]int, n int) {
	rung := len(s.Rungs[e.index].Syndromes)
	if rung == 0 || rung == e.columns {
		return families, 0
	}
	suited, like := s.Coder.Series(s.Effort).Suited(e.columns, rung), ladder.Regular
	if e.like >= 0 {
		like = s.Rungs[e.like].Family
	}
	switch {
	case naming == allSuited || naming == allTwisted || like == suited || like == ladder.Regular:
		return [2]int{suited}, 1
	case naming == likeFirst:
		return [2]int{like, suited}, 2
	default:
		return [2]int{suited, like}, 2
	}
}

func appendRungs(b []byte, s *stream.Stream) []byte {
	w := stream.BitWriter{Bytes: b}
	w.Shortest(variantSize, spreads, func(w *stream.BitWriter, spread int) bool {
		return eachEntry(s, func(e entry) bool {
			forecast, low := e.forecast(s, spread)
			w.Golomb(distance(len(s.Rungs[e.index].Syndromes), forecast, e.columns), low)
			return true
		})
	})
	w.Shortest(variantSize, namings, func(w *stream.BitWriter, naming int) bool {
		return eachEntry(s, func(e entry) bool {
			candidates, n := e.candidates(s, naming)
			return n == 0 || writeFamily(w, s.Rungs[e.index].Family, candidates[:n], naming)
		})
	})
	return w.Bytes
}

// writeFamily reports whether the naming can name the family.
func writeFamily(w *stream.BitWriter, number int, candidates []int, naming int) bool {
	family, twist := ladder.Untwist(number)
	switch naming {
	case allSuited:
		return number == candidates[0]
	case allTwisted:
		w.Golomb(twist, twistLow)
		return family == candidates[0]
	}
	for _, candidate := range candidates {
		if w.Bits(flag(candidate == number, 1), 1); candidate == number {
			return true
		}
	}
	w.Bits(family, familySize)
	return twist == 0
}

var errNoCode = stream.Damaged("it names a code that does not exist")

func readRungs(r *stream.Reader, s *stream.Stream) {
	spread := r.Bits(variantSize)
	eachEntry(s, func(e entry) bool {
		forecast, low := e.forecast(s, spread)
		if distance := r.Golomb(low, e.columns); distance <= e.columns {
			s.SetRung(e.index, ladder.Regular, rungAt(distance, forecast, e.columns))
		} else {
			r.Fail(errNoCode)
		}
		return r.Err() == nil
	})
	naming := r.Bits(variantSize)
	eachEntry(s, func(e entry) bool {
		if candidates, n := e.candidates(s, naming); n > 0 {
			s.Rungs[e.index].Family = readFamily(r, s, candidates[:n], naming)
		}
		return r.Err() == nil
	})
	r.Align()
}

func readFamily(r *stream.Reader, s *stream.Stream, candidates []int, naming int) int {
	if naming == allTwisted {
		twist := r.Golomb(twistLow, ladder.MaxTwist)
		if twist > ladder.MaxTwist || twist > 0 && candidates[0] < ladder.OriginalCount {
			r.Fail(errNoCode)
		}
		return ladder.Twisted(candidates[0], twist)
	}
	for _, family := range candidates {
		if naming == allSuited || r.Bits(1) == 1 {
			return family
		}
	}
	family := r.Bits(familySize)
	if !decodable(s, family) {
		r.Fail(errNoCode)
	}
	return family
}

// decodable reports whether the stream's scheme has the propagation that a family needs.
func decodable(s *stream.Stream, family int) bool {
	return (family < ladder.OriginalCount) == (s.Coder.Series(s.Effort).First < ladder.OriginalCount)
}
