package stereo

import (
	"errors"
	"fmt"
	"image"
	"math"

	"github.com/parallax/parallax/raster"
)

// grayLevels returns an image whose first channel holds its levels.
func grayLevels(picture image.Image) (*raster.Image, error) {
	m, err := raster.FromImage(picture)
	if err != nil {
		return nil, err
	}
	if m = m.Expanded().Reduced(); m.Channels >= channels {
		return nil, errors.New("it is in colour, and must be gray")
	}
	return m, nil
}

// TruthFromImage reads true disparities as Middlebury and KITTI store them: gray
// levels of the disparity times scale, with 0 for unknown.
func TruthFromImage(picture image.Image, scale float64) (*Map, error) {
	if !(scale > 0) || math.IsInf(scale, 0) {
		return nil, fmt.Errorf("the scale must be a positive number, not %g", scale)
	}
	m, err := grayLevels(picture)
	if err != nil {
		return nil, err
	}
	truth := newMap(m.Width, m.Height)
	for i := range truth.Values {
		truth.Values[i] = float32(math.NaN())
		if level := m.Sample(i * m.Channels); level != 0 {
			truth.Values[i] = float32(float64(level) / scale)
		}
	}
	return truth, nil
}

// MaskFromImage marks the white pixels of a gray image, for BadPixels.
func MaskFromImage(picture image.Image) ([]bool, error) {
	m, err := grayLevels(picture)
	if err != nil {
		return nil, err
	}
	mask := make([]bool, m.Width*m.Height)
	for i := range mask {
		mask[i] = m.Sample(i*m.Channels) == m.MaxVal
	}
	return mask, nil
}

// BadPixels returns the percentage of scored pixels that are more than
// tolerance from the truth. A pixel is scored if its truth is known and the
// mask, which may be nil, is true there.
func (m *Map) BadPixels(truth *Map, mask []bool, tolerance float64) (float64, error) {
	return m.outliers(truth, mask, tolerance, 0)
}

// D1 is BadPixels by KITTI's rule: the error is more than 3 pixels, and more than 5% of the truth.
func (m *Map) D1(truth *Map, mask []bool) (float64, error) { return m.outliers(truth, mask, 3, 0.05) }

func (m *Map) outliers(truth *Map, mask []bool, tolerance, share float64) (float64, error) {
	if truth.Width != m.Width || truth.Height != m.Height {
		return 0, fmt.Errorf("the truth is %dx%d, but the map is %dx%d", truth.Width, truth.Height, m.Width, m.Height)
	}
	if mask != nil && len(mask) != len(m.Values) {
		return 0, fmt.Errorf("the mask has %d pixels, but the map has %d", len(mask), len(m.Values))
	}
	var bad, scored float64
	for i, want := range truth.Values {
		if !known(want) || mask != nil && !mask[i] {
			continue
		}
		scored++
		if !known(m.Values[i]) || math.Abs(float64(m.Values[i])-float64(want)) > max(tolerance, share*math.Abs(float64(want))) {
			bad++
		}
	}
	if scored == 0 {
		return 0, errors.New("the truth and the mask leave no pixel to score")
	}
	return 100 * bad / scored, nil
}
