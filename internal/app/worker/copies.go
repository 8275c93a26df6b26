package worker

import (
	"errors"
	"fmt"
	"image"
	"image/draw"
	"image/jpeg"
	"io"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/archive"
	"github.com/parallax/parallax/internal/app/batch/schedule"
	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/raster"
)

// loadCopy decodes an image file. One that cannot be packed whole, such as a stack, gives its first image and a warning.
func loadCopy(f *archive.File) (*codec.Result, error) {
	m, _, refusal := imagefile.Decode(f.Data)
	if !errors.Is(refusal, imagefile.ErrUnsupported) {
		return &codec.Result{Image: m}, refusal
	}
	m, err := imagefile.DecodeSamples(f.Data)
	return &codec.Result{Image: m, Warnings: []string{fmt.Sprintf("%s: only its first image was read: %v", f.Path, refusal)}}, err
}

// loadForeign decodes a JPEG file, and says why any other foreign image is refused.
func (c *call) loadForeign(slot *schedule.Slot, path string) (*codec.Result, error) {
	f, stat, err := tree.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var magic [2]byte
	if _, err := f.ReadAt(magic[:], 0); err != nil || magic != [2]byte{0xff, 0xd8} {
		_, err := imagefile.Outline(f, stat.Size())
		return nil, err
	}
	config, err := jpeg.DecodeConfig(io.NewSectionReader(f, 0, stat.Size()))
	if err != nil {
		return nil, err
	}
	if err := raster.CheckSize(config.Width, config.Height); err != nil {
		return nil, err
	}
	const pixelBytes = 32 // of a progressive file's coefficients, and the images below
	if err := slot.Reserve(c.ctx, pixelBytes*int64(config.Width)*int64(config.Height)); err != nil {
		return nil, err
	}
	picture, err := jpeg.Decode(f)
	if err != nil {
		return nil, err
	}
	if _, gray := picture.(*image.Gray); !gray {
		rgb := image.NewRGBA(picture.Bounds())
		draw.Draw(rgb, rgb.Rect, picture, picture.Bounds().Min, draw.Src)
		picture = rgb
	}
	m, err := raster.FromImage(picture)
	return &codec.Result{Image: m}, err
}
