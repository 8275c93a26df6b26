package imagefile

import (
	"errors"
	"image/color"
	"io"
	"slices"
	"sort"

	"github.com/parallax/parallax/raster"
)

// A source gives the parts of a file that its headers need.
type source interface {
	// slice returns errCut for bytes that are not there.
	slice(at, size int64) ([]byte, error)
	size() int64
}

var errCut = damaged("the file is cut short")

// A storedFile is a source that reads only what is asked for.
type storedFile struct {
	file   io.ReaderAt
	length int64
}

func (f storedFile) size() int64 { return f.length }

func (f storedFile) slice(at, size int64) ([]byte, error) {
	if at+size > f.length {
		return nil, errCut
	}
	part := make([]byte, size)
	_, err := io.ReadFull(io.NewSectionReader(f.file, at, size), part)
	return part, err
}

// A span is a range of a file's bytes.
type span struct{ at, size int64 }

func (s span) end() int64 { return s.at + s.size }

// A hole is where samples were cut out. If its size is 0 they take the room that they need.
type hole struct {
	span
	keptBefore int64
}

// A layout is a file with its samples cut out. As a source, it has every other byte at its old position.
type layout struct {
	kept  []byte
	holes []hole
	// slack is the padding among the samples, in order, without its trailing zeros.
	slack []byte
}

// wholeFile returns a layout with nothing cut out.
func wholeFile(data []byte) *layout { return &layout{kept: data} }

// cut copies data without the spans, which are sorted and disjoint.
func cut(data []byte, spans ...span) *layout {
	l := &layout{}
	var from int64
	for _, s := range spans {
		l.kept = append(l.kept, data[from:s.at]...)
		l.holes, from = append(l.holes, hole{s, int64(len(l.kept))}), s.end()
	}
	l.kept = append(l.kept, data[from:]...)
	return l
}

// loosen lets the last hole take any size.
func (l *layout) loosen() *layout {
	l.holes[len(l.holes)-1].size = 0
	return l
}

// piece returns the bytes before hole i, and after the one before. The last piece ends the file.
func (l *layout) piece(i int) []byte {
	piece := l.kept
	if i < len(l.holes) {
		piece = piece[:l.holes[i].keptBefore]
	}
	if i > 0 {
		piece = piece[l.holes[i-1].keptBefore:]
	}
	return piece
}

func (l *layout) pieceAt(i int) int64 {
	if i == 0 {
		return 0
	}
	return l.holes[i-1].end()
}

func (l *layout) size() int64 { return l.pieceAt(len(l.holes)) + int64(len(l.piece(len(l.holes)))) }

func (l *layout) holesBefore(at int64) int {
	return sort.Search(len(l.holes), func(i int) bool { return l.holes[i].end() > at })
}

// keptAt returns the index in kept of a position that is in no hole.
func (l *layout) keptAt(at int64) int64 {
	if i := l.holesBefore(at); i > 0 {
		return at - l.pieceAt(i) + l.holes[i-1].keptBefore
	}
	return at
}

// slice shares memory with kept.
func (l *layout) slice(at, size int64) ([]byte, error) {
	i := l.holesBefore(at)
	piece, from := l.piece(i), at-l.pieceAt(i)
	if from+size > int64(len(piece)) {
		return nil, errCut
	}
	return piece[from:][:size:size], nil
}

func (l *layout) clone() *layout { return &layout{slices.Clone(l.kept), l.holes, l.slack} }

var errMisfit = errors.New("its header describes other samples")

// checkFit tests m against the outline in a header whose samples have the given depth.
// Either palette may have spare colours at its end.
func checkFit(m, outline *raster.Image, depth int) error {
	shared := min(len(m.Palette), len(outline.Palette))
	if m.Bounds() != outline.Bounds() || m.Channels != outline.Channels || m.MaxVal != outline.MaxVal ||
		len(m.Palette) > 1<<depth || shared == 0 && len(m.Palette)+len(outline.Palette) > 0 ||
		!slices.Equal(m.Palette[:shared], outline.Palette[:shared]) {
		return errMisfit
	}
	return nil
}

func opaque(r, g, b byte) color.NRGBA { return color.NRGBA{R: r, G: g, B: b, A: 255} }
