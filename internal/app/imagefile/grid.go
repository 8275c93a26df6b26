package imagefile

import (
	"encoding/binary"
	"io"
	"math/bits"

	"github.com/parallax/parallax/raster"
)

// A grid says how PNM, BMP and TIFF files lay out samples before any compression:
// in blocks (strips or tiles) of rows, plane after plane.
type grid struct {
	outline                 raster.Image
	depth                   int // bits a sample
	perPixel                int // samples a pixel in a stored row
	planes                  int // 1 if channels are interleaved
	blockWidth, blockHeight int
	stride                  int // bytes a stored row

	littleEndian, reversedBits bool
	differenced                bool // from the pixel to the left
	inverted                   bool // zero is white
	blueFirst, bottomUp        bool

	// slack is the padding of the rows. Reading appends to it, and writing consumes it.
	slack     []byte
	keepSlack bool
	row, wide []byte // scratch: a row as stored, and with whole bytes a sample
}

// newGrid returns one block of interleaved rows that are padded to whole bytes.
func newGrid(outline raster.Image, depth int) grid {
	return grid{
		outline: outline, depth: depth, perPixel: outline.Channels, planes: 1,
		blockWidth: outline.Width, blockHeight: outline.Height, stride: (outline.Width*outline.Channels*depth + 7) / 8,
	}
}

// A block is the part of the image in one strip or tile.
type block struct{ plane, left, top, width, rows int }

func (g *grid) across() int { return (g.outline.Width + g.blockWidth - 1) / g.blockWidth }
func (g *grid) down() int   { return (g.outline.Height + g.blockHeight - 1) / g.blockHeight }
func (g *grid) blocks() int { return g.planes * g.across() * g.down() }

func (g *grid) block(i int) block {
	left, top := i%g.across()*g.blockWidth, i/g.across()%g.down()*g.blockHeight
	return block{i / (g.across() * g.down()), left, top, min(g.blockWidth, g.outline.Width-left), min(g.blockHeight, g.outline.Height-top)}
}

// blockBytes is the size of the rows of a block that lie in the image.
func (g *grid) blockBytes(i int) int64 { return int64(g.block(i).rows) * int64(g.stride) }

func (g *grid) newImage() *raster.Image {
	m := g.outline
	m.Pix = make([]byte, m.Height*m.RowBytes())
	return &m
}

// start readies the scratch rows for a block, and returns how many bits of a row are samples.
func (g *grid) start(b block) (used int) {
	if g.row == nil {
		g.row, g.wide = make([]byte, g.stride), make([]byte, g.outline.RowBytes())
	}
	g.wide = g.wide[:min(b.width*g.perPixel*g.outline.SampleBytes(), cap(g.wide))]
	return b.width * g.perPixel * g.depth
}

// pixels returns m's samples from where a stored row of a block starts.
func (g *grid) pixels(m *raster.Image, b block, row int) []byte {
	if g.bottomUp {
		row = b.rows - 1 - row
	}
	return m.Pix[(((b.top+row)*m.Width+b.left)*m.Channels+b.plane)*m.SampleBytes():]
}

// read takes block i from r into m.
func (g *grid) read(m *raster.Image, i int, r io.Reader) error {
	b := g.block(i)
	used := g.start(b)
	for y := range b.rows {
		if _, err := io.ReadFull(r, g.row); err != nil {
			return err
		}
		g.reorder()
		if g.differenced {
			accumulate(g.row, g.perPixel, g.depth)
		}
		if padding := g.row[used/8:]; g.keepSlack && len(padding) > 0 {
			g.slack = append(append(g.slack, padding[0]&(0xff>>(used%8))), padding[1:]...)
		}
		if g.inverted {
			invert(g.row)
		}
		samples := g.row[:used/8]
		if g.depth%8 != 0 {
			samples = g.wide
			unpackRow(samples, g.row, g.depth)
		}
		g.scatter(g.pixels(m, b, y), samples)
	}
	return nil
}

// write gives block i of m to w, a row at a time.
func (g *grid) write(w io.Writer, m *raster.Image, i int) error {
	b := g.block(i)
	used := g.start(b)
	for y := range b.rows {
		if g.depth%8 != 0 {
			g.gather(g.wide, g.pixels(m, b, y))
			packRow(g.row, g.wide, g.depth)
		} else {
			g.gather(g.row[:used/8], g.pixels(m, b, y))
		}
		if g.inverted {
			invert(g.row)
		}
		if padding, mask := g.row[used/8:], byte(0xff>>(used%8)); len(padding) > 0 {
			last := padding[0] &^ mask
			g.takeSlack(padding)
			padding[0] = last | padding[0]&mask
		}
		if g.differenced {
			difference(g.row, g.perPixel, g.depth)
		}
		g.reorder()
		if _, err := w.Write(g.row); err != nil {
			return err
		}
	}
	return nil
}

