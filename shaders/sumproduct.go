package shaders

import (
	"math"
	"slices"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
)

const (
	// sumProductTeams is the number of teams in a work group. A team of 16 invocations updates one edge at a time.
	sumProductTeams = 32
	// poolColumns is how many columns of the job's Posterior a row needs to be shared among teams.
	poolColumns = 14
	// heldEdges is the number of an invocation's edges that stay in registers for a row's three passes.
	heldEdges = 5
	// reciprocalBits makes a product with a reciprocal the exact quotient of a row's edges by its teams.
	reciprocalBits = 16
)

func init() {
	reciprocals := make([]int32, sumProductTeams+1)
	for n := int32(1); n <= sumProductTeams; n++ {
		reciprocals[n] = 1<<reciprocalBits/n + 1
	}
	register(&kernel.SumProduct{}, slices.Concat(codewordDeclarations(16*sumProductTeams), ruleDeclarations(), []declaration{
		table("Reciprocals", reciprocals), constants(map[string]int{
			"PoolColumns": poolColumns, "Held": heldEdges, "ReciprocalBits": reciprocalBits,
			"GainUnit": kernel.GainUnit, "Assured": kernel.Assured,
		}),
	})...).Stages = sumProductStages
}

// ruleDeclarations fit kernel.CheckRule into the 60 words of shared memory that the posteriors and the counts leave.
func ruleDeclarations() []declaration {
	rule := &kernel.CheckRule
	lastStretch := slices.Index(rule[kernel.Stretch][:], rule[kernel.Stretch][15])
	// FarLog is the greater wherever its index is not 0, so the two logarithms are one table.
	logs := slices.Concat(rule[kernel.NearLog][:], rule[kernel.FarLog][1:(math.MaxUint8-2*rule[kernel.Weight][0])>>4+1])

	var words []int32
	for _, entry := range slices.Concat(rule[kernel.Weight][:], rule[kernel.Stretch][:lastStretch+1]) {
		words = append(words, int32(entry))
	}
	packed := make([]int32, len(logs))
	for field, entries := range [][]uint8{rule[kernel.Shrink][:], logs, rule[kernel.Join][:], rule[kernel.Leave][:]} {
		for i, entry := range entries {
			packed[i] |= int32(entry) << (8 * field)
		}
	}
	return []declaration{table("Rule", slices.Concat(packed, words)), constants(map[string]int{
		"WeightTable": len(packed), "StretchTable": len(packed) + len(rule[kernel.Weight]), "LastStretch": lastStretch, "LastLog": len(logs) - 1,
		"ShrinkField": 0, "LogField": 8, "JoinField": 16, "LeaveField": 24,
	})}
}

func sumProductStages(job engine.Job) (stages []engine.Job) {
	j := job.(*kernel.SumProduct)
	// At worst one invocation passes every edge four times, and leads every row.
	for _, stage := range shareSweeps(j.Propagate, 4*j.Edges+32*j.Rows+64*j.Layers+32) {
		stages = append(stages, &kernel.SumProduct{Propagate: stage, Gain: j.Gain})
	}
	return stages
}

// SumProductSteps follows sumproduct.comp through one sweep of a codeword whose rows have those lengths, layer
// by layer. It returns the edges that are updated one after another, and the share of teams that have one at each step.
func SumProductSteps(columns int, layers [][]int) (steps int, useful float64) {
	edges, pools := 0, min(sumProductTeams/2, columns/poolColumns)
	for _, layer := range layers {
		for lengths := range slices.Chunk(layer, sumProductTeams) {
			longest := 0
			for number, length := range lengths {
				members := 1
				if len(lengths) <= pools {
					members = min((sumProductTeams-1-number)/len(lengths)+1, length)
				}
				longest, edges = max(longest, (length+members-1)/members), edges+length
			}
			steps += longest
		}
	}
	return steps, float64(edges) / float64(max(steps, 1)*sumProductTeams)
}
