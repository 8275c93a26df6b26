package progressive

import (
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/model"
)

// A window is a path through the decoded points around a block. It runs
// along the rows, back and forth, so that each step is short.
type window struct {
	taps [kernel.MaxWindow]kernel.Tap
	size int32
}

// windows has one for each round. A later round knows more points, so a smaller window holds enough.
var windows = [...]window{newWindow(0, 23), newWindow(1, 19), newWindow(2, 13), newWindow(3, 9)}

func newWindow(round int, squaredRadius int32) (w window) {
	backwards := false
	for y := int32(-5); y <= 7; y++ {
		before := w.size
		for i := int32(-5); i <= 7; i++ {
			x := i
			if backwards {
				x = 2 - i
			}
			// Twice the distance from the block's centre.
			if dx, dy := 2*x-3, 2*y-3; model.Decoded(round, x, y) && dx*dx+dy*dy <= 4*squaredRadius {
				w.taps[w.size] = kernel.Tap{X: x, Y: y}
				w.size++
			}
		}
		backwards = backwards != (w.size > before)
	}
	return w
}

// Sweep returns the job that tries an alignment's whole range on every block. It lacks Out.
func (s *Schedule) Sweep(source *Source, v *Alignment, level, round int) *kernel.Track {
	r := kernel.SpanGrid{FirstShift: kernel.Phases * v.First, Spans: v.Spans, FirstRise: -v.Reach, Rises: 2*v.Reach + 1}
	return s.tracks.of(kernel.Track{
		Grid: s.Grid(level), Samples: s.Plane(0, model.Samples, level), Reference: source.reference(source.phases[0], kernel.Phases), Spacing: 1,
		Window: windows[round].taps, WindowSize: windows[round].size, Range: r, Swept: r.Spans * r.Rises, Turn: int32(round),
	})
}

// firstSwept bounds the spans that a block tries when there is no field to start from.
const firstSwept = 256

// track updates each source's field, if the model asks for that in this round. The finer the level, the less of the range it sweeps.
func (s *Schedule) track(level, round int) {
	for i := range s.sources {
		source := &s.sources[i]
		if source.Image == nil {
			continue
		}
		tracking := s.Model.Tracking[i][min(level, model.TrackedLevels-1)]
		if tracking.Rounds>>round&1 == 0 {
			continue
		}
		job := s.Sweep(source, &source.Alignment, level, round)
		job.Previous, job.Out, job.Probe = source.Field, kernel.FieldOver(job.Grid, source.fieldMemory[source.fields%2]), source.Alignment.Probe
		if job.Swept = min(job.Swept, firstSwept); source.Field.Blocks() > 0 {
			job.Swept = min(job.Swept, int32(tracking.Swept))
		}
		if round > 0 || !source.staleRises {
			job.KeepRises = 1
		}
		source.Field, source.fields = job.Out, source.fields+1
		s.Add(job)
	}
	s.Launch()
}
