package progressive

import (
	"encoding/binary"
	"fmt"

	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/model"
	"github.com/parallax/parallax/internal/core/scheme"
)

// Parameters are the choices of whoever packed a tile. Its stream records them, so
// how they are chosen is not part of the format.
type Parameters struct {
	// Sweeps bounds belief propagation.
	Sweeps int
	// Alignments has, for each source that the tile has, an entry for each level, from the finest.
	Alignments [model.SourceCount][]Alignment
}

// An Alignment says how a source relates to the coded image.
type Alignment struct {
	// The shifts to sweep are Spans × SpanPixels pixels from First, at up to Reach rows up and down.
	First, Spans, Reach int32
	// Probe is 1 if matches may lie between rows.
	Probe int32
	// Transposed is 1 if the source's columns serve as its rows, as with one camera above the other.
	Transposed   int32
	Misalignment kernel.Misalignment
	Exposures    [4]kernel.Exposure // by channel
}

const (
	// MaxField bounds the magnitude of an alignment's fields.
	MaxField = 4096
	// MaxReach bounds an alignment's Reach.
	MaxReach = 64
	// SpanPixels is the width of one of kernel.Track's spans.
	SpanPixels = kernel.SpanShifts / kernel.Phases

	maxSweeps       = 1000
	alignmentFields = 5 + len(kernel.Misalignment{}) + 2*len(Alignment{}.Exposures)
)

// field returns an alignment's fields in the order of the format.
func (v *Alignment) field(i int) *int32 {
	switch exposure := i - 5 - len(v.Misalignment); {
	case i < 5:
		return [...]*int32{&v.First, &v.Spans, &v.Reach, &v.Probe, &v.Transposed}[i]
	case exposure < 0:
		return &v.Misalignment[i-5]
	case exposure%2 == 0:
		return &v.Exposures[exposure/2].Gain
	default:
		return &v.Exposures[exposure/2].Offset
	}
}

func (v *Alignment) valid() bool {
	return v.Spans >= 1 && v.First+v.Spans*SpanPixels <= MaxField+SpanPixels && uint32(v.Reach) <= MaxReach && uint32(v.Probe|v.Transposed) <= 1
}

// Append writes each alignment, from the coarsest, as a mask of the fields that changed and then those.
func (p *Parameters) Append(b []byte) []byte {
	b = binary.AppendUvarint(append(b, model.Revision), uint64(p.Sweeps))
	for _, alignments := range p.Alignments {
		var last Alignment
		for level := len(alignments) - 1; level >= 0; level-- {
			var mask uint64
			var changed []byte
			for i := range alignmentFields {
				if now := *alignments[level].field(i); now != *last.field(i) {
					mask, changed = mask|1<<i, binary.AppendVarint(changed, int64(now))
				}
			}
			b, last = append(binary.AppendUvarint(b, mask), changed...), alignments[level]
		}
	}
	return b
}

var errParameters = fmt.Errorf("%w: its parameters are invalid", scheme.ErrUndecodable)

// Parse reads a job's parameters.
func (p *Parameters) Parse(job *scheme.Job) error {
	b := job.Parameters
	if len(b) == 0 || b[0] == 0 {
		return errParameters
	}
	if b[0] > model.Revision {
		return fmt.Errorf("%w: it needs revision %d of the pixel models", scheme.ErrNewer, b[0])
	}
	sweeps, n := binary.Uvarint(b[1:])
	if n <= 0 || sweeps > maxSweeps {
		return errParameters
	}
	p.Sweeps, b = int(sweeps), b[1+n:]
	p.Reset(job)
	for _, alignments := range p.Alignments {
		var v Alignment
		for level := len(alignments) - 1; level >= 0; level-- {
			if b = v.update(b); b == nil {
				return errParameters
			}
			alignments[level] = v
		}
	}
	if len(b) > 0 {
		return errParameters
	}
	return nil
}

// Reset makes room for a job's alignments.
func (p *Parameters) Reset(job *scheme.Job) {
	levels := NewPyramid(job.Shape).Levels
	for source := range model.SourceCount {
		p.Alignments[source] = p.Alignments[source][:0]
		for SourcesOf(job, 0).Has(source) && len(p.Alignments[source]) < levels {
			p.Alignments[source] = append(p.Alignments[source], Alignment{})
		}
	}
}

// update applies the changes at the start of b. It returns the rest, or nil if they are invalid.
func (v *Alignment) update(b []byte) []byte {
	mask, n := binary.Uvarint(b)
	if n <= 0 || mask>>alignmentFields != 0 {
		return nil
	}
	b = b[n:]
	for i := range alignmentFields {
		if mask>>i&1 == 1 {
			value, n := binary.Varint(b)
			if n <= 0 || value < -MaxField || value > MaxField {
				return nil
			}
			*v.field(i), b = int32(value), b[n:]
		}
	}
	if !v.valid() {
		return nil
	}
	return b
}

// Alignment implements AlignmentSource.
func (p *Parameters) Alignment(_ *Schedule, source model.Source, level int) (Alignment, error) {
	return p.Alignments[source][level], nil
}
