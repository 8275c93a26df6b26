package batch

import (
	"errors"
	"fmt"
	"image"
	"os"

	"github.com/parallax/parallax/internal/app/batch/report"
	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/stereo"
)

// TruthFiles name the true disparity of a view, and where to score it. Empty paths were not given.
type TruthFiles struct {
	Truth, Mask string
	// Scale is a truth image's levels for one pixel of disparity.
	Scale float64
}

// Read returns nil for what is not named. The views have the given size.
func (t TruthFiles) Read(size image.Point) (truth *stereo.Map, mask []bool, err error) {
	if t.Truth == "" {
		return nil, nil, nil
	}
	data, err := os.ReadFile(t.Truth)
	if err != nil {
		return nil, nil, tree.Named(t.Truth, err)
	}
	if truth, err = stereo.ParsePFM(data); errors.Is(err, stereo.ErrNotPFM) {
		var picture image.Image
		if picture, err = imagefile.DecodeSamples(data); err == nil {
			truth, err = stereo.TruthFromImage(picture, t.Scale)
		}
	}
	if err != nil {
		return nil, nil, tree.Named(t.Truth, err)
	}
	if err := checkSize(t.Truth, image.Pt(truth.Width, truth.Height), size); err != nil || t.Mask == "" {
		return truth, nil, err
	}
	picture, err := imagefile.ReadSamples(t.Mask)
	if err != nil {
		return nil, nil, err
	}
	if mask, err = stereo.MaskFromImage(picture); err != nil {
		return nil, nil, tree.Named(t.Mask, err)
	}
	return truth, mask, checkSize(t.Mask, picture.Bounds().Size(), size)
}

func checkSize(path string, size, want image.Point) error {
	if size != want {
		return fmt.Errorf("%s is %dx%d, but the first view is %dx%d", path, size.X, size.Y, want.X, want.Y)
	}
	return nil
}

func score(m, truth *stereo.Map, mask []bool, tolerance float64) (_ *report.Score, err error) {
	s := &report.Score{Maps: 1, Tolerance: tolerance}
	if s.Bad, err = m.BadPixels(truth, mask, tolerance); err == nil {
		s.D1, err = m.D1(truth, mask)
	}
	return s, err
}
