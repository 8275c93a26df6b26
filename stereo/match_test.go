package stereo

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/testaid/enginetest"
	"github.com/parallax/parallax/internal/testaid/scene"
	"github.com/parallax/parallax/raster"
)

var everyMethod = []Method{Default, SSD, Scharstein, General, Plain}

func images(views ...*raster.Image) (all []image.Image) {
	for _, v := range views {
		all = append(all, v)
	}
	return all
}

func mustMatch(tb testing.TB, o Options, views ...*raster.Image) *Result {
	tb.Helper()
	result, err := Match(tb.Context(), images(views...), o)
	if err != nil {
		tb.Fatal(err)
	}
	return result
}

func badPixels(t *testing.T, m *Map, truth []float32, mask []bool, tolerance float64) float64 {
	t.Helper()
	bad, err := m.BadPixels(&Map{Width: m.Width, Height: m.Height, Values: truth}, mask, tolerance)
	if err != nil {
		t.Fatal(err)
	}
	return bad
}

func testPair(seed uint64) scene.Pair {
	return scene.Generate(scene.Options{Width: 240, Height: 160, Channels: 3, MaxShift: 24, Noise: 1, Seed: seed})
}

// remapped returns the image with other levels.
func remapped(m *raster.Image, maxVal int, level func(int) int) *raster.Image {
	out := raster.New(m.Width, m.Height, m.Channels, maxVal)
	for i := range m.Width * m.Height * m.Channels {
		out.SetSample(i, level(m.Sample(i)))
	}
	return out
}

func TestEnginesMatchReference(t *testing.T) {
	enginetest.Mirrored(t, func(t *testing.T, e engine.Engine) {
		r := rand.New(rand.NewPCG(5, 6))
		for _, c := range []struct {
			width, height, views int
			Options
		}{
			{1, 1, 2, Options{}},
			{7, 3, 2, Options{Range: &Range{Min: 2, Max: 2}}},
			{61, 37, 2, Options{Confidence: true}},
			{80, 9, 2, Options{Range: &Range{Min: -31, Max: 32}}},
			{45, 12, 5, Options{Range: &Range{Min: -3, Max: 40}, Baseline: 3}},
			{33, 10, 3, Options{Range: &Range{Min: 0, Max: 6}}},
			{40, 14, 2, Options{Range: &Range{Min: 0, Max: 9}, Method: Scharstein, Iterations: 3}},
			{40, 14, 5, Options{Range: &Range{Min: 0, Max: 35}, Method: General, Iterations: 2, Sigma: 0.1}},
			{40, 14, 2, Options{Range: &Range{Min: -4, Max: 9}, Method: Plain, Iterations: 3}},
		} {
			views, _ := scene.Views(scene.Options{Width: c.width, Height: c.height, Channels: 3, Noise: 2, Seed: r.Uint64()}, c.views|1)
			views = views[:c.views]
			c.Engine = e
			mustMatch(t, c.Options, views...)
			for i, v := range views {
				views[i] = remapped(v, 255, func(int) int { return []int{0, 255, 13, 242, r.IntN(256)}[r.IntN(5)] })
			}
			mustMatch(t, c.Options, views...)
		}
	})
}

func TestDefaultIsAccurate(t *testing.T) {
	for seed := range uint64(3) {
		p := testPair(seed)
		result := mustMatch(t, Options{Range: &Range{Min: 0, Max: 24}, Confidence: true}, p.Left, p.Right)
		visible, all := badPixels(t, result.Disparity, p.Disparity, p.Visible, 1), badPixels(t, result.Disparity, p.Disparity, nil, 1)
		// Whole shifts would leave about half of the pixels further off than this.
		fine := badPixels(t, result.Disparity, p.Disparity, p.Visible, 0.25)
		sure := make([]bool, len(p.Visible))
		for i, confidence := range result.Confidence.Values {
			sure[i] = confidence >= 0.5
		}
		confident := badPixels(t, result.Disparity, p.Disparity, sure, 1)
		t.Logf("seed %d: %.2f%% bad, %.2f%% with occlusions, %.2f%% of the confident, %.2f%% beyond a quarter", seed, visible, all, confident, fine)
		if visible > 2 || all > 4 || confident > all/2 || fine > 40 {
			t.Errorf("seed %d is matched badly", seed)
		}
	}
}

func TestDefaultFindsTheRange(t *testing.T) {
	for seed := range uint64(3) {
		p := testPair(seed)
		low, high := (&Map{Values: p.Disparity}).Span()
		found, swapped := mustMatch(t, Options{}, p.Left, p.Right).Range, mustMatch(t, Options{}, p.Right, p.Left).Range
		for _, r := range []Range{found, {Min: -swapped.Max, Max: -swapped.Min}} {
			if float32(r.Min) > low || float32(r.Max) < high || float32(r.Count()) > high-low+16 {
				t.Errorf("seed %d: found %s for disparities from %g to %g", seed, r, low, high)
			}
		}
	}
}

