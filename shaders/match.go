package shaders

import (
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
)

func init() {
	for _, job := range []engine.Job{
		&kernel.Describe{}, &kernel.Mismatch{}, &kernel.Choose{}, &kernel.CrossCheck{}, &kernel.Reconcile{},
		&kernel.Vote{}, &kernel.Settle{},
	} {
		register(job,
			define("THREADS", kernel.PixelThreads),
			constant("VolumeThreads", kernel.VolumeThreads),
			constant("Border", kernel.Border),
			constant("Subshifts", kernel.Subshifts),
			constant("SlopeReach", kernel.SlopeReach),
			constant("Impossible", kernel.Impossible),
			constant("CensusMargin", kernel.CensusMargin),
			constant("SurfaceReach", kernel.SurfaceReach),
			constant("GradientBias", kernel.GradientBias),
			constant("DenoiseReach", kernel.DenoiseReach),
			include("volume.glsl"),
			include("match.glsl"),
		)
	}
}
