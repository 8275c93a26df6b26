package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"github.com/parallax/parallax/internal/app/batch"
	"github.com/parallax/parallax/internal/app/batch/plan"
)

func packCommand() *cobra.Command {
	var c coding
	cmd := &cobra.Command{
		Use:   "pack IMAGE|STREAM|DIR [--ref REF] -o OUT",
		Short: "Compress images to the bits that the decoder needs",
		Long: `Pack runs the feedback loop here, and writes a packed stream of only the bits that
the decoder needed. Each stream is decoded again before it is written.

Decoding needs the very same reference. With --pair, references are packed too,
and the archive needs nothing else. One that is named with --ref must be kept.

In a folder the model is fitted to each kind of camera, and whatever cannot be
packed, or would grow, is copied. A rerun does only what is missing.`,
		Example: `  parallax pack kitti/ -o archive/ --pair image_03=image_02 --sequence
  parallax pack right.png --ref left.png -o right.plx
  parallax pack right/ --ref left/ -o packed/
  parallax pack scenes/ --pairs pairs.csv -o archive/`,
		Args:   cobra.ExactArgs(1),
		PreRun: func(*cobra.Command, []string) { collectSooner() },
		RunE:   c.run(batch.Pack),
	}
	addOutput(cmd, &c.Output, "the stream or folder to write, `OUT`; - is standard output")
	addScheme(cmd, &c.Codec.Scheme)
	c.addReference(cmd)
	c.addEffort(cmd, "fast (decodes soonest), default or best (smallest)")
	cmd.Flags().BoolVar(&c.Sequence, "sequence", false, "let frames also depend on earlier ones of their folder, in groups of "+strconv.Itoa(plan.GroupFrames))
	c.addShifts(cmd)
	c.addForce(cmd)
	c.addBatch(cmd)
	return cmd
}
