package imagefile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math"

	"github.com/parallax/parallax/raster"
)

const pnmSpace = " \t\n\v\f\r"

func isPNMSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// isPNM wants a number or a comment after the magic, which alone also starts
// ordinary text, such as a line of projection matrix P2.
func isPNM(prefix []byte) bool {
	if len(prefix) < 3 || prefix[0] != 'P' || prefix[1] < '1' || prefix[1] > '6' || !isPNMSpace(prefix[2]) && prefix[2] != '#' {
		return false
	}
	rest := bytes.TrimLeft(prefix[2:], pnmSpace)
	if len(rest) > 0 && isDigit(rest[0]) {
		rest = bytes.TrimLeft(rest, "0123456789")
	}
	return len(rest) == 0 || rest[0] == '#' || isPNMSpace(rest[0])
}

// isPNMKind reports whether an extension fits the file that starts with header.
func isPNMKind(header []byte, ext string) bool {
	return ext == ".pnm" || !isPNM(header) || ext == [...]string{".pbm", ".pgm", ".ppm"}[(header[1]-'1')%3]
}

var errPNMCut = damaged("the PNM file is cut short")

// notPNM is for text that only starts like an image, as "P1 12 13" does.
func notPNM(format string, a ...any) error {
	return fmt.Errorf("%w: it starts like a PNM file, but %s", ErrNotImage, fmt.Sprintf(format, a...))
}

// A pnmScanner reads the text parts of a PNM file.
type pnmScanner struct{ rest []byte }

// comment takes a comment, up to the end of its line, and returns what follows the #.
func (s *pnmScanner) comment() []byte {
	end := bytes.IndexAny(s.rest, "\r\n")
	if end < 0 {
		end = len(s.rest)
	}
	text := s.rest[1:end]
	s.rest = s.rest[end:]
	return text
}

func (s *pnmScanner) skipSpace() {
	for len(s.rest) > 0 {
		switch c := s.rest[0]; {
		case c == '#':
			s.comment()
		case isPNMSpace(c):
			s.rest = s.rest[1:]
		default:
			return
		}
	}
}

// number reads a decimal number of at most maxDigits digits.
func (s *pnmScanner) number(maxDigits int) (int, error) {
	s.skipSpace()
	var value int64
	n := 0
	for ; n < min(len(s.rest), maxDigits) && isDigit(s.rest[n]); n++ {
		value = min(10*value+int64(s.rest[n]-'0'), math.MaxInt32)
	}
	switch {
	case len(s.rest) == 0:
		return 0, errPNMCut
	case n == 0:
		return 0, notPNM("%q stands where a number should", s.rest[:min(len(s.rest), 8)])
	}
	s.rest = s.rest[n:]
	return int(value), nil
}

type pnmHeader struct {
	grid
	plain, bitmap bool
	end           int // of its last number
}

func readPNMHeader(data []byte) (*pnmHeader, error) {
	if !isPNM(data) {
		return nil, ErrNotImage
	}
	kind := int(data[1] - '1')
	h := &pnmHeader{plain: kind < 3, bitmap: kind%3 == 0}
	m := raster.Image{Channels: [...]int{1, 1, 3}[kind%3], MaxVal: 1}
	fields := []*int{&m.Width, &m.Height, &m.MaxVal}
	if h.bitmap {
		fields = fields[:2]
	}
	s := pnmScanner{data[2:]}
	var err error
	for i := 0; i < len(fields) && err == nil; i++ {
		*fields[i], err = s.number(math.MaxInt)
	}
	if err == nil && (m.MaxVal < 1 || m.MaxVal > 65535) {
		err = damaged("damaged PNM: its maxval is %d, not 1 to 65535", m.MaxVal)
	} else if err == nil {
		err = checkSize(m.Width, m.Height)
	}
	if h.plain && errors.Is(err, ErrDamaged) {
		return nil, notPNM("its header is not valid: %v", err)
	} else if err != nil {
		return nil, err
	}
	depth := 8 * m.SampleBytes()
	if h.bitmap {
		depth = 1
	}
	h.grid, h.end = newGrid(m, depth), len(data)-len(s.rest)
	h.inverted = h.bitmap
	return h, nil
}

func outlinePNM(file source) (*raster.Image, error) {
	for size := int64(1 << 10); ; size *= 16 { // comments make a header any length
		prefix, err := file.slice(0, min(size, file.size()))
		if err != nil {
			return nil, err
		}
		s := pnmScanner{prefix[2:]}
		for range 3 {
			_, _ = s.number(math.MaxInt) // only to see how far the header goes
		}
		if len(s.rest) > 0 || size >= file.size() {
			h, err := readPNMHeader(prefix)
			if err != nil {
				return nil, err
			}
			return &h.outline, nil
		}
	}
}

