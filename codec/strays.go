package codec

import (
	"slices"

	"github.com/parallax/parallax/internal/core/stream"
)

// setStraysAside moves the values that would disturb the others from used to strays.
func (h *histogram) setStraysAside() {
	all, top := h.used, h.clipping()
	h.used = make(stream.Levels, 0, len(all))
	for i, v := range all {
		if i > top || h.liesBetween(all, i) {
			h.strays = append(h.strays, v)
		} else {
			h.used = append(h.used, v)
		}
	}
}

// liesBetween reports whether a value is very rare, with common ones on both sides. A camera that mends
// a dead pixel from its neighbours makes such values between its sensor's levels. Among those,
// one would cost each of their samples over a bit. Apart, each of its own costs about strayBits.
func (h *histogram) liesBetween(all stream.Levels, i int) bool {
	const strayBits, reach = 100, 4
	common := func(v uint16) bool { return int(h.counts[v]) > strayBits*int(h.counts[all[i]]) }
	return slices.ContainsFunc(all[max(i-reach, 0):i], common) && slices.ContainsFunc(all[i+1:min(i+1+reach, len(all))], common)
}

// clipping is the index of the value at which the sensor clips. Colour processing can lift a few samples just above it.
func (h *histogram) clipping() int {
	const leastLevels, mostOvershoot, rarity = 32, 4, 64
	last, above := len(h.used)-1, 0
	for i := last; i >= leastLevels && int(h.used[last]-h.used[i]) <= mostOvershoot; i-- {
		if h.isPiledUp(int(h.used[i])) && int(h.counts[h.used[i]]) > rarity*above {
			return i
		}
		above += int(h.counts[h.used[i]])
	}
	return last
}

func (h *histogram) isPiledUp(v int) bool {
	return h.counts[v] > 8 && h.counts[v] > 2*h.counts[v-min(v, 1)]
}

// straysOf returns the values that a list of levels lacks.
func (h *histogram) straysOf(l stream.Levels) (strays stream.Levels) {
	for _, v := range h.strays {
		if _, listed := slices.BinarySearch(l, v); !listed {
			strays = append(strays, v)
		}
	}
	return strays
}
