package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"image/jpeg"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/batch"
	"github.com/parallax/parallax/internal/app/batch/report"
	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/internal/testaid/scene"
	"github.com/parallax/parallax/raster"
	"github.com/parallax/parallax/stereo"
)

// enterStereoFolder changes to a folder that holds a pair, its truth and its mask.
func enterStereoFolder(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	p := scene.Generate(scene.Options{Width: 120, Height: 80, Channels: 3, MaxShift: 12, Noise: 1})
	truth, mask := raster.New(120, 80, 1, 65535), raster.New(120, 80, 1, 255)
	for i, d := range p.Disparity {
		truth.SetSample(i, int(256*d))
		if p.Visible[i] {
			mask.Pix[i] = 255
		}
	}
	for name, m := range map[string]*raster.Image{
		"left.png": p.Left, "right.png": p.Right, "truth.png": truth, "mask.png": mask, "small.png": raster.New(8, 8, 1, 255),
	} {
		if err := imagefile.Write(name, m, false); err != nil {
			t.Fatal(err)
		}
	}
}

// runDisparity runs the command with left.png as its standard input.
func runDisparity(t *testing.T, line string) (stdout []byte, err error) {
	t.Helper()
	var out bytes.Buffer
	cmd := disparityCommand()
	cmd.SetArgs(strings.Fields(line + " --device cpu"))
	cmd.SetIn(bytes.NewReader(contentOf(t, "left.png")))
	cmd.SilenceUsage = true
	cmd.SetOut(&out)
	cmd.SetErr(io.Discard)
	err = cmd.ExecuteContext(t.Context())
	return out.Bytes(), err
}

func mustRunDisparity(t *testing.T, line string) []byte {
	t.Helper()
	stdout, err := runDisparity(t, line)
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return stdout
}

func contentOf(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestDisparityWritesAndScoresMaps(t *testing.T) {
	enterStereoFolder(t)
	var r report.Map
	stdout := mustRunDisparity(t, "left.png right.png -o map.pfm --confidence sure.PNG --truth truth.png --truth-scale 256 --mask mask.png --json")
	if err := json.Unmarshal(stdout, &r); err != nil || r.Score == nil || r.Bad > 3 || r.D1 > r.Bad {
		t.Errorf("the report is %s: %v", stdout, err)
	}
	if m, err := stereo.ParsePFM(contentOf(t, "map.pfm")); err != nil || m.Width != 120 || m.Height != 80 {
		t.Errorf("map.pfm is not the views' size: %v", err)
	}
	if _, err := png.Decode(bytes.NewReader(contentOf(t, "sure.PNG"))); err != nil {
		t.Error(err)
	}
	if !bytes.Equal(mustRunDisparity(t, "- right.png -o -"), contentOf(t, "map.pfm")) {
		t.Error("a pipe gives another map")
	}
	if stdout := mustRunDisparity(t, "left.png right.png -o map.pfm -q"); len(stdout) > 0 {
		t.Errorf("a quiet rerun printed %q", stdout)
	}
	if stdout := mustRunDisparity(t, "left.png right.png -o again.png -q --truth map.pfm --tolerance 0"); !bytes.HasPrefix(stdout, []byte("0.00% bad")) {
		t.Errorf("against its own map it printed %q", stdout)
	}
}

func TestDisparityRefusesAndLosesNothing(t *testing.T) {
	enterStereoFolder(t)
	mustRunDisparity(t, "left.png right.png -o map.pfm")
	first, right := contentOf(t, "map.pfm"), contentOf(t, "right.png")
	for _, c := range []struct {
		line, want string
		usage      bool
	}{
		{"left.png -o new.pfm", "two views", true},
		{"left.png right.png -o new.jpg", "new.jpg", true},
		{"left.png right.png -o new.pfm --mask mask.png", "--truth", true},
		{"left.png right.png -o new.pfm --confidence ./new.pfm", "different files", true},
		{"left.png right.png -o new.pfm --confidence c.pfm --method ssd", "confidence", true},
		{"left.png right.png -o new.pfm --format kitti", "must end in .png", true},
		{"left.png . -o new.pfm", "both be folders", true},
		{"left.png right.png -o mask.png --truth truth.png --mask mask.png --force", "also an input", false},
		{"left.png right.png truth.png -o . --format png --force", "is an input", false},
		{"left.png small.png -o new.pfm", "small.png is 8x8", false},
		{"left.png missing.png -o new.pfm", "missing.png", false},
		{"left.png right.png -o new.pfm --truth right.png", "right.png: it is in colour", false},
		{"left.png right.png -o new.pfm --truth truth.png --mask small.png", "small.png is 8x8", false},
		{"left.png right.png -o right.png --force", "also an input", false},
		{"left.png right.png -o map.pfm --method ssd", "map.pfm", false},
	} {
		_, err := runDisparity(t, c.line)
		if _, usage := errors.AsType[batch.UsageError](err); usage != c.usage || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, want an error about %q", c.line, err, c.want)
		}
	}
	if _, err := os.Stat("new.pfm"); err == nil || !bytes.Equal(first, contentOf(t, "map.pfm")) || !bytes.Equal(right, contentOf(t, "right.png")) {
		t.Error("a failed run changed the folder")
	}
	mustRunDisparity(t, "left.png right.png -o map.pfm --method ssd --force")
	if bytes.Equal(first, contentOf(t, "map.pfm")) {
		t.Error("--force left the old map")
	}
}

