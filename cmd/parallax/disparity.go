package main

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/parallax/parallax/device"
	"github.com/parallax/parallax/internal/atomicfile"
	"github.com/parallax/parallax/internal/batch/report"
	"github.com/parallax/parallax/internal/imagefile"
	"github.com/parallax/parallax/internal/tree"
	"github.com/parallax/parallax/stereo"
)

type disparityJob struct {
	shared
	viewFlags
	output, confidence string
	tolerance          float64
}

// viewFlags describe rectified views and their true disparity.
type viewFlags struct {
	options     stereo.Options
	truth, mask string
	truthScale  float64
}

func (j *viewFlags) addViewFlags(cmd *cobra.Command) {
	addRange(cmd, "the disparities to consider (default: found from the views)", func(lowest, highest int) {
		j.options.Range = &stereo.Range{Min: lowest, Max: highest}
	})
	flags := cmd.Flags()
	flags.IntVar(&j.options.Baseline, "baseline", 1, "measure disparity over `N` spacings between views")
	flags.StringVar(&j.truth, "truth", "", "report the bad pixels against this `FILE`: PFM, or a gray image with 0 for unknown")
	flags.Float64Var(&j.truthScale, "truth-scale", 1, "the gray `LEVELS` of a truth image for one pixel of disparity")
	flags.StringVar(&j.mask, "mask", "", "score only where this image `FILE` is white")
}

func (j *viewFlags) checkViews(count int) error {
	switch err := j.options.Check(count); {
	case err != nil:
		return usagef("%w", err)
	case j.mask != "" && j.truth == "":
		return usagef("--mask needs --truth")
	case !(j.truthScale > 0):
		return usagef("--truth-scale must be above 0")
	}
	return nil
}

type disparityReport struct {
	Output  report.Text  `json:"output"`
	Width   int          `json:"width"`
	Height  int          `json:"height"`
	Method  string       `json:"method"`
	Range   stereo.Range `json:"range"`
	Device  string       `json:"device"`
	Seconds float64      `json:"seconds"` // of matching, without files
	Bad     *float64     `json:"bad_percent,omitempty"`
}

func disparityCommand() *cobra.Command {
	var j disparityJob
	cmd := &cobra.Command{
		Use:   "disparity LEFT RIGHT [MORE...] -o OUT",
		Short: "Find the disparity of every pixel of rectified views",
		Long: `Find the disparity of every pixel of the left view. An odd number of evenly
spaced views, from left to right, gives that of the centre view.`,
		Example: `  parallax disparity left.png right.png -o map.pfm
  parallax disparity left.png right.png -o map.png --range 0:60 --truth true.png --truth-scale 4 --mask seen.png`,
		RunE: j.run,
	}
	addOutput(cmd, &j.output, "the map: a .pfm file, a coloured .png file, or - for PFM on standard output")
	j.addViewFlags(cmd)
	flags := cmd.Flags()
	flags.Var(&parsed{"", "METHOD", func(text string) (err error) {
		j.options.Method, err = stereo.ParseMethod(text)
		return err
	}}, "method", "default, or one of the paper's: ssd, scharstein, general (formula 4) or plain (model 6)")
	complete(cmd, "method", "default", "ssd", "scharstein", "general", "plain")
	flags.StringVar(&j.confidence, "confidence", "", "also write a confidence map, from 0 to 1, to this .pfm or .png `FILE`")
	flags.IntVar(&j.options.Iterations, "iterations", 0, "run `N` rounds of the paper's diffusions (default 25)")
	flags.Float64Var(&j.options.Sigma, "sigma", 0, "their `SPREAD` of disparity between neighbours (default 0.4)")
	flags.Float64Var(&j.tolerance, "tolerance", 1, "the error in `PIXELS` above which a pixel is bad")
	j.addDevice(cmd)
	j.addJSON(cmd)
	j.addQuiet(cmd)
	j.addForce(cmd)
	return cmd
}

func (j *disparityJob) check(paths []string) error {
	j.options.Confidence = j.confidence != ""
	switch err := j.checkViews(len(paths)); {
	case err != nil:
		return err
	case !(j.tolerance >= 0):
		return usagef("--tolerance must be at least 0")
	case filepath.Clean(j.output) == filepath.Clean(j.confidence):
		return usagef("the map and its confidence need different files")
	}
	outputs := []string{j.output}
	if j.confidence != "" {
		outputs = append(outputs, j.confidence)
	}
	for _, output := range outputs {
		if extension := strings.ToLower(filepath.Ext(output)); extension != ".pfm" && extension != ".png" && output != "-" {
			return usagef("%q must end in .pfm or .png", output)
		}
		if slices.ContainsFunc(append([]string{j.truth, j.mask}, paths...), func(input string) bool { return tree.Same(input, output) }) {
			return fmt.Errorf("%s is also an input, and inputs are never changed", output)
		}
	}
	return nil
}

