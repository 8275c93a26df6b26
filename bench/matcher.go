package bench

import (
	"bytes"
	"context"
	"image"

	"github.com/parallax/parallax/stereo"
)

// match returns a pair's disparity as a file.
func match(ctx context.Context, p Pair, o stereo.Options) ([]byte, error) {
	result, err := stereo.Match(ctx, []image.Image{p.Reference, p.Coded}, o)
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	err = result.Disparity.WritePFM(&file)
	return file.Bytes(), err
}

// matching times the default matcher, with its search for the range, and holds it to the CPU's maps.
func (w *workload) matching(on subject) timing {
	t := w.timingOf(on, "disparity", func(ctx context.Context, s *sample) (outcome, error) {
		disparity, err := match(ctx, s.Pair, stereo.Options{Engine: on.Engine})
		return outcome{got: disparity, want: s.disparity}, err
	})
	warmUp := t.warmUp
	t.scheme, t.effort = "matcher", ""
	t.warmUp = func(ctx context.Context) (err error) {
		for _, s := range w.samples {
			if s.disparity == nil && err == nil {
				s.disparity, err = match(ctx, s.Pair, stereo.Options{Engine: w.cpu})
			}
		}
		if err != nil {
			return err
		}
		return warmUp(ctx)
	}
	return t
}
