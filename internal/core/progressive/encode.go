package progressive

import (
	"slices"
	"sync"

	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/scheme"
)

// Encode implements scheme.Scheme.
func (Scheme) Encode(shape scheme.Shape, planes []scheme.Plane, emit func(word []uint64)) {
	splitter := splitters.Get().(*Splitter)
	defer splitters.Put(splitter)
	splitter.fetched = planes[0].Fetch(shape.Width, shape.Height)
	for s := range NewPyramid(shape).steps(shape.Depths) {
		for words := splitter.Split(&planes[s.Channel], &s); len(words) > 0; words = words[s.Pass.Columns:] {
			emit(words[:s.Pass.Columns])
		}
	}
}

var splitters = sync.Pool{New: func() any { return new(Splitter) }}

// A Splitter forms codewords, a chunk of words at a time.
type Splitter struct {
	words   []uint64
	fetched byte // keeps Fetch from being optimised away
	// stage has the low and the high bytes of a chunk's samples, a row for each lane.
	stage  [2][kernel.Lanes*chunkWords + scheme.BitplaneSlack]byte
	planes [8][chunkWords]uint64
}

// chunkWords is an odd number of cache lines, so that the lanes' rows do not share sets.
const chunkWords = 7 * 64

// Split returns a step's codewords, one after another. They last until the next call.
func (s *Splitter) Split(plane *scheme.Plane, step *Step) []uint64 {
	p, total := step.Pass, step.Pass.Words()
	s.words = slices.Grow(s.words[:0], step.Depth*total)[:step.Depth*total]
	var planes [8][]uint64
	for i := range planes {
		planes[i] = s.planes[i][:]
	}
	for first := 0; first < total; first += chunkWords {
		count := min(chunkWords, total-first)
		s.gather(plane, step, first, count)
		for bit := range step.Depth {
			if bit%8 == 0 {
				scheme.SplitBitplanes(&planes, s.stage[bit/8][:], count)
			}
			// Every Codewords-th word of the chunk belongs to one codeword.
			for i := range min(int(p.Codewords), count) {
				pickWords(s.words[bit*total+p.Slot(first+i):], planes[bit%8][i:count], int(p.Codewords))
			}
		}
	}
	return s.words
}

//go:noinline
func pickWords(to, from []uint64, step int) {
	if step == 1 {
		copy(to, from)
		return
	}
	for n, i := 0, uint(0); i < uint(len(from)) && n < len(to); n, i = n+1, i+uint(step) {
		to[n] = from[i]
	}
}

func (s *Splitter) gather(plane *scheme.Plane, step *Step, first, count int) {
	left, top, apart := step.pixels()
	for lane, r := range step.Pass.Runs(first, count) {
		at := lane*count + r.Word
		low, high := s.stage[0][at:][:r.Length], s.stage[1][at:][:r.Length]
		switch {
		case r.Y < 0:
			clear(low)
			clear(high)
		case step.Depth > 8:
			plane.Gather(low, high, left+r.X*apart, top+r.Y*apart, apart)
		default:
			plane.Gather(low, nil, left+r.X*apart, top+r.Y*apart, apart)
		}
	}
}
