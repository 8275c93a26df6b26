package reproduce

import (
	"context"
	"fmt"
	"image"
	"math"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/testaid/scene"
	"github.com/parallax/parallax/raster"
	"github.com/parallax/parallax/stereo"
)

// Matches are every method's map of one set of views.
type Matches struct {
	Title string
	// View is the one that the maps describe.
	View  image.Image
	Range stereo.Range
	// Truth may be nil.
	Truth *stereo.Map
	// ByMethod is indexed by stereo.Method.
	ByMethod [stereo.Plain + 1]Match
}

// A Match is one method's map.
type Match struct {
	Map *stereo.Map
	// Bad is the percentage of pixels that are off by more than 1, and Inexact
	// by more than 0.5. They are NaN if there is no truth.
	Bad, Inexact float64
}

// methods lists the paper's methods in the order of its figures, and then ours.
var methods = []struct {
	stereo.Method
	title string
}{
	{stereo.SSD, "SSD 7×7"}, {stereo.Scharstein, "Scharstein"}, {stereo.General, "General formula (4)"},
	{stereo.Plain, "Plain configuration (6)"}, {stereo.Default, "Parallax default"},
}

// The sizes of the generated views. Tests shrink them.
var sceneSize, dotViewSize = image.Pt(256, 192), image.Pt(192, 144)

// generatedViews returns the paper's five views of a scene, and their truth.
func generatedViews(e engine.Engine, generate func(scene.Options, int) ([]*raster.Image, []float32), s scene.Options) Options {
	views, disparity := generate(s, 5)
	o := Options{Engine: e, Range: &stereo.Range{Max: s.MaxShift + 2}, Truth: &stereo.Map{Width: s.Width, Height: s.Height, Values: disparity}}
	for _, view := range views {
		o.Views = append(o.Views, view)
	}
	return o
}

func (r *Report) matchViews(ctx context.Context, o Options) (err error) {
	title := "your views"
	if r.Generated {
		title = "generated scene"
		o = generatedViews(o.Engine, scene.Views, scene.Options{Width: sceneSize.X, Height: sceneSize.Y, MaxShift: 10, Noise: 2, Seed: r.seed + 2})
	}
	r.Matches[1], err = matchAll(ctx, title, o, 0)
	return err
}

func (r *Report) matchDots(ctx context.Context, o Options) (err error) {
	const dotSigma = 0.1
	o = generatedViews(o.Engine, scene.DotViews, scene.Options{Width: dotViewSize.X, Height: dotViewSize.Y, MaxShift: 4, Noise: 5, Seed: r.seed})
	r.Matches[0], err = matchAll(ctx, "random dots", o, dotSigma)
	return err
}

func matchAll(ctx context.Context, title string, o Options, sigma float64) (Matches, error) {
	m := Matches{Title: title, View: o.Views[(len(o.Views)-1)/2], Truth: o.Truth}
	for method := range m.ByMethod {
		options := stereo.Options{Engine: o.Engine, Method: stereo.Method(method), Range: o.Range, Baseline: o.Baseline}
		if options.Method != stereo.Default && options.Method != stereo.SSD {
			options.Sigma = sigma
		}
		result, err := stereo.Match(ctx, o.Views, options)
		if err != nil {
			return m, fmt.Errorf("matching %s: %w", title, err)
		}
		m.Range, o.Range = result.Range, &result.Range
		if m.ByMethod[method], err = score(result.Disparity, o.Truth, o.Mask); err != nil {
			return m, fmt.Errorf("scoring %s: %w", title, err)
		}
	}
	return m, nil
}

func score(disparity, truth *stereo.Map, mask []bool) (m Match, err error) {
	m = Match{Map: disparity, Bad: math.NaN(), Inexact: math.NaN()}
	if truth == nil {
		return m, nil
	}
	if m.Bad, err = disparity.BadPixels(truth, mask, 1); err != nil {
		return m, err
	}
	m.Inexact, err = disparity.BadPixels(truth, mask, 0.5)
	return m, err
}
