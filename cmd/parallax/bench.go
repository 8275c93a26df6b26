package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/parallax/parallax/bench"
	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/device"
	"github.com/parallax/parallax/internal/app/atomicfile"
	"github.com/parallax/parallax/raster"
)

type benchFlags struct {
	shared
	options               bench.Options
	left, right, markdown string
	frameErrors           bool
}

func benchCommand() *cobra.Command {
	var f benchFlags
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Measure the GPU, the CPU and the plain reference side by side",
		Long: `Measure the GPU, the tuned CPU path and the plain reference on the same images,
at growing batch sizes, and verify every result. With --device auto, any OpenGL
device is measured, even a software renderer; --device cpu leaves it out.

Each effort's size and speed on one thread are set against JPEG XL's, if cjxl and
djxl are on the PATH. Neither side's time includes files or the start of a process.
Generated scenes have a sensor's noise, but only your own images tell your sizes.`,
		Example: `  parallax bench
  parallax bench --size 1280x1024 --scheme progressive --time 5m --markdown bench.md
  parallax bench --left left/ --right right/ --markdown bench.md
  parallax bench --frame-errors --markdown codes.md`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.left, "left", "", "your own references, an image or a folder, instead of generated scenes")
	flags.StringVar(&f.right, "right", "", "the views to code against --left")
	flags.Var(&parsed{"", "WxH", f.setSize}, "size", "the size of generated scenes (default 320x240, and 88x72 for joint)")
	flags.Var(&parsed{"", "SCHEME", f.setScheme}, "scheme", "measure only progressive or joint")
	flags.Var(&parsed{"", "EFFORT", f.setEffort}, "effort", "measure only fast, default or best")
	flags.DurationVar(&f.options.Time, "time", bench.DefaultTime, "the budget; more buys larger batches and more repeats")
	flags.StringVar(&f.markdown, "markdown", "", "also write the tables to this file, and the plots beside it as PNG")
	flags.BoolVar(&f.frameErrors, "frame-errors", false, "instead, count the LDPC codes' frame errors against rate, down to 1 in 10,000")
	for _, ofImages := range []string{"left", "size", "scheme", "effort", "time"} {
		cmd.MarkFlagsMutuallyExclusive("frame-errors", ofImages)
	}
	complete(cmd, "scheme", "progressive", "joint")
	complete(cmd, "effort", "fast", "default", "best")
	cmd.MarkFlagsRequiredTogether("left", "right")
	cmd.MarkFlagsMutuallyExclusive("left", "size")
	f.addDevice(cmd)
	f.addJSON(cmd)
	f.addQuiet(cmd)
	f.addForce(cmd)
	return cmd
}

func (f *benchFlags) setSize(text string) error {
	first, second, _ := strings.Cut(text, "x")
	width, err1 := strconv.Atoi(first)
	height, err2 := strconv.Atoi(second)
	if err1 != nil || err2 != nil {
		return errors.New("use a width and a height, such as 1280x1024")
	}
	f.options.Width, f.options.Height = width, height
	return raster.CheckSize(width, height)
}

func (f *benchFlags) setScheme(text string) error {
	scheme, err := codec.ParseScheme(text)
	f.options.Schemes = []codec.Scheme{scheme}
	return err
}

func (f *benchFlags) setEffort(text string) error {
	effort, err := codec.ParseEffort(text)
	f.options.Efforts = []codec.Effort{effort}
	return err
}

func (f *benchFlags) plotPath() string {
	return strings.TrimSuffix(f.markdown, filepath.Ext(f.markdown)) + ".png"
}

func (f *benchFlags) run(cmd *cobra.Command) (err error) {
	o := f.options
	o.Threads = f.threads
	if o.Time <= 0 {
		return usagef("--time must be positive")
	}
	if f.markdown == f.plotPath() {
		return usagef("--markdown names the page, such as bench.md; the plot goes beside it")
	}
	if f.markdown != "" {
		if err := errors.Join(atomicfile.Check(f.markdown, f.force), atomicfile.Check(f.plotPath(), f.force)); err != nil {
			return err
		}
	}
	if f.left != "" {
		if o.Pairs, err = bench.ReadPairs(f.left, f.right); err != nil {
			return err
		}
	}
	var noGPU error
	if f.device != "cpu" {
		if o.GPU, noGPU = device.Open(strings.Replace(f.device, "auto", "gpu", 1), f.threads); noGPU == nil {
			defer o.GPU.Close()
		} else if f.device != "auto" {
			return noGPU
		}
	}

	const clearLine = "\r\x1b[K"
	if !f.quiet && term.IsTerminal(int(os.Stderr.Fd())) {
		o.Progress = func(step string) { fmt.Fprint(os.Stderr, clearLine, step) }
	}
	measure := bench.Run
	if f.frameErrors {
		measure = bench.FrameErrors
	}
	report, err := measure(cmd.Context(), o)
	if o.Progress != nil {
		o.Progress("")
	}
	if err != nil {
		return err
	}
	if noGPU != nil {
		report.Notes = append(report.Notes, noGPU.Error())
	}
	return f.write(report)
}

func (f *benchFlags) write(report *bench.Report) (err error) {
	if f.json {
		err = json.NewEncoder(os.Stdout).Encode(report)
	} else {
		_, err = os.Stdout.Write(report.Text())
	}
	if err != nil || f.markdown == "" {
		return err
	}
	plot, err := report.Plot()
	if err != nil {
		return err
	}
	var plotURL url.URL
	if plot != nil {
		plotURL.Path = filepath.Base(f.plotPath())
		if err := atomicfile.WriteBytes(f.plotPath(), f.force, plot); err != nil {
			return err
		}
	}
	return atomicfile.WriteBytes(f.markdown, f.force, report.Markdown(plotURL.String()))
}