func TestDefaultCopesWithOtherLevels(t *testing.T) {
	p := testPair(1)
	o := Options{Range: &Range{Min: 0, Max: 24}}
	want := mustMatch(t, o, p.Left, p.Right).Disparity
	deep := func(m *raster.Image, scale int) *raster.Image {
		return remapped(m, 65535, func(v int) int { return v * scale })
	}
	if got := mustMatch(t, o, deep(p.Left, 257), p.Right).Disparity; !slices.Equal(got.Values, want.Values) {
		t.Error("a view saved with 16 bits gives another map")
	}
	gray := raster.New(p.Right.Width, p.Right.Height, 1, 255)
	for i := range gray.Pix {
		gray.Pix[i] = color.GrayModel.Convert(p.Right.At(i%gray.Width, i/gray.Width)).(color.Gray).Y
	}
	for name, views := range map[string][]*raster.Image{
		"12 bits in 16":  {deep(p.Left, 16), deep(p.Right, 16)},
		"darker partner": {p.Left, remapped(p.Right, 255, func(v int) int { return 10 + v*2/3 })},
		"gray partner":   {p.Left, gray},
	} {
		bad := badPixels(t, mustMatch(t, o, views...).Disparity, p.Disparity, p.Visible, 1)
		if limit := badPixels(t, want, p.Disparity, p.Visible, 1) + 1; bad > limit {
			t.Errorf("%s: %.2f%% bad, over %.2f%%", name, bad, limit)
		}
	}
}

func TestEveryMethodTakesFiveViews(t *testing.T) {
	views, truth := scene.Views(scene.Options{Width: 160, Height: 100, MaxShift: 6, Noise: 1, Seed: 2}, 5)
	for _, method := range everyMethod {
		for baseline := 1; baseline <= 2; baseline++ {
			m := mustMatch(t, Options{Method: method, Baseline: baseline, Iterations: 10}, views...).Disparity
			for i := range m.Values {
				m.Values[i] /= float32(baseline)
			}
			if bad := badPixels(t, m, truth, nil, 1); bad > 8 {
				t.Errorf("%s, baseline %d: %.2f%% bad", method, baseline, bad)
			}
		}
	}
}

func TestTallViewsAreMatchedInStrips(t *testing.T) {
	const width, height = 24, tallestStrip + 100
	r := rand.New(rand.NewPCG(7, 8))
	left, right := raster.New(width, height, 1, 255), raster.New(width, height, 1, 255)
	truth, mask := make([]float32, width*height), make([]bool, width*height)
	for i := range left.Pix {
		left.Pix[i], right.Pix[i] = uint8(r.Uint32()), uint8(r.Uint32())
		if d := i / width / 50 % 4; i%width >= d {
			right.Pix[i-d], truth[i], mask[i] = left.Pix[i], float32(d), i%width > 4
		}
	}
	for _, method := range []Method{Default, Plain} {
		m := mustMatch(t, Options{Method: method, Range: &Range{Min: 0, Max: 4}, Iterations: 4}, left, right).Disparity
		if bad := badPixels(t, m, truth, mask, 0.5); bad > 2 {
			t.Errorf("%s: %.2f%% bad", method, bad)
		}
	}
}

func TestStripsCoverEveryRowOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	for range 2000 {
		height, rowBytes, overlap := 1+r.IntN(6000), 1+r.IntN(1<<r.IntN(26)), r.IntN(paperOverlap+1)
		strips := planStrips(height, rowBytes, overlap)
		next, tallest := 0, 0
		for _, s := range strips {
			if s.first != next || s.end <= s.first || s.top != max(s.first-overlap, 0) || s.bottom != min(s.end+overlap, height) {
				t.Fatalf("%d rows of %d bytes, overlap %d: %v", height, rowBytes, overlap, strips)
			}
			next, tallest = s.end, max(tallest, s.rows())
		}
		limit := smallStrip
		if min(thinStrip, height)*rowBytes > smallStrip {
			limit = max(memoryBudget, thinStrip*rowBytes)
		}
		if next != height || tallest*rowBytes > limit {
			t.Fatalf("%d rows of %d bytes: strips of %d rows cover %d", height, rowBytes, tallest, next)
		}
	}
}

