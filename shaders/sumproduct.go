package shaders

import (
	"slices"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
)

const (
	// sumProductTeams is the number of teams in a work group. A team of 16 invocations updates one edge at a time.
	sumProductTeams = 32
	// columnsPerMailbox is how many columns of the job's Posterior a team needs to share a row with others.
	columnsPerMailbox = 3
)

func init() {
	register(&kernel.SumProduct{}, append(codewordDeclarations(16*sumProductTeams),
		constant("ColumnsPerMailbox", columnsPerMailbox), constant("GainUnit", kernel.GainUnit), constant("Assured", kernel.Assured),
		constant("Weight", kernel.Weight), constant("NearLog", kernel.NearLog), constant("FarLog", kernel.FarLog),
		constant("Stretch", kernel.Stretch), constant("Shrink", kernel.Shrink), constant("Join", kernel.Join), constant("Leave", kernel.Leave),
		constant("RuleBits", ruleBits), table("CheckRule", ruleWords()), table("Weights", kernel.CheckRule[kernel.Weight][:]),
	)...).Stages = sumProductStages
}

// ruleBits holds any entry of kernel.CheckRule.
const ruleBits = 5

// ruleWords has a word for each index, with the entries of all the tables after Weight.
func ruleWords() []int32 {
	words := make([]int32, len(kernel.RuleTable{}))
	for t, entries := range kernel.CheckRule[kernel.Weight+1:] {
		for i, entry := range entries {
			words[i] |= int32(entry) << (ruleBits * t)
		}
	}
	return words
}

func sumProductStages(job engine.Job) (stages []engine.Job) {
	j := job.(*kernel.SumProduct)
	// At worst one invocation passes every edge four times, and reads every mailbox twice.
	for _, stage := range shareSweeps(j.Propagate, 4*j.Edges+32*j.Rows+(2*sumProductTeams+4)*j.Layers+4) {
		stages = append(stages, &kernel.SumProduct{Propagate: stage, Gain: j.Gain})
	}
	return stages
}

// SumProductSteps follows sumproduct.comp through one sweep of a codeword whose rows have those lengths, layer
// by layer. It returns the edges that are updated one after another, and the share of teams that have one at each step.
func SumProductSteps(columns int, layers [][]int) (steps int, useful float64) {
	edges := 0
	for _, lengths := range layers {
		sharers := max(min(sumProductTeams, columns/columnsPerMailbox)/len(lengths), 1)
		var turns [sumProductTeams]int
		for row, length := range lengths {
			teams := min(sharers, (length+1)/2)
			turns[row%sumProductTeams] += (length + teams - 1) / teams
			edges += length
		}
		steps += slices.Max(turns[:])
	}
	return steps, float64(edges) / float64(max(steps, 1)*sumProductTeams)
}
