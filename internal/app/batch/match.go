package batch

import (
	"context"
	"fmt"
	"image"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/parallax/parallax/internal/app/archive"
	"github.com/parallax/parallax/internal/app/batch/plan"
	"github.com/parallax/parallax/internal/app/batch/report"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/stereo"
)

// Matching is what Match needs besides a Config, whose Input and Reference it sets.
type Matching struct {
	// Views are files or folders, from left to right. Those of TruthFiles are of the same kind.
	Views []string
	TruthFiles
	Tolerance float64
	Options   stereo.Options
	Format    MapFormat
}

// A matcher is a Match in progress.
type matcher struct {
	*Session
	Matching
	// outputs are the disparity's, and perhaps the confidence's.
	outputs []mapOutput
	// finders holds one for each folder that is read.
	finders map[string]*tree.Finder
	latest  atomic.Pointer[report.Map]
}

// Match writes the disparity of some views, or of each frame of the first folder with its namesakes in the others.
// It returns the report on the latest map. Config.Codec must have an engine.
func Match(ctx context.Context, c Config, request Matching) (_ *report.Map, err error) {
	c.Input, c.Reference = request.Views[0], request.Views[1]
	m := &matcher{Matching: request, finders: map[string]*tree.Finder{}}
	m.Options.Engine = c.Codec.Engine
	if err := m.check(&c); err != nil {
		return nil, err
	}
	if m.Session, err = startLocal(ctx, c, report.Disparity); err != nil {
		return nil, err
	}
	m.library.Given, m.library.Read = m.otherViews, nil
	var found atomic.Bool
	m.runInput(plan.Singly(tree.Walk(m.root, c.outputs()...), c.Shard), func(j *Job) error {
		if m.many {
			if k, err := tree.Classify(j.Path); err != nil {
				return err
			} else if k == tree.Other {
				return skip(j, k)
			}
		}
		found.Store(true)
		return m.match(j)
	})
	if m.lacks("images or streams", found.Load()) {
		m.Stop(fmt.Errorf("%s has no images or streams", m.root))
	}
	err = m.Finish(false)
	return m.latest.Load(), err
}

func (m *matcher) inputs() []string {
	return slices.DeleteFunc(append([]string{m.Truth, m.Mask}, m.Views...), func(path string) bool { return path == "" })
}

// check adds to Config.check the rules for further inputs, and settles the formats.
func (m *matcher) check(c *Config) (err error) {
	many := tree.IsFolder(c.Input)
	m.outputs = []mapOutput{{c.Output, m.Format}}
	if c.Confidence != "" {
		m.outputs = append(m.outputs, mapOutput{flag: c.Confidence})
		if filepath.Clean(c.Output) == filepath.Clean(c.Confidence) || tree.Same(c.Output, c.Confidence) {
			return Usagef("the map and its confidence need different files")
		}
	}
	for i := 0; i < len(m.outputs) && !many; i++ {
		if m.outputs[i].format, err = m.outputs[i].format.of(m.outputs[i].flag); err != nil {
			return err
		}
	}
	for _, in := range m.inputs() {
		if _, err := os.Stat(in); err != nil && in != tree.Standard {
			return tree.Named(in, err)
		}
		if tree.IsFolder(in) != many && (!many || in != m.Mask) {
			return Usagef("%s and %s must both be folders, or both be files", c.Input, in)
		}
		if slices.ContainsFunc(c.outputs(), func(out string) bool { return tree.Same(in, out) }) {
			return fmt.Errorf("%s is also an input, and inputs are never changed", in)
		}
		m.finders[in] = &tree.Finder{Root: in}
	}
	if many && tree.Same(c.Input, c.Reference) {
		return Usagef("%s is given for two views; each needs its own folder", c.Input)
	}
	return nil
}

// locate returns the file that an input has for a frame, or "".
func (m *matcher) locate(input, name string) (string, error) {
	if !m.many || !tree.IsFolder(input) {
		return input, nil
	}
	if pfm := filepath.Join(input, tree.Stem(name)+PFM.extension()); input == m.Truth && tree.IsFile(pfm) {
		return pfm, nil
	}
	found, err := m.finders[input].Find(name)
	if found == "" {
		return "", err
	}
	return filepath.Join(input, found), nil
}

// otherViews offers a stream its fellow views as references, for it may record none.
func (m *matcher) otherViews(stream *archive.File) (paths []string, _ error) {
	for _, own := range m.Views {
		name, below := tree.Below(stream.Path, own)
		if !below && stream.Path != own {
			continue
		}
		for _, other := range m.Views {
			if path, _ := m.locate(other, name); other != own && tree.IsFile(path) { // or else a recorded location may serve
				paths = append(paths, path)
			}
		}
	}
	return paths, nil
}

