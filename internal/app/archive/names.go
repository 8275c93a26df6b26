// Package archive reads folders of streams. It knows what the files of an archive are
// called, and its Library decodes a stream with all that it depends on, each once.
package archive

import (
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/raster"
)

// RestoredName is the name of the file that a stream was made from.
func RestoredName(stream string, info *codec.Info) string {
	return tree.Stem(stream) + imagefile.Extension(info.Outline(), raster.Unknown)
}

// CopyName is what an archive calls a file that it holds unchanged. One that would pass for a stream is marked.
func CopyName(name string, k tree.Kind) string {
	if k == tree.Stream || tree.KindOfName(name) == tree.Stream || strings.HasSuffix(name, tree.CopySuffix) {
		return name + tree.CopySuffix
	}
	return name
}

// OriginalName is the inverse of CopyName.
func OriginalName(name string) string {
	if filepath.Base(name) == tree.CopySuffix {
		return name
	}
	return strings.TrimSuffix(name, tree.CopySuffix)
}

// StreamNames lists what the stream of an original may be called. It keeps the extension where another image has its stem.
func StreamNames(original string) []string {
	if filepath.Ext(original) == tree.StreamExt {
		return []string{original, original + tree.StreamExt}
	}
	return slices.Compact([]string{original + tree.StreamExt, tree.Stem(original) + tree.StreamExt})
}

// Location is how a stream records the way to a file. Both paths are absolute, or relative to one folder.
func Location(stream, target string) string {
	way, err := filepath.Rel(filepath.Dir(stream), target)
	if err != nil { // on another drive
		return ""
	}
	return filepath.ToSlash(way)
}

// Target is the inverse of Location.
func Target(stream, location string) string {
	location = codec.Locations{Reference: location}.Expand(filepath.Base(stream)).Reference
	return filepath.Join(filepath.Dir(stream), filepath.FromSlash(location))
}

// A LostError means that nothing is at a recorded location.
type LostError struct{ Path string }

func (e LostError) Error() string {
	if tree.KindOfName(e.Path) == tree.Stream {
		return e.Path + " is lost"
	}
	return fmt.Sprintf("%s is lost: neither it nor its stream is there", e.Path)
}

// Is makes it match fs.ErrNotExist.
func (LostError) Is(target error) bool { return target == fs.ErrNotExist }

// Locate returns the files that a stream's recorded location may mean, the likeliest
// first. A location names an original, which the archive holds as a stream or as a copy.
//
// Locations are untrusted: they lead only to regular files, and only the stream's hashes say whether one is right.
func Locate(stream, location string) (paths []string, err error) {
	way := filepath.FromSlash(location)
	switch {
	case location == "" || stream == tree.Standard:
		return nil, nil
	case path.IsAbs(location) || filepath.VolumeName(way) != "" || way[0] == filepath.Separator || strings.ContainsRune(way, 0):
		return nil, fmt.Errorf("the location that it records, %s, is not a relative path", location)
	}
	from := func(stream string) []string {
		original := Target(stream, location)
		if original == tree.Standard {
			original = "." + string(filepath.Separator) + original
		}
		names := StreamNames(original)
		if !slices.Contains(names, original) {
			names = append(names, original)
		}
		names = append(names, original+tree.CopySuffix)
		return slices.DeleteFunc(names, func(name string) bool { return !tree.IsFile(name) })
	}
	if paths = from(stream); len(paths) == 0 {
		paths = from(tree.Resolved(stream)) // it may have been reached through a link
	}
	if len(paths) == 0 {
		return nil, LostError{Target(stream, location)}
	}
	return paths, nil
}
