package shaders

import (
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
)

func init() {
	register(&kernel.Diffuse{},
		define("THREADS", kernel.DiffuseThreads),
		constant("DiffuseLines", kernel.DiffuseLines),
		constant("MaxDepth", kernel.MaxDepth),
		constant("Impossible", kernel.Impossible),
		constant("SoftReach", kernel.SoftReach),
		constant("SoftShift", kernel.SoftShift),
		constant("FullGain", kernel.FullGain),
		constant("AlongColumns", kernel.AlongColumns),
		constant("InPlace", kernel.InPlace),
		include("volume.glsl"),
	).Stages = diffuseStages
}

// diffuseStages refuses a line that is too long, since a chain cannot be resumed.
func diffuseStages(job engine.Job) []engine.Job {
	j := job.(*kernel.Diffuse)
	sites, loopsPerTwoSites := j.Width, int32(1)
	if j.Axis == kernel.AlongColumns {
		sites = j.Height
	}
	if j.Soft != 0 {
		loopsPerTwoSites += 2 * j.Depth / 32
	}
	if (sites/2+4)*loopsPerTwoSites > softwareLoops {
		return nil
	}
	return []engine.Job{job}
}
