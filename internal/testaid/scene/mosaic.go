package scene

import "github.com/parallax/parallax/raster"

// Mosaic returns what a Bayer sensor sees of a colour image. Phases 0 to 3 are RGGB, GRBG, GBRG and BGGR.
func Mosaic(m *raster.Image, phase int) *raster.Image {
	out := raster.New(m.Width, m.Height, 1, m.MaxVal)
	for i := range m.Width * m.Height {
		out.SetSample(i, m.Sample(i*m.Channels+(i%m.Width+phase)%2+(i/m.Width+phase/2)%2))
	}
	return out
}
