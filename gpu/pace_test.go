package gpu

import (
	"testing"
	"time"
)

func TestPaceRecoversFromADelay(t *testing.T) {
	const groups = 100_000
	var p pace
	if p.learn(groups, time.Millisecond); p.piece() < groups || p.doubts(groups) || !p.doubts(groups+1) {
		t.Errorf("after a quick dispatch: %+v", p)
	}
	if p.learn(groups, time.Second); p.piece() != groups/20 || !p.doubts(groups) {
		t.Errorf("after a slow one: %+v", p)
	}
	if p.learn(groups, time.Second); p.piece() != groups/20 {
		t.Errorf("while it stays slow: %+v", p)
	}
	if p.learn(groups, time.Millisecond); p.piece() < groups {
		t.Errorf("once it is quick again: %+v", p)
	}
}
