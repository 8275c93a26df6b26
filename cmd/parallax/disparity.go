package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/parallax/parallax/device"
	"github.com/parallax/parallax/internal/app/batch"
	"github.com/parallax/parallax/internal/app/batch/report"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/stereo"
)

type disparityJob struct {
	coding
	viewFlags
	mapFormat batch.MapFormat
	tolerance float64
}

// viewFlags describe rectified views and their true disparity.
type viewFlags struct {
	options stereo.Options
	truth   batch.TruthFiles
}

func (j *viewFlags) addViewFlags(cmd *cobra.Command) {
	addRange(cmd, "the disparities to consider (default: found from the views)", func(lowest, highest int) {
		j.options.Range = &stereo.Range{Min: lowest, Max: highest}
	})
	flags := cmd.Flags()
	flags.IntVar(&j.options.Baseline, "baseline", 1, "measure disparity over `N` spacings between views")
	flags.StringVar(&j.truth.Truth, "truth", "", "report the errors against this `FILE`: PFM, or a gray image with 0 for unknown")
	flags.Float64Var(&j.truth.Scale, "truth-scale", 1, "the gray `LEVELS` of a truth image for one pixel of disparity")
	flags.StringVar(&j.truth.Mask, "mask", "", "score only where this image `FILE` is white")
}

func (j *viewFlags) checkViews(count int) error {
	switch err := j.options.Check(count); {
	case err != nil:
		return usagef("%w", err)
	case j.truth.Mask != "" && j.truth.Truth == "":
		return usagef("--mask needs --truth")
	case !(j.truth.Scale > 0):
		return usagef("--truth-scale must be above 0")
	}
	return nil
}

func disparityCommand() *cobra.Command {
	var j disparityJob
	cmd := &cobra.Command{
		Use:   "disparity LEFT RIGHT [MORE...] -o OUT",
		Short: "Find the disparity of every pixel of rectified views",
		Long: `Find the disparity of every pixel of the left view. An odd number of evenly
spaced views, from left to right, gives that of the centre view.

A view is an image, also JPEG, or a stream. With folders, each frame of the first
is matched with its namesakes in the others, and OUT, --confidence and --truth
are folders too.`,
		Example: `  parallax disparity left.png right.png -o map.pfm
  parallax disparity left.png right.png -o map.png --range 0:60 --truth true.png --truth-scale 4 --mask seen.png
  parallax disparity image_2/ image_3/ -o maps/ --format kitti --truth disp_occ_0/`,
		RunE: j.run,
	}
	addOutput(cmd, &j.Output, "the map: a .pfm or .png file, a folder, or - for standard output")
	j.addViewFlags(cmd)
	flags := cmd.Flags()
	formats := []string{string(batch.PFM), string(batch.ColourPNG), string(batch.KITTI)}
	flags.Var(&parsed{"", "FORMAT", func(text string) error {
		if j.mapFormat = batch.MapFormat(strings.ToLower(text)); !slices.Contains(formats, string(j.mapFormat)) {
			return errors.New("use pfm, png or kitti")
		}
		return nil
	}}, "format", "pfm, png (coloured) or kitti (16-bit PNG, which also makes --truth-scale 256) (default: by OUT's name, or pfm)")
	complete(cmd, "format", formats...)
	flags.Var(&parsed{"", "METHOD", func(text string) (err error) {
		j.options.Method, err = stereo.ParseMethod(text)
		return err
	}}, "method", "default, or one of the paper's: ssd, scharstein, general (formula 4) or plain (model 6)")
	complete(cmd, "method", "default", "ssd", "scharstein", "general", "plain")
	flags.StringVar(&j.Confidence, "confidence", "", "also write a confidence map, from 0 to 1, to this .pfm or .png `FILE`")
	flags.IntVar(&j.options.Iterations, "iterations", 0, "run `N` rounds of the paper's diffusions (default 25)")
	flags.Float64Var(&j.options.Sigma, "sigma", 0, "their `SPREAD` of disparity between neighbours (default 0.4)")
	flags.Float64Var(&j.tolerance, "tolerance", 1, "the error in `PIXELS` above which a pixel is bad")
	j.addDevice(cmd)
	j.addBatch(cmd)
	j.addForce(cmd)
	return cmd
}

func (j *disparityJob) run(cmd *cobra.Command, paths []string) (err error) {
	j.options.Confidence = j.Confidence != ""
	if j.mapFormat == batch.KITTI && !cmd.Flags().Changed("truth-scale") {
		j.truth.Scale = stereo.KITTIScale
	}
	if err := j.checkViews(len(paths)); err != nil {
		return err
	}
	if !(j.tolerance >= 0) || math.IsInf(j.tolerance, 0) {
		return usagef("--tolerance must be a number from 0")
	}
	if err := refuseEmpty(cmd, "output"); err != nil {
		return err
	}

	out, many := cmd.OutOrStdout(), tree.IsFolder(paths[0])
	j.Force, j.Stdin, j.Stdout = j.force, cmd.InOrStdin(), out
	if j.Output == tree.Standard || j.Confidence == tree.Standard {
		out = cmd.ErrOrStderr()
	}
	j.Report = &report.Report{Out: io.Discard, Err: cmd.ErrOrStderr(), JSON: j.json, Quiet: j.quiet, Terminal: term.IsTerminal(int(os.Stderr.Fd()))}
	if many {
		j.Report.Out = out
	}
	if j.Codec.Engine, err = device.Open(j.device, j.threads); err != nil {
		return err
	}
	latest, err := batch.Match(cmd.Context(), j.Config, batch.Matching{Views: paths, TruthFiles: j.truth, Tolerance: j.tolerance, Options: j.options, Format: j.mapFormat})
	if err = errors.Join(err, j.Codec.Engine.Close()); err != nil {
		return err
	}

	// A score was asked for, so even a quiet run prints it.
	switch score := j.Report.Summary().Score; {
	case j.json && !many:
		err = report.WriteJSON(out, latest)
	case j.json:
	case j.quiet && score != nil:
		_, err = fmt.Fprintln(out, score)
	case !j.quiet && !many:
		_, err = fmt.Fprintln(out, latest)
	}
	return err
}
