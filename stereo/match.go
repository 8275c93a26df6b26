package stereo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/raster"
)

// A Method is a way of matching. All but Default are the paper's, and give whole shifts.
type Method uint8

// The methods.
const (
	Default    Method = iota // edge-aware diffusion with a cross-check; sub-pixel
	SSD                      // squared differences over 7×7 pixels
	Scharstein               // Scharstein and Szeliski's Bayesian diffusion
	General                  // formula (4), with independent neighbours
	Plain                    // the plain configuration model (6)
)

var methodNames = []string{"default", "ssd", "scharstein", "general", "plain"}

// String returns the name that ParseMethod takes.
func (m Method) String() string {
	if int(m) >= len(methodNames) {
		return fmt.Sprintf("method %d", m)
	}
	return methodNames[m]
}

// ParseMethod returns the method with a name, in any case.
func ParseMethod(name string) (Method, error) {
	if i := slices.Index(methodNames, strings.ToLower(name)); i >= 0 {
		return Method(i), nil
	}
	return 0, fmt.Errorf("the method must be one of %s, not %q", strings.Join(methodNames, ", "), name)
}

// A Range holds the disparities from Min to Max, inclusive.
type Range = raster.Range

func depthOf(shifts Range) int { return kernel.VolumeDepth(shifts.Count()) }

// The limits of Match.
const (
	MaxViews      = 9
	MaxWidth      = 16384
	MaxShifts     = kernel.MaxDepth
	MaxBaseline   = 16
	MaxIterations = 1000
	// MaxSigma keeps the paper's smoothness term within one shift, as the diffusion needs.
	MaxSigma = 0.5
)

// Options configure Match. The zero value is the default method on the CPU.
type Options struct {
	// Engine runs the kernels. Nil means every core of the CPU.
	Engine engine.Engine
	Method Method
	// Range holds the disparities to consider. If it is nil, Match finds it.
	Range *Range
	// Baseline is the number of view spacings over which disparity is measured,
	// so a larger one gives finer steps. 0 means 1: adjacent views.
	Baseline int
	// Confidence asks the default method for a confidence map.
	Confidence bool

	// Iterations is the number of rounds of the paper's diffusions. 0 means 25.
	Iterations int
	// Sigma is their spread of disparity between neighbours. 0 means 0.4; the
	// paper takes 0.1 for random dots.
	Sigma float64
}

// ErrOptions means that the options are wrong whatever the views show.
var ErrOptions = errors.New("bad options")

// Check returns the ErrOptions that Match would for this many views, if any.
func (o Options) Check(views int) error {
	var problem string
	switch {
	case views != 2 && (views < 3 || views%2 == 0 || views > MaxViews):
		problem = fmt.Sprintf("matching takes two views or an odd number from 3 to %d, not %d", MaxViews, views)
	case o.Method > Plain:
		problem = fmt.Sprintf("there is no %s", o.Method)
	case o.Range != nil && o.Range.Min > o.Range.Max:
		problem = fmt.Sprintf("the range %s is empty", o.Range)
	case o.Baseline < 0 || o.Baseline > MaxBaseline:
		problem = fmt.Sprintf("the baseline must be from 1 to %d, not %d", MaxBaseline, o.Baseline)
	case o.Iterations < 0 || o.Iterations > MaxIterations:
		problem = fmt.Sprintf("the iterations must be from 1 to %d, not %d", MaxIterations, o.Iterations)
	case !(o.Sigma >= 0 && o.Sigma <= MaxSigma):
		problem = fmt.Sprintf("sigma must be above 0 and at most %g, not %g", MaxSigma, o.Sigma)
	case o.Confidence && o.Method != Default:
		problem = fmt.Sprintf("only the default method has a confidence map, not %s", o.Method)
	default:
		return nil
	}
	return fmt.Errorf("%w: %s", ErrOptions, problem)
}

// A Result describes the left one of two views, or the centre one of more.
type Result struct {
	// Disparity has a value for every pixel: column x shows what column x − d does
	// in the view that is Baseline places to the right.
	Disparity *Map
	// Confidence, if asked for, runs from 0, where the disparity is inferred from
	// its neighbours as in an occlusion, towards 1.
	Confidence *Map
	// Range holds the disparities that were considered.
	Range Range
	// Trusted is the share of pixels, from 0 to 1, on which the views confirm each other at half size.
	Trusted float64
	// Realigned is the most rows by which another view was moved to line it up. It is 0 for rectified views.
	Realigned float64
}

// leastTrusted lies between the shares that rectified pairs and unrelated views reach.
const leastTrusted = 0.5

// Warnings returns what a user should know about the views, if anything.
func (r *Result) Warnings() (warnings []string) {
	if r.Realigned > 0 {
		warnings = append(warnings, fmt.Sprintf("the views are up to %.1f rows apart, and were aligned; rectify them for the best map", r.Realigned))
	}
	if r.Trusted < leastTrusted {
		warnings = append(warnings, fmt.Sprintf("most of the map cannot be trusted: the views confirm only %d%% of it; "+
			"they may be unrelated or not rectified, or have disparities beyond %s", int(100*r.Trusted), r.Range))
	}
	return warnings
}

// Memory estimates the bytes that Match takes for some views of a size. Without a Range, it assumes an eighth of their width.
func Memory(width, height, views int, o Options) int64 {
	const viewBytes, mapBytes, cellBytes = 7, 16, 4
	shifts := width / 8
	if o.Range != nil {
		shifts = max(o.Range.Count(), 1)
	}
	rowBytes := int64(width) * int64(kernel.VolumeDepth(min(shifts, MaxShifts))) * cellBytes
	if o.Method != Default {
		rowBytes *= 2
	}
	strips := min(rowBytes*int64(height), max(memoryBudget, rowBytes*thinStrip))
	return int64(width)*int64(height)*int64(views*viewBytes+mapBytes) + strips
}

// Match finds the disparity of rectified views of one size, given from left to
// right: two, or an odd number that are evenly spaced. Alpha is ignored.
func Match(ctx context.Context, views []image.Image, o Options) (*Result, error) {
	if err := o.Check(len(views)); err != nil {
		return nil, err
	}
	if o.Engine == nil {
		o.Engine = cpu.New(cpu.Options{})
	}
	r, err := newRig(views, cmp.Or(o.Baseline, 1))
	if err != nil {
		return nil, err
	}

	p, err := r.prepareAligned(ctx, o)
	if err != nil {
		return nil, err
	}

	r = p.rig
	result := &Result{Disparity: newMap(r.width, r.height), Range: p.shifts, Trusted: p.guide.confirmed(), Realigned: p.moved}
	if o.Confidence {
		result.Confidence = newMap(r.width, r.height)
	}
	switch o.Method {
	case Default:
		err = r.refine(ctx, o.Engine, p.guide, result)
	case SSD:
		err = r.matchWindows(ctx, o.Engine.Parallelism(), result)
	default:
		err = r.matchByPaper(ctx, o, result)
	}
	if err != nil {
		return nil, err
	}
	return result, nil
}

// reachable drops the shifts that pair no pixels.
func (r *rig) reachable(shifts Range) (Range, error) {
	limit := (r.width - 1) * r.baseline
	kept := Range{Min: max(shifts.Min, -limit), Max: min(shifts.Max, limit)}
	switch {
	case kept.Min > kept.Max:
		return kept, fmt.Errorf("the range %s lies beyond views that are %d pixels wide", shifts, r.width)
	case kept.Count() > MaxShifts:
		return kept, fmt.Errorf("the range %s has more than %d disparities: narrow it, or reduce the views", shifts, MaxShifts)
	}
	return kept, nil
}
