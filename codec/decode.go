package codec

import (
	"context"
	"errors"
	"image"
	"io"
	"sync"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/stream"
	"github.com/parallax/parallax/raster"
)

// Decode recovers the image from a stream of either kind. ref may be nil if the
// stream needs none, and so may Options.Previous.
//
// Given a complete stream and a reference, it runs the feedback loop, and the
// Result tells how few bits were needed. With no reference it uses them all, which is quicker.
func Decode(ctx context.Context, r io.Reader, ref image.Image, o Options) (*Result, error) {
	d, result := idleDecoders.Get().(*Decoder), new(Result)
	defer idleDecoders.Put(d)
	if err := d.Decode(ctx, result, r, ref, o); err != nil {
		return nil, err
	}
	return result, nil
}

var errOverlap = errors.New("the decoded image would overwrite its reference or its previous frame")

var idleDecoders = sync.Pool{New: func() any { return new(Decoder) }}

// A Decoder decodes one stream at a time, and keeps its memory for the next.
// The zero value is ready to use. It must not be copied.
type Decoder struct {
	input input
	tiles stream.Decoder
	watch watch
}

// Decode is like the function, but writes into a Result that the caller owns. It
// overwrites that Result's Image, Info and Disparity, and makes only those that are
// nil. So to decode into your own memory, set dst.Image.Pix to a slice with room.
//
// dst may not share memory with ref or Options.Previous: in a sequence, use two
// Results in turn. After an error, its contents mean nothing.
func (d *Decoder) Decode(ctx context.Context, dst *Result, r io.Reader, ref image.Image, o Options) error {
	if err := d.input.read(r); err != nil {
		return err
	}
	s := &d.input.Stream
	size := s.Image.Height * s.Image.RowBytes()
	if dst.overlaps(ref, size) || o.Previous != nil && (dst == o.Previous || dst.overlaps(o.Previous.Image, size)) {
		return errOverlap
	}
	if o.Previous != nil && o.Previous.Image == nil { // the other of two Results, before its first use
		o.Previous = nil
	}
	reference, err := canonical(ref)
	if err != nil {
		return err
	}
	task, err := sourcesOf(s, reference, o.Previous)
	if err != nil {
		return err
	}
	if err := o.check(); err != nil {
		return err
	}
	if s.Version == 1 && s.Scheme == stream.Progressive {
		o.Engine = hostOf(o.engine())
	}
	dst.start(s, &task, o)
	err = d.watch.run(dst, o.engine(), func(e engine.Engine) error {
		task.Engine = e
		return d.decode(ctx, dst, s, task)
	})
	if err != nil || s.Packed || reference == nil {
		return err
	}
	return d.packAgain(ctx, dst, s, reference, o)
}

// decode fills the Result's image, and what the decode measured.
func (d *Decoder) decode(ctx context.Context, dst *Result, s *stream.Stream, task stream.Task) error {
	cost, err := d.tiles.Decode(ctx, s, task, dst.Image)
	dst.IdealBits, dst.EdgeUpdates = cost.IdealBits, cost.EdgeUpdates
	return err
}

// packAgain runs the feedback loop on the image of a complete stream. The decoder
// chooses each codeword's family and the stream holds only one, so it cannot serve as it is.
func (d *Decoder) packAgain(ctx context.Context, dst *Result, complete *stream.Stream, ref *raster.Image, o Options) error {
	img, warnings := dst.Image, dst.Warnings
	o.Scheme, dst.Image = Scheme(complete.Scheme), nil
	err := d.pack(ctx, dst, img, ref, o, false)
	dst.Info.describe(complete)
	dst.Image, dst.Warnings = img, append(warnings, dst.Warnings...)
	return err
}
