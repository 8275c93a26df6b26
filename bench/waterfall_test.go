package bench

import (
	"bytes"
	"image/png"
	"reflect"
	"strings"
	"testing"
)

func TestFrameErrorsFallToTheFloor(t *testing.T) {
	plan := waterfallPlan{2048, []float64{0.05}, 0.02}
	var reports [2]*Report
	for i := range reports {
		var err error
		if reports[i], err = plan.measure(t.Context(), newRun(Options{Threads: 1 + i})); err != nil {
			t.Fatal(err)
		}
	}
	if !reflect.DeepEqual(reports[0].Waterfalls, reports[1].Waterfalls) {
		t.Errorf("threads change %+v to %+v", reports[0].Waterfalls, reports[1].Waterfalls)
	}
	points := reports[0].Waterfalls[0].Points
	first, last := points[0], points[len(points)-1]
	if first.frameErrorRate() <= plan.floor || last.frameErrorRate() > plan.floor || last.Iterations >= first.Iterations || last.Rate > 0.7 {
		t.Errorf("%+v", points)
	}
	if text := string(reports[0].Text()); !strings.Contains(text, "frame error rate") {
		t.Errorf("the tables are\n%s", text)
	}
	plot, err := reports[0].Plot()
	if _, unreadable := png.Decode(bytes.NewReader(plot)); err != nil || unreadable != nil {
		t.Errorf("the plot gave %v, %v", err, unreadable)
	}
}
