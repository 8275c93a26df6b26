package batch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/archive"
	"github.com/parallax/parallax/internal/app/batch/report"
	"github.com/parallax/parallax/internal/app/batch/schedule"
	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/internal/app/tree"
)

// Info prints a stream's header, its dependencies and its rate by layer, or sums up a folder. It decodes nothing.
func Info(ctx context.Context, c Config) error {
	folder, err := c.inputIsFolder()
	if err != nil {
		return err
	} else if folder {
		return inventory(ctx, c)
	}
	limit := schedule.SystemLimit()
	admit := func(h archive.Header) error { return limit.Check(3 * h.Bytes) }
	var f *archive.File
	if tree.IsFile(c.Input) {
		f, err = archive.Open(c.Input, tree.Stream, admit)
	} else {
		f, err = c.readPipe(ctx, c.Input, tree.Stream, limit, admit)
	}
	if err == nil {
		err = f.Check()
	}
	if err != nil {
		return tree.Named(c.Input, err)
	}
	d := describe(c.Input, f.Info)
	if c.Report.JSON {
		return report.WriteJSON(c.Stdout, d)
	}
	return d.print(c.Stdout)
}

// A description is what Info says of one stream.
type description struct {
	File report.Text `json:"file"`
	*codec.Info
	BitsPerPixel float64 `json:"bits_per_pixel"`
	// Reference is the reference's layout.
	Reference string       `json:"reference,omitempty"`
	Needs     []dependency `json:"needs,omitempty"`
	Metadata  []string     `json:"metadata,omitempty"`
}

// A dependency is a file that a stream needs, and whose place it records.
type dependency struct {
	Role string      `json:"role"`
	File report.Text `json:"file"`
	Lost bool        `json:"lost,omitempty"`
}

const roleReference, rolePrevious = "reference", "previous frame"

func describe(path string, info *codec.Info) description {
	m := info.Outline()
	d := description{
		File: report.Text(path), Info: info, Reference: info.Reference(), Metadata: imagefile.Carried(m.Format, m.Metadata),
		BitsPerPixel: float64(8*info.Bytes) / float64(m.Width) / float64(m.Height),
	}
	for _, need := range []struct{ role, location string }{{roleReference, info.Locations.Reference}, {rolePrevious, info.Locations.Previous}} {
		if need.location == "" {
			continue
		}
		found := dependency{Role: need.role, File: report.Text(need.location)}
		paths, err := archive.Locate(path, need.location)
		if lost, ok := errors.AsType[archive.LostError](err); ok {
			found.File = report.Text(lost.Path)
		}
		if found.Lost = err != nil; len(paths) > 0 {
			before, _ := archive.Peek(paths[0])
			found.File, found.Lost = report.Text(paths[0]), need.role == rolePrevious && !info.Follows(before)
		}
		d.Needs = append(d.Needs, found)
	}
	return d
}

// place says where the dependency of a role is.
func (d description) place(role, otherwise string) string {
	for _, need := range d.Needs {
		if need.Role == role && need.Lost {
			return report.Printable(string(need.File)) + ", which is lost"
		} else if need.Role == role {
			return report.Printable(string(need.File))
		}
	}
	return otherwise
}

func (d description) print(out io.Writer) error {
	info, m := d.Info, d.Outline()
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "file\t%s\n", report.Printable(string(d.File)))
	fmt.Fprintf(w, "stream\t%s\n", kindOf(info))
	fmt.Fprintf(w, "image\t%s, from %s\n", m, strings.ToUpper(m.Format.String()))
	if len(d.Metadata) > 0 {
		fmt.Fprintf(w, "metadata\t%s\n", report.Printable(strings.Join(d.Metadata, ", ")))
	}
	if info.NeedsReference {
		fmt.Fprintf(w, "reference\t%s, %s\n", d.Reference, d.place(roleReference, "to be named with --ref"))
	} else {
		fmt.Fprintln(w, "reference\tnot needed")
	}
	if info.NeedsPrevious {
		fmt.Fprintf(w, "previous frame\t%s\n", d.place(rolePrevious, "needed, but its place is not recorded"))
	}
	fmt.Fprintf(w, "size\t%s bytes, %.3f bits a pixel, %.1f%% of the raw samples\n\n",
		humanize.Comma(info.Bytes), d.BitsPerPixel, 100*float64(info.Bytes)/float64(archive.RawBytes(m)))
	fmt.Fprintln(w, "layer\t    samples\t      bytes\tbits a sample\t share")
	rest := 8 * info.Bytes
	share := func(bits int64) float64 { return 100 * float64(bits) / float64(8*info.Bytes) }
	for _, l := range info.Layers {
		fmt.Fprintf(w, "%s\t%11d\t%11d\t%13.3f\t%5.1f%%\n", l.Name, l.Samples, l.Bits/8, float64(l.Bits)/float64(max(l.Samples, 1)), share(l.Bits))
		rest -= l.Bits
	}
	fmt.Fprintf(w, "header and tables\t\t%11d\t\t%5.1f%%\n", rest/8, share(rest))
	return w.Flush()
}

func kindOf(info *codec.Info) string {
	kind := fmt.Sprintf("%s, %s scheme, format %d", info.Kind, info.Scheme, info.Version)
	if hasEffort(info) {
		kind += ", effort " + info.Effort.String()
	}
	return kind
}

func hasEffort(info *codec.Info) bool {
	return info.Kind == codec.Packed && info.Scheme == codec.Progressive && info.Version > 1
}
