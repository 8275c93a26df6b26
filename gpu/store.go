package gpu

import "sync"

// pageBytes holds many small writes, and wastes little on a program that has few.
const pageBytes = 256 << 10

var pages = sync.Pool{New: func() any { return new([pageBytes]byte) }}

// A store keeps copies of a program's writes until the device has them, in pages that programs reuse.
type store struct {
	pages []*[pageBytes]byte
	free  []byte // the rest of the last page
}

// keep copies data, and appends the pieces of the copy to a list.
func (s *store) keep(pieces [][]byte, data []byte) [][]byte {
	for len(data) > 0 {
		if len(s.free) == 0 {
			page := pages.Get().(*[pageBytes]byte)
			s.pages, s.free = append(s.pages, page), page[:]
		}
		n := copy(s.free, data)
		pieces, s.free, data = append(pieces, s.free[:n]), s.free[n:], data[n:]
	}
	return pieces
}

// release ends the life of every piece.
func (s *store) release() {
	for _, page := range s.pages {
		pages.Put(page)
	}
	s.pages, s.free = s.pages[:0], nil
}
