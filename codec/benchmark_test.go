package codec_test

import (
	"bytes"
	"fmt"
	"io"
	"testing"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/internal/testaid/scene"
)

// BenchmarkOneCore counts pixels as bytes, so MB/s is Mpixel/s.
func BenchmarkOneCore(b *testing.B) {
	pair := scene.Generate(scene.Options{Width: 640, Height: 480, Noise: 1})
	for _, s := range schemes {
		o := codec.Options{Scheme: s, Engine: cpu.New(cpu.Options{Threads: 1})}
		stream := pack(b, pair.Right, pair.Left, o)
		run := func(name string, operation func() error) {
			b.Run(s.String()+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(len(pair.Right.Pix)))
				for b.Loop() {
					if err := operation(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		run("encode", func() error { return codec.Encode(io.Discard, pair.Right, o) })
		run("pack", func() error { _, err := codec.Pack(b.Context(), io.Discard, pair.Right, pair.Left, o); return err })
		run("decode", func() error { _, err := codec.Decode(b.Context(), bytes.NewReader(stream), pair.Left, o); return err })
	}
}

// BenchmarkDecoder reuses a Decoder on one frame of KITTI's size.
func BenchmarkDecoder(b *testing.B) {
	pair := scene.Generate(scene.Options{Width: 1226, Height: 370, Noise: 2})
	for _, effort := range efforts {
		stream := pack(b, pair.Right, pair.Left, codec.Options{Effort: effort})
		for threads := 1; threads <= 2; threads++ {
			b.Run(fmt.Sprint(effort, "/", threads, " threads"), func(b *testing.B) {
				var decoder codec.Decoder
				var result codec.Result
				o := codec.Options{Engine: cpu.New(cpu.Options{Threads: threads})}
				b.SetBytes(int64(len(pair.Right.Pix)))
				for b.Loop() {
					if err := decoder.Decode(b.Context(), &result, bytes.NewReader(stream), pair.Left, o); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
