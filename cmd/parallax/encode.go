package main

import (
	"github.com/spf13/cobra"

	"github.com/parallax/parallax/internal/app/batch"
)

func encodeCommand() *cobra.Command {
	var c coding
	cmd := &cobra.Command{
		Use:   "encode IMAGE|DIR -o OUT",
		Short: "Write complete streams, as a camera would (saves no space; see pack)",
		Long: `Encode does the camera's job. It sees one view, and writes a complete stream that
holds every syndrome bit and decodes against any reference, or none.

A complete stream is as large as the raw samples. 'parallax pack' or
'parallax serve' is what saves space.`,
		Example: "  parallax encode right.png -o right.plx",
		Args:    cobra.ExactArgs(1),
		RunE:    c.run(batch.Encode),
	}
	addOutput(cmd, &c.Output, "the stream or folder to write, `OUT`; - is standard output")
	addScheme(cmd, &c.Codec.Scheme)
	c.addThreads(cmd)
	c.addForce(cmd)
	c.addBatch(cmd)
	return cmd
}
