package gpu

import (
	"maps"
	"time"
)

// Stats count an engine's work.
type Stats struct {
	Programs   int64 `json:"programs"`
	Batches    int64 `json:"batches"`
	Dispatches int64 `json:"dispatches"`
	// Submissions are round trips to the device, each with one upload and at most one read-back.
	Submissions     int64 `json:"submissions"`
	ReadBacks       int64 `json:"read_backs"`
	UploadedBytes   int64 `json:"uploaded_bytes"`
	DownloadedBytes int64 `json:"downloaded_bytes"`
	// PeakBytes is the most device memory that batches used at once, without staging buffers.
	PeakBytes int64                  `json:"peak_bytes"`
	Kernels   map[string]KernelStats `json:"kernels"`
}

// KernelStats count one shader's work.
type KernelStats struct {
	Dispatches int64 `json:"dispatches"`
	Groups     int64 `json:"groups"`
	// Time comes from the device's timer queries, while TimeKernels is on.
	Time time.Duration `json:"nanoseconds"`
}

// Stats returns the counts since Open or ResetStats.
func (e *Engine) Stats() (s Stats) {
	e.locked(func() {
		s = e.stats
		s.Kernels = maps.Clone(s.Kernels)
	})
	return s
}

// ResetStats starts the counts again.
func (e *Engine) ResetStats() { e.locked(func() { e.stats = Stats{} }) }

// TimeKernels turns KernelStats.Time on or off. It costs two timer queries a dispatch.
func (e *Engine) TimeKernels(on bool) { e.timed.Store(on) }

func (s *Stats) add(p *plan) {
	s.Submissions++
	s.UploadedBytes += int64(p.uploadBytes())
	s.DownloadedBytes += int64(p.readBytes)
	if p.readBytes > 0 {
		s.ReadBacks++
	}
	if s.Kernels == nil {
		s.Kernels = map[string]KernelStats{}
	}
	for _, d := range p.dispatches {
		k := s.Kernels[d.shader.Name]
		s.Dispatches += int64(d.pieces)
		k.Dispatches += int64(d.pieces)
		k.Groups += int64(d.groups)
		if p.timed {
			k.Time += d.took
		}
		s.Kernels[d.shader.Name] = k
	}
}
