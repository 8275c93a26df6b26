package codec

import (
	"context"
	"errors"
	"fmt"
	"image"

	"github.com/parallax/parallax/internal/core/progressive/search"
	"github.com/parallax/parallax/internal/core/scheme"
	"github.com/parallax/parallax/internal/core/stream"
)

// FitExamples is the number of examples that Fit looks at.
const FitExamples = 4

// An Example is a frame to learn from. Reference and Previous may be nil.
type Example struct{ Image, Reference, Previous image.Image }

// A Model holds the weights that Fit found for one kind of camera at one effort.
// Streams carry what they need of it, so it need not be kept. It is safe for concurrent use.
type Model struct {
	effort Effort
	fitted *search.Fitted
}

// Fit learns one kind of camera from the first FitExamples examples, for Options.Model.
// groupFrames is 1, or the length of a sequence's groups, whose frames share one copy
// of the weights. The same arguments give the same Model.
func Fit(ctx context.Context, examples []Example, groupFrames int, o Options) (*Model, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	if len(examples) == 0 || groupFrames < 1 {
		return nil, errors.New("fitting needs an example, and groups of at least one frame")
	}
	if o.Scheme == Joint {
		return &Model{o.Effort, new(search.Fitted)}, nil
	}
	var frames []search.Frame
	tiles := new(stream.Decoder)
	for i, example := range examples[:min(len(examples), FitExamples)] {
		frame, err := example.frame(tiles, o)
		if err != nil {
			return nil, fmt.Errorf("example %d: %w", i+1, err)
		}
		frames = append(frames, frame)
	}
	fitted, err := search.Fit(ctx, frames, groupFrames, 1, scheme.Effort(o.Effort), hostOf(o.engine()).Parallelism())
	if err != nil {
		return nil, err
	}
	return &Model{o.Effort, fitted}, nil
}

// frame describes the example as Pack would.
func (e Example) frame(tiles *stream.Decoder, o Options) (f search.Frame, err error) {
	s, planes, err := describe(e.Image, o.Scheme)
	if err != nil {
		return f, err
	}
	task := stream.Task{Engine: o.engine(), Search: &stream.Search{Known: planes, Range: o.Range}}
	if task.Reference, err = canonical(e.Reference); err != nil {
		return f, err
	}
	if task.Previous, err = canonical(e.Previous); err != nil {
		return f, err
	}
	s.Effort = scheme.Effort(o.Effort)
	s.Clear()
	return frameOf(tiles, s, task), nil
}
