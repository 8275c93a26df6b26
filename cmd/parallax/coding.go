package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/device"
	"github.com/parallax/parallax/internal/app/batch"
	"github.com/parallax/parallax/internal/app/batch/plan"
	"github.com/parallax/parallax/internal/app/batch/report"
	"github.com/parallax/parallax/internal/app/tree"
)

// coding holds the flags of encode, pack, decode, verify and info.
type coding struct {
	shared
	batch.Config
}

func (c *coding) addBatch(cmd *cobra.Command) {
	c.addJSON(cmd)
	c.addQuiet(cmd)
	cmd.Flags().Var(&parsed{"", "I/N", func(text string) (err error) {
		c.Shard, err = plan.ParseShard(text)
		return err
	}}, "shard", "do only part I (from 0) of N of a folder; 'slurm' takes both from the job array")
}

func (c *coding) addReference(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&c.Reference, "ref", "r", "", "the other view, `REF`: an image, a stream, or a folder of them")
	cmd.Flags().Var(&parsed{"", "CODED=REFERENCE", func(text string) error {
		rule, err := plan.ParseRule(text)
		c.Rules = append(c.Rules, rule)
		return err
	}}, "pair", "pair each image whose path holds CODED with the path that has REFERENCE in its place; may be repeated")
	cmd.Flags().StringVar(&c.Pairs, "pairs", "", "a CSV `LIST` of image and reference, for views whose names differ")
	c.addDevice(cmd)
}

func (c *coding) addShifts(cmd *cobra.Command) {
	addRange(cmd, "shifts to consider, where reference column = coded column + shift (default: found)", func(lowest, highest int) {
		c.Codec.Range = &codec.Range{Min: lowest, Max: highest}
	})
}

func (c *coding) addEffort(cmd *cobra.Command, usage string) {
	cmd.Flags().Var(&parsed{codec.Default.String(), "EFFORT", func(text string) (err error) {
		c.Codec.Effort, err = codec.ParseEffort(text)
		return err
	}}, "effort", usage)
	complete(cmd, "effort", codec.Fast.String(), codec.Default.String(), codec.Best.String())
}

func addScheme(cmd *cobra.Command, scheme *codec.Scheme) {
	cmd.Flags().Var(&parsed{scheme.String(), "SCHEME", func(text string) (err error) {
		*scheme, err = codec.ParseScheme(text)
		return err
	}}, "scheme", "progressive (smallest) or joint (the 2007 paper's)")
	complete(cmd, "scheme", codec.Progressive.String(), codec.Joint.String())
}

// refuseEmpty catches an unset shell variable, as in --originals "$DIR", which must not pass for no flag.
func refuseEmpty(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if f := cmd.Flags().Lookup(name); f != nil && f.Changed && f.Value.String() == "" {
			return usagef("--%s is empty", name)
		}
	}
	return nil
}

// run makes a command's RunE, which opens the device if the command has that flag.
func (c *coding) run(work func(context.Context, batch.Config) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		if err := refuseEmpty(cmd, "output", "ref", "pairs", "originals", "keep", "disparity-out"); err != nil {
			return err
		}
		c.Input, c.Force, c.SchemeChosen = args[0], c.force, cmd.Flags().Changed("scheme")
		c.Stdin, c.Stdout = os.Stdin, os.Stdout
		c.Report = &report.Report{Out: os.Stdout, Err: os.Stderr, JSON: c.json, Quiet: c.quiet, Terminal: term.IsTerminal(int(os.Stderr.Fd()))}
		if c.Output == tree.Standard {
			if c.Report.Out = os.Stderr; term.IsTerminal(int(os.Stdout.Fd())) && !c.force {
				return usagef("standard output is a terminal; redirect it, or name a file with -o")
			}
		}
		if c.device != "" {
			if c.Codec.Engine, err = device.Open(c.device, c.threads); err != nil {
				return err
			}
			defer func() { err = errors.Join(err, c.Codec.Engine.Close()) }()
		}
		return work(cmd.Context(), c.Config)
	}
}