// files returns a frame's views and truth. Not every frame needs a truth.
func (m *matcher) files(j *Job) (views []string, t TruthFiles, err error) {
	views = []string{j.Path}
	for _, input := range m.Views[1:] {
		path, err := m.locate(input, j.Name)
		if err != nil {
			return nil, t, err
		} else if path == "" {
			return nil, t, fmt.Errorf("%s has no view of its name", input)
		}
		views = append(views, path)
	}
	t.Scale = m.Scale
	if t.Truth, err = m.locate(m.Truth, j.Name); t.Truth == "" {
		if m.Truth != "" {
			j.Outcome.Note("it is not scored: " + m.Truth + " has no file of its name")
		}
		return views, t, err
	}
	if t.Mask, err = m.locate(m.Mask, j.Name); err == nil && t.Mask == "" && m.Mask != "" {
		err = fmt.Errorf("%s has no mask of its name", m.Mask)
	}
	return views, t, err
}

// destinations looks at where a frame's maps go.
func (m *matcher) destinations(j *Job) (all []*output, err error) {
	stem := tree.Stem(j.Name)
	if slices.ContainsFunc(j.Namesakes, func(base string) bool {
		k, _ := tree.Classify(filepath.Join(filepath.Dir(j.Path), base))
		return base != filepath.Base(j.Name) && k != tree.Other
	}) {
		stem = j.Name
	}
	for _, out := range m.outputs {
		o, err := m.output(out.flag, stem+out.format.extension())
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(m.inputs(), func(in string) bool {
			return tree.Same(o.path, in) || m.many && tree.Inside(o.path, in) && !tree.Inside(out.flag, in)
		}) {
			return nil, plan.ErrInput(o.path)
		}
		all = append(all, o)
	}
	return all, nil
}

// ReadViews reads views of one size. The path "-" is stdin.
func ReadViews(ctx context.Context, library *archive.Library, paths []string, stdin io.Reader) ([]image.Image, error) {
	views := make([]image.Image, len(paths))
	for i, path := range paths {
		view, err := library.View(ctx, path, stdin)
		if err != nil {
			return nil, err
		}
		views[i] = view
		if err := checkSize(path, view.Bounds().Size(), views[0].Bounds().Size()); err != nil {
			return nil, err
		}
	}
	return views, nil
}

// read waits for the memory that matching takes: before it reads the views, if a header gives their size.
func (m *matcher) read(j *Job, paths []string) ([]image.Image, error) {
	need := func(size image.Point) int64 { return stereo.Memory(size.X, size.Y, len(paths), m.Options) }
	if outline, err := archive.Outline(j.Path); err == nil {
		if err := j.slot.Reserve(m.ctx, need(outline.Bounds().Size())+int64(len(paths))*archive.RawBytes(outline)); err != nil {
			return nil, err
		}
		return ReadViews(m.ctx, m.library, paths, m.config.Stdin)
	}
	views, err := ReadViews(m.ctx, m.library, paths, m.config.Stdin)
	if err != nil {
		return nil, err
	}
	return views, j.slot.Reserve(m.ctx, need(views[0].Bounds().Size()))
}

func (m *matcher) match(j *Job) error {
	paths, truthFiles, err := m.files(j)
	if err != nil {
		return err
	}
	outputs, err := m.destinations(j)
	if err != nil {
		return err
	}
	views, err := m.read(j, paths)
	if err != nil {
		return err
	}
	size := views[0].Bounds().Size()
	truth, mask, err := truthFiles.Read(size)
	if err != nil {
		return err
	}

	start := time.Now()
	result, err := stereo.Match(m.ctx, views, m.Options)
	if err != nil {
		return err
	}
	r := &report.Map{
		Output: report.Text(outputs[0].path), Width: size.X, Height: size.Y, Method: m.Options.Method.String(), Range: result.Range,
		Device: m.Options.Engine.Name(), Seconds: time.Since(start).Seconds(), Trusted: 100 * result.Trusted, Realigned: result.Realigned,
	}
	if truth != nil {
		if r.Score, err = score(result.Disparity, truth, mask, m.Tolerance); err != nil {
			return tree.Named(truthFiles.Truth, err)
		}
	}
	j.Outcome.Map, j.Outcome.Output, j.Outcome.Pixels = r, r.Output, int64(size.X)*int64(size.Y)
	j.Outcome.Note(result.Warnings()...)
	m.latest.Store(r)

	if tree.IsFile(j.Path) {
		j.source, _ = os.Stat(j.Path) // it has just been read
	}
	for i, o := range outputs {
		if err := m.saveMap(j, o, m.outputs[i].format, []*stereo.Map{result.Disparity, result.Confidence}[i]); err != nil {
			return err
		}
	}
	return nil
}
