package codec_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/raster"
)

func TestPeekInfoAgreesWithReadInfo(t *testing.T) {
	var long bytes.Buffer
	m := raster.New(9, 7, 1, 255)
	m.Metadata = make([]byte, 50_000)
	if _, err := codec.Pack(t.Context(), &long, m, nil, codec.Options{}); err != nil {
		t.Fatal(err)
	}
	streams := [][]byte{long.Bytes()}
	for _, pattern := range []string{"testdata/*.plx", "testdata/*/*.plx"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			data, _ := os.ReadFile(path)
			streams = append(streams, data)
		}
	}
	for i, data := range streams {
		want, err := codec.ReadInfo(bytes.NewReader(data))
		if err != nil {
			continue
		}
		got, err := codec.PeekInfo(bytes.NewReader(data), int64(len(data)))
		if err != nil || got.Memory(codec.Options{}) != want.Memory(codec.Options{}) || !got.SameImage(want) || got.Reference() != want.Reference() ||
			got.Bytes != want.Bytes || got.Locations != want.Locations || !reflect.DeepEqual(got.Outline(), want.Outline()) {
			t.Fatalf("stream %d: got %+v and %v, want %+v", i, got, err, want)
		}
		if _, err := codec.PeekInfo(io.NewSectionReader(bytes.NewReader(data), 0, 12), 12); err == nil {
			t.Errorf("stream %d: a cut header passes", i)
		}
	}
}
