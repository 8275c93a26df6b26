package scene

import "github.com/parallax/parallax/raster"

// Misalign returns a view as a careless camera would take it: darker by a
// quarter, and tilted from one row too high at the left to three at the right.
func Misalign(m *raster.Image) *raster.Image {
	out, row := raster.New(m.Width, m.Height, m.Channels, m.MaxVal), m.Width*m.Channels
	for i := range m.Height * row {
		sixteenths := 16*(i/row+1) + 32*(i%row)/row
		at := func(y int) int { return m.Sample(min(y, m.Height-1)*row + i%row) }
		part := sixteenths % 16
		out.SetSample(i, (at(sixteenths/16)*(16-part)+at(sixteenths/16+1)*part)*3/64)
	}
	return out
}
