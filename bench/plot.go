package bench

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// Plot draws, as one PNG, size against decoding time for each codec's efforts, decoding speed
// against batch size, and frame errors against rate. It returns nil if none of them was measured.
func (r *Report) Plot() ([]byte, error) {
	var panels [][]*plot.Plot
	for _, panel := range []func() (*plot.Plot, error){r.plotEfforts, r.plotBatches, r.plotWaterfalls} {
		if p, err := panel(); err != nil {
			return nil, err
		} else if p != nil {
			panels = append(panels, []*plot.Plot{p})
		}
	}
	if len(panels) == 0 {
		return nil, nil
	}
	const margin = vg.Centimeter / 2
	page := vgimg.New(20*vg.Centimeter, 13*vg.Centimeter*vg.Length(len(panels)))
	for i, row := range plot.Align(panels, draw.Tiles{Rows: len(panels), Cols: 1, PadY: 2 * margin, PadRight: margin, PadTop: margin}, draw.New(page)) {
		panels[i][0].Draw(row[0])
	}
	var png bytes.Buffer
	_, err := vgimg.PngCanvas{Canvas: page}.WriteTo(&png)
	return png.Bytes(), err
}

func newPlot(title, x, y string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, x, y
	p.Add(plotter.NewGrid())
	p.Legend.Padding, p.Legend.XOffs = vg.Points(3), -vg.Points(6)
	return p
}

func addLine(p *plot.Plot, name string, points plotter.XYs, colour, dashes int) error {
	line, marks, err := plotter.NewLinePoints(points)
	if err != nil {
		return err
	}
	line.Color, line.Dashes, line.Width = plotutil.DarkColors[colour], plotutil.Dashes(dashes), vg.Points(1.5)
	marks.Color, marks.Shape = line.Color, []draw.GlyphDrawer{draw.CircleGlyph{}, draw.SquareGlyph{}, draw.TriangleGlyph{}, draw.CrossGlyph{}}[dashes%4]
	p.Add(line, marks)
	p.Legend.Add(name, line, marks)
	return nil
}

func (r *Report) plotEfforts() (*plot.Plot, error) {
	p, drawn := newPlot("Size against decoding time, on one thread", "ns a pixel", "bits a pixel"), false
	for colour, efforts := range [][]Peer{r.Efforts, r.Peers} {
		var labels plotter.XYLabels
		var codec string
		for _, e := range slices.DeleteFunc(slices.Clone(efforts), func(e Peer) bool { return e.Decode.Median <= 0 }) {
			var effort string
			codec, effort, _ = strings.Cut(e.Name, ", ")
			labels.XYs, labels.Labels = append(labels.XYs, plotter.XY{X: 1e3 / e.Decode.Median, Y: e.BitsPerPixel}), append(labels.Labels, effort)
		}
		if len(labels.XYs) == 0 {
			continue
		}
		if err := addLine(p, codec, labels.XYs, colour, 0); err != nil {
			return nil, err
		}
		text, err := plotter.NewLabels(labels)
		if err != nil {
			return nil, err
		}
		text.Offset, drawn = vg.Point{X: 5, Y: 3}, true
		p.Add(text)
	}
	if !drawn {
		return nil, nil
	}
	p.Legend.Top = true
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = p.X.Min/1.5, p.X.Max*1.5, p.Y.Min*0.97, p.Y.Max*1.03
	p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, powers(2)
	return p, nil
}

func (r *Report) plotBatches() (*plot.Plot, error) {
	p, drawn := newPlot("Decoding speed", "images in the batch", "Mpixel/s"), false
	for dashes, rate := range r.Rates {
		for colour, e := range r.Engines {
			var points plotter.XYs
			for _, s := range r.Speeds {
				if s.Scheme == rate.Scheme && s.Effort == rate.Effort && s.Engine == e.Role && s.Operation == "decode" {
					points = append(points, plotter.XY{X: float64(s.Batch), Y: s.MegapixelsPerSecond.Median})
				}
			}
			if len(points) == 0 {
				continue
			}
			if err := addLine(p, coding(rate.Scheme, rate.Effort)+" on "+e.Device, points, colour, dashes); err != nil {
				return nil, err
			}
			drawn = true
		}
	}
	if !drawn {
		return nil, nil
	}
	p.Y.Min /= math.Max(p.Y.Max/p.Y.Min, 10) // the legend goes below the lines
	p.Y.Min, p.Y.Max, p.X.Min, p.X.Max = p.Y.Min*1.5, p.Y.Max*1.5, p.X.Min/1.2, p.X.Max*1.2
	p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, powers(2)
	p.Y.Scale, p.Y.Tick.Marker = plot.LogScale{}, powers(10)
	return p, nil
}

// powers marks an axis at the powers of a base.
func powers(base float64) plot.TickerFunc {
	return func(low, high float64) (ticks []plot.Tick) {
		for n := math.Ceil(math.Log(low) / math.Log(base)); math.Pow(base, n) <= high; n++ {
			v := math.Pow(base, n)
			ticks = append(ticks, plot.Tick{Value: v, Label: strconv.FormatFloat(v, 'f', max(int(-n), 0), 64)})
		}
		return ticks
	}
}
