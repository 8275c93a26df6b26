package batch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/archive"
	"github.com/parallax/parallax/internal/app/batch/learn"
	"github.com/parallax/parallax/internal/app/batch/plan"
	"github.com/parallax/parallax/internal/app/batch/report"
	"github.com/parallax/parallax/internal/app/batch/schedule"
	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/raster"
)

// A packer is the state that Pack adds to a session.
type packer struct {
	session   *Session
	learner   *learn.Learner
	suggester plan.Suggester
}

// A packedFrame is a stream among the outputs that the next frame may depend on.
type packedFrame struct {
	path string
	info *codec.Info
	// frame is nil if the stream was there already, and has not been decoded.
	frame *archive.Frame
}

// Pack writes a packed stream for each image or stream.
func Pack(ctx context.Context, c Config) error {
	s, err := startLocal(ctx, c, report.Pack)
	if err != nil {
		return err
	}
	p := &packer{session: s, suggester: plan.Suggester{Root: s.root}}
	p.learner = &learn.Learner{
		Root: s.root, Skip: c.outputs(), Pairing: s.pairing, Library: s.library, Sequence: c.Sequence, Check: s.config.Memory.Check,
		Fit: func(ctx context.Context, examples []codec.Example, groupFrames int) (*codec.Model, error) {
			return codec.Fit(ctx, examples, groupFrames, c.Codec)
		},
	}
	if s.many && s.pairing.Shared() { // without it, every file would fail
		if _, err := s.library.Reference(ctx, c.Reference); err != nil {
			return err
		}
	}
	if c.Sequence {
		return s.archiveAll(s.pairing.Sequences(c.Shard), p.pack)
	}
	return s.archiveAll(plan.Singly(tree.Walk(s.root, c.outputs()...), c.Shard), p.pack)
}

func (p *packer) pack(j *Job, stem string) error {
	s := p.session
	src, err := s.openSource(j, stem, s.coding)
	if err != nil {
		return err
	}
	partner, err := p.partner(j, src)
	if err != nil {
		return err
	}
	o, err := s.output(s.config.Output, stem+tree.StreamExt)
	if err != nil {
		return err
	}
	j.Outcome.Output = report.Text(o.path)
	r := recipe{holds: src.isIn, kind: codec.Packed, options: s.config.Codec, reference: partner.Path, image: src.image}
	if r.options.Locations.Reference = s.location(j, o, partner); src.Info != nil && !s.config.SchemeChosen {
		r.options.Scheme = src.Info.Scheme
	}
	if j.previous != nil && archive.SameLayout(j.previous.info.Outline(), src.outline()) {
		r.options.Locations.Previous = filepath.Base(j.previous.path)
	}
	old, err := s.reuse(j, o, r)
	if old != nil {
		j.Outcome.Status, j.previous = report.Done, &packedFrame{path: o.path, info: old.Info}
	}
	if old != nil || err != nil {
		return err
	}
	ref, err := p.reference(j, partner.Path)
	if err == nil && ref != nil && partner.Name != "" {
		err = s.checkArchived(o, r.options.Locations.Reference, ref)
	}
	if err != nil {
		return err
	}
	frame, err := p.code(j, src, ref, r.options)
	if err != nil {
		return err
	}
	if s.many && src.Info == nil && len(frame.Packed) > len(src.Data) {
		return refusal{report.WouldGrow, errors.New("its stream would be larger than it")}
	}
	o.image, j.Outcome.StreamBytes = frame.Image, int64(len(frame.Packed))
	if err := s.save(j, o, report.Written, contentOf(frame.Packed)); err != nil {
		return err
	}
	j.previous = &packedFrame{o.path, frame.Info, frame}
	return nil
}

// partner finds a frame's reference. In a folder, one that is missing leaves the frame alone.
func (p *packer) partner(j *Job, src source) (plan.Partner, error) {
	s := p.session
	if !s.pairing.Explicit() && !s.many && src.Info != nil {
		return plan.Recorded(j.Path), nil
	}
	if !s.pairing.Explicit() && s.many && src.Info == nil {
		if flags := p.suggester.See(j.Name); flags != "" {
			s.report.Amend(func(sum *report.Summary) { sum.Suggestions = append(sum.Suggestions, report.Text(flags)) })
		}
	}
	partner, _, err := s.pairing.Chain(j.Name)
	switch {
	case s.many && errors.Is(err, plan.ErrUnpaired):
		j.alone(err)
		return plan.Partner{}, nil
	case tree.Same(partner.Path, j.Path) && s.many:
		j.alone(errors.New("it is the reference itself"))
		return plan.Partner{}, nil
	case tree.Same(partner.Path, j.Path):
		return plan.Partner{}, errors.New("the reference is the input file itself, so the stream would be useless once that is deleted")
	}
	return partner, err
}

