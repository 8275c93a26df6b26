package batch

import (
	"io/fs"
	"time"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/archive"
	"github.com/parallax/parallax/internal/core/progressive/search"
	"github.com/parallax/parallax/internal/core/scheme"
	"github.com/parallax/parallax/link"
	"github.com/parallax/parallax/raster"
)

// A Remote is a frame on a camera, and how to pull it.
type Remote struct {
	*link.Frame
	// Reference is the path of the other view, or "".
	Reference string
	// Options are the command's, with what the base station knows of the camera.
	Options codec.Options
	// Replace lets it overwrite outputs, which this command wrote.
	Replace bool
}

// Receive delivers a frame from a camera. It returns no Result if nothing had to be pulled.
func (s *Session) Receive(j *Job, r Remote) (pulled *codec.Result, err error) {
	h := archive.Header{Outline: r.Info.Outline()}
	j.measure(h.Outline)
	j.source, j.replace = remoteFile{frame: r.Frame}, r.Replace
	if err := s.config.Memory.Check(s.coding(h)); err != nil {
		return nil, err
	}
	// Frames in flight share one Rig, which does the studying that each packed frame does for itself.
	studying := search.Memory(r.Info.Width*r.Info.Height, r.Info.Channels, scheme.Effort(r.Options.Effort))
	if err := j.slot.Reserve(s.ctx, s.coding(h)-studying); err != nil {
		return nil, err
	}
	err = s.deliver(j, delivery{info: r.Info, reference: r.Reference, previous: r.Options.Previous, paired: r.Reference != "", decode: func(disparity bool) (_ *codec.Result, err error) {
		var picture *raster.Image
		if r.Reference != "" {
			frame, err := s.library.Reference(s.ctx, r.Reference)
			if err != nil {
				return nil, err
			}
			picture = frame.Image
		}
		r.Options.KeepDisparity = disparity
		pulled, err = r.Pull(s.ctx, picture, r.Options)
		return pulled, err
	}})
	return pulled, err
}

// A remoteFile gives outputs the permissions and the time of a camera's file. It has none of a FileInfo's other facts.
type remoteFile struct {
	fs.FileInfo
	frame *link.Frame
}

// Mode lets no camera make a file that others can write, that runs, or that its owner cannot read.
func (f remoteFile) Mode() fs.FileMode  { return f.frame.Mode&0o644 | 0o600 }
func (f remoteFile) ModTime() time.Time { return f.frame.Modified }
func (remoteFile) Sys() any             { return nil }
