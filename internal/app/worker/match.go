package worker

import (
	"fmt"
	"image"

	"github.com/parallax/parallax/internal/app/batch/schedule"
	"github.com/parallax/parallax/stereo"
)

type matchOptions struct {
	Method               string
	Range                *stereo.Range
	Baseline, Iterations int
	Sigma                float64
	Confidence           bool
}

// match takes the views. It answers with the range, the disparity and perhaps the confidence.
func (c *call) match(m matchOptions) (err error) {
	o := stereo.Options{Engine: c.engine, Range: m.Range, Baseline: m.Baseline, Confidence: m.Confidence, Iterations: m.Iterations, Sigma: m.Sigma}
	if o.Method, err = stereo.ParseMethod(m.Method); err != nil {
		return err
	}
	if err := o.Check(len(c.arrays)); err != nil {
		return err
	}
	views := make([]image.Image, len(c.arrays))
	for i, a := range c.arrays {
		if views[i], err = a.image(fmt.Sprint("view ", i+1)); err != nil {
			return err
		}
	}
	return c.scheduled(func(slot *schedule.Slot) error {
		size := views[0].Bounds().Size()
		if err := slot.Reserve(c.ctx, stereo.Memory(size.X, size.Y, len(views), o)); err != nil {
			return err
		}
		result, err := stereo.Match(c.ctx, views, o)
		if err != nil {
			return err
		}
		maps := []array{mapArray(result.Disparity)}
		if result.Confidence != nil {
			maps = append(maps, mapArray(result.Confidence))
		}
		send(c, part[[2]int]{Value: [2]int{result.Range.Min, result.Range.Max}, Warnings: result.Warnings()}, maps...)
		return nil
	})
}

func mapArray(m *stereo.Map) array { return floatArray(m.Values, m.Height, m.Width) }
