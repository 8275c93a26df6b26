package live

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/archive"
	"github.com/parallax/parallax/internal/app/batch"
	"github.com/parallax/parallax/internal/app/batch/plan"
	"github.com/parallax/parallax/internal/app/batch/report"
	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/internal/testaid/scene"
	"github.com/parallax/parallax/link"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAFrameThatChangesIsStartedAgain(t *testing.T) {
	dir, pair := t.TempDir(), scene.Generate(scene.Options{Width: 88, Height: 72, MaxShift: 5, Noise: 1})
	frame, replacement := filepath.Join(dir, "0.pgm"), filepath.Join(t.TempDir(), "next.pgm")
	must(t, errors.Join(imagefile.Write(frame, pair.Left, false), imagefile.Write(replacement, pair.Right, false), os.Chtimes(frame, time.Time{}, time.Unix(1, 0))))
	camera, err := link.NewServer(dir, link.ServerOptions{})
	must(t, err)
	defer camera.Close()
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 3 { // after the listing and the header
			if err := errors.Join(os.Rename(replacement, frame), os.Chtimes(frame, time.Time{}, time.Unix(2, 0))); err != nil {
				t.Error(err)
			}
		}
		camera.ServeHTTP(w, r)
	}))
	defer server.Close()
	c := batch.Config{Input: server.URL, Output: t.TempDir(), Report: &report.Report{Out: io.Discard, Err: io.Discard}}
	must(t, Pull(t.Context(), c, Options{}))
	if got, err := imagefile.Read(filepath.Join(c.Output, "0.pgm")); err != nil || got.Hash() != pair.Right.Hash() {
		t.Errorf("the output is not the new frame: %v", err)
	}
}

func TestTimestamps(t *testing.T) {
	for name, want := range map[string]int64{
		"1403636579763555584.png":    1403636579763555584,
		"cam1/1403636579763555.png":  1403636579763555000,
		"left_1403636579763.pgm":     1403636579763000000,
		"1403636579.76.png":          1403636579760000000,
		"2_0001403636579.png":        1403636579000000000,
		"0000000012.png":             0,
		"1403636579/7.png":           0,
		"99999999999999999999999.gz": 0,
	} {
		if got, ok := timestampOf(name); ok != (want != 0) || ok && got != want {
			t.Errorf("%s: got %d, %v", name, got, ok)
		}
	}
}

func TestSpread(t *testing.T) {
	var h histogram
	for i := range 20 {
		h.add(float64(20 - i))
	}
	if got := h.spread(); got != (report.Spread{Median: 11, NinthDecile: 19, Most: 20}) {
		t.Errorf("got %+v", got)
	}
}

// follow runs a base station until stop is called.
func follow(t *testing.T, c batch.Config) (stop func() report.Summary) {
	ctx, cancel := context.WithCancel(t.Context())
	c.Report, c.Codec.Effort = &report.Report{Out: io.Discard, Err: t.Output()}, codec.Fast
	ended := make(chan error)
	go func() {
		ended <- Pull(ctx, c, Options{Follow: true, Tolerance: DefaultTolerance, PartnerWait: time.Hour})
	}()
	return func() report.Summary {
		cancel()
		must(t, <-ended)
		return c.Report.Summary()
	}
}

func serve(t *testing.T, camera *link.Server) string {
	server := httptest.NewServer(camera)
	t.Cleanup(func() {
		server.Close()
		camera.Close()
	})
	return server.URL
}

func still(noise float64) scene.Pair {
	return scene.Generate(scene.Options{Width: 88, Height: 72, MaxShift: 5, Noise: noise})
}

// A burst that is too large to be prompt, and then frames one by one.
func TestARigOfTwoCamerasLosesNothing(t *testing.T) {
	const burst, frames = 2 * mostPrompt, 2*mostPrompt + 10
	left, right := link.NewSpoolServer(link.ServerOptions{}), link.NewSpoolServer(link.ServerOptions{})
	c := batch.Config{Input: serve(t, right), Reference: serve(t, left), Output: t.TempDir(), Keep: t.TempDir(), Sequence: true}
	stop := follow(t, c)
	name := func(i, late int) string { return fmt.Sprintf("%d.pgm", 1700000000000+100*i+late) }
	for i := range frames {
		pair := still(1 + float64(i)/1000)
		must(t, errors.Join(right.Push(t.Context(), name(i, 3), pair.Right), left.Push(t.Context(), name(i, 0), pair.Left)))
		if i >= burst {
			must(t, errors.Join(right.Drain(t.Context()), left.Drain(t.Context())))
		}
	}
	if sum := stop(); sum.Written != 2*frames || sum.Unpaired > 0 || sum.Link.Latency.Median == 0 {
		t.Errorf("the summary is %+v, with %+v", sum, sum.Link)
	}
	var library archive.Library
	deepest := 0
	for i := range frames {
		frame, err := library.Load(t.Context(), filepath.Join(c.Keep, codedFolder, tree.Stem(name(i, 3))+tree.StreamExt))
		must(t, err)
		if deepest = max(deepest, frame.Depth); !frame.Info.NeedsReference || !bytes.Equal(frame.Image.Pix, still(1+float64(i)/1000).Right.Pix) {
			t.Errorf("frame %d is wrong, or was kept without its reference", i)
		}
	}
	if deepest == 0 || deepest >= plan.GroupFrames {
		t.Errorf("streams depend on up to %d earlier ones", deepest)
	}
}

