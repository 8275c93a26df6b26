package batch

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"github.com/parallax/parallax/internal/app/archive"
	"github.com/parallax/parallax/internal/app/batch/report"
	"github.com/parallax/parallax/internal/app/tree"
)

// A tally sums up the headers of a folder's streams.
type tally struct {
	Streams     int   `json:"streams"`
	StreamBytes int64 `json:"stream_bytes"`
	Pixels      int64 `json:"pixels"`
	RawBytes    int64 `json:"raw_bytes"`
	OtherFiles  int   `json:"other_files"`
	OtherBytes  int64 `json:"other_bytes"`
	// Kinds and Layouts count the streams by their descriptions.
	Kinds   map[string]int `json:"kinds"`
	Layouts map[string]int `json:"layouts"`
	// Of the streams WithReference, Unlocated do not record where it is.
	WithReference int `json:"with_reference"`
	Unlocated     int `json:"unlocated"`
	WithPrevious  int `json:"with_previous"`
	// Orphaned counts the streams that have lost something that they need.
	Orphaned   int `json:"orphaned"`
	Unreadable int `json:"unreadable"`
}

// inventory sums up a folder, and names what is lost. With JSON it also describes each stream.
func inventory(ctx context.Context, c Config) error {
	t := tally{Kinds: map[string]int{}, Layouts: map[string]int{}}
	for g := range tree.Walk(c.Input) {
		if g.Err != nil {
			t.Unreadable++
			c.Report.Warn(filepath.Join(c.Input, g.Dir), tree.Plain(g.Err).Error())
		}
		for _, name := range g.Names {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			path := filepath.Join(c.Input, g.Dir, name)
			d, err := t.add(path)
			if err != nil {
				t.Unreadable++
				c.Report.Warn(path, tree.Plain(err).Error())
			} else if err := c.printEntry(d); err != nil {
				return err
			}
		}
	}
	var err error
	if c.Report.JSON {
		err = report.WriteJSON(c.Stdout, map[string]tally{"summary": t})
	} else {
		err = t.print(c.Stdout, c.Input)
	}
	if err == nil && t.Unreadable > 0 {
		err = fmt.Errorf("%s cannot be read", report.Count(t.Unreadable, "file"))
	}
	return err
}

// printEntry takes nil for a file that is not a stream.
func (c *Config) printEntry(d *description) error {
	if d == nil {
		return nil
	} else if c.Report.JSON {
		return report.WriteJSON(c.Stdout, d)
	}
	for _, need := range d.Needs {
		if !need.Lost {
			continue
		}
		if _, err := fmt.Fprintln(c.Stdout, report.Printable(fmt.Sprintf("lost: %s, the %s of %s", need.File, need.Role, d.File))); err != nil {
			return err
		}
	}
	return nil
}

func (t *tally) add(path string) (*description, error) {
	k, err := tree.Classify(path)
	if err != nil {
		return nil, err
	}
	if k != tree.Stream {
		stat, err := os.Stat(path)
		if err == nil {
			t.OtherFiles, t.OtherBytes = t.OtherFiles+1, t.OtherBytes+stat.Size()
		}
		return nil, err
	}
	info, err := archive.Peek(path)
	if err != nil {
		return nil, err
	}
	d, m := describe(path, info), info.Outline()
	t.Streams, t.StreamBytes = t.Streams+1, t.StreamBytes+info.Bytes
	t.Pixels, t.RawBytes = t.Pixels+int64(m.Width)*int64(m.Height), t.RawBytes+archive.RawBytes(m)
	t.Kinds[kindOf(info)]++
	const maxLayouts = 8
	if layout := m.String(); t.Layouts[layout] > 0 || len(t.Layouts) < maxLayouts {
		t.Layouts[layout]++
	} else {
		t.Layouts["other layouts"]++
	}
	for counter, applies := range map[*int]bool{
		&t.WithReference: info.NeedsReference, &t.Unlocated: info.NeedsReference && info.Locations.Reference == "",
		&t.WithPrevious: info.NeedsPrevious, &t.Orphaned: slices.ContainsFunc(d.Needs, func(need dependency) bool { return need.Lost }),
	} {
		if applies {
			*counter++
		}
	}
	return &d, nil
}

func (t *tally) print(out io.Writer, root string) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "folder\t%s\n", report.Printable(root))
	fmt.Fprintf(w, "streams\t%s in %s", humanize.Comma(int64(t.Streams)), humanize.Bytes(uint64(t.StreamBytes)))
	if t.Streams > 0 {
		fmt.Fprintf(w, ", %.3f bits a pixel, %.1f%% of the raw samples", 8*float64(t.StreamBytes)/float64(t.Pixels), 100*float64(t.StreamBytes)/float64(t.RawBytes))
	}
	fmt.Fprintln(w)
	line := func(n int, text string) {
		if n > 0 {
			fmt.Fprintf(w, "\t%s × %s\n", humanize.Comma(int64(n)), text)
		}
	}
	for _, counts := range []map[string]int{t.Kinds, t.Layouts} {
		for _, text := range slices.Sorted(maps.Keys(counts)) {
			line(counts[text], text)
		}
	}
	line(t.WithReference-t.Unlocated, "with a reference whose place is recorded")
	line(t.Unlocated, "with a reference to be named with --ref")
	line(t.WithPrevious, "with a previous frame")
	line(t.Orphaned, "without something that it needs")
	fmt.Fprintf(w, "other files\t%s in %s\n", humanize.Comma(int64(t.OtherFiles)), humanize.Bytes(uint64(t.OtherBytes)))
	return w.Flush()
}