func TestMatchNamesWhatIsWrong(t *testing.T) {
	gray := func(width, height int) image.Image { return image.NewGray(image.Rect(0, 0, width, height)) }
	pair := []image.Image{gray(8, 8), gray(8, 8)}
	for _, c := range []struct {
		views []image.Image
		Options
		want string
	}{
		{pair[:1], Options{}, "odd number"},
		{slices.Repeat(pair, 2), Options{}, "odd number"},
		{[]image.Image{gray(8, 8), gray(8, 9)}, Options{}, "view 2 is 8x9"},
		{[]image.Image{gray(0, 0), gray(0, 0)}, Options{}, "view 1"},
		{[]image.Image{gray(8, 8), nil}, Options{}, "view 2"},
		{[]image.Image{gray(MaxWidth+1, 1), gray(MaxWidth+1, 1)}, Options{}, "limit"},
		{[]image.Image{gray(2000, 1), gray(2000, 1)}, Options{Range: &Range{Min: math.MinInt, Max: math.MaxInt}}, "narrow it"},
		{pair, Options{Range: &Range{Min: 3, Max: 2}}, "empty"},
		{pair, Options{Range: &Range{Min: 8, Max: 20}}, "beyond"},
		{pair, Options{Method: 9}, "method 9"},
		{pair, Options{Method: SSD, Confidence: true}, "confidence"},
		{pair, Options{Baseline: -1}, "baseline"},
		{pair, Options{Iterations: -1}, "iterations"},
		{pair, Options{Sigma: math.NaN()}, "sigma"},
	} {
		if _, err := Match(t.Context(), c.views, c.Options); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want an error about %q", err, c.want)
		}
	}
}

func TestAnySizeAndRangeGivesAMapWithinIt(t *testing.T) {
	r := rand.New(rand.NewPCG(11, 12))
	for range 150 {
		width, height, count := 1+r.IntN(1<<r.IntN(9)), 1+r.IntN(8), []int{2, 2, 3, MaxViews}[r.IntN(4)]
		views, _ := scene.Views(scene.Options{Width: width, Height: height, Channels: 1 + r.IntN(4), MaxVal: 1<<(1+r.IntN(16)) - 1, Seed: r.Uint64()}, count|1)
		o := Options{Method: Method(r.IntN(2) * r.IntN(len(everyMethod))), Baseline: 1 + r.IntN(2)*r.IntN(MaxBaseline), Iterations: 1}
		if limit := (width - 1) * o.Baseline; r.IntN(3) > 0 {
			first := r.IntN(2*limit+1) - limit
			o.Range = &Range{Min: first, Max: first + r.IntN(MaxShifts>>r.IntN(8))}
		}
		result := mustMatch(t, o, views[:count]...)
		if low, high := result.Disparity.Span(); low < float32(result.Range.Min) || high > float32(result.Range.Max) {
			t.Fatalf("%dx%d, %+v: the map runs from %g to %g in the range %s", width, height, o, low, high, result.Range)
		}
	}
}

func TestMatchStopsWhenCancelled(t *testing.T) {
	p := testPair(0)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, method := range everyMethod {
		if _, err := Match(ctx, images(p.Left, p.Right), Options{Method: method, Range: &Range{Min: 0, Max: 24}}); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", method, err)
		}
	}
}

func TestMethodNamesParse(t *testing.T) {
	for _, method := range everyMethod {
		if got, err := ParseMethod(strings.ToUpper(method.String())); got != method || err != nil {
			t.Errorf("%s parses as %s, %v", method, got, err)
		}
	}
	if _, err := ParseMethod("sgbm"); err == nil {
		t.Error("an unknown name parses")
	}
}

func TestNarrowBandsOfDeepSamplesAreStretched(t *testing.T) {
	p := testPair(1)
	want := badPixels(t, mustMatch(t, Options{}, p.Left, p.Right).Disparity, p.Disparity, p.Visible, 1)
	for _, c := range []struct{ left, right, scale int }{{29000, 29000, 1}, {7000, 7400, 3}, {65280, 65280, 1}} {
		band := func(m *raster.Image, black int) *raster.Image {
			deep := remapped(m, 65535, func(v int) int { return black + c.scale*v })
			deep.SetSample(5, 0)
			deep.SetSample(9, 65535)
			return deep
		}
		m := mustMatch(t, Options{}, band(p.Left, c.left), band(p.Right, c.right)).Disparity
		if bad := badPixels(t, m, p.Disparity, p.Visible, 1); bad > want+0.5 {
			t.Errorf("%+v: %.2f%% bad, against %.2f%% with 8 bits", c, bad, want)
		}
	}
}

// moved returns the image with each pixel taken from another place. Its edges repeat.
func moved(m *raster.Image, from func(x, y int) (int, int)) *raster.Image {
	out := raster.New(m.Width, m.Height, m.Channels, m.MaxVal)
	for i := range m.Width * m.Height {
		x, y := from(i%m.Width, i/m.Width)
		at := min(max(y, 0), m.Height-1)*m.Width + min(max(x, 0), m.Width-1)
		for c := range m.Channels {
			out.SetSample(i*m.Channels+c, m.Sample(at*m.Channels+c))
		}
	}
	return out
}

