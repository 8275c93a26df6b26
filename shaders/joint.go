package shaders

import "github.com/parallax/parallax/internal/core/kernel"

func init() {
	shared := []declaration{
		constant("Lanes", kernel.Lanes), constant("MaxPlanes", kernel.MaxPlanes), constant("BlockSide", kernel.BlockSide),
		constant("Impossible", kernel.Impossible), constant("SoftReach", kernel.SoftReach), constant("SoftShift", kernel.SoftShift),
		constant("SlopeShift", kernel.SlopeShift), constant("MaxSlope", kernel.MaxSlope), constant("MaxWeight", kernel.MaxWeight),
		constant("BeliefShift", kernel.BeliefShift), constant("MaxSymbolPrior", kernel.MaxSymbolPrior),
		constant("StatusOutcome", kernel.StatusOutcome), constant("Running", kernel.Running),
		constant("MaxChoices", kernel.MaxChoices), constant("NoiseClasses", kernel.NoiseClasses), constant("NoiseTerms", kernel.NoiseTerms),
		define("THREADS", kernel.JointThreads), include("trellis.glsl"),
	}
	register(&kernel.Symbols{}, shared...)
	register(&kernel.Likelihoods{}, shared...)
	register(&kernel.Shortlist{}, shared...)
	register(&kernel.Blend{}, shared...)
}
