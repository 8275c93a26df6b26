package codec

import (
	"image"
	"unsafe"

	"github.com/parallax/parallax/internal/core/stream"
	"github.com/parallax/parallax/raster"
)

// A Result is a decoded image and what it cost.
type Result struct {
	// Image has passed the stream's hash.
	Image *raster.Image
	// Info describes the stream that was read or, from Pack and Pull, the packed one.
	Info *Info
	// Packed is the packed stream, if the feedback loop ran.
	Packed []byte
	// Bits is the number of bits that the decoder used.
	Bits int64
	// IdealBits is the number that perfect codes would have needed under the decoder's model.
	IdealBits float64
	// EdgeUpdates counts the work of belief propagation.
	EdgeUpdates int64
	// Disparity is what the decoder learned.
	Disparity *Disparity
	// Warnings names each GPU that miscomputed. The CPU did its work again, so the Result is sound.
	Warnings []string

	// weights are those in force, which the next frame may inherit.
	weights []byte
}

// A Disparity holds the shift of each pixel of the coded view, row by row from the top.
type Disparity struct {
	Width, Height int
	Shift         []float32
}

// start readies the Result for a stream, in the memory that it has, and points the task at it.
func (r *Result) start(s *stream.Stream, task *stream.Task, o Options) {
	*r = Result{
		Image: orNew(r.Image), Info: orNew(r.Info), Disparity: r.Disparity,
		Bits: 8 * int64(s.Size), weights: append(r.weights[:0], task.Weights...),
	}
	r.Info.describe(s)
	pix := r.Image.Pix
	copyOutline(r.Image, &s.Image)
	r.Image.Pix = stream.Resized(pix, r.Image.Height*r.Image.RowBytes())
	if task.MeasureIdeal = o.MeasureIdeal; !o.KeepDisparity {
		r.Disparity = nil
		return
	}
	r.Disparity = orNew(r.Disparity)
	task.Shifts = stream.Resized(r.Disparity.Shift, s.Image.Width*s.Image.Height)
	clear(task.Shifts)
	*r.Disparity = Disparity{s.Image.Width, s.Image.Height, task.Shifts}
}

func orNew[T any](p *T) *T {
	if p == nil {
		return new(T)
	}
	return p
}

// copyOutline copies all but the samples, into memory of dst's own.
func copyOutline(dst, src *raster.Image) {
	palette, metadata := append(dst.Palette[:0], src.Palette...), append(dst.Metadata[:0], src.Metadata...)
	*dst = *src
	dst.Palette, dst.Metadata = nilIfEmpty(palette), nilIfEmpty(metadata)
}

func nilIfEmpty[T any](s []T) []T {
	if len(s) == 0 {
		return nil
	}
	return s
}

// overlaps reports whether decoding size bytes of samples into the Result could overwrite an image.
func (r *Result) overlaps(img image.Image, size int) bool {
	var pix []byte
	switch m := img.(type) {
	case *raster.Image:
		if m != nil {
			pix = m.Pix
		}
	case *image.Gray:
		pix = m.Pix
	}
	if r.Image == nil || cap(r.Image.Pix) == 0 || len(pix) == 0 {
		return false
	}
	own, other := uintptr(unsafe.Pointer(unsafe.SliceData(r.Image.Pix))), uintptr(unsafe.Pointer(&pix[0]))
	return own < other+uintptr(len(pix)) && other < own+uintptr(min(size, cap(r.Image.Pix)))
}
