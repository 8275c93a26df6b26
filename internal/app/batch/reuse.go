package batch

import (
	"path/filepath"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/archive"
	"github.com/parallax/parallax/internal/app/batch/plan"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/raster"
)

// A recipe describes the stream that is about to be made.
type recipe struct {
	holds     func(*codec.Info) bool
	kind      codec.Kind
	options   codec.Options
	reference string
	// image is nil if it has not been read.
	image *raster.Image
}

// reuse returns the stream at an output's path if it serves for the recipe, and decodes nothing to find that out.
// Otherwise it returns nil, and an error unless the path may be written.
func (s *Session) reuse(j *Job, o *output, r recipe) (*archive.File, error) {
	if !o.exists {
		return nil, nil
	}
	old, err := s.reread(o.path)
	if err != nil {
		return nil, o.conflict("cannot be used: " + tree.Plain(err).Error())
	}
	info := old.Info
	switch {
	case !r.holds(info):
		return nil, o.conflict("holds another image, or other metadata")
	case info.Kind != r.kind || info.Scheme != r.options.Scheme:
		return nil, o.conflict("is a " + info.Kind.String() + " " + info.Scheme.String() + " stream")
	case hasEffort(info) && info.Effort != r.options.Effort:
		return nil, o.conflict("was packed at effort " + info.Effort.String())
	case info.NeedsReference && !s.accepts(info, r.reference):
		return nil, o.conflict("was not packed with this reference")
	case !s.hasPrevious(j, old):
		o.replace, o.useless = true, true
		j.Outcome.Note("a frame that its stream depends on is gone or has changed, so it is packed again")
		return nil, nil
	}
	shortfall := r.shortfall(info)
	// Force also cuts the ties between groups, so that no shard replaces what another has just found in order.
	regrouped := info.NeedsPrevious && info.Locations.Previous != r.options.Locations.Previous
	if o.replace && (shortfall != "" || regrouped) && s.guard.MayReplace(s.ctx, o.path, r.image) == nil {
		return nil, nil
	} else if shortfall != "" {
		j.Outcome.Note("its stream is kept, but " + shortfall + " (--force packs it again)")
	}
	j.Outcome.StreamBytes = info.Bytes
	return old, nil
}

// shortfall says how a sound stream of the right image differs from the recipe, if it does.
func (r recipe) shortfall(info *codec.Info) string {
	switch wanted := r.options.Locations; {
	case info.Version < codec.Version:
		return "has an earlier format"
	case r.reference != "" && !info.NeedsReference:
		return "does not use the reference"
	case info.NeedsReference && wanted.Reference != "" && info.Locations.Reference != wanted.Reference:
		return "does not record where the reference is"
	case wanted.Previous != "" && !info.NeedsPrevious && info.Scheme == codec.Progressive:
		return "does not use the frame before"
	}
	return ""
}

func (s *Session) reread(stream string) (*archive.File, error) {
	f, err := archive.Open(stream, tree.Stream, func(h archive.Header) error { return s.config.Memory.Check(3 * h.Bytes) })
	if err != nil {
		return nil, err
	}
	return f, f.Check()
}

// accepts reports whether a stream was packed against the reference at a path.
func (s *Session) accepts(info *codec.Info, reference string) bool {
	if reference == "" {
		return false
	}
	if other, err := archive.Peek(reference); err == nil && info.PackedAgainst(other) {
		return true
	}
	frame, err := s.library.Reference(s.ctx, reference)
	return err == nil && info.Accepts(frame.Image)
}

// hasPrevious reports whether the earlier frames that a stream depends on are all there.
func (s *Session) hasPrevious(j *Job, f *archive.File) bool {
	for range plan.GroupFrames {
		if !f.Info.NeedsPrevious {
			return true
		}
		paths, _ := archive.Locate(f.Path, f.Info.Locations.Previous)
		if len(paths) == 0 {
			return false
		}
		if p := j.previous; p != nil && filepath.Clean(p.path) == paths[0] {
			return f.Info.Follows(p.info)
		}
		before, err := s.reread(paths[0])
		if err != nil || !f.Info.Follows(before.Info) {
			return false
		}
		f = before
	}
	return false
}
