package worker

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/archive"
	"github.com/parallax/parallax/internal/app/batch/schedule"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/raster"
)

type packOptions struct {
	Effort, Scheme string
	MaxVal         *int
}

// pack takes an image and perhaps a reference, and answers with the stream.
func (c *call) pack(p packOptions) (err error) {
	o := c.options()
	if o.Effort, err = codec.ParseEffort(p.Effort); err != nil {
		return err
	}
	if o.Scheme, err = codec.ParseScheme(p.Scheme); err != nil {
		return err
	}
	m, err := c.arrays[0].image("the image")
	if err != nil {
		return err
	}
	ref, err := c.reference()
	if err != nil {
		return err
	}
	if p.MaxVal != nil {
		if m = withMaxVal(m, *p.MaxVal); m == nil {
			return fmt.Errorf("maxval is %d, but uint8 takes 1 to 255 and uint16 takes 256 to 65535", *p.MaxVal)
		}
		if ref != nil && ref.SampleBytes() == m.SampleBytes() {
			ref.MaxVal = m.MaxVal
		}
	}
	return c.scheduled(func(slot *schedule.Slot) error {
		if err := slot.Reserve(c.ctx, codec.Memory(m.Width, m.Height, m.Channels, m.MaxVal, o)); err != nil {
			return err
		}
		result, err := codec.Pack(c.ctx, io.Discard, m, ref, o)
		if err == nil {
			send(c, part[nothing]{Warnings: result.Warnings}, bytesArray(result.Packed))
		}
		return err
	})
}

// reference returns the image in the second array, or nil.
func (c *call) reference() (*raster.Image, error) {
	if len(c.arrays) < 2 {
		return nil, nil
	}
	return c.arrays[1].image("the reference")
}

// A decoder keeps its memory, and that of its image, from call to call.
type decoder struct {
	codec.Decoder
	result codec.Result
}

var idleDecoders = sync.Pool{New: func() any { return new(decoder) }}

// decode takes a stream and perhaps a reference, and answers with the image.
func (c *call) decode() error {
	ref, err := c.reference()
	if err != nil {
		return err
	}
	return c.scheduled(func(slot *schedule.Slot) error {
		f, err := archive.Parse("", c.arrays[0].data, tree.Stream, c.admit(slot))
		if err != nil {
			return err
		}
		if !f.Info.NeedsReference {
			ref = nil // or a complete stream would run the feedback loop
		}
		d := idleDecoders.Get().(*decoder)
		defer idleDecoders.Put(d)
		decode := func(ref *raster.Image) error {
			return d.Decode(c.ctx, &d.result, bytes.NewReader(f.Data), ref, c.options())
		}
		if err = decode(ref); errors.Is(err, codec.ErrWrongReference) {
			if narrower := acceptedDepth(f.Info, ref); narrower != nil {
				err = decode(narrower)
			}
		}
		switch {
		case errors.Is(err, codec.ErrNeedsPrevious):
			return fmt.Errorf("%w; read it from its folder with parallax.read", err)
		case err == nil:
			send(c, part[nothing]{Warnings: d.result.Warnings}, imageArray(coloured(d.result.Image)))
		}
		return err
	})
}

// acceptedDepth returns the reference with the maxval that its file had, which an array does not tell, or nil.
func acceptedDepth(info *codec.Info, ref *raster.Image) *raster.Image {
	candidates := []int{info.MaxVal}
	for bits := 1; bits <= 16; bits++ {
		candidates = append(candidates, 1<<bits-1)
	}
	for _, maxVal := range slices.DeleteFunc(candidates, func(v int) bool { return v == ref.MaxVal }) {
		if m := withMaxVal(ref, maxVal); m != nil && info.Accepts(m) {
			return m
		}
	}
	return nil
}

// admit waits for the memory that a file's decoding takes.
func (c *call) admit(slot *schedule.Slot) archive.Admit {
	return func(h archive.Header) error { return slot.Reserve(c.ctx, h.Memory(c.options())) }
}

// describeStream takes a stream.
func (c *call) describeStream() error { return c.describe(&archive.File{Data: c.arrays[0].data}) }

// describeFile takes a stream's path.
func (c *call) describeFile() error {
	path := string(c.arrays[0].data)
	f, err := archive.Open(path, tree.Stream, func(h archive.Header) error { return c.memory.Check(2 * h.Bytes) })
	if err == nil {
		err = c.describe(f)
	}
	if err != nil {
		return tree.Named(path, err)
	}
	return nil
}

func (c *call) describe(f *archive.File) error {
	err := f.Check()
	if err == nil {
		send(c, part[*codec.Info]{Value: f.Info})
	}
	return err
}
