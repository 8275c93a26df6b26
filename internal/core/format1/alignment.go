package format1

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/parallax/parallax/internal/core/scheme"
)

// parameters are what a packed stream records for a tile.
type parameters struct {
	sweeps int
	// alignments holds those that are still to be used.
	alignments []alignment
}

// An alignment says how the reference relates to the coded view.
type alignment struct {
	// The range of shifts is spans × spanPixels pixels from first.
	first, spans int
	gain, offset int
	misalignment [8]int
}

const maxField = 4096

var errParameters = fmt.Errorf("%w: its parameters are invalid", scheme.ErrUndecodable)

func (p *parameters) parse(b []byte, alignments int) error {
	if len(b) < 2 || b[0] == 0 {
		return errParameters
	}
	if b[0] > 1 {
		return fmt.Errorf("%w: it needs pixel model %d", scheme.ErrNewer, b[0])
	}
	p.sweeps, b = int(b[1]), b[2:]
	var v alignment
	fields := []*int{&v.first, &v.spans, &v.gain, &v.offset}
	for i := range v.misalignment {
		fields = append(fields, &v.misalignment[i])
	}
	for range alignments {
		mask, n := binary.Uvarint(b)
		if n <= 0 || mask>>len(fields) != 0 {
			return errParameters
		}
		b = b[n:]
		for i, field := range fields {
			if mask>>i&1 == 1 {
				value, n := binary.Varint(b)
				if n <= 0 || value < -maxField || value > maxField {
					return errParameters
				}
				*field, b = int(value), b[n:]
			}
		}
		if v.spans < 1 || v.first+v.spans*spanPixels > maxField+spanPixels {
			return errParameters
		}
		p.alignments = append(p.alignments, v)
	}
	if len(b) > 0 {
		return errParameters
	}
	return nil
}

// filters interpolate at each sixteenth of a pixel, from three samples before to four after.
var filters = func() [16][8]int {
	f := [16][8]int{
		{0, 0, 0, 256, 0, 0, 0, 0},
		{-2, 5, -13, 254, 16, -6, 2, 0},
		{-3, 9, -24, 250, 33, -12, 4, -1},
		{-4, 13, -33, 241, 52, -18, 6, -1},
		{-5, 15, -40, 230, 73, -24, 9, -2},
		{-5, 17, -44, 215, 94, -30, 11, -2},
		{-5, 18, -46, 198, 116, -36, 14, -3},
		{-5, 18, -46, 180, 138, -40, 15, -4},
		{-4, 17, -44, 159, 159, -44, 17, -4},
	}
	for p := 9; p < len(f); p++ {
		for i := range f[p] {
			f[p][i] = f[16-p][7-i]
		}
	}
	return f
}()

const (
	phases   = 4
	maxGuess = 1<<scheme.ReferenceBits - 1
)

// down is how far below a pixel the reference shows it, in sixteenths of a row.
func (v *alignment) down(x, y, width, height int) int {
	u, w := x&^15<<11/width-1024, y<<11/height-1024
	uu, ww, sum := u*u>>10, w*w>>10, 512
	for i, term := range [...]int{1024, u, w, u * w >> 10, uu, ww, uu * w >> 10, ww * w >> 10} {
		sum += v.misalignment[i] * term
	}
	return sum >> 10
}

// align computes a channel's phases under its alignment.
func (d *decoder) align(ctx context.Context, c int) {
	own, guesses, width, height := &d.channels[c], d.Reference.Channels[c], d.Width, d.Reference.Height
	if own.phases == nil {
		own.phases = make([]uint16, phases*len(guesses))
	}
	d.eachRow(ctx, height, func(y int) {
		aligned, down := make([]int32, width+7), 0 // from three pixels before the row
		for x := range width {
			if x%16 == 0 {
				down = own.alignment.down(x, y, width, height)
			}
			g := 128
			for i, weight := range &filters[down&15] {
				g += weight * int(guesses[clamp(y+down>>4-3+i, 0, height-1)*width+x])
			}
			g >>= 8
			aligned[3+x] = int32(clamp(g+g*own.alignment.gain>>7+own.alignment.offset<<7, 0, maxGuess))
		}
		for i := range 4 {
			aligned[max(i-1, 0)], aligned[width+3+i] = aligned[3], aligned[width+2]
		}
		for at := range phases * width {
			sum, around := 128, (*[8]int32)(aligned[at/phases:])
			for i, weight := range &filters[at%phases*4] {
				sum += weight * int(around[i])
			}
			own.phases[y*phases*width+at] = uint16(clamp(sum>>8, 0, maxGuess))
		}
	})
}

// index is where a point of a grid lies in a channel's phases.
func (d *decoder) index(g grid, x, y int) int {
	return phases * ((nearest(y, g.height)<<g.level+d.Reference.Above)*d.Width + x<<g.level)
}