func TestDisparityTakesFoldersStreamsAndJPEG(t *testing.T) {
	enterStereoFolder(t)
	left, err1 := imagefile.Read("left.png")
	right, err2 := imagefile.Read("right.png")
	var lossy, stream bytes.Buffer
	_, err3 := codec.Pack(t.Context(), &stream, right, left, codec.Options{Effort: codec.Fast}) // it records no location
	if err := errors.Join(err1, err2, err3, jpeg.Encode(&lossy, right, &jpeg.Options{Quality: 98})); err != nil {
		t.Fatal(err)
	}
	for path, data := range map[string][]byte{
		"l/a/1.png": contentOf(t, "left.png"), "r/a/1.plx": stream.Bytes(), "t/a/1.png": contentOf(t, "truth.png"),
		"l/2.png": contentOf(t, "left.png"), "r/2.jpg": lossy.Bytes(), "t/2.png": contentOf(t, "truth.png"),
		"l/3.jpg": lossy.Bytes(), "l/notes.txt": []byte("a side file"),
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	const line = "l r -o maps --format kitti --truth t --confidence sure --json"
	for _, written := range []int{2, 0} {
		stdout, err := runDisparity(t, line)
		var last struct{ Summary report.Summary }
		if err := json.Unmarshal(stdout[max(bytes.Index(stdout, []byte(`{"summary"`)), 0):], &last); err != nil {
			t.Fatal(err)
		}
		s := last.Summary
		if err == nil || s.Failed != 1 || s.Skipped != 1 || s.Written != written || s.Done != 2-written || s.Score == nil || s.Score.Maps != 2 || s.Score.D1 > 5 {
			t.Errorf("got %v and %s", err, stdout)
		}
	}
	if !bytes.Equal(mustRunDisparity(t, "left.png right.png -o - --format kitti"), contentOf(t, "maps/a/1.png")) {
		t.Error("a stream gives another map")
	}
	if stdout := mustRunDisparity(t, "left.png r/a/1.plx -o one.png --format kitti --truth maps/a/1.png --tolerance 0.01 -q"); !bytes.HasPrefix(stdout, []byte("0.00% bad")) {
		t.Errorf("against its own KITTI map it printed %q", stdout)
	}
	if _, err := stereo.ParsePFM(contentOf(t, "sure/2.pfm")); err != nil {
		t.Error(err)
	}
}
