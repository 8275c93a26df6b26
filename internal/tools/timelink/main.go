// Command timelink measures the live link. It plays a rig's frames, forwards and backwards in turn, into
// 'parallax serve - --raw', and follows them with 'parallax decode' through a relay that delays and limits.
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
	short       = flag.Duration("short", 20*time.Second, "the length of most runs")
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
	const near = 20 * time.Millisecond
	fmt.Println("| Run | Frames | Latency, s: median | ninth decile | most | Round trips: median | ninth decile | Down over packed | Up over packed | Down, bits a pixel | Camera, ms a frame | Base station, ms a frame | Its memory, MiB: second tenth | last tenth |")
	fmt.Println(strings.Repeat("|---", 14) + "|")
	for i, r := range []run{
		{"20 ms", near, 0, *short, []*scene{first}},
		{"100 ms", 5 * near, 0, *short, []*scene{first}},
		{"20 ms, limited to 1.2 times the packed rate", near, 1.2 * *rate * first.meanPacked(), *short, []*scene{first}},
		{"20 ms, a cut to another scene and back", near, 0, *short, []*scene{first, other, first}},
		{"20 ms, long", near, 0, *long, []*scene{first}},
	} {
		if r.length > 0 && strings.Contains(r.name, *only) {
			if err := r.play(filepath.Join(work, fmt.Sprint(i))); err != nil {
				return fmt.Errorf("%s: %w", r.name, err)
			}
		}
	}
	return nil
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
