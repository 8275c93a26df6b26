package reproduce

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"image"
	"image/png"
	"math"

	"github.com/parallax/parallax/stereo"
)

// Page is the name of the file to open.
const Page = "index.html"

// A File is one output.
type File struct {
	Name string
	Data []byte
}

//go:embed page.html
var pageSource string

// page is what page.html shows.
type page struct {
	*Report
	Rates, DotRates, Errors  [][]string
	EvolutionPlot, DotsPlot  template.URL
	CodedViews, DotPictures  []picture
	DotMatches, SceneMatches []picture
}

type picture struct {
	Source        template.URL
	Caption, Note string
}

// A folder collects files, and the errors met in making them.
type folder struct {
	files []File
	err   error
}

func (f *folder) add(name string, content func() ([]byte, error)) []byte {
	data, err := content()
	f.files, f.err = append(f.files, File{name, data}), errors.Join(f.err, err)
	return data
}

func (f *folder) picture(m image.Image, caption, note string) picture {
	var data bytes.Buffer
	f.err = errors.Join(f.err, png.Encode(&data, m))
	return picture{dataURL("image/png", data.Bytes()), caption, note}
}

func dataURL(mediaType string, data []byte) template.URL {
	return template.URL("data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(data)) //nolint:gosec // the data is encoded
}

// Files returns the tables as CSV, the plots as SVG, and last a Page that needs no other file.
func (r *Report) Files() ([]File, error) {
	var f folder
	rates, dotRates, matches := r.rateTable(), r.dotTable(), r.matchTable()
	p := page{Report: r, Rates: rates.text(), DotRates: dotRates.text(), Errors: matches.text()}
	addTable := func(name string, t table, repeated bool) {
		f.add(name, func() ([]byte, error) { return t.csv(repeated) })
	}
	addTable("table1.csv", rates, true)
	addTable("figure6.csv", r.Evolution.table(), false)
	addTable("figure8.csv", dotRates, true)
	addTable("matching.csv", matches, true)
	p.EvolutionPlot = dataURL("image/svg+xml", f.add("figure6.svg", r.Evolution.plot))
	p.DotsPlot = dataURL("image/svg+xml", f.add("figure8.svg", r.plotDots))

	p.CodedViews = []picture{f.picture(r.Coded, "X", "the coded view")}
	for _, pair := range r.Pairs {
		p.CodedViews = append(p.CodedViews, f.picture(pair.Reference, "Y", pair.Name))
	}
	x, y := r.Dots.Coded, r.Dots.Reference
	p.DotPictures = []picture{
		f.picture(x, "(a) X", ""), f.picture(y, "(b) Y", ""),
		f.picture(logDifference(x, y, 0), "(c) log |X − Y|", "no shift"),
		f.picture(logDifference(x, y, paperShift), "(d) log |X − Y|", fmt.Sprint("shift ", paperShift)),
	}
	p.DotMatches, p.SceneMatches = f.maps(r.Matches[0]), f.maps(r.Matches[1])

	f.add(Page, func() ([]byte, error) {
		var text bytes.Buffer
		err := template.Must(template.New(Page).Parse(pageSource)).Execute(&text, p)
		return text.Bytes(), err
	})
	return f.files, f.err
}

// maps draws the view, the truth and each method's map, all on one scale of colours.
func (f *folder) maps(m Matches) []picture {
	draw := func(disparity *stereo.Map, caption, note string) picture {
		return f.picture(disparity.Colour(float32(m.Range.Min), float32(m.Range.Max)), caption, note)
	}
	pictures := []picture{f.picture(m.View, "View", "")}
	if m.Truth != nil {
		pictures = append(pictures, draw(m.Truth, "Truth", fmt.Sprintf("blue is %d, red is %d", m.Range.Min, m.Range.Max)))
	}
	for _, method := range methods {
		match, note := m.ByMethod[method.Method], ""
		if !math.IsNaN(match.Bad) {
			note = fmt.Sprintf("%.2f%% off by over 0.5, %.2f%% by over 1", match.Inexact, match.Bad)
		}
		pictures = append(pictures, draw(match.Map, method.title, note))
	}
	return pictures
}
