package stream

import (
	"encoding/binary"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/scheme"
	"github.com/parallax/parallax/raster"
)

// store puts a decoded tile's ranks into the image. ranked has a sample for every possible rank of each channel.
func (h *Header) store(m *raster.Image, t *Tile, ranks [][]uint16, ranked *[4][]uint16) {
	if h.storeBytes(m, t, ranks) {
		return
	}
	step, size := h.Arrangement.Step(), m.SampleBytes()
	for i, c := range h.Channels() {
		copies := 1
		if h.Arrangement != Plain && m.Channels >= 3 && c.Index == 0 {
			copies = 3
		}
		// A mosaic of odd size has samples that lie outside the image.
		left, top := step*t.Left+c.X, step*t.Top+c.Y
		across, down := min(t.Width, (m.Width-left+step-1)/step), min(t.Height, (m.Height-top+step-1)/step)
		for y := 0; y < down && across > 0; y++ {
			for index := c.Index; index < c.Index+copies; index++ {
				pix := m.Pix[(((top+step*y)*m.Width+left)*m.Channels+index)*size:]
				storeRow(pix, step*m.Channels*size, size, ranks[i][y*t.Width:][:across], ranked[i])
			}
		}
	}
}

func storeRow(pix []byte, stride, size int, ranks, samples []uint16) {
	mask := len(samples) - 1
	if size == 1 {
		for x, rank := range ranks {
			pix[x*stride] = byte(samples[int(rank)&mask])
		}
		return
	}
	for x, rank := range ranks {
		binary.BigEndian.PutUint16(pix[x*stride:], samples[int(rank)&mask])
	}
}

// storeBytes stores gray or RGB whose ranks are its samples, a word at a time, or reports that the image is of another kind.
func (h *Header) storeBytes(m *raster.Image, t *Tile, ranks [][]uint16) bool {
	for _, c := range h.Channels() {
		if m.HasAlpha() || h.Arrangement.Mosaic() || !h.everyByte(c.Index) {
			return false
		}
	}
	for y := range t.Height {
		pix := m.Pix[((t.Top+y)*m.Width+t.Left)*m.Channels:][:t.Width*m.Channels]
		row := func(channel int) []byte { return engine.Bytes(ranks[channel%len(ranks)][y*t.Width:][:t.Width]) }
		if m.Channels == 1 {
			(&scheme.Plane{Pix: row(0), PixelBytes: 2}).Gather(pix, nil, 0, 0, 1)
		} else {
			storeRGB(pix, row(1), row(0), row(2))
		}
	}
	return true
}

const lowBytes = 0x00ff00ff00ff00ff

func storeRGB(pix, red, green, blue []byte) {
	le := binary.LittleEndian
	for ; len(pix) >= 12 && len(red) >= 8 && len(green) >= 8 && len(blue) >= 8; pix, red, green, blue = pix[12:], red[8:], green[8:], blue[8:] {
		rg, b := le.Uint64(red)&lowBytes|le.Uint64(green)&lowBytes<<8, le.Uint64(blue)&lowBytes
		le.PutUint64(pix, rg&0xffff|b&0xff<<16|rg&0xffff0000<<8|b&0xff0000<<24|rg>>32<<48)
		le.PutUint32(pix[8:], uint32(b>>32&0xff|rg>>48<<8|b>>48<<24))
	}
	for x := range len(pix) / 3 {
		pix[3*x], pix[3*x+1], pix[3*x+2] = red[2*x], green[2*x], blue[2*x]
	}
}

// storeShifts puts a tile's disparity into the image's.
func (h *Header) storeShifts(shifts []float32, t *Tile, tile []float32) {
	step, width := h.Arrangement.Step(), h.Image.Width
	for y := step * t.Top; y < min(step*(t.Top+t.Height), h.Image.Height); y++ {
		row := tile[(y/step-t.Top)*t.Width:][:t.Width]
		for x := step * t.Left; x < min(step*(t.Left+t.Width), width); x++ {
			shifts[y*width+x] = float32(step) * row[x/step-t.Left]
		}
	}
}
