package batch

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/internal/app/archive"
	"github.com/parallax/parallax/internal/app/batch/plan"
	"github.com/parallax/parallax/internal/app/batch/report"
	"github.com/parallax/parallax/internal/app/batch/schedule"
	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/internal/testaid/scene"
	"github.com/parallax/parallax/raster"
)

// A rig is a data set of two cameras that look at a still scene, so that earlier frames help.
type rig struct {
	Config
	t *testing.T
}

func newRig(t *testing.T, frames ...int) rig {
	dir := t.TempDir()
	r := rig{Config{Input: filepath.Join(dir, "data"), Output: filepath.Join(dir, "archive"), Sequence: true}, t}
	r.Rules, r.Codec.Effort = []plan.Rule{{Coded: "right", Reference: "left"}}, codec.Fast
	for _, n := range frames {
		r.shoot(n, 48, 0)
	}
	return r
}

func (r rig) shoot(n, width int, seed uint64, cameras ...string) {
	pair := scene.Generate(scene.Options{Width: width, Height: 32, MaxShift: 3, Noise: 1, Seed: seed})
	for camera, m := range map[string]*raster.Image{"left": pair.Left, "right": pair.Right} {
		if m.Pix[n]++; len(cameras) == 0 || slices.Contains(cameras, camera) {
			must(r.t, imagefile.Write(filepath.Join(r.Input, camera, fmt.Sprint(n, ".pgm")), m, true))
		}
	}
}

func (r rig) pack() (report.Summary, error) {
	r.Report, r.Codec.Engine = &report.Report{Out: io.Discard, Err: io.Discard}, cpu.New(cpu.Options{Threads: 4})
	err := Pack(r.t.Context(), r.Config)
	return r.Report.Summary(), err
}

// sound lists the streams that decode.
func (r rig) sound() (streams []string) {
	var out bytes.Buffer
	_ = Verify(r.t.Context(), Config{Input: r.Output, Report: &report.Report{Out: &out, Err: io.Discard, JSON: true}}) // the lines say more
	for line := range bytes.Lines(out.Bytes()) {
		var o report.Outcome
		if must(r.t, json.Unmarshal(line, &o)); o.Status == report.Verified {
			streams = append(streams, string(o.File))
		}
	}
	return streams
}

func (r rig) bytes() map[string]string {
	files := map[string]string{}
	for name := range tree.Files(r.Output) {
		data, err := os.ReadFile(filepath.Join(r.Output, name))
		must(r.t, err)
		files[name] = string(data)
	}
	return files
}

func TestShardsAndRerunsWriteTheSameBytes(t *testing.T) {
	r := newRig(t, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11)
	_, err := r.pack()
	must(t, err)
	want := r.bytes()
	must(t, os.RemoveAll(r.Output))
	for index := range 3 {
		part := r
		part.Shard = plan.Shard{Index: 2 - index, Count: 3}
		_, err := part.pack()
		must(t, err)
	}
	if !maps.Equal(r.bytes(), want) {
		t.Error("shards write other bytes")
	}
	must(t, os.Remove(filepath.Join(r.Output, "right", "4.plx")))
	if s, err := r.pack(); err != nil || s.Written != 1 || !maps.Equal(r.bytes(), want) {
		t.Errorf("a rerun gives %v and %+v, or other bytes", err, s)
	}
}

func TestEachFrameIsDecodedOnce(t *testing.T) {
	var frames []int
	for n := range 3 * plan.GroupFrames {
		frames = append(frames, n)
	}
	r := newRig(t, frames...)
	must(t, os.Remove(filepath.Join(r.Input, "left", "3.pgm"))) // the cameras' groups no longer line up
	_, err := r.pack()
	must(t, err)
	programs := func(input string) int {
		var n atomic.Int32
		_, err := perform(t.Context(), Verify, Config{Input: input}, func() error { n.Add(1); return nil })
		must(t, err)
		return int(n.Load())
	}
	if one, all := programs(filepath.Join(r.Output, "left", "0.plx")), programs(r.Output); all != one*(2*len(frames)-1) {
		t.Errorf("one frame takes %d programs, and %d frames take %d", one, 2*len(frames)-1, all)
	}
}

