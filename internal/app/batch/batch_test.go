package batch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/metrics"
	"slices"
	"testing"
	"time"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/app/batch/report"
	"github.com/parallax/parallax/internal/testaid/scene"
	"github.com/parallax/parallax/raster"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// dataSet writes small pairs that have long settled, and returns the request to pack them.
func dataSet(t testing.TB, pairs int) Config {
	dir := t.TempDir()
	c := Config{Input: filepath.Join(dir, "right"), Reference: filepath.Join(dir, "left"), Output: filepath.Join(dir, "packed")}
	must(t, errors.Join(os.Mkdir(c.Input, 0o700), os.Mkdir(c.Reference, 0o700)))
	for i := range pairs {
		pair := scene.Generate(scene.Options{Width: 88, Height: 72, MaxShift: 5, Noise: 1, Seed: uint64(i)})
		for side, view := range map[string]*raster.Image{c.Input: pair.Right, c.Reference: pair.Left} {
			path := filepath.Join(side, fmt.Sprintf("%05d.pgm", i))
			must(t, os.WriteFile(path, append([]byte("P5\n88 72\n255\n"), view.Pix...), 0o600))
			must(t, os.Chtimes(path, time.Time{}, time.Unix(1, 0)))
		}
	}
	return c
}

// A hooked engine runs one program at a time, and lets a test act or fail before each.
type hooked struct {
	engine.Engine
	before func() error
}

func (h hooked) Run(ctx context.Context, size int, program engine.Program) error {
	if err := h.before(); err != nil {
		return err
	}
	return h.Engine.Run(ctx, size, program)
}

func perform(ctx context.Context, command func(context.Context, Config) error, c Config, before func() error) (report.Summary, error) {
	c.Report, c.Codec.Engine = &report.Report{Out: io.Discard, Err: io.Discard}, hooked{cpu.New(cpu.Options{Threads: 1}), before}
	err := command(ctx, c)
	return c.Report.Summary(), err
}

func succeed() error { return nil }

func TestAnInterruptedBatchKeepsWhatIsFinished(t *testing.T) {
	const pairs = 8
	for _, cause := range []error{context.Canceled, engine.ErrDeviceLost} {
		c := dataSet(t, pairs)
		ctx, cancel := context.WithCancel(t.Context())
		first, err := perform(ctx, Pack, c, func() error {
			if written, _ := os.ReadDir(c.Output); len(written) == 0 {
				time.Sleep(10 * time.Millisecond) // the first file may be waiting for the disk
				return nil
			}
			if errors.Is(cause, context.Canceled) {
				cancel()
			}
			return cause
		})
		cancel()
		left, _ := os.ReadDir(c.Output)
		if !errors.Is(err, cause) || !first.Stopped || first.Failed > 1 || first.Written == 0 || len(left) != first.Written {
			t.Fatalf("%v: got %v, %d files and %+v", cause, err, len(left), first)
		}
		second, err := perform(t.Context(), Pack, c, succeed)
		if err != nil || second.Done != first.Written || second.Written != pairs-first.Written {
			t.Errorf("%v: the rerun gave %v and %+v", cause, err, second)
		}
	}
}

func TestARerunDecodesNothing(t *testing.T) {
	right := dataSet(t, 3)
	left := Config{Input: right.Reference, Output: right.Output + "-left"}
	right.Reference = left.Output
	back := Config{Input: right.Output, Reference: left.Output, Output: right.Output + "-back", Format: raster.PNG}
	for _, before := range []func() error{succeed, func() error { return errors.New("a rerun used the engine") }} {
		for _, c := range []Config{left, right} {
			_, err := perform(t.Context(), Pack, c, before)
			must(t, err)
		}
		_, err := perform(t.Context(), Decode, back, before)
		must(t, err)
	}
}

// A sampler notes the time and the live heap at each tenth of a batch. It gets a JSON line a file.
type sampler struct {
	lines, tenth int
	last         time.Time
	rates, heaps []float64
}

func (s *sampler) Write(line []byte) (int, error) {
	if s.lines++; s.lines%s.tenth == 0 {
		heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(heap)
		s.rates = append(s.rates, float64(s.tenth)/time.Since(s.last).Seconds())
		s.heaps, s.last = append(s.heaps, float64(heap[0].Value.Uint64())/1e6), time.Now()
	}
	return len(line), nil
}

// BenchmarkTenThousandPairs shows that rate and memory stay level through a large folder, with synced outputs.
func BenchmarkTenThousandPairs(b *testing.B) {
	const pairs = 10_000
	pack := dataSet(b, pairs)
	pack.Codec = codec.Options{Engine: cpu.New(cpu.Options{})}
	decode := pack
	decode.Input, decode.Output = pack.Output, pack.Output+"-decoded"
	for _, step := range []struct {
		name    string
		command func(context.Context, Config) error
		Config
	}{{"pack", Pack, pack}, {"rerun", Pack, pack}, {"decode", Decode, decode}} {
		b.Run(step.name, func(b *testing.B) {
			var s *sampler
			for b.Loop() {
				if b.StopTimer(); step.name != "rerun" {
					must(b, os.RemoveAll(step.Output))
				}
				b.StartTimer()
				s = &sampler{tenth: pairs / 10, last: time.Now()}
				step.Report = &report.Report{Out: s, Err: os.Stderr, JSON: true}
				must(b, step.command(b.Context(), step.Config))
			}
			b.ReportMetric(slices.Min(s.rates), "slowest-pairs/s")
			b.ReportMetric(slices.Max(s.rates), "fastest-pairs/s")
			b.ReportMetric(s.heaps[0], "first-heap-MB")
			b.ReportMetric(s.heaps[len(s.heaps)-1], "last-heap-MB")
		})
	}
}
