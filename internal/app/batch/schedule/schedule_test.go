package schedule

import (
	"errors"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
)

func TestMemoryBoundsTheJobsInFlight(t *testing.T) {
	s := New(func() int { return 100 }, Limit{600, "the test"})
	var held, finished, refused atomic.Int64
	for i := range 60 {
		need := map[int]int64{0: 600, 1: 601}[i%20]
		s.Start(func(own *Slot) {
			need = max(need, 100)
			if err := own.Reserve(t.Context(), need); errors.Is(err, ErrMemory) && strings.Contains(err.Error(), "the test") {
				refused.Add(1)
				return
			} else if err != nil || held.Add(min(need, 300)) > 300 {
				t.Errorf("over half the limit, or %v", err)
			}
			runtime.Gosched()
			own.OnlySyncing()
			held.Add(-min(need, 300))
			finished.Add(1)
		})
	}
	if s.Wait(); finished.Load() != 57 || refused.Load() != 3 {
		t.Errorf("%d jobs finished, and %d were refused", finished.Load(), refused.Load())
	}
}
