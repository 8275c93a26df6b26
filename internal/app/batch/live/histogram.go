package live

import (
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/parallax/parallax/internal/app/batch/report"
)

// A histogram gives the quantiles of positive values to a percent, in memory that does not grow with their number.
type histogram struct {
	mu     sync.Mutex
	bins   map[int]bin
	values int
}

type bin struct {
	count int
	most  float64
}

func (h *histogram) add(value float64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.bins == nil {
		h.bins = map[int]bin{}
	}
	key := int(math.Floor(100 * math.Log(max(value, 1e-6))))
	h.bins[key] = bin{h.bins[key].count + 1, max(h.bins[key].most, value)}
	h.values++
}

func (h *histogram) spread() (s report.Spread) {
	h.mu.Lock()
	defer h.mu.Unlock()
	below := 0
	for _, key := range slices.Sorted(maps.Keys(h.bins)) {
		if s.Most = h.bins[key].most; below <= h.values/2 {
			s.Median = s.Most
		}
		if below <= h.values*9/10 {
			s.NinthDecile = s.Most
		}
		below += h.bins[key].count
	}
	return s
}
