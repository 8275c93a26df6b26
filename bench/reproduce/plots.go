package reproduce

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

// inks stay distinct for colour-blind readers (Okabe and Ito).
var inks = []color.RGBA{
	{213, 94, 0, 255}, {230, 159, 0, 255}, {0, 114, 178, 255}, {86, 180, 233, 255}, {204, 121, 167, 255}, {0, 158, 115, 255}, {0, 0, 0, 255},
}

// A chart is a plot of named curves.
type chart struct {
	*plot.Plot
	curves int
}

func newChart(x, y string) *chart {
	p := plot.New()
	p.X.Label.Text, p.Y.Label.Text, p.Legend.Top = x, y, true
	p.Legend.Padding = vg.Points(4)
	for _, style := range []*text.Style{&p.X.Label.TextStyle, &p.Y.Label.TextStyle, &p.X.Tick.Label, &p.Y.Tick.Label, &p.Legend.TextStyle} {
		style.Font.Variant, style.Font.Size = "Sans", vg.Points(10)
	}
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = color.Gray{230}, nil
	p.Add(grid)
	return &chart{Plot: p}
}

func (c *chart) add(name string, points plotter.XYs) error {
	line, marks, err := plotter.NewLinePoints(points)
	if err != nil {
		return err
	}
	ink := inks[c.curves%len(inks)]
	line.Color, line.Width, marks.Color, marks.Shape = ink, vg.Points(1.3), ink, plotutil.Shape(c.curves)
	if c.curves%2 == 1 {
		line.Dashes = plotutil.Dashes(1) // so that a curve on top of another shows both
	}
	c.Add(line, marks)
	c.Legend.Add(name, line, marks)
	c.curves++
	return nil
}

func ticksAt(values ...float64) (ticks plot.ConstantTicks) {
	for _, v := range values {
		ticks = append(ticks, plot.Tick{Value: v, Label: fmt.Sprint(v)})
	}
	return ticks
}

// svg draws the chart, with room for its legend at the right.
func (c *chart) svg() ([]byte, error) {
	c.X.Max += (c.X.Max - c.X.Min) * 0.4
	picture, err := c.WriterTo(19*vg.Centimeter, 10*vg.Centimeter, "svg")
	if err != nil {
		return nil, err
	}
	var data bytes.Buffer
	_, err = picture.WriteTo(&data)
	return data.Bytes(), err
}

// plot draws the shifts that were ever likeliest.
func (e Evolution) plot() ([]byte, error) {
	peaks, order := make([]float64, len(e.Probabilities[0])), make([]int, len(e.Probabilities[0]))
	for shift := range peaks {
		order[shift] = shift
		for _, p := range e.Probabilities {
			peaks[shift] = max(peaks[shift], p[shift])
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return int(math.Round(1e6 * (peaks[b] - peaks[a]))) })

	c := newChart("iteration", "probability")
	for _, shift := range order[:min(len(order), 5)] {
		var points plotter.XYs
		for i, p := range e.Probabilities {
			points = append(points, plotter.XY{X: float64(i + 1), Y: p[shift]})
		}
		name := fmt.Sprint("shift ", e.Least+shift)
		if e.Least+shift == e.OracleShift {
			name += " (oracle's)"
		}
		if err := c.add(name, points); err != nil {
			return nil, err
		}
	}
	c.Y.Min, c.Y.Max, c.Y.Tick.Marker = 0, 1, ticksAt(0, 0.25, 0.5, 0.75, 1)
	return c.svg()
}

// plotDots draws the medians of Figure 8's table, with bars from the least to the most.
func (r *Report) plotDots() ([]byte, error) {
	c, t := newChart("entropy of the noise, H(Z) (bits a pixel)", "rate (bits a pixel)"), r.dotTable()
	for column, name := range t.valueNames {
		var curve struct {
			plotter.XYs
			plotter.YErrors
		}
		for i, p := range r.Dots.Points {
			s := t.rows[i].values[column]
			curve.XYs = append(curve.XYs, plotter.XY{X: p.Entropy, Y: s.median()})
			curve.YErrors = append(curve.YErrors, struct{ Low, High float64 }{s.median() - s.least(), s.most() - s.median()})
		}
		bars, err := plotter.NewYErrorBars(curve)
		if err != nil {
			return nil, err
		}
		bars.Color = inks[column%len(inks)]
		c.Add(bars)
		if err := c.add(name, curve.XYs); err != nil {
			return nil, err
		}
	}
	c.Y.Min, c.Y.Max, c.X.Tick.Marker, c.Y.Tick.Marker = 0, 8, ticksAt(dotEntropies...), ticksAt(0, 1, 2, 3, 4, 5, 6, 7, 8)
	return c.svg()
}

// logDifference draws log |coded − reference| with the reference read shift columns further on.
func logDifference(coded, reference *image.Gray, shift int) *image.Gray {
	m := image.NewGray(coded.Rect)
	for i := range m.Pix {
		other := reference.GrayAt(min(i%m.Stride+shift, m.Stride-1), i/m.Stride).Y
		m.Pix[i] = byte(math.Log2(1+math.Abs(float64(coded.Pix[i])-float64(other))) * 255 / 8)
	}
	return m
}