func decodePNM(data []byte, a *account) (*raster.Image, error) {
	h, err := readPNMHeader(data)
	if err != nil {
		return nil, err
	}
	read := h.readRaw
	if h.plain {
		read = h.readPlain
	}
	h.keepSlack = a != nil
	m, samples, err := read(data)
	if err != nil || a == nil {
		return m, err
	}
	trailer := pnmScanner{data[samples.end():]}
	if trailer.skipSpace(); isPNM(trailer.rest) {
		return nil, unsupported("the PNM file holds more than one image; save each in its own file")
	}
	if err := checkUndescribed(trailer.rest, samples.size); err != nil {
		return nil, err
	}
	if h.plain {
		a.layout = h.cutPlain(data, m)
	} else if l := cut(data, samples); !isZero(h.slack) || !bytes.Equal(l.kept, newPNMHeader(m, isBilevel(m))) || len(l.piece(1)) > 0 {
		l.slack, a.layout = h.slack, l
	}
	return m, nil
}

// readRaw shares the samples with data, unless they are bits.
func (h *pnmHeader) readRaw(data []byte) (*raster.Image, span, error) {
	s, size := pnmScanner{data[h.end:]}, h.blockBytes(0)
	if len(s.rest) > 0 && s.rest[0] == '#' {
		s.comment()
	}
	left := int64(len(s.rest))
	if left <= size {
		return nil, span{}, errPNMCut
	}
	if !isPNMSpace(s.rest[0]) {
		return nil, span{}, damaged("damaged PNM: no white space ends the header")
	}
	// One byte ends the header, but Windows programs write two. The line feed
	// is a sample only if the file would be short without it.
	samples := span{int64(len(data)) - left + 1, size}
	if s.rest[0] == '\r' && s.rest[1] == '\n' && left > size+1 && (data[2] == '\r' || left == size+2) {
		samples.at++
	}
	stored := data[samples.at:samples.end():samples.end()]
	if h.bitmap {
		m := h.newImage()
		return m, samples, h.read(m, 0, bytes.NewReader(stored))
	}
	m := h.outline
	m.Pix = stored
	if err := m.Validate(); err != nil {
		return nil, span{}, damaged("damaged PNM: %w", err)
	}
	return &m, samples, nil
}

func newPNMHeader(m *raster.Image, bitmap bool) []byte {
	header := []byte("P5\n")
	if bitmap {
		header[1] = '4'
	} else if m.Channels == 3 {
		header[1] = '6'
	}
	for key, text := range records(m.Metadata) {
		if key == keyComment && !bytes.ContainsAny(text, "\r\n") {
			header = fmt.Appendf(header, "#%s\n", text)
		}
	}
	if header = fmt.Appendf(header, "%d %d\n", m.Width, m.Height); bitmap {
		return header
	}
	return fmt.Appendf(header, "%d\n", m.MaxVal)
}

// encodePNM writes a new file.
func encodePNM(w *bufio.Writer, m *raster.Image, bitmap bool) error {
	header := newPNMHeader(m, bitmap)
	restore, err := restorePNM(m, cut(header, span{at: int64(len(header))}))
	if err != nil {
		return err
	}
	return restore(w)
}

func restorePNM(m *raster.Image, l *layout) (encoder, error) {
	h, err := readPNMHeader(l.piece(0))
	if err != nil || len(l.holes) != 1 {
		return nil, errBadMetadata
	}
	if err := checkFit(m, &h.outline, h.depth); err != nil {
		return nil, err
	}
	if h.plain {
		return h.restorePlain(m, l)
	}
	return func(w *bufio.Writer) (err error) {
		put(w, l.piece(0))
		if g := h.grid; h.bitmap {
			g.slack = l.slack
			err = g.write(w, m, 0)
		} else {
			put(w, m.Pix)
		}
		put(w, l.piece(1))
		return err
	}, nil
}

func inventoryOfPNM(l *layout) (v inventory) {
	h, err := readPNMHeader(l.piece(0))
	if err != nil {
		return v
	}
	end := len(l.piece(0))
	if h.plain {
		end += max(h.skeletonSize(l.kept[end:]), 0)
	}
	trailer := pnmScanner{l.kept[end:]}
	trailer.skipSpace()
	for text := (pnmScanner{l.kept[:len(l.kept)-len(trailer.rest)]}); ; {
		at := bytes.IndexByte(text.rest, '#')
		if at < 0 {
			v.addTrailer(trailer.rest)
			return v
		}
		text.rest = text.rest[at:]
		v.add(keyComment, text.comment())
	}
}
