package codec

import (
	"fmt"
	"image"

	"github.com/parallax/parallax/internal/core/format2"
	"github.com/parallax/parallax/internal/core/stream"
	"github.com/parallax/parallax/raster"
)

// canonical returns the reference in the form that does not depend on how it was saved, or nil.
func canonical(ref image.Image) (*raster.Image, error) {
	if m, ok := ref.(*raster.Image); ref == nil || ok && m == nil {
		return nil, nil
	}
	m, err := raster.FromImage(ref)
	if err != nil {
		return nil, fmt.Errorf("reference: %w", err)
	}
	return m.Canonical(), nil
}

// sourcesOf takes what a stream needs from those given, after checking that they are the ones that it names.
func sourcesOf(s *stream.Stream, ref *raster.Image, previous *Result) (task stream.Task, err error) {
	if s.UsesReference {
		if err := checkReference(s.Reference, ref); err != nil {
			return task, err
		}
		task.Reference = ref
	}
	if task.Weights = s.Weights; !s.NeedsPrevious() {
		return task, nil
	}
	if previous == nil {
		return task, ErrNeedsPrevious
	}
	if err := previous.Image.Validate(); err != nil {
		return task, fmt.Errorf("previous frame: %w", err)
	}
	if shortHash(previous.Image.Hash()) != s.PreviousHash {
		return task, ErrWrongPrevious
	}
	if s.InheritsWeights {
		if task.Weights = previous.weights; format2.Digest(s.Effort, task.Weights) != s.InheritedDigest {
			return task, fmt.Errorf("%w: it has the same samples, but its stream has other weights", ErrWrongPrevious)
		}
	}
	if s.UsesPrevious {
		task.Previous = previous.Image.Canonical()
	}
	return task, nil
}

func shortHash(hash [16]byte) [8]byte { return [8]byte(hash[:]) }

// checkReference returns an error unless ref, which may be nil, is the reference identified.
func checkReference(id stream.Identity, ref *raster.Image) error {
	if ref == nil {
		return fmt.Errorf("%w (%v)", ErrNeedsReference, id)
	}
	given := stream.Identify(ref)
	switch {
	case given == id:
		return nil
	case given.String() == id.String():
		return fmt.Errorf("%w: both are %v, but their samples differ", ErrWrongReference, id)
	}
	return fmt.Errorf("%w: that was %v, and this is %v", ErrWrongReference, id, given)
}
