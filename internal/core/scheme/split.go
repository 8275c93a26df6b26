package scheme

import "sync"

// A splitter is the encoder's loops for one instruction set. Each does what it can in whole vectors, and says how much that was.
type splitter struct {
	width                int // bytes, or 0 if there is none
	splitColumns         func(planes *[8]*uint64, first int, samples *byte, columns int, scratch *byte)
	pickEven, pickFourth func(to, from *byte, last int)
}

var simd splitter

type splitScratch struct {
	bytes  [64 * 32]byte
	planes [8]*uint64
}

var splitScratches = sync.Pool{New: func() any { return new(splitScratch) }}

func (s *splitter) split(planes *[8][]uint64, samples []byte, columns int) (done int) {
	if s.width == 0 || columns < s.width {
		return 0
	}
	scratch := splitScratches.Get().(*splitScratch)
	defer splitScratches.Put(scratch)
	for i, plane := range planes {
		scratch.planes[i] = &plane[:columns][0]
	}
	// The last vector overlaps the one before.
	for first := 0; first < columns; first += s.width {
		at := min(first, columns-s.width)
		s.splitColumns(&scratch.planes, at, &samples[:64*columns][at], columns, &scratch.bytes[0])
	}
	clear(scratch.planes[:])
	return columns
}

func (s *splitter) pick(dst, src []byte, stride int) (done int) {
	pick := s.pickEven
	if stride == 4 {
		pick = s.pickFourth
	} else if stride != 2 {
		return 0
	}
	if done = min(len(dst), len(src)>>(stride/2)); s.width == 0 || done < s.width {
		return 0
	}
	pick(&dst[0], &src[0], done-s.width)
	return done
}
