// Command train trains an effort's pixel model on stereo pairs, and writes its file.
package main

import (
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/internal/core/learn"
	"github.com/parallax/parallax/internal/core/model"
)

type options struct {
	plan
	pairs, holdOut, effort, sources, from, out string
	lessons, variant                           int
}

func main() {
	var o options
	flag.StringVar(&o.pairs, "pairs", "", "a folder with a folder for each scene, which has left.png and right.png")
	flag.StringVar(&o.holdOut, "hold-out", "", "scenes, with commas, to measure but not to train on")
	flag.StringVar(&o.effort, "effort", "default", "the design: fast, default or best")
	flag.StringVar(&o.sources, "sources", "0123", "the sets of sources to train: 0 none, 1 the reference, 2 the previous frame, 3 both")
	flag.StringVar(&o.from, "from", "", "a model of that design to go on from")
	flag.StringVar(&o.out, "o", "model.bin", "the file to write")
	flag.IntVar(&o.variant, "variant", 0, "the weights to train: 0 general, 1 for photographs, 2 to 7 for colour cameras or 8 for gray photographs; add them in order")
	flag.IntVar(&o.lessons, "lessons", 900, "the number of windows to train on")
	flag.IntVar(&o.examples, "examples", 30_000_000, "the examples that a network learns from, or half as many if it has guides and half the lessons are gray")
	flag.Float64Var(&o.rate, "rate", 0.005, "the first learning rate")
	flag.Uint64Var(&o.seed, "seed", 1, "the seed of all that is random")
	flag.Parse()
	if err := run(o); err != nil {
		log.Fatal(err)
	}
}

func run(o options) error {
	if o.variant < 0 || o.variant >= len(variants) {
		return fmt.Errorf("there is no variant %d", o.variant)
	}
	m, err := startingModel(o)
	if err != nil {
		return err
	}
	pairs, err := readPairs(o.pairs)
	if err != nil {
		return err
	}
	heldOut := func(p pair) bool { return slices.Contains(strings.Split(o.holdOut, ","), p.name) }
	taught, lessons := slices.DeleteFunc(slices.Clone(pairs), heldOut), make([]lesson, o.lessons)
	if len(taught) == 0 {
		return fmt.Errorf("%s has no scene to train on", o.pairs)
	}
	_ = inParallel(len(lessons), func(i int) error {
		lessons[i] = variants[o.variant].randomLesson(dice{rand.New(rand.NewPCG(o.seed, uint64(i)))}, taught, i%2 == 1)
		return nil
	})
	working := withVariant(m, o.variant)
	for _, digit := range o.sources {
		t := trainer{plan: o.plan, model: working, sources: model.Sources(digit) % (1 << model.SourceCount), lessons: lessons}
		if err := t.train(); err != nil {
			return err
		}
		t.keep(m, o.variant)
		if err := os.WriteFile(o.out, m.Marshal(), 0o666); err != nil {
			return err
		}
	}
	for _, p := range pairs {
		s := shot{p.views[1], p.views[0], p.views[0]}
		s.each(picture.luma)
		bits, err := measure(working, s.lesson(8), model.Sources(0).With(model.Reference))
		if err != nil {
			return err
		}
		fmt.Printf("%-12s held out %-5t  %.3f bits a gray pixel\n", p.name, heldOut(p), bits)
	}
	return nil
}

func startingModel(o options) (*model.Model, error) {
	d, ok := designs[o.effort]
	if !ok {
		return nil, fmt.Errorf("there is no design %q", o.effort)
	}
	if o.from != "" {
		file, err := os.ReadFile(o.from)
		if err != nil {
			return nil, err
		}
		m := model.Parse(file)
		m.Tracking = d.tracking
		return m, nil
	}
	m := &model.Model{Tracking: d.tracking}
	for i := range model.RoleCount {
		n := d.network(model.RoleAt(i))
		n.Variants = [][]int16{learn.Random(&n.Network, rand.New(rand.NewPCG(o.seed, uint64(i))))}
		m.SetNetwork(model.RoleAt(i), n)
	}
	return m, nil
}

func readPairs(dir string) (pairs []pair, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if entry.Type().IsRegular() {
			continue
		}
		p := pair{name: entry.Name()}
		for i, file := range []string{"left.png", "right.png"} {
			m, err := imagefile.Read(filepath.Join(dir, p.name, file))
			if err != nil {
				return nil, err
			}
			p.views[i] = pictureOf(m.Canonical())
		}
		if a, b := p.views[0], p.views[1]; a.width != b.width || a.height != b.height || min(a.width, a.height) < 128 {
			return nil, fmt.Errorf("%s: the views must have one size, of at least 128×128", p.name)
		}
		pairs = append(pairs, p)
	}
	return pairs, nil
}
