package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/parallax/parallax/device"
)

func devicesCommand() *cobra.Command {
	var s shared
	cmd := &cobra.Command{
		Use:   "devices",
		Short: "List the devices for --device, and why any cannot be used",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			survey := device.List()
			if s.json {
				return json.NewEncoder(os.Stdout).Encode(survey)
			}
			fmt.Printf("cpu    %s\n", survey.CPU)
			for _, d := range survey.GPUs {
				if d.Problem != "" {
					fmt.Printf("gpu:%-2d unusable: %s\n", d.Index, d.Problem)
				} else {
					fmt.Printf("gpu:%-2d %s; OpenGL %s; %d MiB a buffer\n", d.Index, d, d.Version, d.BlockBytes>>20)
				}
			}
			if survey.Problem != "" {
				fmt.Printf("gpu    none: %s\n", survey.Problem)
			}
			if survey.Advice != "" {
				fmt.Printf("\n%s\n", survey.Advice)
			}
			return nil
		},
	}
	s.addJSON(cmd)
	return cmd
}
