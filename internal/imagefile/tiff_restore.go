package imagefile

import (
	"bufio"
	"bytes"
	"errors"
	"slices"

	"github.com/klauspost/compress/zlib"

	"github.com/parallax/parallax/raster"
)

func restoreTIFF(m *raster.Image, l *layout) (encoder, error) {
	l = l.clone() // its offsets and counts are filled in
	t, err := readTIFF(l)
	if err != nil {
		return nil, errBadMetadata
	}
	if err := checkFit(m, &t.outline, t.depth); err != nil {
		return nil, err
	}
	if t.slack = l.slack; t.compression == compressionNone {
		return t.restoreUncompressed(m, l)
	}
	// The bounds are those that the file passed, and keep a small stream from asking for a huge one.
	blank := make([]int64, min(t.blocks(), len(l.kept)))
	last := l.holes[len(l.holes)-1]
	if t.isFax() || t.hasTooMuchPadding() || len(blank) < t.blocks() || !t.first.set(t.offsets, blank...) || !t.first.set(t.counts, blank...) ||
		last.size != 0 || last.at-last.keptBefore > t.mostCompressed()*int64(t.blocks())+maxInflated {
		return nil, errBadMetadata
	}
	return func(w *bufio.Writer) error { return t.writeCompressed(w, m, l) }, nil
}

func (t *tiffFile) restoreUncompressed(m *raster.Image, l *layout) (encoder, error) {
	blocks, err := t.storedBlocks()
	if err != nil {
		return nil, errBadMetadata
	}
	holes, err := joinBlocks(blocks)
	if err != nil || t.hasTooMuchPadding() || !slices.EqualFunc(holes, l.holes, func(s span, h hole) bool { return s == h.span }) {
		return nil, errBadMetadata
	}
	return func(w *bufio.Writer) error {
		g, next := t.grid, 0
		for _, b := range blocks {
			if next < len(holes) && b.at == holes[next].at {
				put(w, l.piece(next))
				next++
			}
			if err := g.write(w, m, b.index); err != nil {
				return err
			}
		}
		put(w, l.piece(next))
		return nil
	}, nil
}

func (t *tiffFile) writeCompressed(w *bufio.Writer, m *raster.Image, l *layout) error {
	blocks, err := t.compressToFit(m, l.holes)
	if err != nil {
		return err
	}
	offsets, counts := place(blocks, l.holes), make([]int64, len(blocks))
	for i, b := range blocks {
		counts[i] = int64(len(b))
	}
	if !t.first.set(t.offsets, offsets...) || !t.first.set(t.counts, counts...) {
		return errors.New("the TIFF file's offsets cannot reach its samples")
	}
	zeros := make([]byte, 1<<12)
	for i, h := range l.holes {
		put(w, l.piece(i))
		at := h.at
		for ; len(blocks) > 0 && offsets[0] == at; blocks, offsets = blocks[1:], offsets[1:] {
			put(w, blocks[0])
			at += int64(len(blocks[0]))
		}
		for ; at < h.end(); at += int64(len(zeros)) {
			put(w, zeros[:min(int64(len(zeros)), h.end()-at)])
		}
	}
	put(w, l.piece(len(l.holes)))
	return nil
}

// place fills the holes with the blocks, in order, and returns their offsets. The last hole takes any number.
func place(blocks [][]byte, holes []hole) (offsets []int64) {
	at := holes[0].at
	for _, b := range blocks {
		for len(holes) > 1 && at+int64(len(b)) > holes[0].end() {
			holes = holes[1:]
			at = holes[0].at
		}
		offsets, at = append(offsets, at), at+int64(len(b))
	}
	return offsets
}

// compressToFit uses the file's own compression. Deflate tries harder if the file would grow.
func (t *tiffFile) compressToFit(m *raster.Image, holes []hole) (best [][]byte, err error) {
	switch t.compression {
	case compressionLZW:
		return t.compress(m, &lzwWriter{})
	case compressionPackBits:
		return t.compress(m, &packBitsWriter{})
	}
	levels := []int{zlib.DefaultCompression, zlib.BestCompression}
	if t.differenced {
		levels[0] = fastLevel(m)
	}
	var bestEnd int64
	for _, level := range levels {
		z := takeDeflater(level)
		blocks, err := t.compress(m, z)
		if z.release(); err != nil {
			return nil, err
		}
		last := len(blocks) - 1
		if end := place(blocks, holes)[last] + int64(len(blocks[last])); best == nil || end < bestEnd {
			best, bestEnd = blocks, end
		}
		if len(holes) == 1 || bestEnd <= holes[len(holes)-1].at {
			break
		}
	}
	return best, nil
}

// compress returns the code of each block.
func (t *tiffFile) compress(m *raster.Image, z blockWriter) ([][]byte, error) {
	g := t.grid
	blocks := make([][]byte, g.blocks())
	for i := range blocks {
		var code bytes.Buffer
		z.Reset(&code)
		err := g.write(z, m, i)
		for y := 0; y < t.paddingRows(i) && err == nil; y++ {
			g.takeSlack(g.row)
			_, err = z.Write(g.row)
		}
		if err := errors.Join(err, z.Close()); err != nil {
			return nil, err
		}
		if blocks[i] = code.Bytes(); t.reversedCode {
			reverseBits(blocks[i])
		}
	}
	return blocks, nil
}
