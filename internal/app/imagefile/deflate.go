package imagefile

import (
	"bytes"
	"sync"

	"github.com/klauspost/compress/zlib"

	"github.com/parallax/parallax/raster"
)

// deflateRatio is the most that deflate can expand its input.
const deflateRatio = 1032

// A deflater is a pooled compressor. Setting one up costs more than a small image does.
type deflater struct {
	*zlib.Writer
	pool *sync.Pool
}

var deflaters = map[int]*sync.Pool{zlib.HuffmanOnly: {}, zlib.DefaultCompression: {}, zlib.BestCompression: {}}

// takeDeflater returns a compressor that needs a Reset.
func takeDeflater(level int) *deflater {
	z, ok := deflaters[level].Get().(*deflater)
	if !ok {
		z = &deflater{pool: deflaters[level]}
		z.Writer, _ = zlib.NewWriterLevel(nil, level) // only a bad level fails
	}
	return z
}

func (z *deflater) release() {
	z.Reset(nil) // let go of the output
	z.pool.Put(z)
}

// fastLevel suits filtered samples. In a photograph their repeats are accidents,
// so Huffman codes alone are both faster and smaller than a search.
func fastLevel(m *raster.Image) int {
	if isDrawing(m) {
		return zlib.DefaultCompression
	}
	return zlib.HuffmanOnly
}

// isDrawing reports whether most of a sample of short runs repeat the row above.
func isDrawing(m *raster.Image) bool {
	const run, stride = 8, 1021
	row, balance := m.RowBytes(), 0
	for i := row; i+run <= len(m.Pix); i += stride {
		if balance--; bytes.Equal(m.Pix[i:i+run], m.Pix[i-row:][:run]) {
			balance += 2
		}
	}
	return balance > 0
}