func (j *disparityJob) run(cmd *cobra.Command, paths []string) error {
	if err := j.check(paths); err != nil {
		return err
	}
	views, err := readViews(paths, cmd.InOrStdin())
	if err != nil {
		return err
	}
	size := views[0].Bounds().Size()
	truth, mask, err := j.readTruth(size)
	if err != nil {
		return err
	}
	if j.options.Engine, err = device.Open(j.device, j.threads); err != nil {
		return err
	}
	start := time.Now()
	result, err := stereo.Match(cmd.Context(), views, j.options)
	r := disparityReport{
		Output: report.Text(j.output), Width: size.X, Height: size.Y, Method: j.options.Method.String(),
		Device: j.options.Engine.Name(), Seconds: time.Since(start).Seconds(),
	}
	if err = errors.Join(err, j.options.Engine.Close()); err != nil {
		return fmt.Errorf("%s: %w", paths[0], err)
	}
	r.Range = result.Range

	if truth != nil {
		bad, err := result.Disparity.BadPixels(truth, mask, j.tolerance)
		if err != nil {
			return fmt.Errorf("%s: %w", j.truth, err)
		}
		r.Bad = &bad
	}
	if err := j.save(cmd, paths[0], j.output, result.Disparity); err != nil {
		return err
	}
	if result.Confidence != nil {
		if err := j.save(cmd, paths[0], j.confidence, result.Confidence); err != nil {
			return err
		}
	}
	return j.print(cmd, r)
}

func readViews(paths []string, stdin io.Reader) ([]image.Image, error) {
	views := make([]image.Image, len(paths))
	for i, path := range paths {
		view, err := readView(path, stdin)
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

func readView(path string, stdin io.Reader) (image.Image, error) {
	if path != "-" {
		return imagefile.ReadSamples(path)
	}
	data, err := io.ReadAll(stdin)
	if err != nil {
		return nil, err
	}
	view, err := imagefile.DecodeSamples(data)
	if err != nil {
		return nil, fmt.Errorf("standard input: %w", err)
	}
	return view, nil
}

func checkSize(path string, size, want image.Point) error {
	if size != want {
		return fmt.Errorf("%s is %dx%d, but the first view is %dx%d", path, size.X, size.Y, want.X, want.Y)
	}
	return nil
}

// readTruth returns nil for what the flags do not name.
func (j *viewFlags) readTruth(size image.Point) (truth *stereo.Map, mask []bool, err error) {
	if j.truth == "" {
		return nil, nil, nil
	}
	data, err := os.ReadFile(j.truth)
	if err != nil {
		return nil, nil, err
	}
	if truth, err = stereo.ParsePFM(data); errors.Is(err, stereo.ErrNotPFM) {
		var picture image.Image
		if picture, err = imagefile.DecodeSamples(data); err == nil {
			truth, err = stereo.TruthFromImage(picture, j.truthScale)
		}
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", j.truth, err)
	}
	if err := checkSize(j.truth, image.Pt(truth.Width, truth.Height), size); err != nil || j.mask == "" {
		return truth, nil, err
	}
	picture, err := imagefile.ReadSamples(j.mask)
	if err != nil {
		return nil, nil, err
	}
	if mask, err = stereo.MaskFromImage(picture); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", j.mask, err)
	}
	return truth, mask, checkSize(j.mask, picture.Bounds().Size(), size)
}

// save gives a map its first view's permissions and time, and leaves alone a file that already holds it.
func (j *disparityJob) save(cmd *cobra.Command, view, path string, m *stereo.Map) error {
	if path == "-" {
		return m.WritePFM(cmd.OutOrStdout())
	}
	write := m.WritePFM
	if strings.EqualFold(filepath.Ext(path), ".png") {
		write = m.WritePNG
	}
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return err
	}
	if holds(path, content.Bytes()) {
		return nil
	}
	var source fs.FileInfo
	if tree.IsFile(view) {
		source, _ = os.Stat(view) // it has just been read
	}
	return atomicfile.WriteLike(path, j.force, source, func(w io.Writer) error {
		_, err := content.WriteTo(w)
		return err
	})
}

// holds reports whether a file has exactly that content.
func holds(path string, content []byte) bool {
	if info, err := os.Stat(path); err != nil || info.Size() != int64(len(content)) {
		return false
	}
	old, err := os.ReadFile(path)
	return err == nil && bytes.Equal(old, content)
}

func (j *disparityJob) print(cmd *cobra.Command, r disparityReport) error {
	out := cmd.OutOrStdout()
	if j.output == "-" || j.confidence == "-" {
		out = cmd.ErrOrStderr()
	}
	if j.json {
		return report.WriteJSON(out, r)
	}
	var text string
	if !j.quiet {
		text = fmt.Sprintf("%s: %dx%d, disparities %s, %s method, %.0f ms on %s\n", report.Printable(string(r.Output)), r.Width, r.Height, r.Range, r.Method, 1000*r.Seconds, r.Device)
	}
	if r.Bad != nil {
		text += fmt.Sprintf("%.2f%% bad pixels (error above %g)\n", *r.Bad, j.tolerance)
	}
	_, err := io.WriteString(out, text)
	return err
}
