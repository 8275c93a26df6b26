package shaders_test

import (
	"testing"

	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/shaders"
)

func TestSumProductStepsCountsSharedRows(t *testing.T) {
	// 32 teams share one row of 320 edges; two each share 16 rows of 7; and the first has two of 33 rows of 4.
	var second, third []int
	for i := range 33 {
		if third = append(third, 4); i < 16 {
			second = append(second, 7)
		}
	}
	steps, useful := shaders.SumProductSteps(500, [][]int{{320}, second, third})
	if steps != 10+4+8 || useful != (320+112+132)/(22*32.0) {
		t.Errorf("%d steps with %v of the teams", steps, useful)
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
