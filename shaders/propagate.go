package shaders

import (
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
)

func init() {
	register(&kernel.Propagate{}, append(codewordDeclarations(256), table("BoxSteps", boxSteps()))...).Stages = propagateStages
}

// codewordDeclarations are those that both kernels of belief propagation need.
func codewordDeclarations(threads int) []declaration {
	return []declaration{
		define("Threads", threads),
		constant("Lanes", kernel.Lanes), constant("MaxColumns", kernel.MaxColumns), constant("Certain", kernel.Certain),
		constant("StatusOutcome", kernel.StatusOutcome), constant("StatusSweeps", kernel.StatusSweeps),
		constant("StatusViolated", kernel.StatusViolated), constant("StatusFewest", kernel.StatusFewest),
		constant("StatusIdle", kernel.StatusIdle), constant("StatusWords", kernel.StatusWords),
		constant("Running", kernel.Running), constant("Converged", kernel.Converged), constant("Stalled", kernel.Stalled),
		include("bytes.glsl"), include("codeword.glsl"),
	}
}

// boxSteps lists the indices at which kernel.BoxCorrection falls, always by one.
func boxSteps() (steps []int32) {
	for k, correction := range kernel.BoxCorrection[1:] {
		if correction < kernel.BoxCorrection[k] {
			steps = append(steps, int32(k+1))
		}
	}
	return steps
}

func propagateStages(job engine.Job) (stages []engine.Job) {
	j := *job.(*kernel.Propagate)
	// At worst one invocation goes up and down every row of a sweep.
	for _, stage := range shareSweeps(j, 2*j.Edges+3*j.Rows+2*j.Layers+2) {
		stages = append(stages, &stage)
	}
	return stages
}

// shareSweeps shares a job's sweeps, each of that many loops, among a fresh start and resumptions of it.
func shareSweeps(rest kernel.Propagate, loops int32) (stages []kernel.Propagate) {
	sweeps := max(softwareLoops/loops, 1)
	for rest.Sweeps > sweeps {
		stage := rest
		stage.Sweeps = sweeps
		stages = append(stages, stage)
		rest.Fresh, rest.Sweeps = 0, rest.Sweeps-sweeps
	}
	return append(stages, rest)
}
