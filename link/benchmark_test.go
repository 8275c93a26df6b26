package link

import (
	"context"
	"testing"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/testaid/scene"
)

type recorder struct {
	codec.Source
	rounds [][]codec.Request
}

func (r *recorder) Fetch(ctx context.Context, requests []codec.Request) ([]byte, error) {
	r.rounds = append(r.rounds, requests)
	return r.Source.Fetch(ctx, requests)
}

// BenchmarkCamera is all that a camera computes for a pushed frame of KITTI's size, without HTTP.
func BenchmarkCamera(b *testing.B) {
	pair := scene.Generate(scene.Options{Width: 1242, Height: 375, MaxShift: 30, Noise: 2})
	camera, err := codec.NewCamera(pair.Right, codec.Progressive)
	if err != nil {
		b.Fatal(err)
	}
	asked := &recorder{Source: camera}
	if _, err := codec.Pull(b.Context(), asked, pair.Left, codec.Options{Prompt: true}); err != nil {
		b.Fatal(err)
	}
	s, id := NewSpoolServer(ServerOptions{}), item{name: "0.pgm"}
	b.ReportAllocs()
	for b.Loop() {
		if err := s.Push(b.Context(), id.name, pair.Right); err != nil {
			b.Fatal(err)
		}
		frame, _ := s.store.frame(id)
		for _, requests := range asked.rounds {
			items := []item{{purpose: wantWords, tag: frame.tag, requests: requests}}
			marshalAnswers(items, s.answerAll(b.Context(), items))
		}
		s.store.saved(frame)
	}
}
