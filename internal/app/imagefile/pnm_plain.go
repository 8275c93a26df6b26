package imagefile

import (
	"bufio"
	"bytes"
	"errors"
	"math"
	"strconv"

	"github.com/parallax/parallax/raster"
)

// The text of a plain PNM file's samples is kept as a skeleton: white space, comments and
// leading zeros stay, and each sample becomes a placeholder. If the samples stand in columns,
// a placeholder also takes the spaces that align it, and the slack is the columns' width.
const placeholder = '1'

func (h *pnmHeader) samples() int { return h.outline.Width * h.outline.Height * h.outline.Channels }

// written converts between a sample and its number in the text. In a bitmap 1 is black.
func (h *pnmHeader) written(v int) int {
	if h.bitmap {
		return v ^ 1
	}
	return v
}

func (h *pnmHeader) maxDigits() int {
	if h.bitmap { // its digits need no spaces
		return 1
	}
	return math.MaxInt
}

func (h *pnmHeader) readPlain(data []byte) (*raster.Image, span, error) {
	s := pnmScanner{data[h.end:]}
	m := h.outline
	m.Pix = make([]byte, min(h.samples(), len(s.rest))*m.SampleBytes()) // a sample takes a byte at least
	for i := range h.samples() {
		v, err := s.number(h.maxDigits())
		switch {
		case i == 0 && errors.Is(err, errPNMCut):
			return nil, span{}, notPNM("it has no samples")
		case err != nil:
			return nil, span{}, err
		case v > m.MaxVal:
			return nil, span{}, notPNM("%d stands where a sample up to the maxval of %d should", v, m.MaxVal)
		}
		m.SetSample(i, h.written(v))
	}
	return &m, span{int64(h.end), int64(len(data) - len(s.rest) - h.end)}, nil
}

// eachSample gives the text before each sample, and the count of its digits without leading zeros. It returns the rest.
func (h *pnmHeader) eachSample(text []byte, m *raster.Image, visit func(before []byte, digits int)) []byte {
	for i := range h.samples() {
		s, digits := pnmScanner{text}, 1
		_, _ = s.number(h.maxDigits()) // readPlain has read it
		for v := m.Sample(i); v >= 10; v /= 10 {
			digits++
		}
		visit(text[:len(text)-len(s.rest)-digits], digits)
		text = s.rest
	}
	return text
}

func (h *pnmHeader) cutPlain(data []byte, m *raster.Image) *layout {
	width, widest := math.MaxUint8, 0
	h.eachSample(data[h.end:], m, func(before []byte, digits int) {
		width, widest = min(width, digits+len(before)-len(bytes.TrimRight(before, " "))), max(widest, digits)
	})
	if width < widest {
		width = 0
	}
	l := cut(data[:h.end], span{at: int64(h.end)})
	trailer := h.eachSample(data[h.end:], m, func(before []byte, digits int) {
		l.kept = append(append(l.kept, before[:len(before)-max(width-digits, 0)]...), placeholder)
	})
	l.kept, l.slack = append(l.kept, trailer...), []byte{byte(width)}
	return l
}

// nextPlaceholder returns the index of the first one outside comments, or -1.
func nextPlaceholder(skeleton []byte) int {
	for s := (pnmScanner{skeleton}); len(s.rest) > 0; {
		switch s.rest[0] {
		case placeholder:
			return len(skeleton) - len(s.rest)
		case '#':
			s.comment()
		default:
			s.rest = s.rest[1:]
		}
	}
	return -1
}

// skeletonSize returns where the last sample's placeholder ends, or -1 if there are too few.
func (h *pnmHeader) skeletonSize(text []byte) (size int) {
	for range h.samples() {
		at := nextPlaceholder(text[size:])
		if at < 0 {
			return -1
		}
		size += at + 1
	}
	return size
}

func (h *pnmHeader) restorePlain(m *raster.Image, l *layout) (encoder, error) {
	if h.skeletonSize(l.piece(1)) < 0 {
		return nil, errBadMetadata
	}
	var spaces []byte
	if len(l.slack) > 0 {
		spaces = bytes.Repeat([]byte{' '}, int(l.slack[0]))
	}
	return func(w *bufio.Writer) error {
		put(w, l.piece(0))
		skeleton, digits := l.piece(1), []byte(nil)
		for i := range h.samples() {
			at := nextPlaceholder(skeleton)
			digits = strconv.AppendInt(digits[:0], int64(h.written(m.Sample(i))), 10)
			put(w, skeleton[:at], spaces[min(len(digits), len(spaces)):], digits)
			skeleton = skeleton[at+1:]
		}
		put(w, skeleton)
		return nil
	}, nil
}
