package stream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/scheme"
	"github.com/parallax/parallax/raster"
)

// A Task is what a stream is decoded with.
type Task struct {
	Engine engine.Engine
	// Reference and Previous are in canonical form, and nil unless the stream uses them.
	Reference, Previous *raster.Image
	// Weights are those in force.
	Weights []byte
	// Shifts, unless it is nil, gets each pixel's disparity.
	Shifts       []float32
	MeasureIdeal bool
	// Search, unless it is nil, makes the decode fill in the stream's rungs and parameters.
	Search *Search
}

// A Search is what only the feedback loop has.
type Search struct {
	// Coder, unless it is nil, gives what searches a tile in place of the stream's own, and Parameters has any that each starts with.
	Coder      func(tile int) scheme.Reader
	Parameters [][]byte
	// Fetch answers requests for the codewords of a tile, which count from its first.
	Fetch   func(t *Tile, requests []scheme.Request) ([]byte, error)
	Thrifty bool
	// Known is the image's whole planes, or nil.
	Known []scheme.Plane
	// Range counts in the image's pixels.
	Range *raster.Range
}

// A Cost is the sum of what the scheme measured.
type Cost struct {
	IdealBits   float64
	EdgeUpdates int64
}

// A Decoder decodes one stream at a time, and keeps its memory for the next.
type Decoder struct {
	stream *Stream
	task   Task
	// ranked has each coded channel's samples by rank, and zeros for the ranks that only damage gives.
	ranked              [4][]uint16
	reference, previous source
	workers             []*worker
	costs               []Cost // by tile
}

// A worker is the memory in which one tile at a time is decoded.
type worker struct {
	job                 scheme.Job
	feed                scheme.Feed
	scratch             scheme.Scratch
	reference, previous window
	out                 [4][]uint16
}

// TilesAtOnce bounds the memory of an image with that many pixels, whatever the number of cores.
func TilesAtOnce(pixels int) int { return min(max(pixels>>24, 2), 8) }

// Decode fills m, which has the layout of the stream's image, and checks it against the hash.
func (d *Decoder) Decode(ctx context.Context, s *Stream, task Task, m *raster.Image) (total Cost, err error) {
	d.start(s, task, min(task.Engine.Parallelism(), TilesAtOnce(m.Width*m.Height), len(s.Tiles)))
	defer d.finish()
	switch err := d.decodeTiles(ctx, m); {
	case errors.Is(err, scheme.ErrUndecodable):
		return total, fmt.Errorf("%w: %w", ErrDamaged, err)
	case err != nil:
		return total, err
	case m.Hash() != s.Hash:
		return total, Damaged("the decoded image does not match its hash")
	}
	for _, c := range d.costs {
		total = Cost{total.IdealBits + c.IdealBits, total.EdgeUpdates + c.EdgeUpdates}
	}
	return total, nil
}

// Visit shows each tile's job, in order, without decoding it. A job lasts until the next.
func (d *Decoder) Visit(s *Stream, task Task, visit func(*scheme.Job) error) error {
	d.start(s, task, 1)
	defer d.finish()
	for i := range s.Tiles {
		if err := visit(d.prepare(d.workers[0], i)); err != nil {
			return err
		}
	}
	return nil
}

func (d *Decoder) start(s *Stream, task Task, workers int) {
	d.stream, d.task, d.costs = s, task, Resized(d.costs, len(s.Tiles))
	for i, c := range s.Channels() {
		d.ranked[i] = Resized(d.ranked[i], 1<<s.Depth(c.Index))
		clear(d.ranked[i][len(s.appendRanked(d.ranked[i][:0], c.Index)):])
	}
	d.reference.pair(&s.Header, task.Reference, &d.ranked)
	d.previous.pair(&s.Header, task.Previous, &d.ranked)
	for d.workers = d.workers[:min(len(d.workers), workers)]; len(d.workers) < workers; {
		d.workers = append(d.workers, new(worker))
	}
}

// finish lets go of the caller's memory.
func (d *Decoder) finish() {
	d.stream, d.task, d.reference.image, d.previous.image = nil, Task{}, nil, nil
	for _, w := range d.workers {
		w.job, w.feed = scheme.Job{}, scheme.Feed{}
	}
}

func (d *Decoder) decodeTiles(ctx context.Context, m *raster.Image) error {
	if len(d.workers) > 1 {
		return d.decodeTilesAtOnce(ctx, m)
	}
	for i := range d.stream.Tiles {
		if err := d.decodeTile(ctx, d.workers[0], i, m); err != nil {
			return err
		}
	}
	return nil
}

func (d *Decoder) decodeTilesAtOnce(ctx context.Context, m *raster.Image) error {
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for _, w := range d.workers {
		group.Go(func() error {
			for n := int(taken.Add(1)); n <= len(d.stream.Tiles); n = int(taken.Add(1)) {
				if err := d.decodeTile(ctx, w, n-1, m); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (d *Decoder) decodeTile(ctx context.Context, w *worker, i int, m *raster.Image) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s, t, job := d.stream, &d.stream.Tiles[i], d.prepare(w, i)
	coder := s.Coder
	if search := d.task.Search; search != nil && search.Coder != nil {
		if coder = search.Coder(i); search.Parameters != nil {
			job.Parameters = search.Parameters[i]
		}
	}
	result, err := coder.Decode(ctx, job)
	if err != nil {
		return err
	}
	s.store(m, t, job.Out, &d.ranked)
	if job.Feed.Live() {
		s.Parameters[i] = bytes.Clone(result.Parameters)
	}
	if job.KeepDisparity && result.Disparity != nil {
		s.storeShifts(d.task.Shifts, t, result.Disparity)
	}
	d.costs[i] = Cost{result.IdealBits, result.EdgeUpdates}
	return nil
}

// prepare makes the worker's job that of tile i.
func (d *Decoder) prepare(w *worker, i int) *scheme.Job {
	s, t := d.stream, &d.stream.Tiles[i]
	for channel := range t.Depths {
		w.out[channel] = evenResized(w.out[channel], t.Width*t.Height)
	}
	w.feed = scheme.Feed{Rungs: s.Rungs[t.First:][:len(t.Codewords)]}
	w.job = scheme.Job{
		Shape: t.Shape, Engine: d.task.Engine, Effort: s.Effort, Weights: d.task.Weights,
		Reference: w.reference.cut(s, t, &d.reference), Previous: w.previous.cut(s, t, &d.previous),
		Feed: &w.feed, Parameters: s.Parameters[i], Out: w.out[:len(t.Depths)], Scratch: &w.scratch,
		KeepDisparity: d.task.Shifts != nil, MeasureIdeal: d.task.MeasureIdeal,
	}
	if search := d.task.Search; search != nil {
		search.attach(&w.job, t, s.Arrangement)
	}
	return &w.job
}

func (s *Search) attach(job *scheme.Job, t *Tile, a Arrangement) {
	if s.Fetch != nil {
		job.Feed.Fetch = func(requests []scheme.Request) ([]byte, error) { return s.Fetch(t, requests) }
	}
	job.Feed.Thrifty, job.Known, job.Range = s.Thrifty, t.Crop(s.Known), s.Range
	if s.Range != nil && a.Mosaic() {
		job.Range = &raster.Range{Min: s.Range.Min >> 1, Max: (s.Range.Max + 1) >> 1}
	}
}
