package format1

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/internal/core/stream"
	"github.com/parallax/parallax/internal/core/stream/streamtest"
	"github.com/parallax/parallax/raster"
)

// FuzzDecode holds that no stream panics the decoder, or gives an image that breaks its own header.
func FuzzDecode(f *testing.F) {
	streamtest.SkipMinimising(f)
	for _, name := range []string{"gray1.progressive", "column.progressive", "palette.joint", "gray-alpha8.progressive"} {
		b, err := os.ReadFile(filepath.Join("..", "..", "..", "codec", "testdata", "format1", name+".plx"))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(streamtest.Unsealed(b))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		var s stream.Stream
		if Parse(&s, streamtest.Sealed(body)) != nil || s.Image.Width*s.Image.Height > 1e4 {
			return
		}
		task := stream.Task{Engine: cpu.New(cpu.Options{})}
		if s.UsesReference {
			task.Reference = raster.New(20, 20, 2, 255)
		}
		m := s.Image
		m.Pix = make([]byte, m.Height*m.RowBytes())
		if _, err := new(stream.Decoder).Decode(t.Context(), &s, task, &m); err == nil && m.Validate() != nil {
			t.Fatal(m.Validate())
		}
	})
}
