package codec

import (
	"context"
	"fmt"
	"image"
	"io"
	"sync/atomic"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/format2"
	"github.com/parallax/parallax/internal/core/scheme"
	"github.com/parallax/parallax/internal/core/stream"
	"github.com/parallax/parallax/raster"
)

// Pack writes a packed stream: only the syndrome bits that the decoder needs
// with this reference and Options.Previous. Either may be nil, and one that does
// not help may be dropped: Result.Info says what the stream needs. Nothing is
// written until the CPU has decoded the stream's own bytes and they have passed the hash.
func Pack(ctx context.Context, w io.Writer, img, ref image.Image, o Options) (*Result, error) {
	reference, err := canonical(ref)
	if err != nil {
		return nil, err
	}
	d, result := idleDecoders.Get().(*Decoder), new(Result)
	defer idleDecoders.Put(d)
	if err := d.pack(ctx, result, img, reference, o, true); err != nil {
		return nil, err
	}
	if _, err := w.Write(result.Packed); err != nil {
		return nil, err
	}
	return result, nil
}

func (d *Decoder) pack(ctx context.Context, dst *Result, img image.Image, ref *raster.Image, o Options, prove bool) error {
	s, planes, err := describe(img, o.Scheme)
	if err != nil {
		return err
	}
	l := loop{Decoder: d, stream: s, source: newCamera(s, planes), known: planes, reference: ref, options: o, alwaysProve: prove}
	return l.run(ctx, dst)
}

// Pull runs the feedback loop: it asks the source for syndrome bits until the
// image passes its hash. ref may be nil. Result.Packed holds the bits that were
// needed; Decode it before trusting it with the only copy.
func Pull(ctx context.Context, src Source, ref image.Image, o Options) (*Result, error) {
	reference, err := canonical(ref)
	if err != nil {
		return nil, err
	}
	header := src.Header()
	s, err := parseHeader(header)
	if err != nil {
		return nil, err
	}
	format2.Plan(s)
	d, result := idleDecoders.Get().(*Decoder), new(Result)
	defer idleDecoders.Put(d)
	l := loop{Decoder: d, stream: s, source: src, reference: reference, options: o}
	if err := l.run(ctx, result); err != nil {
		return nil, err
	}
	result.Bits = 8 * (int64(len(header)) + l.fetched.Load())
	if o.Rig != nil && s.Scheme != stream.Joint {
		o.Rig.observe(s, result, reference, o)
	}
	return result, nil
}

// A loop is the feedback loop over one image.
type loop struct {
	*Decoder
	stream *stream.Stream
	source Source
	// known is the image's planes if the camera is here. Asking it for too much
	// then costs nothing, which allows a better search.
	known     []scheme.Plane
	reference *raster.Image
	options   Options
	// A GPU's work is proved even without alwaysProve.
	alwaysProve bool
	fetched     atomic.Int64
}

func (l *loop) run(ctx context.Context, dst *Result) error {
	o, s := l.options, l.stream
	if err := o.check(); err != nil {
		return err
	}
	offered, err := l.offer()
	if err != nil {
		return err
	}
	offered.Search = &stream.Search{
		Thrifty: l.known == nil, Known: l.known, Range: o.Range,
		Fetch: func(t *stream.Tile, requests []scheme.Request) ([]byte, error) {
			answers, err := fetch(ctx, l.source, t.First, requests)
			l.fetched.Add(int64(len(answers)))
			return answers, err
		},
	}
	s.Clear()
	task, err := l.choose(ctx, offered)
	if err != nil {
		return err
	}
	l.record(task)
	dst.start(s, &task, o)
	return l.watch.run(dst, o.engine(), func(e engine.Engine) error {
		s.Clear()
		task.Engine = e
		if err := l.decode(ctx, dst, s, task); err != nil {
			return err
		}
		dst.Packed = format2.Marshal(s)
		s.Size, dst.Bits = len(dst.Packed), 8*int64(len(dst.Packed))
		if dst.Info.describe(s); l.alwaysProve || len(l.watch.gpus) > 0 {
			return l.prove(ctx, dst)
		}
		return nil
	})
}

// offer returns a task with all that the caller gave and the scheme can use, and sets the stream's effort.
func (l *loop) offer() (stream.Task, error) {
	o := l.options
	task := stream.Task{Engine: o.engine(), Reference: l.reference}
	if l.stream.Scheme == stream.Joint {
		return task, nil
	}
	l.stream.Effort = scheme.Effort(o.Effort)
	if o.Model != nil && o.Model.effort != o.Effort {
		return task, fmt.Errorf("the model was fitted for effort %v, not %v", o.Model.effort, o.Effort)
	}
	if o.Previous != nil {
		m, err := raster.FromImage(o.Previous.Image)
		if err != nil {
			return task, fmt.Errorf("previous frame: %w", err)
		}
		task.Previous = m.Canonical()
	}
	return task, nil
}

// record makes the stream name what the task uses.
func (l *loop) record(task stream.Task) {
	s, o := l.stream, l.options
	s.Packed, s.UsesReference, s.UsesPrevious = true, task.Reference != nil, task.Previous != nil
	if s.UsesReference {
		s.Reference, s.ReferenceLocation.Path = stream.Identify(task.Reference), []byte(o.Locations.Reference)
	}
	if s.InheritsWeights = len(task.Weights) > 0 && l.inheritable(task.Weights); s.InheritsWeights {
		s.InheritedDigest = format2.Digest(s.Effort, task.Weights)
	} else {
		s.Weights = task.Weights
	}
	if s.NeedsPrevious() {
		s.PreviousHash, s.PreviousLocation.Path = shortHash(o.Previous.Image.Hash()), []byte(o.Locations.Previous)
	}
}

// inheritable reports whether these weights are in force in the previous frame's stream, so that they cost nothing.
func (l *loop) inheritable(weights []byte) bool {
	previous := l.options.Previous
	return previous != nil && previous.Info != nil && previous.Info.weights == format2.Digest(l.stream.Effort, weights) &&
		string(previous.weights) == string(weights)
}

// prove decodes the packed stream's own bytes on the CPU, as any later decoder will.
func (l *loop) prove(ctx context.Context, dst *Result) error {
	var written stream.Stream
	var task stream.Task
	err := parse(&written, dst.Packed)
	if err == nil {
		task, err = sourcesOf(&written, l.reference, l.options.Previous)
	}
	if err == nil {
		clear(dst.Image.Pix)
		task.Engine = hostOf(l.options.engine())
		_, err = l.tiles.Decode(ctx, &written, task, dst.Image)
	}
	if err != nil {
		return fmt.Errorf("proving the packed stream: %w", err)
	}
	return nil
}
