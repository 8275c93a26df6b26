package reproduce

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"

	"github.com/parallax/parallax/codec"
)

// A table has rows of labels and then of measurements.
type table struct {
	labelNames, valueNames []string
	decimals               int
	rows                   []row
}

type row struct {
	labels []string
	values []spread
}

// csv holds the medians. For an experiment that is repeated, columns of the least and the most follow them.
func (t table) csv(repeated bool) ([]byte, error) {
	suffixes := []string{""}
	if repeated {
		suffixes = append(suffixes, " (least)", " (most)")
	}
	lines := [][]string{slices.Clone(t.labelNames)}
	for _, r := range t.rows {
		lines = append(lines, slices.Clone(r.labels))
	}
	for part, suffix := range suffixes {
		for column, name := range t.valueNames {
			lines[0] = append(lines[0], name+suffix)
			for i, r := range t.rows {
				lines[1+i] = append(lines[1+i], r.values[column].cells(t.decimals)[part])
			}
		}
	}
	var text bytes.Buffer
	err := csv.NewWriter(&text).WriteAll(lines)
	return text.Bytes(), err
}

// text is the table for people. Its first line is the header.
func (t table) text() [][]string {
	lines := [][]string{slices.Concat(t.labelNames, t.valueNames)}
	for _, r := range t.rows {
		line := slices.Clone(r.labels)
		for _, s := range r.values {
			line = append(line, s.String())
		}
		lines = append(lines, line)
	}
	return lines
}

// published is the paper's Table I.
var published = []Pair{
	{Name: "Fig. 1(c)", Bound: 3.93, Paper: Rates{codec.Oracle: 4.48, codec.Learning: 4.48, codec.NoCompensation: 5.58}},
	{Name: "Fig. 1(d)", Bound: 3.88, Paper: Rates{codec.Oracle: 4.48, codec.Learning: 4.48, codec.NoCompensation: 6.06}},
	{Name: "Fig. 1(e)", Bound: 3.84, Paper: Rates{codec.Oracle: 4.48, codec.Learning: 4.48, codec.NoCompensation: 7.51}},
	{Name: "Fig. 1(f)", Bound: 3.91, Paper: Rates{codec.Oracle: 4.48, codec.Learning: 4.61, codec.NoCompensation: 8}},
}

func (r *Report) rateTable() table {
	t := table{
		labelNames: []string{"settings", "reference", "shifts"}, decimals: 2,
		valueNames: []string{"bound", "oracle", "learned", "no compensation", "learned, independent blocks"},
	}
	add := func(settings string, trials []Pair, rates func(Pair) Rates) *row {
		p := trials[0]
		values := []spread{spreadOf(trials, func(p Pair) float64 { return p.Bound })}
		for _, system := range []codec.System{codec.Oracle, codec.Learning, codec.NoCompensation} {
			values = append(values, spreadOf(trials, func(p Pair) float64 { return rates(p)[system] }))
		}
		t.rows = append(t.rows, row{[]string{settings, p.Name, fmt.Sprintf("%d to %d", p.Range.Min, p.Range.Max)}, append(values, nil)})
		return &t.rows[len(t.rows)-1]
	}
	byPaper := func(p Pair) Rates { return p.Paper }
	for _, p := range published {
		p.Range = codec.Range{Min: -paperShift, Max: paperShift}
		add("published", []Pair{p}, byPaper)
	}
	columns := make([][]Pair, len(r.Pairs))
	for i := range columns {
		for _, trial := range r.viewTrials() {
			columns[i] = append(columns[i], trial.Pairs[i])
		}
		add("paper's settings", columns[i], byPaper)
	}
	for _, trials := range columns {
		values := add("Parallax defaults", trials, func(p Pair) Rates { return p.Default }).values
		values[len(values)-1] = spreadOf(trials, func(p Pair) float64 { return p.Independent })
	}
	return t
}

func (e Evolution) table() table {
	t := table{labelNames: []string{"iteration"}, decimals: 4}
	for i := range e.Probabilities[0] {
		t.valueNames = append(t.valueNames, fmt.Sprint("shift ", e.Least+i))
	}
	for i, probabilities := range e.Probabilities {
		r := row{labels: []string{strconv.Itoa(i + 1)}}
		for _, p := range probabilities {
			r.values = append(r.values, spread{p})
		}
		t.rows = append(t.rows, r)
	}
	return t
}

// dotCurves are the curves of Figure 8.
var dotCurves = []struct {
	name string
	rate func(DotPoint) float64
}{
	{"no compensation", func(p DotPoint) float64 { return p.Aligned.Paper[codec.NoCompensation] }},
	{"learned, off the grid", func(p DotPoint) float64 { return p.Offset.Paper[codec.Learning] }},
	{"learned, on the grid", func(p DotPoint) float64 { return p.Aligned.Paper[codec.Learning] }},
	{"oracle", func(p DotPoint) float64 { return p.Aligned.Paper[codec.Oracle] }},
	{"defaults, off the grid", func(p DotPoint) float64 { return p.Offset.Default[codec.Learning] }},
	{"defaults, on the grid", func(p DotPoint) float64 { return p.Aligned.Default[codec.Learning] }},
	{"bound", func(p DotPoint) float64 { return p.Aligned.Bound }},
}

func (r *Report) dotTable() table {
	t := table{labelNames: []string{"H(Z)"}, decimals: 2}
	for _, curve := range dotCurves {
		t.valueNames = append(t.valueNames, curve.name)
	}
	for i, point := range r.Dots.Points {
		line := row{labels: []string{fmt.Sprintf("%.1f", point.Entropy)}}
		for _, curve := range dotCurves {
			line.values = append(line.values, spreadOf(r.Trials(), func(t *Report) float64 { return curve.rate(t.Dots.Points[i]) }))
		}
		t.rows = append(t.rows, line)
	}
	return t
}

// Notes names the points of Figure 8 at which the decoder needed every bit.
func (r *Report) Notes() (notes []string) {
	const everyBit = 8 - rateStep/2
	for _, line := range r.dotTable().rows {
		for i, rates := range line.values {
			if first, _ := slices.BinarySearch(rates, everyBit); first < len(rates) {
				notes = append(notes, fmt.Sprintf("Figure 8, “%s” at H(Z) = %s: in %d of %d trials the decoder did not converge at the rates that it tried below 8.00, and took every bit.",
					dotCurves[i].name, line.labels[0], len(rates)-first, len(rates)))
			}
		}
	}
	return notes
}

func (r *Report) matchTable() table {
	t := table{labelNames: []string{"views", "method"}, valueNames: []string{"off by more than 0.5 (%)", "off by more than 1 (%)"}, decimals: 2}
	for i, trials := range [][]*Report{r.Trials(), r.viewTrials()} {
		for _, method := range methods {
			t.rows = append(t.rows, row{[]string{r.Matches[i].Title, method.title}, []spread{
				spreadOf(trials, func(t *Report) float64 { return t.Matches[i].ByMethod[method.Method].Inexact }),
				spreadOf(trials, func(t *Report) float64 { return t.Matches[i].ByMethod[method.Method].Bad }),
			}})
		}
	}
	return t
}
