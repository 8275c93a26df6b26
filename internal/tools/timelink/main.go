// Command timelink measures the live link. It plays a rig's frames, forwards and backwards in turn, into
// 'parallax serve', and follows them with 'parallax decode' through a relay that delays and limits.
//
//	go run ./internal/tools/timelink -left left/ -right right/
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/parallax/parallax/internal/app/batch/report"
	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/raster"
)

var (
	binary      = flag.String("parallax", "bin/parallax", "the program to measure")
	left, right = flag.String("left", "", "the folder of references"), flag.String("right", "", "the folder of the camera's frames")
	rate        = flag.Float64("fps", 10, "frames a second")
	short       = flag.Duration("short", 15*time.Second, "the length of most runs")
	long        = flag.Duration("long", 10*time.Minute, "the length of the run that watches memory; 0 leaves it out")
	only        = flag.String("only", "", "do only the runs whose names contain this")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	if err := measure(); err != nil {
		log.Fatal("timelink: ", err)
	}
}

func measure() error {
	work, err := os.MkdirTemp("", "timelink")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	lefts, err1 := readFrames(*left)
	rights, err2 := readFrames(*right)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	if len(rights) < 2 || len(lefts) != len(rights) {
		return errors.New("-left and -right need the same number of frames, and at least two")
	}
	first, err1 := newScene(filepath.Join(work, "first"), lefts, rights)
	other, err2 := newScene(filepath.Join(work, "other"), altered(lefts), altered(rights))
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	printHead(linkColumns)
	var all []*figures
	for i, r := range runs(first, other) {
		if r.frames() == 0 || !strings.Contains(r.name, *only) {
			continue
		}
		f, err := r.play(filepath.Join(work, fmt.Sprint(i)))
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		f.printLink()
		all = append(all, f)
	}
	fmt.Println()
	printHead(costColumns)
	for _, f := range all {
		f.printCost()
	}
	return nil
}

func runs(first, other *scene) []run {
	varied := func(name string, change func(*run)) run {
		r := run{name: name, roundTrip: 20 * time.Millisecond, rate: *rate, length: *short, scenes: []*scene{first}}
		change(&r)
		return r
	}
	return []run{
		varied("20 ms", func(*run) {}),
		varied("100 ms", func(r *run) { r.roundTrip *= 5 }),
		varied("20 ms, limited to 1.2 times the packed rate", func(r *run) { r.limit = 1.2 * r.rate * first.meanPacked() }),
		varied("20 ms, a cut to another scene and back", func(r *run) { r.scenes = []*scene{first, other, first} }),
		varied("20 ms, from a folder", func(r *run) { r.files = true }),
		varied("20 ms, five times as many frames", func(r *run) { r.rate *= 5 }),
		varied("20 ms, long", func(r *run) { r.length = *long }),
	}
}

func readFrames(dir string) (frames []*raster.Image, err error) {
	for _, name := range slices.SortedFunc(tree.List(dir), tree.Compare) {
		if path := filepath.Join(dir, name); tree.IsFrame(path) {
			m, err := imagefile.ReadSamples(path)
			if err != nil {
				return nil, err
			}
			frames = append(frames, &raster.Image{Width: m.Width, Height: m.Height, Channels: m.Channels, MaxVal: m.MaxVal, Pix: m.Pix})
		}
	}
	return frames, nil
}

// altered makes another scene for the same rig: upside down, and with 60% of the contrast.
func altered(frames []*raster.Image) (others []*raster.Image) {
	for _, m := range frames {
		other, row := raster.New(m.Width, m.Height, m.Channels, m.MaxVal), m.Width*m.Channels
		for i := range row * m.Height {
			other.SetSample(i, m.Sample((m.Height-1-i/row)*row+i%row)*3/5)
		}
		others = append(others, other)
	}
	return others
}

// A scene is a rig's frames, with their references on disk and the sizes that pack gives them.
type scene struct {
	frames     []*raster.Image
	references []string
	packed     []float64
}

func newScene(dir string, lefts, rights []*raster.Image) (*scene, error) {
	s := &scene{frames: rights}
	for i := range rights {
		name := frameName(i, rights[i])
		s.references = append(s.references, filepath.Join(dir, "left", name))
		if err := errors.Join(imagefile.Write(s.references[i], lefts[i], false), imagefile.Write(filepath.Join(dir, "right", name), rights[i], false)); err != nil {
			return nil, err
		}
	}
	pack := exec.Command(*binary, "pack", filepath.Join(dir, "right"), "--ref", filepath.Join(dir, "left"), "-o", filepath.Join(dir, "packed"), "--json", "--device", "cpu")
	pack.Stderr = os.Stderr
	lines, err := pack.Output()
	sizes := map[string]float64{}
	for line := range bytes.Lines(lines) {
		var o report.Outcome
		err = errors.Join(err, json.Unmarshal(line, &o))
		sizes[filepath.Base(string(o.File))] = float64(o.StreamBytes)
	}
	for i, m := range rights {
		s.packed = append(s.packed, sizes[frameName(i, m)])
	}
	return s, err
}

func frameName(i int, m *raster.Image) string {
	return fmt.Sprintf("%08d%s", i, imagefile.Extension(m, raster.PNM))
}

func (s *scene) meanPacked() (mean float64) {
	for _, size := range s.packed {
		mean += size / float64(len(s.packed))
	}
	return mean
}
