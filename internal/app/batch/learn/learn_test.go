package learn

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/archive"
	"github.com/parallax/parallax/internal/app/batch/plan"
	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/raster"
)

// A frame's first sample is its number.
type frame struct {
	name          string
	width, number int
}

func (f frame) image() *raster.Image {
	m := raster.New(f.width, 2, 1, 255)
	m.Pix[0] = byte(f.number)
	return m
}

func shoot(t *testing.T, root, pattern string, width, count int) (frames []frame) {
	for n := range count {
		f := frame{filepath.FromSlash(fmt.Sprintf(pattern, n)), width, n}
		if err := imagefile.Write(filepath.Join(root, f.name), f.image(), false); err != nil {
			t.Fatal(err)
		}
		frames = append(frames, f)
	}
	return frames
}

// fits asks for each frame's model. It returns the examples of every fit, and the number of frames that got no model.
func fits(t *testing.T, root string, sequence bool, frames []frame) (all []string, alone int) {
	pairing, err := plan.NewPairing(plan.Request{Input: root, Rules: []plan.Rule{{Coded: "right", Reference: "left"}}})
	if err != nil {
		t.Fatal(err)
	}
	l := Learner{Root: root, Pairing: pairing, Library: new(archive.Library), Sequence: sequence}
	l.Fit = func(_ context.Context, examples []codec.Example, groupFrames int) (*codec.Model, error) {
		text := fmt.Sprint("width ", examples[0].Image.Bounds().Dx(), " in ", groupFrames, "s:")
		for _, e := range examples {
			if text += fmt.Sprint(" ", e.Image.(*raster.Image).Pix[0]); e.Reference != nil {
				text += "r"
			}
			if e.Previous != nil {
				text += fmt.Sprint("<", e.Previous.(*raster.Image).Pix[0])
			}
		}
		all = append(all, text)
		return new(codec.Model), nil
	}
	for _, f := range frames {
		if model, err := l.Model(t.Context(), f.name, f.image()); err != nil {
			t.Fatal(err)
		} else if model == nil {
			alone++
		}
	}
	slices.Sort(all)
	return all, alone
}

func TestEachKindOfCameraIsFittedOnceOnTheSameExamples(t *testing.T) {
	root := t.TempDir()
	frames := slices.Concat(shoot(t, root, "%d_left.pgm", 3, 9), shoot(t, root, "%d_right.pgm", 3, 9), shoot(t, root, "wide%d.pgm", 5, 2), shoot(t, root, "lone%d.pgm", 7, 1))
	want := []string{"width 3 in 8s: 2<1 4<3 6<5 8<7", "width 3 in 8s: 2r<1 4r<3 6r<5 8r<7", "width 5 in 8s: 0 1<0"}
	for range 2 {
		if got, alone := fits(t, root, true, frames); !slices.Equal(got, want) || alone != 1 {
			t.Errorf("got %q, and %d frames without a model", got, alone)
		}
		slices.Reverse(frames)
	}
	if got, _ := fits(t, root, false, frames[:1]); !slices.Equal(got, []string{"width 3 in 1s: 1 3 5 7"}) {
		t.Errorf("one frame takes the fits %q", got)
	}
}

func TestManySmallFoldersShareAFit(t *testing.T) {
	root := t.TempDir()
	frames := slices.Concat(shoot(t, root, "scene%d/a.pgm", 3, fewFolders+1), shoot(t, root, "scene%d/b.pgm", 3, fewFolders+1), shoot(t, root, "long/%d.pgm", 3, smallFolder))
	if got, alone := fits(t, root, false, frames); len(got) != 2 || alone != 0 {
		t.Errorf("got %q, and %d frames without a model", got, alone)
	}
}
