package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"image/png"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/gpu"
	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/internal/core/stream/streamtest"
	"github.com/parallax/parallax/internal/testaid/enginetest"
	"github.com/parallax/parallax/internal/testaid/scene"
)

// prepared returns a workload of one small pair. With no time to share, every step does its least.
func prepared(t *testing.T, scheme codec.Scheme) *workload {
	t.Helper()
	r := newRun(Options{Width: 48, Height: 32})
	w := r.newWorkload(scheme, codec.Default)
	if err := w.prepare(t.Context(), 0); err != nil {
		t.Fatal(err)
	}
	return w
}

func TestEveryStepReports(t *testing.T) {
	r := newRun(Options{Width: 48, Height: 32, Schemes: []codec.Scheme{codec.Progressive}, GPU: cpu.New(cpu.Options{})})
	for _, s := range r.steps() {
		if err := s.do(t.Context(), 0); err != nil {
			t.Fatalf("%s: %v", s.name, err)
		}
	}
	report := &r.report
	report.sort()
	// Decoding, packing, matching and propagation on three engines, encoding, and two more efforts on two engines.
	if len(report.Speeds) != 4*3+1+2*2*2 {
		t.Errorf("%d speeds", len(report.Speeds))
	}
	for _, s := range report.Speeds {
		if s.MegapixelsPerSecond.Median <= 0 && s.GigaEdgesPerSecond.Median <= 0 || s.HeapBytes <= 0 {
			t.Errorf("%+v", s)
		}
	}
	if rate := report.Rates[0]; rate.IdealBitsPerPixel <= 0 || rate.IdealBitsPerPixel >= rate.BitsPerPixel {
		t.Errorf("%+v", rate)
	}
	for _, rung := range report.Ladder {
		if ratio := rung.Rate / rung.Bound; ratio < 0.95 || ratio > 1.35 {
			t.Errorf("%+v", rung)
		}
	}
	if len(report.Efforts) != 3 || len(report.Rates) != 3 {
		t.Errorf("the efforts are %+v", report.Efforts)
	}
	for _, p := range slices.Concat(report.Efforts, report.Peers) {
		if p.Images != 1 || p.BitsPerPixel <= 0 || p.Decode.Median <= 0 || p.PackedBitsPerPixel != report.Efforts[1].BitsPerPixel {
			t.Errorf("%+v", p)
		}
	}
	if len(report.Peers) == 0 && len(report.Notes) == 0 {
		t.Error("JPEG XL is neither measured nor excused")
	}

	var parsed Report
	if text, err := json.Marshal(report); err != nil || json.Unmarshal(text, &parsed) != nil || !bytes.Equal(parsed.Text(), report.Text()) {
		t.Errorf("JSON loses something; error %v", err)
	}
	if page := string(report.Markdown("a%20b.png")); !strings.Contains(page, "(<a%20b.png>)") || !strings.Contains(page, "| progressive | decode | plain | 1 |") {
		t.Errorf("the page is\n%s", page)
	}
	plot, err := report.Plot()
	if _, unreadable := png.Decode(bytes.NewReader(plot)); err != nil || unreadable != nil {
		t.Errorf("the plot gave %v, %v", err, unreadable)
	}
}

func TestWrongResultFailsTheRun(t *testing.T) {
	w := prepared(t, codec.Progressive)
	w.samples[0].Coded.Pix[5]++
	w.Time = time.Hour
	for _, s := range []timing{w.encoding(w.cpu), w.packing(w.cpu), w.decoding(w.cpu)} {
		if err := w.perform(t.Context(), []step{w.timing(s)}); !errors.Is(err, errWrong) {
			t.Errorf("%s gave %v", s.operation, err)
		}
	}
}

func TestAFaultyGPUFailsTheRun(t *testing.T) {
	w := prepared(t, codec.Progressive)
	w.Time = time.Hour
	faulty := subject{roleGPU, false, streamtest.Blank{Engine: w.cpu.Engine}}
	for _, s := range []timing{w.packing(faulty), w.decoding(faulty)} {
		if err := w.perform(t.Context(), []step{w.timing(s)}); !errors.Is(err, errWrong) {
			t.Errorf("%s gave %v", s.operation, err)
		}
	}
}

