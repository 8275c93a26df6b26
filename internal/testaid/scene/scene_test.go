package scene

import (
	"bytes"
	"hash/crc32"
	"image"
	"math"
	"testing"
)

func TestDisparityExplainsTheViews(t *testing.T) {
	const width, height, maxShift = 200, 150, 20
	for seed := range uint64(4) {
		p := Generate(Options{Width: width, Height: height, MaxShift: maxShift, Seed: seed})
		var matched, unmatched, visible float64
		for i, d := range p.Disparity {
			if d < 0 || d > maxShift {
				t.Fatalf("seed %d: disparity %v", seed, d)
			}
			if p.Visible[i] {
				visible++
				matched += math.Abs(float64(p.Left.Pix[i]) - float64(p.Right.Pix[i-int(d+0.5)]))
				unmatched += math.Abs(float64(p.Left.Pix[i]) - float64(p.Right.Pix[i]))
			}
		}
		if share := visible / width / height; share < 0.8 || share > 0.99 || matched > unmatched/5 {
			t.Errorf("seed %d: %.2f visible, error %.1f matched and %.1f unmatched", seed, share, matched/visible, unmatched/visible)
		}
	}
}

func TestEveryLayout(t *testing.T) {
	for _, size := range []image.Point{{1, 1}, {1, 9}, {9, 1}, {2, 3}, {37, 21}} {
		for channels := 1; channels <= 4; channels++ {
			for _, maxVal := range []int{1, 255, 1023, 65535} {
				m := Generate(Options{Width: size.X, Height: size.Y, Channels: channels, MaxVal: maxVal, MaxShift: 12, Noise: 2}).Right
				if len(m.Pix) != size.X*size.Y*channels*m.SampleBytes() {
					t.Fatalf("%v×%d up to %d: %d bytes", size, channels, maxVal, len(m.Pix))
				}
				for i := 0; i < len(m.Pix); i += m.SampleBytes() {
					if int(m.Pix[i])<<(8*m.SampleBytes()-8) > maxVal {
						t.Fatalf("%v×%d: a sample exceeds %d", size, channels, maxVal)
					}
				}
			}
		}
	}
}

// Frozen streams are decoded against generated references, so scenes must never change.
func TestScenesAreFixed(t *testing.T) {
	o := Options{Width: 64, Height: 48, Channels: 4, MaxVal: 4095, Noise: 1.5, Seed: 7}
	p := Generate(o)
	if got := crc32.ChecksumIEEE(append(p.Left.Pix, p.Right.Pix...)); got != 0xc2dfc73f {
		t.Errorf("checksum %#x", got)
	}
	if views, _ := Views(o, 3); !bytes.Equal(views[1].Pix, p.Left.Pix) || !bytes.Equal(views[2].Pix, p.Right.Pix) {
		t.Error("Views and Generate disagree")
	}
}

func TestRandomDotsHaveTheirEntropy(t *testing.T) {
	for _, want := range []float64{0.8, 2, 4} {
		o := Dots{Width: 200, Height: 200, Region: image.Rect(50, 50, 150, 150), Shift: -3, NoiseEntropy: want}
		x, y := RandomDots(o)
		share := map[int]float64{}
		for i := range x.Pix {
			from := i
			if image.Pt(i%o.Width, i/o.Width).In(o.Region) {
				from += o.Shift
			}
			share[int(x.Pix[i])-int(y.Pix[from])] += 1 / float64(len(x.Pix))
		}
		got := 0.0
		for _, p := range share {
			got -= p * math.Log2(p)
		}
		if math.Abs(got-want) > 0.05 {
			t.Errorf("entropy %.3f, want %v", got, want)
		}
	}
}

func TestDotViewsShiftByTheirDisparity(t *testing.T) {
	const side = 60
	views, disparity := DotViews(Options{Width: side, Height: side, MaxShift: 3}, 5)
	middle := side*side/2 + side/2
	if disparity[middle] != 3 || disparity[0] != 0 {
		t.Fatalf("disparities %v and %v", disparity[middle], disparity[0])
	}
	for k, view := range views {
		if !bytes.Equal(view.Pix[middle-3*(k-2)-6:][:12], views[2].Pix[middle-6:][:12]) {
			t.Errorf("view %d is not shifted by %d", k, 3*(k-2))
		}
	}
}

func TestSensorNoiseHasTheStatedSize(t *testing.T) {
	o := Options{Width: 300, Height: 200, MaxVal: 255 * 64}
	clean := Generate(o).Left
	for _, o.Sensor = range []Sensor{{Shot: 4}, {Read: 2}, {Column: 2}} {
		noisy := Generate(o).Left
		var got, want, down float64
		noise := func(i int) float64 { return float64(noisy.Sample(i)-clean.Sample(i)) / 64 }
		for i := o.Width; i < o.Width*o.Height; i++ {
			got, down = got+noise(i)*noise(i), down+noise(i)*noise(i-o.Width)
			want += o.Sensor.Shot*o.Sensor.Shot*float64(clean.Sample(i))/float64(o.MaxVal) + o.Sensor.Read*o.Sensor.Read + o.Sensor.Column*o.Sensor.Column
		}
		if math.Abs(got/want-1) > 0.25 || (down > got/2) != (o.Sensor.Column > 0) {
			t.Errorf("%+v has %.2f of its variance, and %.2f of that is fixed", o.Sensor, got/want, down/got)
		}
	}
}
