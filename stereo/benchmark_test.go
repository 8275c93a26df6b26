package stereo

import (
	"fmt"
	"testing"

	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/testaid/enginetest"
	"github.com/parallax/parallax/internal/testaid/scene"
)

func benchmarkMatch(b *testing.B, width, height, shifts int, o Options) {
	b.Helper()
	p := scene.Generate(scene.Options{Width: width, Height: height, Channels: 3, MaxShift: shifts - 1, Noise: 1})
	o.Range = &Range{Min: 0, Max: shifts - 1}
	mustMatch(b, o, p.Left, p.Right) // compiles shaders
	for b.Loop() {
		mustMatch(b, o, p.Left, p.Right)
	}
	b.ReportMetric(float64(b.N*width*height)/1e6/b.Elapsed().Seconds(), "Mpixel/s")
}

func BenchmarkDefault(b *testing.B) {
	for _, tier := range cpu.Tiers() {
		b.Run(fmt.Sprintf("450x375x61/%s/1 thread", tier), func(b *testing.B) {
			benchmarkMatch(b, 450, 375, 61, Options{Engine: cpu.New(cpu.Options{Tier: tier, Threads: 1})})
		})
	}
	for _, device := range []string{"CPU", "GPU"} {
		b.Run("1024x440x128/"+device, func(b *testing.B) {
			var e engine.Engine
			if device == "GPU" {
				e = enginetest.GPU(b)
				b.Log(e.Name())
			}
			benchmarkMatch(b, 1024, 440, 128, Options{Engine: e})
		})
	}
}

func BenchmarkPaper(b *testing.B) {
	for _, method := range everyMethod[1:] {
		b.Run(method.String(), func(b *testing.B) {
			benchmarkMatch(b, 384, 288, 17, Options{Method: method, Engine: cpu.New(cpu.Options{Threads: 1})})
		})
	}
}