func TestSpentBudgetIsNoted(t *testing.T) {
	report, err := Run(t.Context(), Options{Time: time.Nanosecond})
	if err != nil || len(report.Speeds) != 0 || !strings.Contains(string(report.Text()), ", joint pack on plain") {
		t.Errorf("%+v; error %v", report, err)
	}
}

func TestDispatchesAndReadBacksDoNotGrowWithTheImages(t *testing.T) {
	e := enginetest.GPU(t)
	for _, scheme := range []codec.Scheme{codec.Progressive, codec.Joint} {
		s := prepared(t, scheme).samples[0]
		count := func(images int) gpu.Stats {
			e.ResetStats()
			if err := e.Lockstep(images, func(int) error {
				_, err := codec.Decode(t.Context(), bytes.NewReader(s.packed), s.Reference, codec.Options{Engine: e})
				return err
			}); err != nil {
				t.Fatal(err)
			}
			return e.Stats()
		}
		one, many := count(1), count(5)
		if one.Dispatches == 0 || many.Dispatches != one.Dispatches || many.ReadBacks != one.ReadBacks || many.DownloadedBytes != 5*one.DownloadedBytes {
			t.Errorf("%s: one image costs %+v\nand five %+v", scheme, one, many)
		}
	}
}

func TestSelfTestPasses(t *testing.T) {
	if _, err := SelfTest(t.Context(), enginetest.GPU(t)); err != nil {
		t.Error(err)
	}
}

// A forgetful engine drops the last job of every launch.
type forgetful struct{ engine.Engine }

type forgetfulQueue struct{ engine.Queue }

func (q forgetfulQueue) Launch(jobs ...engine.Job) { q.Queue.Launch(jobs[:len(jobs)-1]...) }

func (e forgetful) Run(ctx context.Context, size int, program engine.Program) error {
	return e.Engine.Run(ctx, size, func(q engine.Queue) error { return program(forgetfulQueue{q}) })
}

func TestSelfTestNamesABrokenKernel(t *testing.T) {
	if _, err := SelfTest(t.Context(), forgetful{cpu.New(cpu.Options{})}); err == nil || !strings.Contains(err.Error(), "differs from the reference") {
		t.Errorf("got %v", err)
	}
}

func TestThePeersSpeedIsThatOfCoding(t *testing.T) {
	output := "Read 434x383 image, 166237 bytes, 912.4 MP/s\nCompressed to 80214 bytes (3.861 bpp).\n434 x 383, geomean: 1.25 MP/s [1.20, 1.31], 3 reps, 1 threads.\n"
	if speed, err := lastSpeed([]byte(output)); speed != 1.25 || err != nil {
		t.Errorf("got %v, %v", speed, err)
	}
	if _, err := lastSpeed([]byte("Decoded to pixels.")); err == nil {
		t.Error("no speed passes for one")
	}
}

func TestReadPairs(t *testing.T) {
	root, m := t.TempDir(), generate(scene.Options{Width: 8, Height: 4}).Coded
	for _, name := range []string{"left/a/1.png", "right/a/1.pgm", "left/2.png", "right/3.png"} {
		if err := imagefile.Write(filepath.Join(root, name), m, false); err != nil {
			t.Fatal(err)
		}
	}
	for _, sides := range [][2]string{{"left", "right"}, {"left/2.png", "right/3.png"}} {
		if pairs, err := ReadPairs(filepath.Join(root, sides[0]), filepath.Join(root, sides[1])); err != nil || len(pairs) != 1 {
			t.Errorf("%v gave %d pairs; error %v", sides, len(pairs), err)
		}
	}
	for _, left := range []string{"left/a", "missing"} {
		if _, err := ReadPairs(filepath.Join(root, left), filepath.Join(root, "right")); err == nil || !strings.Contains(err.Error(), filepath.FromSlash(left)) {
			t.Errorf("%s gave %v", left, err)
		}
	}
}
