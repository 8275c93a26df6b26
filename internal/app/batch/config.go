// Package batch runs the coding commands on one file or a folder.
//
// Package tree finds the files, plan decides what is to be done, a Session does it
// as package schedule makes room, and report tells the user. Package live follows a camera.
//
// Every command follows the same rules. An output appears whole or not at all.
// One that already holds the right result counts as done, and any other is
// overwritten only with Force. A file that fails is named, and the rest go on.
package batch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/batch/plan"
	"github.com/parallax/parallax/internal/app/batch/report"
	"github.com/parallax/parallax/internal/app/batch/schedule"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/raster"
)

// Config is what the user asked for. Empty paths were not given.
type Config struct {
	Input, Output string
	// Reference is an image or a stream, or a folder of them.
	Reference string
	// Pairs is a CSV file that says which reference goes with which input. Rules say that by parts of their paths.
	Pairs string
	Rules []plan.Rule
	// Sequence lets Pack use each frame's predecessor.
	Sequence bool
	// Originals are compared with the streams by Verify.
	Originals string
	// Disparity is where Decode saves what it learned, and Keep the bits that it needed.
	Disparity, Keep string
	// Confidence is where Match saves that.
	Confidence string
	// Format is that of decoded images in a folder. Unknown is each source's own.
	Format raster.Format
	Shard  plan.Shard
	Force  bool
	Codec  codec.Options
	// SchemeChosen makes Pack use Codec.Scheme even for an input stream, which has its own.
	SchemeChosen bool
	// Memory is the system's limit if it is zero.
	Memory schedule.Limit

	Stdin  io.Reader
	Stdout io.Writer
	Report *report.Report
}

// A UsageError is a request that makes no sense, as opposed to work that failed.
type UsageError struct{ Err error }

func (e UsageError) Error() string { return e.Err.Error() }

func (e UsageError) Unwrap() error { return e.Err }

// Usagef makes a UsageError.
func Usagef(format string, a ...any) error { return UsageError{fmt.Errorf(format, a...)} }

// outputs lists the files or folders that are written to.
func (c *Config) outputs() []string {
	return slices.DeleteFunc([]string{c.Output, c.Keep, c.Disparity, c.Confidence}, func(out string) bool { return out == "" || out == tree.Standard })
}

// pairsByName reports whether a reference's name may differ from its image's.
func (c *Config) pairsByName() bool { return c.Pairs != "" || len(c.Rules) > 0 }

// inputIsFolder fails if there is no input.
func (c *Config) inputIsFolder() (bool, error) {
	if c.Input == tree.Standard {
		return false, nil
	}
	info, err := os.Stat(c.Input)
	return err == nil && info.IsDir(), tree.Plain(err)
}

// check refuses combinations that cannot work, or could harm an input, before anything is read.
func (c *Config) check(many bool) error {
	switch {
	case c.Input == tree.Standard && c.Reference == tree.Standard:
		return Usagef("the input and the reference cannot both be standard input")
	case c.Keep == tree.Standard || c.Disparity == tree.Standard || c.Originals == tree.Standard:
		return Usagef("only the input, the reference and the output can be -")
	case c.Input == tree.Standard && (isDestinationFolder(c.Output) || isDestinationFolder(c.Disparity) || isDestinationFolder(c.Confidence) || c.Keep != ""):
		return Usagef("standard input has no name, so outputs must be files, not folders")
	case !many && (c.pairsByName() || c.Sequence || c.Shard.Count > 0):
		return Usagef("--pair, --pairs, --sequence and --shard are for folders, and %s is not one", c.Input)
	case !many:
		return nil
	case c.Pairs != "" && len(c.Rules) > 0:
		return Usagef("use --pair or --pairs, not both")
	case c.pairsByName() && (c.Reference == tree.Standard || tree.IsFile(c.Reference)):
		return Usagef("with --pair or --pairs, --ref must be a folder")
	case !c.pairsByName() && tree.Same(c.Input, c.Reference):
		return errors.New("the reference is the input folder itself; to pair files inside one folder, use --pair or --pairs")
	}
	for _, out := range []string{c.Output, c.Keep, c.Disparity, c.Confidence} {
		_, err := os.Stat(out)
		switch {
		case out == tree.Standard || err == nil && !tree.IsFolder(out):
			return Usagef("the input is a folder, so %s must be one too", out)
		case tree.Same(out, c.Input), !c.pairsByName() && tree.Same(out, c.Reference):
			return Usagef("%s holds inputs; write to another folder", out)
		}
	}
	return nil
}

// outputFolders lists the folders that get files.
func (c *Config) outputFolders(many bool) []string {
	dirs := c.outputs()
	for i, out := range dirs {
		if !many && out != c.Keep && !isDestinationFolder(out) {
			dirs[i] = filepath.Dir(out)
		}
	}
	return dirs
}

// isDestinationFolder reports whether a single output belongs inside path.
func isDestinationFolder(path string) bool {
	return path != "" && os.IsPathSeparator(path[len(path)-1]) || tree.IsFolder(path)
}
