package main

import (
	"github.com/spf13/cobra"

	"github.com/parallax/parallax/internal/app/batch"
)

func infoCommand() *cobra.Command {
	var c coding
	cmd := &cobra.Command{
		Use:   "info STREAM|DIR",
		Short: "Show a stream's header and what it depends on, or sum up an archive",
		Args:  cobra.ExactArgs(1),
		RunE:  c.run(batch.Info),
	}
	c.addJSON(cmd)
	return cmd
}