func (j *Job) alone(cause error) {
	j.Outcome.Unpaired = true
	j.Outcome.Note("packed alone: " + cause.Error())
}

// location is what a stream records of its reference: a place in the archive, and never the path of a loose image.
func (s *Session) location(j *Job, o *output, partner plan.Partner) string {
	switch {
	case partner.Name != "":
		return archive.Location(j.Name, partner.Name)
	case partner.Archived && o.path != tree.Standard:
		return archive.Location(tree.Resolved(o.path), filepath.Join(tree.Resolved(filepath.Dir(partner.Path)), filepath.Base(partner.Path)))
	}
	return ""
}

// checkArchived refuses a reference among the inputs if the archive has an earlier state of it, which is going to stay.
func (s *Session) checkArchived(o *output, location string, ref *raster.Image) error {
	paths, _ := archive.Locate(o.path, location)
	for _, path := range paths {
		if info, err := archive.Peek(path); err == nil && hasSamples(info, ref) {
			return nil
		} else if frame, err := s.library.Reference(s.ctx, path); err == nil && frame.Image.Hash() == ref.Hash() {
			return nil
		}
	}
	if len(paths) == 0 {
		return nil
	}
	archived := output{path: paths[0], replace: s.config.Force, image: ref, guard: s.guard}
	if err := archived.mayReplace(s.ctx, "holds something else"); err != nil {
		return fmt.Errorf("the archive would lack its reference: %w", err)
	}
	return nil
}

// code packs a source.
func (p *packer) code(j *Job, src source, ref *raster.Image, o codec.Options) (*archive.Frame, error) {
	s := p.session
	m, err := p.image(j, src)
	if err != nil {
		return nil, err
	}
	if ref != nil && bytes.Equal(ref.Pix, m.Pix) {
		j.Outcome.Note("the reference has the very same samples, so the stream holds almost nothing; keep the reference")
	}
	if s.many && o.Scheme == codec.Progressive {
		if o.Model, err = p.learner.Model(s.ctx, j.Name, src.outline()); err != nil {
			return nil, err
		}
	}
	var before *archive.Frame
	if o.Locations.Previous != "" {
		if before = p.previous(j.previous); before != nil {
			o.Previous = before.Result
		}
	}
	result, err := codec.Pack(s.ctx, io.Discard, m, ref, o)
	if errors.Is(err, codec.ErrLimit) {
		return nil, refusal{report.Unsupported, err}
	} else if err != nil {
		return nil, err
	}
	frame := &archive.Frame{Result: result}
	if j.Outcome.Note(result.Warnings...); result.Info.NeedsPrevious {
		frame.Depth = before.Depth + 1
	}
	return frame, nil
}

// image returns the samples and metadata of a source.
func (p *packer) image(j *Job, src source) (*raster.Image, error) {
	if src.image != nil {
		// The writer's opinion costs little, except for a PNG, whose chunks leave no room for doubt.
		if src.image.Format != raster.PNG {
			if err := imagefile.Reproduces(src.Data, src.image); err != nil {
				return nil, refusal{report.Unsupported, fmt.Errorf("it would not come back whole: %w", err)}
			}
		}
		return src.image, nil
	}
	frame, err := p.session.library.Decode(p.session.ctx, src.File, archive.Use{Shared: p.session.many})
	switch {
	case err == nil:
		j.Outcome.Note(frame.Warnings...)
		return frame.Image, nil
	case p.session.isTransient(err):
		return nil, err
	}
	return nil, refusal{report.Undecodable, err}
}

// isTransient reports whether an error is the machine's, and not due to what files hold or lack.
func (s *Session) isTransient(err error) bool {
	_, system := errors.AsType[*fs.PathError](err)
	return system || s.ctx.Err() != nil || stopsAll(err) || errors.Is(err, schedule.ErrMemory)
}

// reference returns nil for none. In a folder, a reference that is no image leaves the frame alone.
func (p *packer) reference(j *Job, path string) (*raster.Image, error) {
	if path == "" {
		return nil, nil
	}
	frame, err := p.session.library.Reference(p.session.ctx, path)
	switch {
	case err == nil:
		j.Outcome.Note(frame.Warnings...)
		return frame.Image, nil
	case !p.session.many || p.session.isTransient(err):
		return nil, err
	}
	j.alone(err)
	return nil, nil
}

// previous returns the frame before, unless it cannot be had or ends a group.
// Frames inserted since it was packed can put it deeper than its place in this run.
func (p *packer) previous(before *packedFrame) *archive.Frame {
	frame := before.frame
	if frame == nil {
		frame, _ = p.session.library.Load(p.session.ctx, before.path) // the next frame does without
	}
	if frame == nil || frame.Depth+1 >= plan.GroupFrames {
		return nil
	}
	return frame
}
