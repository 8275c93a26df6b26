package progressive

import (
	"slices"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/model"
	"github.com/parallax/parallax/internal/core/scheme"
)

// A Source is the state of another image of the scene.
type Source struct {
	// Image is nil if the tile has no such source.
	Image *scheme.Reference
	// Alignment is the one that is loaded, and Field the latest.
	Alignment Alignment
	Field     kernel.Field

	loaded bool
	// staleRises means that the field's rises were found under another misalignment.
	staleRises bool
	// fields counts those made so far.
	fields int

	guesses, phases [4]engine.Addr // by channel
	fieldMemory     [2]engine.Addr
	transposed      []uint16
}

// Source returns the state of a source.
func (s *Schedule) Source(source model.Source) *Source { return &s.sources[source] }

func (source *Source) plan(s *Schedule, number model.Source) {
	if source.Image = nil; s.Model == nil || !SourcesOf(s.Job, 0).Has(number) {
		return
	}
	source.Image = imageOf(s.Job, number)
	bytes := 2 * source.Image.Width * source.Image.Height
	for channel := range s.Depths {
		if source.Image.Has(channel) {
			source.guesses[channel], source.phases[channel] = s.Alloc(bytes), s.Alloc(kernel.Phases*bytes+2*kernel.SpanShifts)
		}
	}
	for i := range source.fieldMemory {
		source.fieldMemory[i] = s.Alloc(4 * kernel.FieldOver(s.Grid(0), 0).Blocks())
	}
}

func (source *Source) start() {
	source.Alignment, source.Field, source.loaded, source.fields = Alignment{}, kernel.Field{}, false, 0
}

// Size is that of the source as its alignment turns it.
func (source *Source) Size() (width, height int) {
	return source.Alignment.Turn(source.Image.Width, source.Image.Height)
}

// Turn exchanges x and y if the alignment is transposed.
func (v *Alignment) Turn(x, y int) (along, across int) {
	if v.Transposed != 0 {
		return y, x
	}
	return x, y
}

// reference describes one of the source's arrays, which has that many samples a pixel.
func (source *Source) reference(at engine.Addr, phases int) kernel.Reference {
	width, height := source.Size()
	stepX, stepY := source.Alignment.Turn(phases, phases*width)
	return kernel.Reference{
		At: at, Size: int32(phases * width * height), Stride: int32(phases * width),
		Origin: int32(source.Image.Left*stepX + source.Image.Above*stepY), StepX: int32(stepX), StepY: int32(stepY),
	}
}

// Align loads an alignment of a source, as far as it differs from the one before.
func (s *Schedule) Align(source *Source, v Alignment) {
	before, upload := source.Alignment, !source.loaded || v.Transposed != source.Alignment.Transposed
	source.Alignment, source.loaded = v, true
	width, height := source.Size()
	for channel := range s.Depths {
		if !source.Image.Has(channel) {
			continue
		}
		if upload {
			source.upload(s.Queue, channel)
		}
		if upload || v.Misalignment != before.Misalignment || v.Exposures[channel] != before.Exposures[channel] {
			s.Add(s.resamples.of(kernel.Resample{
				In: source.guesses[channel], Out: source.phases[channel], Width: int32(width), Height: int32(height),
				Misalignment: v.Misalignment, Exposure: v.Exposures[channel],
			}))
		}
	}
	s.Launch()
}

func (source *Source) upload(q engine.Queue, channel int) {
	width, height := source.Image.Width, source.Image.Height
	samples := source.Image.Channels[channel][:width*height]
	if source.Alignment.Transposed != 0 {
		const block = 32
		source.transposed = slices.Grow(source.transposed[:0], len(samples))[:len(samples)]
		for first := 0; first < height; first += block {
			for x := range width {
				for y := first; y < min(first+block, height); y++ {
					source.transposed[x*height+y] = samples[y*width+x]
				}
			}
		}
		samples = source.transposed
	}
	even := len(samples) &^ 1
	if q.Write(source.guesses[channel], engine.Bytes(samples[:even])); even < len(samples) {
		source.transposed = append(source.transposed[:0], samples[even], 0)
		q.Write(source.guesses[channel].Plus(2*even), engine.Bytes(source.transposed))
	}
}

// warp adds the job that brings a channel's warped plane up to date, if it is not.
func (s *Schedule) warp(channel int, kind model.Kind, g kernel.Grid) {
	number, follow := kind.Warp()
	source := &s.sources[number]
	job := kernel.Warp{Grid: g, Follow: int32(follow), Out: s.Plane(channel, kind, int(g.Level))}
	version := source.fields
	if follow == kernel.FollowNothing {
		job.Reference, version = source.reference(source.guesses[channel], 1), -1-int(g.Level)
	} else {
		job.Reference, job.Field, job.BetweenRows = source.reference(source.phases[channel], kernel.Phases), source.Field, source.Alignment.Probe
	}
	if made := &s.channels[channel].warped[kind]; *made != version {
		*made = version
		s.Add(s.warps.of(job))
	}
}

// ReadField queues a read of the latest field into a buffer that it reuses.
func (source *Source) ReadField(q engine.Queue, buffer []kernel.Vector) []kernel.Vector {
	buffer = slices.Grow(buffer[:0], source.Field.Blocks())[:source.Field.Blocks()]
	if len(buffer) > 0 {
		q.Read(source.Field.At, engine.Bytes(buffer))
	}
	return buffer
}

// Disparity returns each pixel's shift to the reference, after a run that kept it.
func (s *Schedule) Disparity(buffer []float32) []float32 {
	buffer = append(buffer[:0], make([]float32, s.Width*s.Height)...)
	source := &s.sources[model.Reference]
	if s.Levels == 0 || source.Image == nil {
		return buffer
	}
	for y := range s.Height {
		blocks := s.field[y/kernel.FieldBlock*int(source.Field.Width):]
		for x := range s.Width {
			buffer[y*s.Width+x] = float32(blocks[x/kernel.FieldBlock].Shift()) / 16
		}
	}
	return buffer
}
