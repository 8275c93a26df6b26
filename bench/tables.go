package bench

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
)

// A table's rows are cells separated by tabs. The first is the heading.
type table struct {
	title string
	rows  []string
}

func (t *table) add(cells ...string) { t.rows = append(t.rows, strings.Join(cells, "\t")) }

// Text returns the report as aligned tables.
func (r *Report) Text() []byte {
	var text bytes.Buffer
	for _, t := range r.tables() {
		fmt.Fprintln(&text, t.title)
		columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		for _, row := range t.rows {
			fmt.Fprintln(columns, " ", row)
		}
		_ = columns.Flush() // a buffer cannot fail
		fmt.Fprintln(&text)
	}
	for _, note := range r.Notes {
		fmt.Fprintln(&text, "Note:", note)
	}
	return text.Bytes()
}

// Markdown returns the report as a page. It shows the picture at plotURL, unless that is empty.
func (r *Report) Markdown(plotURL string) []byte {
	text := bytes.NewBufferString("# Parallax benchmark\n\n")
	if plotURL != "" {
		fmt.Fprintf(text, "![Plots of the tables below](<%s>)\n\n", plotURL)
	}
	cells := strings.NewReplacer("\t", " | ", "|", `\|`)
	for _, t := range r.tables() {
		fmt.Fprintf(text, "## %s\n\n", t.title)
		for i, row := range t.rows {
			fmt.Fprintf(text, "| %s |\n", cells.Replace(row))
			if i == 0 {
				fmt.Fprintf(text, "|%s\n", strings.Repeat("---|", strings.Count(row, "\t")+1))
			}
		}
		fmt.Fprintln(text)
	}
	for _, note := range r.Notes {
		fmt.Fprintln(text, "-", note)
	}
	return text.Bytes()
}

func (r *Report) tables() []table {
	engines := table{"Engines on " + r.System, []string{"engine\tdevice"}}
	for _, e := range r.Engines {
		engines.add(e.Role, e.Device)
	}
	rates := table{"Rate, in bits a pixel", []string{"scheme\tpairs\tMpixel\tpacked\tideal\tlost to codes and headers"}}
	for _, x := range r.Rates {
		rates.add(coding(x.Scheme, x.Effort), strconv.Itoa(x.Pairs), figure(float64(x.Pixels)/1e6),
			fixed(x.BitsPerPixel), fixed(x.IdealBitsPerPixel), fixed(x.BitsPerPixel-x.IdealBitsPerPixel))
	}
	peers := table{"Efforts and peers, on one thread from memory to memory; peers see the coded view alone",
		[]string{"codec\timages\tbits a pixel\tpacked ÷ this\tpack or encode Mpixel/s\tdecode Mpixel/s"}}
	for _, p := range slices.Concat(r.Efforts, r.Peers) {
		peers.add(p.Name, strconv.Itoa(p.Images), fixed(p.BitsPerPixel), fixed(p.PackedBitsPerPixel/p.BitsPerPixel), p.Encode.String(), p.Decode.String())
	}
	ladder := table{"Code ladder on binary symmetric sources, in bits a bit", []string{"crossover\tcodewords\trate\tSlepian-Wolf bound\tratio"}}
	for _, x := range r.Ladder {
		ladder.add(fmt.Sprintf("%.2f", x.Crossover), strconv.Itoa(x.Codewords), fixed(x.Rate), fixed(x.Bound), fixed(x.Rate/x.Bound))
	}
	all := []table{engines, r.speedTable(), rates, peers, ladder, r.waterfallTable(), r.trafficTable(), r.kernelTable()}
	return slices.DeleteFunc(all, func(t table) bool { return len(t.rows) == 1 })
}

func (r *Report) speedTable() table {
	t := table{"Speed: median ± half the interquartile range",
		[]string{"scheme\toperation\tengine\tbatch\truns\tMpixel/s\tG edges/s\tbits a pixel\theap MiB\tGPU MiB"}}
	for _, s := range r.Speeds {
		var device int64
		if s.GPU != nil {
			device = s.GPU.PeakBytes
		}
		t.add(coding(s.Scheme, s.Effort), s.Operation, s.Engine, strconv.Itoa(s.Batch), strconv.Itoa(s.Repeats), s.MegapixelsPerSecond.String(),
			s.GigaEdgesPerSecond.String(), figure(s.BitsPerPixel), mebibytes(float64(s.HeapBytes)), mebibytes(float64(device)))
	}
	return t
}

// counted lists the speeds of whole images that have a GPU's counters.
func (r *Report) counted() []Speed {
	return slices.DeleteFunc(slices.Clone(r.Speeds), func(s Speed) bool { return s.GPU == nil || s.GPU.Batches == 0 || s.Scheme == schemeLDPC })
}

func (r *Report) trafficTable() table {
	t := table{"GPU traffic, for each batch that the device formed",
		[]string{"scheme\toperation\timages\tprograms a batch\tdispatches\tread-backs\tMiB up\tMiB down"}}
	for _, s := range r.counted() {
		each := func(n int64) float64 { return float64(n) / float64(s.GPU.Batches) }
		t.add(coding(s.Scheme, s.Effort), s.Operation, strconv.Itoa(s.Batch), figure(each(s.GPU.Programs)), figure(each(s.GPU.Dispatches)),
			figure(each(s.GPU.ReadBacks)), mebibytes(each(s.GPU.UploadedBytes)), mebibytes(each(s.GPU.DownloadedBytes)))
	}
	return t
}

func (r *Report) kernelTable() table {
	t := table{"GPU time by kernel, in each operation's largest batch", []string{"scheme\toperation\tkernel\tms an image\tshare"}}
	speeds := r.counted()
	for i, s := range speeds {
		if next := i + 1; next < len(speeds) && speeds[next].Scheme == s.Scheme && speeds[next].Effort == s.Effort && speeds[next].Operation == s.Operation {
			continue
		}
		kernels, total := s.GPU.Kernels, time.Duration(1)
		for _, k := range kernels {
			total += k.Time
		}
		for _, name := range slices.SortedFunc(maps.Keys(kernels), func(a, b string) int { return cmp.Compare(kernels[b].Time, kernels[a].Time) }) {
			seconds := kernels[name].Time.Seconds()
			t.add(coding(s.Scheme, s.Effort), s.Operation, name, figure(1e3*seconds/float64(s.Batch*s.Repeats)), fmt.Sprintf("%.1f%%", 100*seconds/total.Seconds()))
		}
	}
	return t
}

func (s Summary) String() string {
	if s.High == s.Low {
		return figure(s.Median)
	}
	return fmt.Sprintf("%s ±%.0f%%", figure(s.Median), 50*(s.High-s.Low)/s.Median)
}

// figure gives three significant digits, with no exponent, and a dash for nothing.
func figure(v float64) string {
	if v <= 0 {
		return "-"
	}
	return strconv.FormatFloat(v, 'f', max(2-int(math.Floor(math.Log10(v))), 0), 64)
}

func fixed(v float64) string { return strconv.FormatFloat(v, 'f', 3, 64) }

func mebibytes(bytes float64) string { return figure(bytes / (1 << 20)) }
