package gpu

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestWidenInsertsTheFewest(t *testing.T) {
	for _, c := range []struct {
		whole, part string
		length      int
	}{{"abc", "abc", 3}, {"abc", "xy", 5}, {"abcbdab", "bdcaba", 9}, {"pmmcpmc", "pmcpmmc", 8}, {"", "a", 1}} {
		got := widen([]byte(c.whole), []byte(c.part))
		if len(got) != c.length || !holds(got, []byte(c.whole)) || !holds(got, []byte(c.part)) {
			t.Errorf("%q and %q gave %q", c.whole, c.part, got)
		}
	}
}

func TestProgramsThatSkipStepsShareOneSchedule(t *testing.T) {
	const passes, planes = 18, 8
	random := rand.New(rand.NewPCG(5, 6))
	var programs [][]byte
	for range fewestPrograms {
		var steps string
		for range passes - 3*random.IntN(3) {
			// Track, predict, an upload for all full-rate planes, three steps for each other, commit.
			steps += "tpu" + strings.Repeat("mub", planes-random.IntN(4)) + "c"
		}
		programs = append(programs, []byte(steps))
	}
	merged := supersequence(programs)
	if whole := passes * (4 + 3*planes); len(merged) > whole*11/10 {
		t.Errorf("%d dispatches for a schedule of %d", len(merged), whole)
	}
	for _, steps := range programs {
		if !holds(merged, steps) {
			t.Fatalf("%s does not hold %s", merged, steps)
		}
	}
}
