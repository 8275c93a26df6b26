package reproduce

import (
	"bytes"
	"encoding/csv"
	"image"
	"regexp"
	"strings"
	"testing"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/testaid/scene"
	"github.com/parallax/parallax/stereo"
)

func init() {
	// Plain Go needs minutes for the paper's sizes.
	paperWidth, paperHeight, dotRegion, dotEntropies = 24, 8, image.Rect(8, 0, 16, 8), []float64{2}
	largestCoded, sceneSize, dotViewSize = image.Pt(24, 8), image.Pt(32, 24), image.Pt(32, 24)
}

func run(t *testing.T, o Options) (*Report, map[string]string) {
	t.Helper()
	r, err := Run(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	files, err := r.Files()
	if err != nil {
		t.Fatal(err)
	}
	byName := map[string]string{}
	for _, f := range files {
		byName[f.Name] = string(f.Data)
	}
	if foreign := regexp.MustCompile(`(src|href)="([^d]|d[^a])|ZgotmplZ|NaN[% <]`).FindString(byName[Page]); foreign != "" {
		t.Errorf("the page holds %q", foreign)
	}
	return r, byName
}

func TestGeneratedScenes(t *testing.T) {
	r, files := run(t, Options{Trials: 2})
	for name, want := range map[string]int{"table1.csv": 13, "figure6.csv": 1 + len(r.Evolution.Probabilities), "figure8.csv": 2, "matching.csv": 11} {
		if rows, err := csv.NewReader(strings.NewReader(files[name])).ReadAll(); err != nil || len(rows) != want {
			t.Errorf("%s has %d rows, want %d: %v", name, len(rows), want, err)
		}
	}
	if !strings.Contains(files["table1.csv"], "published,Fig. 1(f),-5 to 5,3.91,4.48,4.61,8.00") {
		t.Error("the published rates are missing")
	}
	if pictures := strings.Count(files[Page], "<img"); pictures != 25 || !strings.Contains(files["figure8.svg"], "no compensation") {
		t.Errorf("the page has %d pictures", pictures)
	}
	other, _ := run(t, Options{Trials: 1, Seed: 1})
	if bytes.Equal(r.Coded.Pix, r.Trials()[1].Coded.Pix) || bytes.Equal(r.Dots.Coded.Pix, other.Dots.Coded.Pix) {
		t.Error("another trial or seed has the same scenes")
	}
	if dots := r.Dots.Points[0].Aligned; dots.Paper[codec.Learning] < dots.Bound || dots.Paper[codec.Learning] > dots.Paper[codec.NoCompensation]-1 {
		t.Errorf("the dots have a bound of %.2f and rates of %.2f", dots.Bound, dots.Paper)
	}
}

func TestOwnViews(t *testing.T) {
	p := scene.Generate(scene.Options{Width: 96, Height: 48, Channels: 4, MaxVal: 65535, MaxShift: 14, Noise: 1})
	r, files := run(t, Options{Views: []image.Image{p.Left, p.Right}, Trials: 2})
	if len(r.Pairs) != 1 || r.Pairs[0].Range.Min > -8 || r.Pairs[0].Range.Max != paperShift || r.Coded.Rect.Size() != largestCoded {
		t.Errorf("%d pairs of %v, with shifts %v", len(r.Pairs), r.Coded.Rect, r.Pairs[0].Range)
	}
	if !strings.Contains(files["matching.csv"], "your views,Scharstein,,,,,,\n") || !strings.Contains(files[Page], "--truth") {
		t.Error("maps with no truth are scored")
	}
	if want, _ := grayPart(p.Left, image.Rect(36, 20, 60, 28)); !bytes.Equal(r.Coded.Pix, want.Pix) {
		t.Error("the coded view is not the middle of the left one")
	}
	if _, err := Run(t.Context(), Options{Views: []image.Image{p.Left}}); err == nil {
		t.Error("one view was accepted")
	}
}

func TestVerdictsFollowTheSpread(t *testing.T) {
	for _, c := range []struct {
		gaps []float64
		want Verdict
	}{
		{[]float64{0.5, 0.6, 0.55}, Holds},
		{[]float64{-0.5, -0.6, -0.55}, Fails},
		{[]float64{0.9, 0.05, 0.4}, Undecided},
		{[]float64{0.5, 0.5}, Undecided},
	} {
		// In each trial, every claim is met or missed by the gap.
		var trials []*Report
		for _, gap := range c.gaps {
			r := &Report{
				Pairs:     []Pair{{Paper: Rates{codec.Oracle: 4 - (1.5-4*gap)*rateStep, codec.Learning: 4, codec.NoCompensation: 5 + gap}}},
				Evolution: Evolution{OracleShift: 1, Probabilities: [][]float64{{0.75, 0.25}, {0.5 - gap/2, 0.5 + gap/2}}},
			}
			r.Matches[0].ByMethod[stereo.SSD].Inexact, r.Matches[0].ByMethod[stereo.Plain].Inexact = 2+gap, 2
			trials = append(trials, r)
		}
		pairs := func(r *Report) []Pair { return r.Pairs }
		for _, claim := range []Claim{saves("", 1, trials, pairs), followsOracle("", trials, pairs), settles(trials), beats(trials, 0, stereo.SSD, "")} {
			if claim.Verdict != c.want || claim.Holds != (c.want == Holds) {
				t.Errorf("gaps %v: %+v", c.gaps, claim)
			}
		}
	}
}

func TestFailuresToConvergeAreNoted(t *testing.T) {
	trial := func(rate float64) *Report {
		return &Report{Dots: Dots{Points: []DotPoint{{Entropy: 2.4, Offset: Pair{Paper: Rates{codec.Learning: rate}}}}}}
	}
	r := trial(5)
	r.later = []*Report{trial(8), trial(5.2)}
	if notes := r.Notes(); len(notes) != 1 || !strings.Contains(notes[0], "off the grid” at H(Z) = 2.4: in 1 of 3") {
		t.Errorf("the notes are %q", notes)
	}
	if rates := r.dotTable().text()[1][2]; rates != "5.20 (5.00 to 8.00)" {
		t.Errorf("the rates are %s", rates)
	}
}

func TestViewsOfOnePixel(t *testing.T) {
	p := scene.Generate(scene.Options{Width: 1, Height: 1})
	if r, _ := run(t, Options{Views: []image.Image{p.Left, p.Right}, Trials: 1}); len(r.Evolution.Probabilities) != 1 {
		t.Errorf("a block with one shift evolved as %v", r.Evolution.Probabilities)
	}
}
