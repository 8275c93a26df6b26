package archive

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/dustin/go-humanize"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/internal/core/hugepages"
	"github.com/parallax/parallax/raster"
)

// A File is an image file or a stream that has been read, but not decoded.
type File struct {
	Path string
	// Stat is nil for standard input.
	Stat fs.FileInfo
	Data []byte
	// Info is nil for an image file. It comes from the header alone, until Check.
	Info *codec.Info
}

// A Header is what is known of a file before it is read.
type Header struct {
	// Outline has no Pix.
	Outline *raster.Image
	// Info is nil for an image file.
	Info  *codec.Info
	Bytes int64
}

// An Admit is asked before a file is read, and may wait for memory or refuse.
type Admit func(Header) error

// Memory bounds what packing or decoding the file takes, with a reference and a previous frame like it.
func (h Header) Memory(o codec.Options) int64 {
	m := h.Outline
	coding := codec.Memory(m.Width, m.Height, m.Channels, m.MaxVal, o)
	if h.Info != nil {
		coding = max(coding, h.Info.Memory(o))
	}
	return coding + 2*h.Bytes + 2*RawBytes(m)
}

// RawBytes is the size of an image's samples.
func RawBytes(outline *raster.Image) int64 { return int64(outline.Height) * int64(outline.RowBytes()) }

// maxFileBytes is above the largest image as a plain PPM file.
const maxFileBytes = 20 * raster.MaxPixels

var errFileSize = fmt.Errorf("%w: the file has over %s", raster.ErrTooLarge, humanize.Bytes(maxFileBytes))

// Open reads a file of the given kind or, if that is tree.Image, of either. Of anything else it reads only the start.
func Open(path string, wanted tree.Kind, admit Admit) (*File, error) {
	source, stat, err := tree.Open(path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	f := &File{Path: path, Stat: stat}
	if err := f.admit(source, stat.Size(), wanted, admit); err != nil {
		return nil, err
	}
	f.Data = hugepages.Make(int(stat.Size()))
	if _, err := io.ReadFull(source, f.Data); err != nil {
		return nil, fmt.Errorf("it changed while it was read, or %w", tree.Plain(err))
	}
	return f, nil
}

// Drain reads an image or a stream from a pipe, and only the start of anything else. Check may refuse the memory for more.
func Drain(r io.Reader, check func(bytes int64) error) ([]byte, error) {
	var all bytes.Buffer
	for step := int64(imagefile.SniffBytes); ; step = int64(all.Len()) {
		n, err := all.ReadFrom(io.LimitReader(r, step))
		if k := tree.KindOfContent(all.Bytes()); err != nil || n < step || k == tree.Other || k == tree.Foreign || int64(all.Len()) > maxFileBytes {
			return all.Bytes(), err
		}
		if err := check(4 * int64(all.Len())); err != nil {
			return nil, err
		}
	}
}

// Parse is Open for what Drain has read.
func Parse(path string, data []byte, wanted tree.Kind, admit Admit) (*File, error) {
	f := &File{Path: path, Data: data}
	return f, f.admit(bytes.NewReader(data), int64(len(data)), wanted, admit)
}

func (f *File) admit(source io.ReaderAt, size int64, wanted tree.Kind, admit Admit) error {
	h, err := readHeader(f.Path, source, size, wanted)
	switch {
	case err != nil:
		return err
	case size > maxFileBytes:
		return errFileSize
	}
	f.Info = h.Info
	return admit(*h)
}

// Check makes sure that a stream is whole, as decoding would, and fills in its Info.Layers.
func (f *File) Check() error {
	info, err := codec.ReadInfo(bytes.NewReader(f.Data))
	if err == nil {
		f.Info = info
	}
	return err
}

func readHeader(path string, source io.ReaderAt, size int64, wanted tree.Kind) (*Header, error) {
	prefix, err := io.ReadAll(io.NewSectionReader(source, 0, min(size, imagefile.SniffBytes)))
	if err != nil {
		return nil, err
	}
	switch k := tree.KindOfContent(prefix); {
	case k != tree.Stream && k != tree.Other && wanted == tree.Stream:
		return nil, fmt.Errorf("%w: it is an image", codec.ErrNotStream)
	case k == tree.Stream || wanted == tree.Stream || k == tree.Other && tree.KindOfName(path) == tree.Stream:
		info, err := codec.PeekInfo(source, size)
		if err != nil {
			return nil, err
		}
		return &Header{info.Outline(), info, size}, nil
	}
	outline, err := imagefile.Outline(source, size)
	return &Header{Outline: outline, Bytes: size}, err
}

// Outline returns the layout of an image file or a stream, from its header.
func Outline(path string) (*raster.Image, error) {
	h, err := peek(path, func(f *os.File, size int64) (*Header, error) { return readHeader(path, f, size, tree.Image) })
	if err != nil {
		return nil, err
	}
	return h.Outline, nil
}

// Peek describes a stream from its header, without checking the rest.
func Peek(path string) (*codec.Info, error) {
	return peek(path, func(f *os.File, size int64) (*codec.Info, error) { return codec.PeekInfo(f, size) })
}

func peek[T any](path string, read func(*os.File, int64) (*T, error)) (*T, error) {
	f, stat, err := tree.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return read(f, stat.Size())
}

// SameLayout reports whether two images could be frames of one camera.
func SameLayout(a, b *raster.Image) bool {
	return a.Width == b.Width && a.Height == b.Height && a.Channels == b.Channels && a.MaxVal == b.MaxVal
}