func TestOnlyBadViewsAreWarnedOf(t *testing.T) {
	p := testPair(0)
	for _, method := range []Method{Default, SSD} {
		if warnings := mustMatch(t, Options{Method: method}, p.Left, p.Right).Warnings(); len(warnings) > 0 {
			t.Errorf("%s: a clean pair gives %q", method, warnings)
		}
		for name, right := range map[string]*raster.Image{
			"unrelated": testPair(1).Right,
			"far apart": moved(p.Right, func(x, y int) (int, int) { return x + 2*p.Right.Width/3, y }),
		} {
			if r := mustMatch(t, Options{Method: method}, p.Left, right); !strings.Contains(fmt.Sprint(r.Warnings()), "cannot be trusted") {
				t.Errorf("%s, %s: %.2f is trusted, with the warnings %q", method, name, r.Trusted, r.Warnings())
			}
		}
	}
}

func TestViewsAFewRowsApartAreAligned(t *testing.T) {
	p := testPair(2)
	for _, c := range []struct{ rows, tilt int }{{1, 0}, {-3, 0}, {6, 0}, {0, 8}} {
		right := moved(p.Right, func(x, y int) (int, int) {
			return x, y + c.rows + (2*c.tilt*x+p.Right.Width)/(2*p.Right.Width) - c.tilt/2
		})
		r := mustMatch(t, Options{}, p.Left, right)
		bad := badPixels(t, r.Disparity, p.Disparity, p.Visible, 1)
		if want := math.Abs(float64(c.rows)) + float64(c.tilt)/3; bad > 6 || math.Abs(r.Realigned-want) > 0.5 || len(r.Warnings()) != 1 {
			t.Errorf("%+v: %.2f%% bad after moving %.1f rows, with the warnings %q", c, bad, r.Realigned, r.Warnings())
		}
	}
}

func TestZonesKeepToTheShiftsOfTheirRows(t *testing.T) {
	// A floor, whose disparity grows from 0 to 100.
	const width, height = 320, 401
	texture := scene.Generate(scene.Options{Width: width, Height: height, Noise: 6}).Left
	right := moved(texture, func(x, y int) (int, int) { return x + y/4, y })
	truth, mask := make([]float32, width*height), make([]bool, width*height)
	for i := range truth {
		truth[i], mask[i] = float32(i/width/4), i%width > i/width/4
	}
	o := Options{Engine: cpu.New(cpu.Options{}), Range: &Range{Min: 0, Max: 127}}
	if bad := badPixels(t, mustMatch(t, o, texture, right).Disparity, truth, mask, 1); bad > 3 {
		t.Errorf("%.2f%% bad", bad)
	}
	views, err := newRig(images(texture, right), 1)
	if err != nil {
		t.Fatal(err)
	}
	p, err := views.prepare(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	next, cells := 0, 0
	for _, z := range p.guide.zones(height, p.shifts) {
		if z.first != next || union(z.shifts, p.shifts) != p.shifts {
			t.Errorf("zone %v follows row %d", z, next)
		}
		next, cells = z.end, cells+z.rows()*depthOf(z.shifts)
	}
	if next != height || cells > height*depthOf(p.shifts)*3/4 {
		t.Errorf("the zones cover %d rows with %d shifts a row", next, cells/height)
	}
}

// Only strips of large views start on odd rows.
func TestEnginesReconcileAlike(t *testing.T) {
	enginetest.Mirrored(t, func(t *testing.T, e engine.Engine) {
		r := rand.New(rand.NewPCG(13, 14))
		for i := range int32(8) {
			sweep := kernel.Sweep{Width: 1 + r.Int32N(40), Height: 1 + r.Int32N(9), First: r.Int32N(9) - 4, Shifts: 6, Spacing: 1 + i/4, Baseline: 1 + i/2%2}
			var l engine.Layout
			words := make([]uint32, sweep.Width*sweep.Height)
			plane := func() engine.Addr { return l.Alloc(4 * len(words)) }
			job := &kernel.Reconcile{
				Sweep: sweep, Choices: plane(), PartnerChoices: plane(), Guide: plane(), Votes: plane(),
				Odd: i % 2, GuideFirst: -2, Tolerance: partnerTolerance, GuideTolerance: guideTolerance,
			}
			if err := e.Run(t.Context(), l.Size(), func(q engine.Queue) error {
				for _, at := range []engine.Addr{job.Choices, job.PartnerChoices, job.Guide} {
					for i := range words {
						words[i] = r.Uint32N(3)<<16 | r.Uint32N(5*kernel.Subshifts+1)
					}
					q.Write(at, engine.Bytes(words))
				}
				q.Launch(job)
				return q.Wait()
			}); err != nil {
				t.Fatal(err)
			}
		}
	})
}
