package batch

import (
	"context"
	"errors"
	"io"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/batch/plan"
	"github.com/parallax/parallax/internal/app/batch/report"
	"github.com/parallax/parallax/internal/app/tree"
)

// Encode writes a complete stream for each image. It never opens a reference.
func Encode(ctx context.Context, c Config) error {
	s, err := startLocal(ctx, c, report.Encode)
	if err != nil {
		return err
	}
	return s.archiveAll(plan.Singly(tree.Walk(s.root, c.outputs()...), c.Shard), s.encode)
}

func (s *Session) encode(j *Job, stem string) error {
	src, err := s.openSource(j, stem, reading)
	if err != nil {
		return err
	}
	if src.image == nil {
		return refusal{report.SideFile, errors.New("it is a stream already; pack is what makes it smaller")}
	}
	o, err := s.output(s.config.Output, stem+tree.StreamExt)
	if err != nil {
		return err
	}
	j.Outcome.Output = report.Text(o.path)
	if old, err := s.reuse(j, o, recipe{holds: src.isIn, kind: codec.Complete, options: s.config.Codec}); old != nil || err != nil {
		j.Outcome.Status = report.Done
		return err
	}
	return s.save(j, o, report.Written, func(w io.Writer) error {
		j.Outcome.StreamBytes = 0
		return codec.Encode(counter{w, &j.Outcome.StreamBytes}, src.image, s.config.Codec)
	})
}

type counter struct {
	io.Writer
	total *int64
}

func (c counter) Write(b []byte) (int, error) {
	*c.total += int64(len(b))
	return c.Writer.Write(b)
}