// A thrifty pull takes so many round trips that a few late frames would wait half a minute on a slow link.
func TestLateFramesTakeFewRoundTrips(t *testing.T) {
	const frames = mostPrompt + 3
	filled := func() *link.Server {
		camera := link.NewSpoolServer(link.ServerOptions{})
		for i := range frames {
			must(t, camera.Push(t.Context(), fmt.Sprintf("%d.pgm", i), still(1).Right))
		}
		return camera
	}
	backlog := batch.Config{Input: serve(t, filled()), Output: t.TempDir(), Report: &report.Report{Out: io.Discard, Err: t.Output()}}
	backlog.Codec.Effort = codec.Fast
	must(t, Pull(t.Context(), backlog, Options{}))
	thrifty := backlog.Report.Summary().Link.FrameRoundTrips.Median

	for name, delay := range map[string]struct{ listing, exchanges time.Duration }{
		"listed late": {listing: freshTime}, "kept from their turn": {exchanges: 2 * freshTime},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			camera, start := filled(), time.Now()
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if time.Sleep(delay.listing - time.Since(start)); r.Method == http.MethodPost {
					time.Sleep(delay.exchanges - time.Since(start))
				}
				camera.ServeHTTP(w, r)
			}))
			defer server.Close()
			stop := follow(t, batch.Config{Input: server.URL, Output: t.TempDir()})
			must(t, camera.Drain(t.Context()))
			if sum := stop(); sum.Written != frames || sum.Link.FrameRoundTrips.Most > thrifty/2 {
				t.Errorf("%d frames took %+v round trips, and a backlog's take %v", sum.Written, sum.Link.FrameRoundTrips, thrifty)
			}
		})
	}
}

func TestTooManyLateFramesBecomeABacklog(t *testing.T) {
	s := &station{agenda: agenda{prompt: mostPrompt}}
	for i := range mostLate + 2 {
		s.late = append(s.late, &task{next: link.Arrival{Name: fmt.Sprint(i), Frame: new(link.Frame)}})
	}
	if s.startLate(); len(s.late) != mostLate || len(s.ready) != 2 || s.ready[1].next != (link.Arrival{Name: "1"}) {
		t.Errorf("%d are late, and the backlog is %v", len(s.late), s.ready)
	}
}

func TestARuleThatMatchesNothingIsToldOnce(t *testing.T) {
	camera, said := link.NewSpoolServer(link.ServerOptions{}), new(strings.Builder)
	must(t, errors.Join(camera.Push(t.Context(), "0.pgm", still(1).Right), camera.Push(t.Context(), "1.pgm", still(1).Right)))
	c := batch.Config{Input: serve(t, camera), Reference: t.TempDir(), Output: t.TempDir(), Rules: []plan.Rule{{Coded: "cam1", Reference: "cam0"}}}
	c.Report, c.Codec.Effort = &report.Report{Out: io.Discard, Err: said}, codec.Fast
	if must(t, Pull(t.Context(), c, Options{})); strings.Count(said.String(), "no --pair matches") != 1 {
		t.Errorf("it says %q", said)
	}
}

func TestRulesCombineWithTimestamps(t *testing.T) {
	for _, c := range []struct{ rule, frame, reference, nearer string }{
		{"cam1=cam0", "cam1/data/1700000000010.pgm", "cam0/data/1700000000004.png", "cam1/data/1700000000011.pgm"},
		{"right=left", "right_1700000000.01.pgm", "left_1700000000004.pgm", "depth_1700000000.011.pgm"},
	} {
		rule, err := plan.ParseRule(c.rule)
		must(t, err)
		left, right, pair := link.NewSpoolServer(link.ServerOptions{}), link.NewSpoolServer(link.ServerOptions{}), still(1)
		must(t, errors.Join(right.Push(t.Context(), c.frame, pair.Right), left.Push(t.Context(), c.reference, pair.Left), left.Push(t.Context(), c.nearer, still(9).Left)))
		config := batch.Config{Input: serve(t, right), Reference: serve(t, left), Keep: t.TempDir(), Rules: []plan.Rule{rule}}
		stop := follow(t, config)
		must(t, errors.Join(right.Drain(t.Context()), left.Drain(t.Context())))
		stop()
		frame, err := new(archive.Library).Load(t.Context(), filepath.Join(config.Keep, codedFolder, tree.Stem(c.frame)+tree.StreamExt))
		must(t, err)
		if want := filepath.FromSlash(tree.Stem(c.reference) + tree.StreamExt); !strings.HasSuffix(frame.Reference, want) {
			t.Errorf("with %s, the reference is %q", c.rule, frame.Reference)
		}
	}
}

func TestChangesArePutRight(t *testing.T) {
	frames, references := t.TempDir(), t.TempDir()
	camera, err := link.NewServer(frames, link.ServerOptions{})
	must(t, err)
	c := batch.Config{Input: serve(t, camera), Reference: references, Output: t.TempDir(), Keep: t.TempDir()}
	stop := follow(t, c)
	defer stop()
	for _, noise := range [][2]float64{{1, 1}, {2, 1}, {2, 3}} {
		img, ref := still(noise[0]).Right, still(noise[1]).Left
		if noise[0] == noise[1] || noise[1] == 3 {
			must(t, imagefile.Write(filepath.Join(references, "0.pgm"), ref, true))
		}
		if noise[1] == 1 {
			must(t, imagefile.Write(filepath.Join(frames, "0.pgm"), img, true))
		}
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
			kept, err1 := archive.Peek(filepath.Join(c.Keep, "0.plx"))
			saved, err2 := imagefile.Read(filepath.Join(c.Output, "0.pgm"))
			if err1 == nil && err2 == nil && kept.Accepts(ref) && kept.Holds(saved) && bytes.Equal(saved.Pix, img.Pix) {
				break
			} else if time.Now().After(deadline) {
				t.Fatalf("with noise %v, the outputs stay wrong", noise)
			}
		}
	}
}
