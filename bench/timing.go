package bench

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/metrics"
	"slices"
	"sync"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/parallax/parallax/gpu"
)

const (
	// Batches grow by batchGrowth. Each is timed from leastRepeats to mostRepeats times, if there is time.
	batchGrowth               = 4
	leastRepeats, mostRepeats = 3, 9
)

var errWrong = errors.New("the result is wrong")

// A timing is one operation on one engine, timed at growing batch sizes.
type timing struct {
	subject
	scheme, effort, operation string
	largestBatch              int
	// warmUp, if not nil, compiles shaders and builds tables.
	warmUp func(ctx context.Context) error
	// trial runs a batch and then verifies it.
	trial func(ctx context.Context, batch int) (work, error)
}

// work is what a trial did.
type work struct {
	took                      time.Duration
	pixels, bits, edgeUpdates int64
}

func (r *run) timing(t timing) step {
	weight := 1.0
	if t.role == roleGPU && !t.slow {
		weight = 4 // it has the most batch sizes
	}
	return step{fmt.Sprintf("%s %s on %s", coding(t.scheme, t.effort), t.operation, t.role), weight, func(ctx context.Context, share time.Duration) error {
		if t.warmUp != nil {
			if err := t.warmUp(ctx); err != nil {
				return err
			}
		}
		end := time.Now().Add(share)
		for batch := 1; ; batch = min(batch*batchGrowth, t.largestBatch) {
			// A batch that is not the last leaves most of the time to larger ones.
			patience := time.Until(end)
			if batch < t.largestBatch {
				patience /= 2 * batchGrowth
			}
			row, took, err := t.measure(ctx, batch, end, patience)
			if err != nil {
				return err
			}
			r.report.Speeds = append(r.report.Speeds, row)
			if batch == t.largestBatch || batchGrowth*took > time.Until(end) {
				return nil
			}
		}
	}}
}

// measure times one batch size, and also returns how long a trial takes.
func (t *timing) measure(ctx context.Context, batch int, end time.Time, patience time.Duration) (Speed, time.Duration, error) {
	device, _ := t.Engine.(*gpu.Engine)
	if device != nil {
		device.ResetStats()
		device.TimeKernels(true)
		defer device.TimeKernels(false)
	}
	peakHeap := watchHeap()
	defer peakHeap()
	var pixelRates, edgeRates []float64
	var w work
	for start := time.Now(); len(pixelRates) < mostRepeats; {
		var err error
		if w, err = t.trial(ctx, batch); err != nil {
			return Speed{}, 0, err
		}
		micros := max(w.took.Seconds()*1e6, 1)
		pixelRates, edgeRates = append(pixelRates, float64(w.pixels)/micros), append(edgeRates, float64(w.edgeUpdates)/micros/1e3)
		if w.took > time.Until(end) || len(pixelRates) >= leastRepeats && time.Since(start)+w.took > patience {
			break
		}
	}
	row := Speed{
		Scheme: t.scheme, Effort: t.effort, Operation: t.operation, Engine: t.role, Batch: batch, Repeats: len(pixelRates),
		MegapixelsPerSecond: summarise(pixelRates), GigaEdgesPerSecond: summarise(edgeRates), HeapBytes: peakHeap(),
	}
	if w.pixels > 0 {
		row.BitsPerPixel = float64(w.bits) / float64(w.pixels)
	}
	if device != nil {
		stats := device.Stats()
		row.GPU = &stats
	}
	return row, w.took, nil
}

func summarise(values []float64) Summary {
	slices.Sort(values)
	quantile := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, values, nil) }
	return Summary{Median: quantile(0.5), Low: quantile(0.25), High: quantile(0.75)}
}

// watchHeap samples the Go heap, with its garbage, until the result is called for the peak.
func watchHeap() (peak func() int64) {
	runtime.GC()
	stop, result := make(chan struct{}), make(chan int64)
	go func() {
		sample, most := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}, uint64(0)
		tick := time.NewTicker(5 * time.Millisecond)
		defer tick.Stop()
		for running := true; running; {
			select {
			case <-tick.C:
			case <-stop:
				running = false
			}
			metrics.Read(sample)
			most = max(most, sample[0].Value.Uint64())
		}
		result <- int64(most)
	}()
	return sync.OnceValue(func() int64 { close(stop); return <-result })
}
