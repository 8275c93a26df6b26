package codec

import (
	"context"

	"github.com/parallax/parallax/internal/core/model"
	"github.com/parallax/parallax/internal/core/progressive/search"
	"github.com/parallax/parallax/internal/core/scheme"
	"github.com/parallax/parallax/internal/core/stream"
)

// choose decides which of the sources that a task was given the packed stream will use, and with which
// weights. What it returns is recorded, so it may change between releases.
func (l *loop) choose(ctx context.Context, task stream.Task) (stream.Task, error) {
	if l.stream.Scheme == stream.Joint {
		return task, nil
	}
	if l.known == nil {
		return l.options.Rig.prepare(l.stream, task, l.options), nil
	}
	task.Search.Coder = func(int) scheme.Reader { return search.Scheme{} }
	frame := frameOf(&l.tiles, l.stream, task)
	chooser := search.Chooser{Effort: l.stream.Effort, Threads: hostOf(task.Engine).Parallelism()}
	if m := l.options.Model; m != nil {
		chooser.Fitted = m.fitted
	}
	if previous := l.options.Previous; previous != nil && l.inheritable(previous.weights) {
		chooser.Inherited = previous.weights
	}
	choice, err := chooser.Choose(ctx, frame)
	if !choice.Sources.Has(model.Reference) {
		task.Reference = nil
	}
	if !choice.Sources.Has(model.Previous) {
		task.Previous = nil
	}
	task.Weights, task.Search.Parameters = choice.Weights, choice.Parameters
	return task, err
}

// frameOf describes an image whose task has its samples. Studying it is the CPU's work.
func frameOf(d *stream.Decoder, s *stream.Stream, task stream.Task) (f search.Frame) {
	task.Engine = hostOf(task.Engine)
	f.Tiles = func(visit func(*scheme.Job) error) error { return d.Visit(s, task, visit) }
	f.Sources = offeredBy(task)
	for _, t := range s.Tiles {
		f.Points += t.Width * t.Height
	}
	return f
}

func offeredBy(task stream.Task) (sources model.Sources) {
	if task.Reference != nil {
		sources = sources.With(model.Reference)
	}
	if task.Previous != nil {
		sources = sources.With(model.Previous)
	}
	return sources
}
