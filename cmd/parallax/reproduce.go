package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/parallax/parallax/bench/reproduce"
	"github.com/parallax/parallax/device"
	"github.com/parallax/parallax/internal/app/archive"
	"github.com/parallax/parallax/internal/app/atomicfile"
	"github.com/parallax/parallax/internal/app/batch"
)

type reproduceJob struct {
	shared
	viewFlags
	output string
	seed   uint64
	trials int
}

func reproduceCommand() *cobra.Command {
	var j reproduceJob
	cmd := &cobra.Command{
		Use:   "reproduce [VIEW...] -o DIR",
		Short: "Repeat the two papers' experiments",
		Long: `Repeat the experiments of the coding paper (Table I, Figures 6 to 8) and of the
matching paper (Figures 3 and 4). DIR gets tables, plots and index.html, which
puts the results beside the published ones. It shows their spread over several
trials, and rules on a claim only where that spread allows.

Generated scenes are used unless you give rectified views from left to right:
two, or an odd number that are evenly spaced.`,
		Example: `  parallax reproduce -o results
  parallax reproduce view[0-4].png -o results --range 0:15 --truth true.png --truth-scale 16`,
		RunE: j.run,
	}
	addOutput(cmd, &j.output, "the folder for the results")
	j.addViewFlags(cmd)
	cmd.Flags().Uint64Var(&j.seed, "seed", 0, "the `NUMBER` that chooses the generated scenes")
	cmd.Flags().IntVar(&j.trials, "trials", reproduce.DefaultTrials, "run each experiment on `N` generated scenes; a verdict needs 3")
	j.addDevice(cmd)
	j.addJSON(cmd)
	j.addQuiet(cmd)
	j.addForce(cmd)
	return cmd
}

func (j *reproduceJob) readOptions(cmd *cobra.Command, paths []string) (o reproduce.Options, err error) {
	if j.output == "-" || j.output == "" {
		return o, usagef("-o needs a folder")
	}
	if o.Seed, o.Trials = j.seed, j.trials; j.trials < 1 || j.trials > reproduce.MaxTrials {
		return o, usagef("--trials must be from 1 to %d", reproduce.MaxTrials)
	}
	if len(paths) == 0 {
		if slices.ContainsFunc([]string{"range", "baseline", "truth", "truth-scale", "mask"}, cmd.Flags().Changed) {
			return o, usagef("--range, --baseline, --truth and --mask describe your own views, and none are given")
		}
		return o, nil
	}
	if err := j.checkViews(len(paths)); err != nil {
		return o, err
	}
	o.Range, o.Baseline = j.options.Range, j.options.Baseline
	if o.Views, err = batch.ReadViews(cmd.Context(), &archive.Library{}, paths, cmd.InOrStdin()); err != nil {
		return o, err
	}
	o.Truth, o.Mask, err = j.truth.Read(o.Views[0].Bounds().Size())
	return o, err
}

func (j *reproduceJob) run(cmd *cobra.Command, paths []string) error {
	o, err := j.readOptions(cmd, paths)
	if err != nil {
		return err
	}
	if !j.quiet && term.IsTerminal(int(os.Stderr.Fd())) {
		o.Progress = func(experiment string) { cmd.PrintErrf("running %s\n", experiment) }
	}
	if o.Engine, err = device.Open(j.device, j.threads); err != nil {
		return err
	}
	report, err := reproduce.Run(cmd.Context(), o)
	if err = errors.Join(err, o.Engine.Close()); err != nil {
		return err
	}
	files, err := report.Files()
	if err != nil {
		return err
	}
	if err := j.saveAll(files); err != nil {
		return err
	}
	return j.printClaims(cmd.OutOrStdout(), report.Claims(), report.Notes())
}

// saveAll writes nothing if any file is in the way, so that a folder never mixes two runs.
func (j *reproduceJob) saveAll(files []reproduce.File) error {
	files = slices.DeleteFunc(files, func(f reproduce.File) bool { return batch.Holds(filepath.Join(j.output, f.Name), f.Data) })
	for _, f := range files {
		if err := atomicfile.Check(filepath.Join(j.output, f.Name), j.force); err != nil {
			return err
		}
	}
	for _, f := range files {
		if err := atomicfile.WriteBytes(filepath.Join(j.output, f.Name), j.force, f.Data); err != nil {
			return err
		}
	}
	return nil
}

func (j *reproduceJob) printClaims(out io.Writer, claims []reproduce.Claim, notes []string) error {
	page := filepath.Join(j.output, reproduce.Page)
	if j.json {
		return json.NewEncoder(out).Encode(struct {
			Page   string            `json:"page"`
			Claims []reproduce.Claim `json:"claims"`
			Notes  []string          `json:"notes,omitempty"`
		}{page, claims, notes})
	}
	if j.quiet {
		return nil
	}
	var text strings.Builder
	counts := map[reproduce.Verdict]int{}
	for _, c := range claims {
		if counts[c.Verdict]++; !c.Holds {
			fmt.Fprintf(&text, "%s: %s: %s %s\n", c.Verdict, c.Source, c.Text, c.Evidence)
		}
	}
	for _, note := range notes {
		fmt.Fprintln(&text, "note:", note)
	}
	_, err := fmt.Fprintf(out, "%s%d of %d claims hold; failed: %d, undecided: %d; open %s\n",
		&text, counts[reproduce.Holds], len(claims), counts[reproduce.Fails], counts[reproduce.Undecided], page)
	return err
}