// Whatever happens to the data set, no run breaks a stream, and one that succeeds leaves the originals safe to delete.
func TestNoRerunLeavesAStreamWithoutWhatItNeeds(t *testing.T) {
	for seed := range uint64(3) {
		r, random := newRig(t, 0, 4, 8, 12, 16, 20, 24, 28, 32, 36), rand.New(rand.NewPCG(seed, 7))
		var history []string
		for range 8 {
			before := r.sound()
			r.Force, r.Sequence, r.Codec.Effort = random.IntN(2) == 0, random.IntN(5) > 0, []codec.Effort{codec.Fast, codec.Default}[random.IntN(8)/7]
			_, err := r.pack()
			history = append(history, fmt.Sprintf("force %t, sequence %t, %v: %v", r.Force, r.Sequence, r.Codec.Effort, err))
			after := r.sound()
			for _, stream := range before {
				if !slices.Contains(after, stream) {
					t.Fatalf("seed %d: %s no longer decodes after\n%s", seed, stream, strings.Join(history, "\n"))
				}
			}
			for name := range tree.Files(r.Input) {
				if stream := filepath.Join(r.Output, tree.Stem(name)+tree.StreamExt); err == nil && !slices.Contains(after, stream) {
					t.Fatalf("seed %d: %s does not decode after\n%s", seed, stream, strings.Join(history, "\n"))
				}
			}
			library := archive.Library{Cache: archive.Bound{Bytes: 1 << 30}}
			for _, stream := range after {
				if frame, err := library.Load(t.Context(), stream); err != nil || frame.Depth >= plan.GroupFrames {
					t.Fatalf("seed %d: %s is too deep, or %v", seed, stream, err)
				}
			}
			history = append(history, r.disturb(random), r.disturb(random))
		}
	}
}

func (r rig) disturb(random *rand.Rand) string {
	n, camera := 4*random.IntN(10), []string{"left", "right"}[random.IntN(2)]
	what := []string{"insert", "resize", "change", "drop the original", "lose the stream"}[random.IntN(5)]
	switch what {
	case "insert":
		r.shoot(n+1, 48, 0)
	case "resize":
		r.shoot(n+2, 40, 0)
	case "change":
		r.shoot(n, 48, random.Uint64(), camera)
	case "drop the original":
		must(r.t, os.RemoveAll(filepath.Join(r.Input, camera, fmt.Sprint(n, ".pgm"))))
	default:
		must(r.t, os.RemoveAll(filepath.Join(r.Output, camera, fmt.Sprint(n, ".plx"))))
	}
	return fmt.Sprint(what, " at ", camera, " ", n)
}

func TestOneFrameOfASequenceDecodesAgainstLooseReferences(t *testing.T) {
	r := newRig(t, 1, 2, 3)
	left := filepath.Join(r.Input, "left")
	r.Input, r.Reference, r.Rules = filepath.Join(r.Input, "right"), left, nil
	_, err := r.pack()
	must(t, err)
	for _, reference := range []string{left, filepath.Join(left, "3.pgm")} {
		c := Config{Input: filepath.Join(r.Output, "3.plx"), Reference: reference, Originals: filepath.Join(r.Input, "3.pgm")}
		_, err := perform(t.Context(), Verify, c, succeed)
		must(t, err)
	}
}

func TestAJobThatCannotFitIsRefusedAndTheRestGoOn(t *testing.T) {
	r := newRig(t, 1, 2)
	must(t, imagefile.Write(filepath.Join(r.Input, "wide.png"), raster.New(1<<16, 64, 1, 255), false))
	var log bytes.Buffer
	r.Memory = schedule.Limit{Bytes: 2 * codec.Memory(48, 32, 1, 255, r.Codec), Source: "the test"}
	r.Report = &report.Report{Out: io.Discard, Err: &log}
	err := Pack(t.Context(), r.Config)
	if s := r.Report.Summary(); err == nil || s.Written != 4 || s.Failed != 1 || !strings.Contains(log.String(), "wide.png: not enough memory") {
		t.Errorf("got %v, %+v and %q", err, s, &log)
	}
}

func TestTwoRunsMayShareAnOutputFolder(t *testing.T) {
	r := newRig(t, 1, 2, 3)
	var rival atomic.Bool
	s, err := perform(t.Context(), Pack, r.Config, func() (err error) {
		if !rival.Swap(true) { // after this run has looked for its first output
			_, err = r.pack()
		}
		return err
	})
	if err != nil || s.Done != 6 {
		t.Errorf("got %v and %+v", err, s)
	}
}

func TestAFaultyDeviceIsNamedEvenForAReference(t *testing.T) {
	r := newRig(t, 1)
	_, err := r.pack()
	must(t, err)
	var log bytes.Buffer
	var failed atomic.Bool
	c := Config{Input: filepath.Join(r.Output, "right", "1.plx"), Report: &report.Report{Out: io.Discard, Err: &log}}
	c.Codec.Engine = hooked{cpu.New(cpu.Options{}), func() error {
		if failed.Swap(true) {
			return nil
		}
		return codec.ErrDamaged
	}}
	if err := Verify(t.Context(), c); err != nil || !strings.Contains(log.String(), "is faulty") {
		t.Errorf("got %v and %q", err, &log)
	}
}
