package stereo

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"slices"
	"testing"
)

var unknown = float32(math.Inf(1))

func TestPFMIsLittleEndianFromTheBottom(t *testing.T) {
	m := &Map{Width: 1, Height: 2, Values: []float32{1, -2}}
	var file bytes.Buffer
	if err := m.WritePFM(&file); err != nil {
		t.Fatal(err)
	}
	if want := "Pf\n1 2\n-1.0\n\x00\x00\x00\xc0\x00\x00\x80\x3f"; file.String() != want {
		t.Fatalf("wrote %q, not %q", &file, want)
	}
	for _, text := range []string{
		file.String(),
		"Pf\r\n1 2\r\n-1\r\n\x00\x00\x00\xc0\x00\x00\x80\x3f",
		"Pf 1\t2 0.5\n\xc0\x00\x00\x00\x3f\x80\x00\x00",
	} {
		if got, err := ParsePFM([]byte(text)); err != nil || got.Width != 1 || !slices.Equal(got.Values, m.Values) {
			t.Errorf("%q parses as %v, %v", text, got, err)
		}
	}
}

func TestParsePFMRefusesBadFiles(t *testing.T) {
	for text, foreign := range map[string]bool{
		"": true, "PF\n1 1\n-1\n123456789012": true, "\x89PNG\r\n": true,
		"Pf\n1 1\n": false, "Pf\n1 1\n-1\n123": false, "Pf\n1 x\n-1\n1234": false, "Pf\n-1 -1\n-1\n1234": false,
		"Pf\n99999999999 99999999999\n-1\n": false,
	} {
		if _, err := ParsePFM([]byte(text)); err == nil || errors.Is(err, ErrNotPFM) != foreign {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func FuzzParsePFM(f *testing.F) {
	f.Add([]byte("Pf\n2 1\n-1.0\n12345678"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if m, err := ParsePFM(data); err == nil && (len(m.Values) != m.Width*m.Height || 4*len(m.Values) > len(data)) {
			t.Errorf("%d bytes gave %d values for %dx%d", len(data), len(m.Values), m.Width, m.Height)
		}
	})
}

func TestPNGRunsFromBlueToRed(t *testing.T) {
	var file bytes.Buffer
	if err := (&Map{Width: 3, Height: 1, Values: []float32{-4, unknown, 9}}).WritePNG(&file); err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(&file)
	if err != nil {
		t.Fatal(err)
	}
	at := func(x int) color.RGBA { return color.RGBAModel.Convert(picture.At(x, 0)).(color.RGBA) }
	if at(0).B <= at(0).R || at(1) != (color.RGBA{A: 255}) || at(2).R <= at(2).B {
		t.Errorf("the colours are %v, %v and %v", at(0), at(1), at(2))
	}
}

func TestBadPixelsScoresKnownAndMaskedPixels(t *testing.T) {
	row := func(levels ...uint8) image.Image {
		return &image.Gray{Pix: levels, Stride: len(levels), Rect: image.Rect(0, 0, len(levels), 1)}
	}
	truth, err1 := TruthFromImage(row(8, 8, 8, 8, 0, 8), 4)
	mask, err2 := MaskFromImage(row(255, 255, 255, 255, 255, 128))
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	m := &Map{Width: 6, Height: 1, Values: []float32{2, 3, 3.1, unknown, 50, 50}}
	if bad, err := m.BadPixels(truth, mask, 1); bad != 50 || err != nil {
		t.Errorf("with the mask: %v, %v", bad, err)
	}
	if bad, err := m.BadPixels(truth, nil, 1); bad != 60 || err != nil {
		t.Errorf("without the mask: %v, %v", bad, err)
	}
	for name, mask := range map[string][]bool{"empty": make([]bool, 6), "short": mask[:5]} {
		if _, err := m.BadPixels(truth, mask, 1); err == nil {
			t.Errorf("the %s mask is accepted", name)
		}
	}
	if _, err := m.BadPixels(newMap(3, 2), nil, 1); err == nil {
		t.Error("a truth of another shape is accepted")
	}
}

func TestKITTIsPNGComesBack(t *testing.T) {
	m := &Map{Width: 6, Height: 1, Values: []float32{0, 1.0625, 255.5, 256, -3, float32(math.NaN())}}
	var file bytes.Buffer
	if err := m.WriteKITTI(&file); err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(&file)
	if err != nil {
		t.Fatal(err)
	}
	back, err := TruthFromImage(picture, KITTIScale)
	if err != nil || fmt.Sprint(back.Values) != "[0.00390625 1.0625 255.5 NaN NaN NaN]" || m.FitsKITTI() || !back.FitsKITTI() {
		t.Errorf("got %v, %v", back, err)
	}
}

func TestD1AllowsThreePixelsOrOneTwentieth(t *testing.T) {
	truth := &Map{Width: 4, Height: 1, Values: []float32{10, 10, 100, 100}}
	if d1, err := (&Map{Width: 4, Height: 1, Values: []float32{13, 6.5, 104.5, 100}}).D1(truth, nil); d1 != 25 || err != nil {
		t.Errorf("got %g, %v", d1, err)
	}
}
