package shaders

import (
	"slices"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
)

// trackNumberBits is the room for a span's number in the keys of track.comp.
const trackNumberBits = 13

func init() {
	grid := []declaration{constants(map[string]int{
		"GridPad": kernel.GridPad, "RowStep": kernel.RowStep, "SampleBias": kernel.SampleBias, "RiseBits": kernel.RiseBits,
		"FieldBlock": kernel.FieldBlock, "Lanes": kernel.Lanes, "MixtureParts": kernel.MixtureParts,
		"BothHalves": int(kernel.BothHalves), "FirstHalf": int(kernel.FirstHalf), "SecondHalf": int(kernel.SecondHalf),
	}), include("grid.glsl")}
	onGrid := func(job engine.Job, more ...declaration) *Shader { return register(job, slices.Concat(grid, more)...) }
	var filter []int16
	for _, weights := range kernel.InterpolationFilter {
		filter = append(filter, weights[:]...)
	}
	var candidates []int32
	for _, tap := range kernel.Candidates {
		candidates = append(candidates, tap.X, tap.Y)
	}

	register(&kernel.Resample{}, table("InterpolationFilter", filter), constants(map[string]int{
		"Phases": kernel.Phases, "FilterBits": kernel.FilterBits, "MisalignmentStep": kernel.MisalignmentStep, "MisalignmentBits": kernel.MisalignmentBits,
		"GainBits": kernel.GainBits, "OffsetShift": kernel.OffsetShift,
	}))
	onGrid(&kernel.Track{}, table("Candidates", candidates), constants(map[string]int{
		"MaxWindow": kernel.MaxWindow, "SpanShifts": kernel.SpanShifts, "SpanReach": kernel.SpanReach, "NumberBits": trackNumberBits,
		"MismatchCap": kernel.MismatchCap, "MismatchShift": kernel.MismatchShift,
		"SlopePenalty": kernel.SlopePenalty, "SweepPenalty": kernel.SweepPenalty, "ProbePenalty": kernel.ProbePenalty,
	})).Stages = trackStages
	onGrid(&kernel.Warp{}, constants(map[string]int{
		"FollowMatch": kernel.FollowMatch, "FollowLeast": kernel.FollowLeast, "FollowNothing": kernel.FollowNothing, "SlantReach": kernel.SlantReach,
	}))
	onGrid(&kernel.Predict{}, table("Reciprocals", kernel.Reciprocals[:]), constants(map[string]int{
		"PredictWords": kernel.PredictWords, "MaxPredictPoints": kernel.MaxPredictPoints,
		"OnOwnMean": kernel.OnOwnMean, "OnLastMean": kernel.OnLastMean, "ContextFeatures": kernel.ContextFeatures,
		"UnitBits": kernel.UnitBits, "WeightBits": kernel.WeightBits, "MaxContrast": kernel.MaxContrast,
		"OutputGroup": kernel.OutputGroup, "OutputScale": kernel.OutputScale, "OutputOdds": kernel.OutputOdds, "OutputGates": kernel.OutputGates,
		"ScaleBias": kernel.ScaleBias, "MaxScale": kernel.MaxScale, "MaxOdds": kernel.MaxOdds, "MaxClipping": kernel.MaxClipping, "ClippingBias": kernel.ClippingBias,
	}), include("features.glsl"))
	onGrid(&kernel.Deal{}, constant("DealWords", kernel.DealWords), constant("MaxClipping", kernel.MaxClipping), include("pass.glsl"))
	register(&kernel.Marginalise{}, table("HalfPeriods", kernel.HalfPeriods[:]), constants(map[string]int{
		"Lanes": kernel.Lanes, "SampleBias": kernel.SampleBias, "MaxPrior": kernel.MaxPrior, "CostReach": kernel.CostReach,
		"ScaleBias": kernel.ScaleBias, "FlatScale": kernel.FlatScale, "MaxSharpness": kernel.MaxSharpness,
		"MixtureMean": kernel.MixtureMean, "MixtureSecondMean": kernel.MixtureSecondMean, "MixtureScales": kernel.MixtureScales,
		"MixtureOdds": kernel.MixtureOdds, "MixtureParts": kernel.MixtureParts, "Unreachable": kernel.Unreachable,
	}))
	register(&kernel.Measure{}, table("BeliefEntropy", kernel.BeliefEntropy[:]), table("BeliefSurprise", kernel.BeliefSurprise[:]),
		constant("Lanes", kernel.Lanes), constant("SurpriseStep", kernel.SurpriseStep))
	onGrid(&kernel.Commit{}, include("pass.glsl"))
	onGrid(&kernel.Interleave{})
	onGrid(&kernel.Export{})
}

// trackStages refuses a sweep that is too long, since a search cannot be resumed.
func trackStages(job engine.Job) []engine.Job {
	j := job.(*kernel.Track)
	steps := j.WindowSize - 1
	if (j.Swept+10)*(steps/4+steps%4+3) > softwareLoops {
		return nil
	}
	return []engine.Job{job}
}