func (g *grid) takeSlack(padding []byte) {
	n := copy(padding, g.slack)
	clear(padding[n:])
	g.slack = g.slack[n:]
}

// reorder swaps the scratch row between the file's order of bytes and bits, and the big-endian one.
func (g *grid) reorder() {
	if g.reversedBits {
		reverseBits(g.row)
	}
	if g.littleEndian && g.depth == 16 {
		for row := g.row; len(row) >= 2; row = row[2:] {
			row[0], row[1] = row[1], row[0]
		}
	}
}

// scatter puts a stored row's samples in their channels.
func (g *grid) scatter(pix, samples []byte) {
	switch size, channels := g.outline.SampleBytes(), g.outline.Channels; {
	case g.blueFirst:
		swapRedAndBlue(pix, channels, samples, g.perPixel, g.outline.Width)
	case g.planes > 1:
		for from, to := 0, 0; from < len(samples); from, to = from+size, to+size*channels {
			pix[to], pix[to+size-1] = samples[from], samples[from+size-1]
		}
	default:
		copy(pix, samples)
	}
}

// gather is the inverse of scatter.
func (g *grid) gather(samples, pix []byte) {
	switch size, channels := g.outline.SampleBytes(), g.outline.Channels; {
	case g.blueFirst:
		swapRedAndBlue(samples, g.perPixel, pix, channels, g.outline.Width)
	case g.planes > 1:
		for to, from := 0, 0; to < len(samples); to, from = to+size, from+size*channels {
			samples[to], samples[to+size-1] = pix[from], pix[from+size-1]
		}
	default:
		copy(samples, pix)
	}
}

// swapRedAndBlue copies pixels of three or four bytes. A fourth that only dst has is left alone.
func swapRedAndBlue(dst []byte, dstStep int, src []byte, srcStep, pixels int) {
	for x := range pixels {
		to, from := dst[x*dstStep:][:3], src[x*srcStep:][:3]
		if to[0], to[1], to[2] = from[2], from[1], from[0]; dstStep+srcStep == 8 {
			dst[4*x+3] = src[4*x+3]
		}
	}
}

// difference subtracts from each sample of 8 or 16 bits the one that lies step before it.
func difference(row []byte, step, depth int) {
	for i := len(row) - 1; depth == 8 && i >= step; i-- {
		row[i] -= row[i-step]
	}
	for i := len(row) - 2; depth == 16 && i >= 2*step; i -= 2 {
		binary.BigEndian.PutUint16(row[i:], binary.BigEndian.Uint16(row[i:])-binary.BigEndian.Uint16(row[i-2*step:]))
	}
}

// accumulate is the inverse of difference.
func accumulate(row []byte, step, depth int) {
	for i := step; depth == 8 && i < len(row); i++ {
		row[i] += row[i-step]
	}
	for i := 2 * step; depth == 16 && i < len(row); i += 2 {
		binary.BigEndian.PutUint16(row[i:], binary.BigEndian.Uint16(row[i:])+binary.BigEndian.Uint16(row[i-2*step:]))
	}
}

func invert(b []byte) {
	for i := range b {
		b[i] = ^b[i]
	}
}

func reverseBits(b []byte) {
	for i := range b {
		b[i] = bits.Reverse8(b[i])
	}
}

// packRow packs samples, laid out as in Pix, into dst with depth bits each, high bits first.
func packRow(dst, samples []byte, depth int) {
	var window uint32
	held := 0
	for i := 0; i < len(samples); i++ {
		v := uint32(samples[i])
		if depth > 8 {
			i++
			v = v<<8 | uint32(samples[i])
		}
		for window, held = window<<depth|v, held+depth; held >= 8; dst = dst[1:] {
			held -= 8
			dst[0] = byte(window >> held)
		}
	}
	if held > 0 {
		dst[0] = byte(window << (8 - held))
	}
}

// unpackRow is the inverse of packRow. It fills samples.
func unpackRow(samples, packed []byte, depth int) {
	var window uint32
	for i, held := 0, 0; i < len(samples); i++ {
		for ; held < depth; held, packed = held+8, packed[1:] {
			window = window<<8 | uint32(packed[0])
		}
		held -= depth
		v := window >> held & (1<<depth - 1)
		if depth > 8 {
			samples[i] = byte(v >> 8)
			i++
		}
		samples[i] = byte(v)
	}
}
