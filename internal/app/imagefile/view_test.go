package imagefile

import (
	"bytes"
	"errors"
	"image"
	"image/jpeg"
	"testing"
)

func TestViewsMayBeJPEG(t *testing.T) {
	picture := image.NewGray(image.Rect(0, 0, 24, 16))
	for i := range picture.Pix {
		picture.Pix[i] = 90
	}
	var file bytes.Buffer
	if err := jpeg.Encode(&file, picture, nil); err != nil {
		t.Fatal(err)
	}
	data := file.Bytes()
	if m, err := DecodeView(data); err != nil || !bytes.Equal(m.Pix, picture.Pix) {
		t.Errorf("a sound file gives other samples, or %v", err)
	}
	inflated := bytes.Replace(data, []byte{0, 16, 0, 24}, []byte{16, 0, 24, 0}, 1)
	for _, bad := range [][]byte{data[:10], data[:len(data)-8], inflated} {
		if _, err := DecodeView(bad); !errors.Is(err, ErrDamaged) {
			t.Errorf("%d damaged bytes give %v", len(bad), err)
		}
	}
}
