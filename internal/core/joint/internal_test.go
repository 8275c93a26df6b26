package joint

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/internal/core/scheme"
)

func TestLaplaciansAreNormalised(t *testing.T) {
	for _, l := range laplacians {
		nats := float64(l.slope) / (kernel.EnergyUnit << kernel.SlopeShift)
		if want := int(math.Round(-kernel.EnergyUnit * math.Log(math.Tanh(nats/2)))); l.weight != want {
			t.Errorf("slope %d has weight %d, want %d", l.slope, l.weight, want)
		}
	}
}

func TestFitRecoversAHeavyTailedMixture(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var seen residuals
	for range 100_000 {
		scale := []float64{2, 32}[random.IntN(8)/7]
		seen[5][binOf(int(math.Abs(math.Floor(random.ExpFloat64()*scale)-math.Floor(random.ExpFloat64()*scale))))]++
	}
	n, _ := seen.fit()
	if want := (mixture{{1024, 90 + 9}, {64, 266 + 133}}); n[5] != want {
		t.Errorf("fitted %v, want %v", n[5], want)
	}
}

func TestWavesCoverEveryBlockEvenly(t *testing.T) {
	const width, height = 128, 64
	l := newLayout(scheme.Shape{Width: width, Height: height, Depths: []int{8}}, streams.waveEnds)
	pixels := l.deal()
	for w, wave := range l.waves {
		counts := make([]int, width*height/64)
		for _, pixel := range pixels[:wave.slots().end] {
			counts[pixel/width/8*(width/8)+pixel%width/8]++
		}
		if slices.Min(counts) != streams.waveEnds[w] || slices.Max(counts) != streams.waveEnds[w] {
			t.Errorf("after wave %d, blocks have %d to %d pixels", w, slices.Min(counts), slices.Max(counts))
		}
	}
	if slices.Sort(pixels); len(slices.Compact(pixels)) != width*height {
		t.Error("a pixel is dealt twice")
	}
}

// FuzzDecode replays arbitrary parameters and rungs: the outcome is an error or a tile, for the hash to judge.
func FuzzDecode(f *testing.F) {
	for seed := range uint64(24) {
		f.Add(shifts{least: int(seed) - 20, most: 5}.parameters(), seed)
	}
	f.Add([]byte{}, uint64(0))
	f.Add([]byte{0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 1, 0}, uint64(0))
	f.Fuzz(func(t *testing.T, parameters []byte, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 0))
		shape := scheme.Shape{Width: 1 + random.IntN(60), Height: 1 + random.IntN(30), Depths: []int{1 + random.IntN(16), 8}}
		job := &scheme.Job{Shape: shape, Engine: cpu.New(cpu.Options{}), Feed: &scheme.Feed{}, Parameters: parameters, KeepDisparity: true}
		job.Out = [][]uint16{make([]uint16, shape.Width*shape.Height), make([]uint16, shape.Width*shape.Height)}
		job.Reference = scheme.Reference{Width: shape.Width, Height: shape.Height, Channels: [][]uint16{make([]uint16, shape.Width*shape.Height), nil}}
		for _, c := range (Scheme{}).Codewords(shape) {
			syndromes := make([]uint64, c.Columns-random.IntN(c.Columns+1)*(random.IntN(6)/5))
			for i := range syndromes {
				syndromes[i] = random.Uint64()
			}
			job.Feed.Rungs = append(job.Feed.Rungs, scheme.Rung{Family: random.IntN(ladder.FamilyCount), Syndromes: syndromes})
		}
		_, err := Scheme{}.Decode(t.Context(), job)
		if err != nil {
			if !errors.Is(err, scheme.ErrUndecodable) {
				t.Fatal(err)
			}
			return
		}
		for c, samples := range job.Out {
			if int(slices.Max(samples)) >= 1<<shape.Depths[c] {
				t.Errorf("channel %d exceeds its depth", c)
			}
		}
	})
}
