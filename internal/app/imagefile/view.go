package imagefile

import (
	"bytes"
	"image/jpeg"

	"github.com/parallax/parallax/raster"
)

const jpegSignature = "\xff\xd8\xff"

// DecodeView is DecodeSamples that also reads JPEG. It is for matching, where no stream depends on the exact samples.
func DecodeView(data []byte) (*raster.Image, error) {
	if !bytes.HasPrefix(data, []byte(jpegSignature)) {
		return DecodeSamples(data)
	}
	header, err := jpeg.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return nil, damaged("unreadable JPEG: %v", err)
	}
	if err := raster.CheckSize(header.Width, header.Height); err != nil {
		return nil, err
	}
	const blockPixels = 64 // take at least a bit
	if err := checkCapacity(&raster.Image{Width: header.Width, Height: header.Height}, 1, blockPixels*int64(len(data))); err != nil {
		return nil, err
	}
	picture, err := jpeg.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, damaged("unreadable JPEG: %v", err)
	}
	return raster.FromImage(picture)
}
