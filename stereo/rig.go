package stereo

import (
	"fmt"
	"image"
	"slices"

	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/raster"
)

// A rig holds views from left to right, as the kernels' colour planes.
type rig struct {
	width, height int
	baseline      int
	views         []view
}

// A view is a colour plane: 8-bit red, green and blue, with a border.
type view []uint32

const channels = 3

func channel(colour uint32, c int) int { return int(colour >> (8 * c) & 0xff) }

// intensity is the luma of Rec. 601.
func intensity(colour uint32) int {
	return (19595*channel(colour, 0) + 38470*channel(colour, 1) + 7471*channel(colour, 2) + 1<<15) >> 16
}

// reference is the view whose disparity is wanted.
func (r *rig) reference() int { return (len(r.views) - 1) / 2 }

// checker is the view whose own match must agree with the reference's.
func (r *rig) checker() int { return min(r.reference()+r.baseline, len(r.views)-1) }

// sideViews is the number of views to the right of the reference.
func (r *rig) sideViews() int { return len(r.views) / 2 }

func (r *rig) pitch() int { return r.width + 2*kernel.Border }

// row returns a row of a view, without its border.
func (r *rig) row(v view, y int) []uint32 {
	return v[(y+kernel.Border)*r.pitch()+kernel.Border:][:r.width]
}

// bordered returns the rows from top to bottom, with a border.
func (r *rig) bordered(v view, top, bottom int) []uint32 {
	return v[top*r.pitch() : (bottom+2*kernel.Border)*r.pitch()]
}

// addView appends the view whose rows fill writes.
func (r *rig) addView(fill func(y int, row []uint32)) {
	pitch := r.pitch()
	v := make(view, pitch*(r.height+2*kernel.Border))
	for y := range r.height {
		row := r.row(v, y)
		fill(y, row)
		for i, whole := 0, v[(y+kernel.Border)*pitch:][:pitch]; i < kernel.Border; i++ {
			whole[i], whole[pitch-1-i] = row[0], row[r.width-1]
		}
	}
	for i := range kernel.Border {
		copy(v[i*pitch:][:pitch], v[kernel.Border*pitch:])
		copy(v[(r.height+kernel.Border+i)*pitch:][:pitch], v[(r.height+kernel.Border-1)*pitch:])
	}
	r.views = append(r.views, v)
}

func newRig(views []image.Image, baseline int) (*rig, error) {
	images := make([]*raster.Image, len(views))
	for i, v := range views {
		m, err := raster.FromImage(v)
		if err != nil {
			return nil, fmt.Errorf("view %d: %w", i+1, err)
		}
		images[i] = m.Canonical()
		if first := images[0]; m.Width != first.Width || m.Height != first.Height {
			return nil, fmt.Errorf("view %d is %dx%d, but view 1 is %dx%d", i+1, m.Width, m.Height, first.Width, first.Height)
		}
		if m.Width > MaxWidth {
			return nil, fmt.Errorf("the views are %d pixels wide, and the limit is %d", m.Width, MaxWidth)
		}
	}

	r := &rig{width: images[0].Width, height: images[0].Height, baseline: baseline}
	colour := !slices.ContainsFunc(images, func(m *raster.Image) bool { return m.Channels < channels })
	for i, w := range windowsOf(images) {
		m := images[i]
		levels := w.levels(m.MaxVal)
		r.addView(func(y int, row []uint32) { convertRow(m, y, levels, colour, row) })
	}
	return r, nil
}

func convertRow(m *raster.Image, y int, levels []uint8, colour bool, row []uint32) {
	if colour && m.MaxVal == 255 {
		levels, pix := (*[256]uint8)(levels), m.Pix[y*m.RowBytes():]
		for x := range row {
			rgb := pix[x*m.Channels:][:channels]
			row[x] = uint32(levels[rgb[0]]) | uint32(levels[rgb[1]])<<8 | uint32(levels[rgb[2]])<<16
		}
		return
	}
	if m.Channels == 1 && m.MaxVal == 255 {
		for x, level := range m.Pix[y*m.RowBytes():][:len(row)] {
			row[x] = uint32(level) * 0x010101
		}
		return
	}
	for x := range row {
		at := (y*m.Width + x) * m.Channels
		red := uint32(levels[m.Sample(at)])
		if m.Channels < channels {
			row[x] = red * 0x010101
			continue
		}
		green, blue := uint32(levels[m.Sample(at+1)]), uint32(levels[m.Sample(at+2)])
		if row[x] = red | green<<8 | blue<<16; !colour {
			row[x] = uint32(intensity(row[x])) * 0x010101
		}
	}
}

// The channels' low bits would cross into their neighbours when a colour is halved.
const highBits = 0xfefefe

// halfHeight averages pairs of rows, rounding up. The border completes an odd row's pair.
func (r *rig) halfHeight() *rig {
	half := &rig{width: r.width, height: (r.height + 1) / 2, baseline: r.baseline}
	for _, v := range r.views {
		half.addView(func(y int, row []uint32) {
			upper, lower := r.row(v, 2*y)[:len(row)], r.row(v, 2*y+1)[:len(row)]
			for x := range row {
				row[x] = (upper[x] | lower[x]) - (upper[x]^lower[x])&highBits>>1
			}
		})
	}
	return half
}

// halfWidth averages pairs of columns, rounding down.
func (r *rig) halfWidth() *rig {
	half := &rig{width: (r.width + 1) / 2, height: r.height, baseline: r.baseline}
	for _, v := range r.views {
		half.addView(func(y int, row []uint32) {
			source := r.row(v, y)[:2*len(row)]
			for x := range row {
				left, right := source[2*x], source[2*x+1]
				row[x] = left&right + (left^right)&highBits>>1
			}
		})
	}
	return half
}

// reduced returns the rig with each square of factor × factor pixels averaged into one.
func (r *rig) reduced(factor int) *rig {
	small := &rig{width: max(r.width/factor, 1), height: max(r.height/factor, 1), baseline: r.baseline}
	across, down := min(factor, r.width), min(factor, r.height)
	// A sum holds the channels in 21-bit fields.
	const fieldBits, fieldMask = 21, 1<<21 - 1
	stride := (factor + 63) / 64 // keeps those fields from overflowing
	sums := make([]uint64, small.width)
	for _, v := range r.views {
		small.addView(func(y int, row []uint32) {
			clear(sums)
			for dy := 0; dy < down; dy += stride {
				source := r.row(v, y*factor+dy)
				for x, sum := range sums {
					for dx := 0; dx < across; dx += stride {
						colour := uint64(source[x*factor+dx])
						sum += colour&0xff | colour&0xff00<<(fieldBits-8) | colour&0xff0000<<(2*fieldBits-16)
					}
					sums[x] = sum
				}
			}
			count := uint32((across + stride - 1) / stride * ((down + stride - 1) / stride))
			for x, sum := range sums {
				for c := range channels {
					row[x] |= (uint32(sum>>(c*fieldBits)&fieldMask) + count/2) / count << (8 * c)
				}
			}
		})
	}
	return small
}

// sweep relates the shifts to two of the views, over a number of rows.
func (r *rig) sweep(shifts Range, rows, from, to int) kernel.Sweep {
	return kernel.Sweep{
		Width: int32(r.width), Height: int32(rows), Depth: int32(depthOf(shifts)),
		First: int32(shifts.Min), Shifts: int32(shifts.Count()),
		Spacing: int32(to - from), Baseline: int32(r.baseline),
	}
}
