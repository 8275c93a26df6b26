// Package tree finds files. It walks folders in an order that is the same on every
// machine, tells images from streams and other files, and looks names up without their extensions.
package tree

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/raster"
)

const (
	// StreamExt ends the name of every stream that Parallax writes to a folder.
	StreamExt = ".plx"
	// CopySuffix marks a file that an archive holds unchanged, although it looks like a stream.
	CopySuffix = ".plx-copy"
)

// A Kind is what a file appears to be.
type Kind int

// The kinds.
const (
	Other Kind = iota
	Image
	Stream
	Foreign // an image of a format that is never packed, such as JPEG
)

// KindOfContent goes by the first imagefile.SniffBytes of a file.
func KindOfContent(prefix []byte) Kind {
	switch _, err := imagefile.Sniff(prefix); {
	case codec.IsStream(prefix):
		return Stream
	case err == nil:
		return Image
	case errors.Is(err, imagefile.ErrNotImage):
		return Other
	}
	return Foreign
}

// KindOfName goes by the extension.
func KindOfName(name string) Kind {
	switch {
	case strings.HasPrefix(filepath.Base(name), "._"): // macOS's attributes of the file of that name
		return Other
	case strings.EqualFold(filepath.Ext(name), StreamExt):
		return Stream
	case imagefile.FormatOf(name) != raster.Unknown:
		return Image
	}
	return Other
}

// Classify goes by content. A file that is only named like an image or a stream
// counts as one, so that it is reported as damaged and not taken for a side file.
func Classify(path string) (Kind, error) {
	f, _, err := Open(path)
	if err != nil {
		return Other, err
	}
	defer f.Close()
	if strings.HasSuffix(path, CopySuffix) {
		return Other, nil
	}
	prefix, err := io.ReadAll(io.LimitReader(f, imagefile.SniffBytes))
	if k := KindOfContent(prefix); k != Other {
		return k, err
	}
	return KindOfName(path), err
}

// IsFrame reports whether a file may be an image or a stream. It opens only one whose name does not say so.
func IsFrame(path string) bool {
	if KindOfName(path) != Other {
		return true
	}
	k, _ := Classify(path)
	return k == Image || k == Stream
}

// Open opens a regular file. Anything else is refused first, since opening a pipe would block.
func Open(path string) (*os.File, fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil, &fs.PathError{Op: "open", Path: path, Err: errors.New("not a regular file")}
	}
	f, err := os.Open(path)
	return f, info, err
}
