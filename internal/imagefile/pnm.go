package imagefile

import (
	"bufio"
	"bytes"
	"fmt"
	"math"
	"strings"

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

var errPNMCut = damaged("the PNM file is cut short")

// A pnmScanner reads the text parts of a PNM file.
type pnmScanner struct {
	rest  []byte
	extra *extras
}

// comment takes a comment, up to the end of its line.
func (s *pnmScanner) comment() {
	end := bytes.IndexAny(s.rest, "\r\n")
	if end < 0 {
		end = len(s.rest)
	}
	s.extra.carry(keyComment, s.rest[1:end], "comments")
	s.rest = s.rest[end:]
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
		return 0, damaged("damaged PNM: %q stands where a number should", s.rest[:min(len(s.rest), 8)])
	}
	s.rest = s.rest[n:]
	return int(value), nil
}

func decodePNM(data []byte, extra *extras) (*raster.Image, error) {
	kind := int(data[1] - '1')
	plain, bitmap := kind < 3, kind%3 == 0
	m := &raster.Image{Channels: [...]int{1, 1, 3}[kind%3], MaxVal: 1}
	fields := []*int{&m.Width, &m.Height, &m.MaxVal}
	if bitmap {
		fields = fields[:2]
	}
	s := &pnmScanner{rest: data[2:], extra: extra}
	var err error
	for _, field := range fields {
		if *field, err = s.number(math.MaxInt); err != nil {
			return nil, err
		}
	}
	if m.MaxVal < 1 || m.MaxVal > 65535 {
		return nil, damaged("damaged PNM: its maxval is %d, not 1 to 65535", m.MaxVal)
	}
	bitsPerPixel := 8 * m.Channels * m.SampleBytes()
	if bitmap {
		bitsPerPixel = 1
	}
	if err := checkClaim(m.Width, m.Height, bitsPerPixel, int64(len(s.rest))); err != nil {
		return nil, err
	}
	if plain {
		err = s.plainSamples(m, bitmap)
	} else {
		err = s.rawSamples(m, bitmap, data[2] == '\r')
	}
	if err != nil {
		return nil, err
	}
	if s.skipSpace(); isPNM(s.rest) {
		return nil, unsupported("the PNM file holds more than one image; save each in its own file")
	} else if len(s.rest) > 0 {
		return nil, damaged("damaged PNM: %d bytes follow the %s image that its header describes", len(s.rest), m)
	}
	return m, m.Validate()
}

func (s *pnmScanner) plainSamples(m *raster.Image, bitmap bool) error {
	m.Pix = make([]byte, m.Height*m.RowBytes())
	digits, invert := math.MaxInt, 0
	if bitmap { // its digits need no spaces, and 1 is black
		digits, invert = 1, 1
	}
	for i := range m.Width * m.Height * m.Channels {
		v, err := s.number(digits)
		if err != nil {
			return err
		}
		if v > m.MaxVal {
			return damaged("damaged PNM: a sample is %d, above the maxval of %d", v, m.MaxVal)
		}
		m.SetSample(i, v^invert)
	}
	return nil
}

func (s *pnmScanner) rawSamples(m *raster.Image, bitmap, crlf bool) error {
	if len(s.rest) > 0 && s.rest[0] == '#' {
		s.comment()
	}
	row := m.RowBytes()
	if bitmap {
		row = (m.Width + 7) / 8
	}
	size := row * m.Height
	if len(s.rest) <= size {
		return errPNMCut
	}
	if !isPNMSpace(s.rest[0]) {
		return damaged("damaged PNM: no white space ends the header")
	}
	// One byte ends the header, but Windows programs write two. The line feed
	// is a sample only if the file would be short without it.
	start := 1
	if s.rest[0] == '\r' && s.rest[1] == '\n' && len(s.rest) > size+1 && (crlf || len(s.rest) == size+2) {
		start = 2
	}
	m.Pix, s.rest = s.rest[start:start+size:start+size], s.rest[start+size:]
	if bitmap {
		packed := m.Pix
		m.Pix = make([]byte, m.Width*m.Height)
		for y := range m.Height {
			for x := range m.Width {
				m.Pix[y*m.Width+x] = ^packed[y*row+x/8] >> (7 - x%8) & 1
			}
		}
	}
	return nil
}

func encodePNM(w *bufio.Writer, m *raster.Image, bitmap bool) {
	header := []byte("P5\n")
	if bitmap {
		header[1] = '4'
	} else if m.Channels == 3 {
		header[1] = '6'
	}
	for key, text := range records(m.Metadata) {
		if key == keyComment && !strings.ContainsAny(string(text), "\r\n") {
			header = fmt.Appendf(header, "#%s\n", text)
		}
	}
	header = fmt.Appendf(header, "%d %d\n", m.Width, m.Height)
	if !bitmap {
		put(w, fmt.Appendf(header, "%d\n", m.MaxVal), m.Pix)
		return
	}
	put(w, header)
	black, packed := make([]byte, m.Width), make([]byte, (m.Width+7)/8)
	for y := range m.Height {
		for x, v := range m.Pix[y*m.Width:][:m.Width] {
			black[x] = v ^ 1
		}
		packRow(packed, black, 1)
		put(w, packed)
	}
}
