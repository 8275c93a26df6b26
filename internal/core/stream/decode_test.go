package stream

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/internal/core/scheme"
	"github.com/parallax/parallax/raster"
)

// A copier is a scheme that copies the known samples, and so leaves only this package's work.
type copier struct{}

func (copier) Codewords(scheme.Shape) []scheme.Codeword { return nil }

func (copier) Series(scheme.Effort) ladder.Series { return ladder.Series{} }

func (copier) Decode(_ context.Context, job *scheme.Job) (*scheme.Result, error) {
	low, high := make([]byte, job.Width), make([]byte, job.Width)
	for c, out := range job.Out {
		for y := range job.Height {
			clear(high)
			job.Known[c].Gather(low, high, 0, y, 1)
			for x := range low {
				out[y*job.Width+x] = uint16(high[x])<<8 | uint16(low[x])
			}
		}
	}
	return &scheme.Result{}, nil
}

func noise(r *rand.Rand, width, height, channels, maxVal int) *raster.Image {
	m := raster.New(width, height, channels, maxVal)
	for i := range width * height * channels {
		m.SetSample(i, r.IntN(maxVal+1))
	}
	return m
}

// eachLayout gives random images in every arrangement, cut into small tiles.
func eachLayout(t *testing.T, test func(t *testing.T, r *rand.Rand, s *Stream, m *raster.Image)) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, maxVal := range []int{15, 255, 65535} {
		for a, channelCounts := range [][]int{Plain: {1, 2, 3, 4}, GrayAsRGB: {3, 4}, MosaicGreenFirst: {1, 3}, MosaicGreenSecond: {1, 1}} {
			for _, channels := range channelCounts {
				m := noise(r, 40+r.IntN(50), 6+r.IntN(9), channels, maxVal)
				if Arrangement(a) != Plain && channels >= 3 {
					m = m.Select([]int{0, 0, 0, 3}[:channels]...)
				}
				s := &Stream{Header: Header{Version: 2, Image: *m, Arrangement: Arrangement(a), Hash: m.Hash()}}
				for _, c := range s.Channels() {
					s.Levels[c.Index] = Levels{}.AppendSteps(0, 1, maxVal)
				}
				s.Cut(copier{}, Tiling{Across: 1 + r.IntN(2), Down: 2, MarginColumns: 5, MarginRows: 2})
				s.Clear()
				t.Run(fmt.Sprint(m, " arrangement ", a), func(t *testing.T) { test(t, r, s, m) })
			}
		}
	}
}

func TestTilesComeTogether(t *testing.T) {
	var d Decoder
	eachLayout(t, func(t *testing.T, r *rand.Rand, s *Stream, m *raster.Image) {
		task := Task{Engine: cpu.New(cpu.Options{Threads: 2}), Search: &Search{Known: s.Planes(m)}}
		if _, err := d.Decode(t.Context(), s, task, noise(r, m.Width, m.Height, m.Channels, m.MaxVal)); err != nil {
			t.Error(err)
		}
	})
}

// The guesses are read a word at a time where they can be, so this takes them one by one.
func TestTilesSeeTheirSources(t *testing.T) {
	var d Decoder
	eachLayout(t, func(t *testing.T, r *rand.Rand, s *Stream, m *raster.Image) {
		channels := m.Channels
		if s.Arrangement != Plain {
			channels = 2 - m.Channels%2
		}
		source, step, tile := noise(r, 2+r.IntN(100), 2+r.IntN(16), channels, m.MaxVal), s.Arrangement.Step(), 0
		inside := func(v, size int) int {
			for v >= size {
				v -= step
			}
			return v
		}
		err := d.Visit(s, Task{Previous: source}, func(job *scheme.Job) error {
			p, at := job.Previous, &s.Tiles[tile]
			if tile++; job.Reference.Channels != nil || p.Left != min(at.Left, 5) || p.Above != min(at.Top, 2) {
				return fmt.Errorf("tile %d has the margins %d and %d, or a reference", tile, p.Left, p.Above)
			}
			for i, c := range s.Channels() {
				for n, got := range p.Channels[i] {
					x := inside(step*(at.Left-p.Left+n%p.Width)+c.X, source.Width)
					y := inside(step*(at.Top-p.Above+n/p.Width)+c.Y, source.Height)
					if want := source.Sample((y*source.Width+x)*channels+min(c.Index, channels-1)) << scheme.ReferenceBits >> job.Depths[i]; int(got) != want {
						return fmt.Errorf("channel %d sees %d at (%d, %d), want %d", i, got, x, y, want)
					}
				}
			}
			return nil
		})
		if err != nil {
			t.Error(err)
		}
	})
}
