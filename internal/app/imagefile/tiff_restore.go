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
	last := l.holes[len(l.holes)-1]
	if t.isFax() || t.hasTooMuchPadding() || len(t.first.values(t.offsets, t.blocks())) < t.blocks() || len(t.first.values(t.counts, t.blocks())) < t.blocks() ||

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
	l = l.clone()
	d := *t.first
	d.file = l
	movable := t.canCloseUp(l)
	blocks, err := t.compressToFit(m, l.holes, !movable)
	if err != nil {
		return err
	}
	// Rather than waste room, the tags of a file that is wholly understood close up, and the blocks follow them.
	spread, closing := l, movable && waste(blocks, l.holes) >= int64(len(l.holes))
	if closing {
		l = &layout{kept: l.kept, holes: []hole{{span{at: int64(len(l.kept))}, int64(len(l.kept))}}}
	}
	offsets, counts := place(blocks, l.holes), make([]int64, len(blocks))
	for i, b := range blocks {
		counts[i] = int64(len(b))
	}
	if !d.set(t.offsets, offsets...) || !d.set(t.counts, counts...) {
		return errors.New("the TIFF file's offsets cannot reach its samples")
	}
	if closing {
		t.closeUp(spread)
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

// waste returns how much room the blocks leave empty in the holes.
func waste(blocks [][]byte, holes []hole) (empty int64) {
	for _, h := range holes {
		empty += h.size
	}
	for i, at := range place(blocks, holes) {
		if at < holes[len(holes)-1].at {
			empty -= int64(len(blocks[i]))
		}
	}
	return empty
}

// compressToFit uses the file's own compression. If retry is set, Deflate tries harder where the file would grow.
func (t *tiffFile) compressToFit(m *raster.Image, holes []hole, retry bool) ([][]byte, error) {
	switch t.compression {
	case compressionLZW:
		return t.compress(m, &lzwWriter{})
	case compressionPackBits:
		return t.compress(m, &packBitsWriter{})
	}
	deflate := func(level int) (blocks [][]byte, end int64, err error) {
		z := takeDeflater(level)
		defer z.release()
		if blocks, err = t.compress(m, z); err != nil {
			return nil, 0, err
		}
		return blocks, place(blocks, holes)[len(blocks)-1] + int64(len(blocks[len(blocks)-1])), nil
	}
	level := zlib.DefaultCompression
	if t.differenced {
		level = fastLevel(m)
	}
	blocks, end, err := deflate(level)
	if err == nil && retry && len(holes) > 1 && end > holes[len(holes)-1].at {
		if better, betterEnd, err := deflate(zlib.BestCompression); err != nil || betterEnd < end {
			return better, err
		}
	}
	return blocks, err
}

// canCloseUp reports whether every offset in the file is one that closeUp corrects, and stays even.
func (t *tiffFile) canCloseUp(l *layout) bool {
	mayPoint := func(e entry) bool {
		_, known := fieldTypes[e.kind]
		return !known || e.kind == typeDirectory || e.tag >= firstPrivateTag && e.tag != tagICCProfile || slices.Contains(offsetTags, e.tag)
	}
	return !slices.ContainsFunc(t.first.entries, mayPoint) && !slices.ContainsFunc(l.holes, func(h hole) bool { return h.size%2 != 0 }) &&
		isAllClaimed(l.clone(), t.claims([]*directory{t.first}))
}

// closeUp corrects the offsets of the directory and its values for a file without the holes.
func (t *tiffFile) closeUp(l *layout) {
	d, at := t.first, l.keptAt(t.first.at)
	d.order.PutUint32(l.kept[4:], uint32(at))
	for i, e := range d.entries {
		if !e.isInline() {
			d.order.PutUint32(l.kept[at+2+int64(i)*entrySize+8:], uint32(l.keptAt(e.value.at)))
		}
	}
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
