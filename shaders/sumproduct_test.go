package shaders_test

import (
	"slices"
	"testing"

	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/shaders"
)

func TestSumProductStepsCountsSharedRows(t *testing.T) {
	// 32 teams share one row of 320 edges, and two each of 16 rows of 7. Of 33 rows of 4, the last is shared.
	rows := func(count, length int) []int { return slices.Repeat([]int{length}, count) }
	steps, useful := shaders.SumProductSteps(500, [][]int{{320}, rows(16, 7), rows(33, 4)})
	if steps != 10+4+5 || useful != (320+112+132)/(19*32.0) {
		t.Errorf("%d steps with %v of the teams", steps, useful)
	}
	// A short codeword has room to share only two rows.
	if steps, _ := shaders.SumProductSteps(30, [][]int{rows(2, 8), rows(3, 8)}); steps != 1+8 {
		t.Errorf("a short codeword takes %d steps", steps)
	}
}

func TestLongCodewordsKeepAWorkGroupBusy(t *testing.T) {
	const columns = 450
	for _, series := range []ladder.Series{ladder.Fast, ladder.Default} {
		var allSteps, busy float64
		for rung := 3; rung < columns*9/10; rung++ {
			steps, useful := shaders.SumProductSteps(columns, ladder.Get(series.Suited(columns, rung), columns).RowLengths(rung))
			if allSteps, busy = allSteps+float64(steps), busy+useful*float64(steps); steps > 130 {
				t.Errorf("%v: a sweep of rung %d takes %d steps", series, rung, steps)
			}
		}
		if busy < 0.6*allSteps {
			t.Errorf("%v: %.0f%% of the threads do useful work", series, 100*busy/allSteps)
		}
	}
}
