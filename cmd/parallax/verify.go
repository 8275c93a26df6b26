package main

import (
	"github.com/spf13/cobra"

	"github.com/parallax/parallax/internal/app/batch"
)

func verifyCommand() *cobra.Command {
	var c coding
	cmd := &cobra.Command{
		Use:   "verify STREAM|DIR [--ref REF]",
		Short: "Decode streams and check their hashes, writing nothing",
		Long: `Verify decodes each stream and checks the image against its hash.

With --originals it passes only if they are safe to delete: every file there has
a stream that gives it back or an identical copy, and no stream needs any of
them. It then names the folders of references that must be kept.`,
		Example: `  parallax verify archive/ --originals kitti/
  parallax verify packed/ --ref left/ --originals right/`,
		Args: cobra.ExactArgs(1),
		RunE: c.run(batch.Verify),
	}
	cmd.Flags().StringVar(&c.Originals, "originals", "", "the `DIR` (or file) that was packed")
	c.addReference(cmd)
	c.addBatch(cmd)
	return cmd
}
