package batch

import (
	"strings"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/archive"
	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/raster"
)

// A source is what a stream is made from: an image file, which has been parsed, or another stream, which has not.
type source struct {
	*archive.File
	image *raster.Image
}

// openSource reads the input of a stream that is to be named stem.
func (s *Session) openSource(j *Job, stem string, need func(archive.Header) int64) (source, error) {
	f, err := s.open(j, tree.Image, need)
	if err != nil {
		return source{}, refuse(j, err)
	}
	if j.Outcome.SourceBytes = int64(len(f.Data)); f.Info != nil {
		return source{File: f}, refuse(j, f.Check())
	}
	m, notes, err := imagefile.Decode(f.Data)
	if err != nil {
		return source{}, refuse(j, err)
	}
	if j.Outcome.Note(notes...); f.Stat != nil {
		imagefile.RememberExtension(m, strings.TrimPrefix(j.Name, stem))
	}
	return source{f, m}, nil
}

// isIn reports whether a stream holds the source.
func (src source) isIn(info *codec.Info) bool {
	switch {
	case src.image == nil:
		return info.SameImage(src.Info)
	case info.Version == codec.Version:
		return info.Holds(src.image)
	}
	return restores(info, src.image, src.Data)
}

// restores reports, without decoding, whether a stream gives back a file, whose image is m.
func restores(info *codec.Info, m *raster.Image, file []byte) bool {
	stored := withMetadata(m, info)
	return info.Holds(stored) && (m.Format == stored.Format && imagefile.SameMetadata(m.Metadata, stored.Metadata) || imagefile.Reproduces(file, stored) == nil)
}

// hasSamples reports whether a stream holds an image, whatever else their files held.
func hasSamples(info *codec.Info, m *raster.Image) bool { return info.Holds(withMetadata(m, info)) }

func withMetadata(m *raster.Image, info *codec.Info) *raster.Image {
	stored, outline := *m, info.Outline()
	stored.Format, stored.Metadata = outline.Format, outline.Metadata
	return &stored
}

// outline is the image, which may lack Pix.
func (src source) outline() *raster.Image {
	if src.image == nil {
		return src.Info.Outline()
	}
	return src.image
}
