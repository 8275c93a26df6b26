// Command parallax packs, decodes and matches stereo images. It holds flags and
// exit codes; the work is in the packages that it calls.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/parallax/parallax/internal/app/batch"
	"github.com/parallax/parallax/internal/app/batch/report"
)

// version is set by the linker in releases.
var version string

func commands() []*cobra.Command {
	return []*cobra.Command{
		packCommand(),
		decodeCommand(),
		verifyCommand(),
		infoCommand(),
		encodeCommand(),
		serveCommand(),
		disparityCommand(),
		benchCommand(),
		reproduceCommand(),
		devicesCommand(),
		selftestCommand(),
		workerCommand(),
	}
}

func main() { os.Exit(run()) }

const (
	exitFailed, exitUsage = 1, 2
	// exitTerminated is the shell's status for SIGTERM. It tells a scheduler that the work is sound, and can be started again.
	exitTerminated = 128 + 15
)

// usagef reports a mistake in the command line, as opposed to failed work.
func usagef(format string, a ...any) error { return batch.Usagef(format, a...) }

func run() int {
	terminated, release := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer release()
	ctx, stop := signal.NotifyContext(terminated, os.Interrupt)
	defer stop()
	context.AfterFunc(terminated, release) // a second signal kills at once
	context.AfterFunc(ctx, stop)

	root := &cobra.Command{
		Use:   "parallax",
		Short: "Lossless stereo coding in which only the decoder sees both views",
		Example: `  parallax pack kitti/ -o archive/ --pair image_03=image_02
  parallax verify archive/ --originals kitti/
  parallax decode archive/ -o restored/`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	cobra.EnableCommandSorting = false
	started := false // any error before that is cobra's, about the command line
	for _, command := range commands() {
		work := command.RunE
		command.RunE = func(cmd *cobra.Command, args []string) error {
			started = true
			return work(cmd, args)
		}
		root.AddCommand(command)
	}

	cmd, err := root.ExecuteContextC(ctx)
	_, misused := errors.AsType[batch.UsageError](err)
	switch {
	case err == nil:
		return 0
	case misused || !started:
		message := report.Printable(err.Error())
		if cmd == root { // cobra lists similar commands on lines of their own
			message = strings.NewReplacer(`\n`, "\n", `\t`, "\t").Replace(message)
		}
		fmt.Fprintf(os.Stderr, "parallax: %s\nRun '%s --help' for usage.\n", message, cmd.CommandPath())
		return exitUsage
	case errors.Is(err, errUnsaved):
		fmt.Fprintln(os.Stderr, "parallax:", err)
	case terminated.Err() != nil:
		fmt.Fprintln(os.Stderr, "parallax: terminated; finished files are kept")
		return exitTerminated
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "parallax: interrupted; finished files are kept")
	default:
		fmt.Fprintln(os.Stderr, "parallax:", printable(err))
	}
	return exitFailed
}

// printable gives each of several joined errors a line, which no file's name can do.
func printable(err error) string {
	if joined, ok := err.(interface{ Unwrap() []error }); ok && errors.Join(joined.Unwrap()...).Error() == err.Error() {
		var lines []string
		for _, each := range joined.Unwrap() {
			lines = append(lines, printable(each))
		}
		return strings.Join(lines, "\nparallax: ")
	}
	return report.Printable(err.Error())
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
