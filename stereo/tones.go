package stereo

import (
	"slices"

	"github.com/parallax/parallax/raster"
)

// A window is the samples that become the levels from 0 to 255.
type window struct{ black, white int }

func (w window) width() int { return w.white - w.black }

// levels maps every sample to 8 bits.
func (w window) levels(maxVal int) []uint8 {
	levels := make([]uint8, maxVal+1)
	for v := range levels {
		levels[v] = uint8(min((255*max(v-w.black, 0)+w.width()/2)/w.width(), 255))
	}
	return levels
}

// windowsOf scales each deep image by the bits that it uses, as for 12 bits stored in 16.
// If all keep to a narrow band of those, as thermal images do, the bands are stretched.
func windowsOf(images []*raster.Image) []window {
	windows, bands := make([]window, len(images)), make([]window, len(images))
	narrow := true
	for i, m := range images {
		if windows[i].white = m.MaxVal; m.MaxVal <= 255 {
			narrow = false
			continue
		}
		h := histogramOf(m)
		// Hot pixels do not count.
		for bright := h.quantile(999); windows[i].white/2 >= max(bright, 255); {
			windows[i].white /= 2
		}
		bands[i] = window{h.quantile(10), h.quantile(990)}
		narrow = narrow && bands[i].width() < windows[i].white/4 && windows[i].white > 255
	}
	if narrow {
		return stretched(bands)
	}
	return windows
}

// stretched gives bands of samples one scale, with some room, and one offset unless their own differ much.
func stretched(bands []window) []window {
	all, widest := bands[0], 0
	for _, b := range bands {
		all, widest = window{min(all.black, b.black), max(all.white, b.white)}, max(widest, b.width())
	}
	width := max(widest*5/4, 255)
	windows := make([]window, len(bands))
	for i, b := range bands {
		if all.width() <= width {
			b = all
		}
		black := b.black - (width-b.width())/2
		windows[i] = window{black, black + width}
	}
	return windows
}

// A histogram holds, for each value, the number of colour samples up to it.
type histogram []int

func histogramOf(m *raster.Image) histogram {
	h, colours := make(histogram, m.MaxVal+1), m.Channels
	if m.HasAlpha() {
		colours--
	}
	for pixel := range m.Width * m.Height {
		for c := range colours {
			h[m.Sample(pixel*m.Channels+c)]++
		}
	}
	for v := 1; v < len(h); v++ {
		h[v] += h[v-1]
	}
	return h
}

func (h histogram) quantile(thousandths int) int {
	total := h[len(h)-1]
	v, _ := slices.BinarySearch(h, max(total-int(int64(total)*int64(1000-thousandths)/1000), 1))
	return v
}
