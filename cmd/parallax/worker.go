package main

import (
	"github.com/spf13/cobra"

	"github.com/parallax/parallax/device"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/app/worker"
)

func workerCommand() *cobra.Command {
	var s shared
	var c worker.Config
	cmd := &cobra.Command{
		Use:    "worker",
		Short:  "Answer the Python package's calls on standard input and output",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c.Open = func() (engine.Engine, error) { return device.Open(s.device, s.threads) }
			return worker.Serve(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout(), c)
		},
	}
	// Not addDevice: a bad choice must reach the caller as an answer.
	cmd.Flags().StringVar(&s.device, "device", "auto", "where to compute")
	cmd.Flags().Int64Var(&c.CacheBytes, "cache", 0, "keep up to `BYTES` of decoded frames")
	s.addThreads(cmd)
	return cmd
}
