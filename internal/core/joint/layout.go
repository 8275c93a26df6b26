package joint

import (
	"fmt"
	"slices"

	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/scheme"
)

// A layout says which bit of a tile goes where in which codeword.
type layout struct {
	scheme.Shape
	waves []interval // of slot groups
	bands []band
}

// An interval is first to end−1.
type interval struct{ first, end int }

func (i interval) length() int { return i.end - i.first }

// slots turns an interval of groups into their slots.
func (i interval) slots() interval { return interval{i.first * kernel.Lanes, i.end * kernel.Lanes} }

// A band is the bits of one channel that are decoded jointly: low to low+planes−1.
type band struct {
	channel, low, planes int
	top                  bool // no band holds higher bits of the channel
	waves                [][]codeword
}

// first reports whether this is the band that learns the disparity.
func (b band) first() bool { return b.top && b.channel == 0 }

// A codeword holds every plane of a band for an interval of groups.
type codeword struct {
	groups         interval
	index, columns int
}

func newLayout(shape scheme.Shape, waveEnds []int) *layout {
	l := &layout{Shape: shape}
	groups, first := (shape.Width*shape.Height+kernel.Lanes-1)/kernel.Lanes, 0
	for _, share := range waveEnds {
		end := (groups*share + 63) / 64
		l.waves, first = append(l.waves, interval{first, end}), end
	}
	for channel, depth := range shape.Depths {
		low := l.excess(channel)
		l.bands = append(l.bands, band{channel: channel, low: low, planes: depth - low, top: true})
		if low > 0 {
			l.bands = append(l.bands, band{channel: channel, planes: low})
		}
	}
	index := 0
	for i := range l.bands {
		band := &l.bands[i]
		for _, wave := range l.waves {
			longest := kernel.MaxColumns / band.planes
			codewords := make([]codeword, (wave.length()+longest-1)/longest)
			for k := range codewords {
				groups := interval{wave.first + wave.length()*k/len(codewords), wave.first + wave.length()*(k+1)/len(codewords)}
				codewords[k] = codeword{groups, index, groups.length() * band.planes}
				index++
			}
			band.waves = append(band.waves, codewords)
		}
	}
	return l
}

// excess is the number of a channel's bits that its top band leaves out.
func (l *layout) excess(channel int) int { return max(l.Depths[channel]-kernel.MaxPlanes, 0) }

func (l *layout) describe() (all []scheme.Codeword) {
	for _, band := range l.bands {
		for w, codewords := range band.waves {
			name := fmt.Sprint("wave ", w)
			for _, c := range codewords {
				samples := 0
				if slots := c.groups.slots(); band.low == 0 {
					samples = min(slots.end, l.Width*l.Height) - slots.first
				}
				all = append(all, scheme.Codeword{Columns: c.columns, Layer: name, Samples: samples})
			}
		}
	}
	return all
}

// deal returns the pixel in each slot. Pixels are ranked as in an ordered
// dither, so that each wave covers the blocks evenly, and scattered within
// their wave, so that no codeword or column gets a hard region to itself.
func (l *layout) deal() []uint32 {
	ranked := make([]uint32, 0, l.Width*l.Height)
	for rank := range kernel.BlockSide * kernel.BlockSide {
		left, top := 0, 0
		for level := range 3 {
			digit := rank >> (2 * level) & 3
			if level == 2 {
				// Early waves then see all four sites of a colour filter array, whose noise may differ.
				digit = (rank + rank>>2 + rank>>4) & 3
			}
			left |= (digit ^ digit>>1) & 1 << (2 - level)
			top |= digit & 1 << (2 - level)
		}
		for y := top; y < l.Height; y += kernel.BlockSide {
			for x := left; x < l.Width; x += kernel.BlockSide {
				ranked = append(ranked, uint32(y*l.Width+x))
			}
		}
	}

	pixels := slices.Repeat([]uint32{kernel.NoPixel}, l.waves[len(l.waves)-1].slots().end)
	for _, wave := range l.waves {
		first := min(wave.slots().first, len(ranked))
		from := ranked[first:min(wave.slots().end, len(ranked))]
		stride, at := goldenStride(len(from)), 0
		for i := range from {
			pixels[first+i] = from[at]
			if at += stride; at >= len(from) {
				at -= len(from)
			}
		}
	}
	return pixels
}

// goldenStride returns the first number from 0.618 n up that is coprime to n.
func goldenStride(n int) int {
	for stride := int(int64(n) * 40503 >> 16); ; stride++ {
		a, b := n, stride
		for b != 0 {
			a, b = b, a%b
		}
		if a == 1 {
			return stride
		}
	}
}

func (l *layout) encode(planes []scheme.Plane, emit func(word []uint64)) {
	pixels := l.deal()
	lowBytes, highBytes := make([]byte, l.Width*l.Height), make([]byte, l.Width*l.Height)
	symbols, word := make([]byte, kernel.MaxColumns*kernel.Lanes), make([]uint64, kernel.MaxColumns)
	for _, band := range l.bands {
		if band.top {
			clear(highBytes)
			for y := range l.Height {
				planes[band.channel].Gather(lowBytes[y*l.Width:][:l.Width], highBytes[y*l.Width:][:l.Width], 0, y, 1)
			}
		}
		for _, c := range slices.Concat(band.waves...) {
			slots := c.groups.slots()
			clear(symbols[:slots.length()])
			for s, pixel := range pixels[slots.first:min(slots.end, len(lowBytes))] {
				symbols[s] = byte((int(highBytes[pixel])<<8 | int(lowBytes[pixel])) >> band.low)
			}
			splitPlanes(word[:c.columns], symbols[:slots.length()])
			emit(word[:c.columns])
		}
	}
}
