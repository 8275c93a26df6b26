package batch

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/archive"
	"github.com/parallax/parallax/internal/app/batch/report"
	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/raster"
	"github.com/parallax/parallax/stereo"
)

// A decoder gets an image from a stream or over the link.
type decoder func(disparity bool) (*codec.Result, error)

// A delivery is an image that can be had.
type delivery struct {
	info   *codec.Info
	decode decoder
	// packed is its stream, if that is packed already. Otherwise reference is what decode will use, if anything.
	packed    []byte
	reference string
	// previous is the frame that decode may use.
	previous *codec.Result
	// paired says that decoding it finds a disparity.
	paired bool
}

// A saver makes a file that is still missing.
type saver func(*codec.Result) error

// deliver writes whichever of the image, the kept stream and the disparity map are missing.
func (s *Session) deliver(j *Job, d delivery) error {
	image, err := s.imageSaver(j, d.info)
	if err != nil {
		return err
	}
	keep, err := s.streamSaver(j, &d)
	if err != nil {
		return err
	}
	disparity, err := s.disparitySaver(j, d.paired, image == nil)
	if err != nil {
		return err
	}
	j.Outcome.Status = report.Done
	if image == nil && keep == nil && disparity == nil {
		return nil
	}
	result, err := d.decode(disparity != nil)
	if err != nil {
		return err
	}
	j.Outcome.Bits = result.Bits
	j.Outcome.Note(result.Warnings...)
	for _, save := range []saver{keep, image, disparity} {
		if save != nil && err == nil {
			err = save(result)
		}
	}
	return err
}

// ErrNamesake is the refusal of a file whose output would have the name of another's.
func ErrNamesake(other string) error {
	return fmt.Errorf("%s would get the same output name; rename one of them", other)
}

func (s *Session) imageOutput(j *Job, name string) (*output, error) {
	if base := filepath.Base(name); name != j.Name && slices.Contains(j.Namesakes, base) {
		return nil, ErrNamesake(base)
	}
	o, err := s.output(s.config.Output, name)
	if err == nil {
		j.Outcome.Output, o.replace = report.Text(o.path), o.replace || j.replace
	}
	return o, err
}

// extension returns that of the format which the user chose for an image, or "" for the file that it came from.
func (s *Session) extension(outline *raster.Image) (string, error) {
	out := s.config.Output
	switch named := !s.many && out != tree.Standard && !isDestinationFolder(out); {
	case named && imagefile.FormatOf(out) != raster.Unknown:
		return filepath.Ext(out), nil
	case named && tree.Ext(out) != imagefile.Extension(outline, raster.Unknown):
		return "", UsageError{tree.Named(out, imagefile.ErrExtension)}
	case s.config.Format != raster.Unknown:
		return imagefile.Extension(outline, s.config.Format), nil
	}
	return "", nil
}

// imageSaver returns nil if the image is there already, or not wanted.
func (s *Session) imageSaver(j *Job, info *codec.Info) (saver, error) {
	if s.config.Output == "" {
		return nil, nil
	}
	outline := info.Outline()
	ext, err := s.extension(outline)
	if err != nil {
		return nil, err
	}
	name, format, prepare := archive.RestoredName(j.Name, info), outline.Format, imagefile.Restore
	if ext != "" {
		name, format = tree.Stem(j.Name)+ext, imagefile.FormatOf(ext)
		prepare = func(m *raster.Image) (*imagefile.Output, error) { return imagefile.Prepare(m, ext) }
	}
	o, err := s.imageOutput(j, name)
	if err != nil {
		return nil, err
	}
	if o.exists {
		if done, err := s.holdsImage(o, info, format); done || err != nil {
			return nil, err
		}
	}
	return func(result *codec.Result) error {
		file, err := prepare(result.Image)
		if err != nil {
			return err
		}
		j.Outcome.Note(file.Notes...)
		if o.exists { // it may be right in another layout, which only decoding shows
			if same, _ := holds(o.path, file.Encode); !same {
				if err := o.conflict("does not hold this image with its metadata"); err != nil {
					return err
				}
			}
		}
		return s.save(j, o, report.Written, file.Encode)
	}, nil
}

// holdsImage reports whether a file is all that its format can give of a stream. It fails for one that plainly is another image.
func (s *Session) holdsImage(o *output, info *codec.Info, format raster.Format) (bool, error) {
	var m *raster.Image
	old, err := archive.Open(o.path, tree.Image, func(h archive.Header) error {
		if h.Outline.Bounds() != info.Outline().Bounds() {
			return errDiffers
		}
		return s.config.Memory.Check(reading(h))
	})
	if err == nil {
		m, _, err = imagefile.Decode(old.Data)
	}
	switch {
	case err != nil || m.Format != format && format != raster.Unknown:
		return false, o.conflict("does not hold this image")
	case m.Format == info.Format:
		return restores(info, m, old.Data), nil
	}
	return hasSamples(info, m), nil
}

// streamSaver returns nil if the packed stream has been kept already, or is not wanted.
// The delivery then comes from that stream, which saves pulling it again.
func (s *Session) streamSaver(j *Job, d *delivery) (saver, error) {
	if s.config.Keep == "" {
		return nil, nil
	}
	o, err := s.output(s.config.Keep, tree.Stem(j.Name)+tree.StreamExt)
	if err != nil {
		return nil, err
	}
	if o.replace = o.replace || j.replace; j.Outcome.Output == "" {
		j.Outcome.Output = report.Text(o.path)
	}
	if d.packed != nil {
		if same, _ := holds(o.path, contentOf(d.packed)); same {
			return nil, nil
		}
		return func(result *codec.Result) error {
			o.image = result.Image
			return s.save(j, o, report.Written, contentOf(d.packed))
		}, nil
	}
	r := recipe{holds: d.info.SameImage, kind: codec.Packed, options: s.config.Codec, reference: d.reference}
	r.options.Scheme, r.options.Previous = d.info.Scheme, d.previous
	kept, err := s.reuse(j, o, r)
	if kept != nil {
		d.decode, d.paired = s.decoderOf(j, kept), kept.Info.NeedsReference
	}
	if kept != nil || err != nil {
		return nil, err
	}
	return func(result *codec.Result) error {
		packed, err := s.proved(result, r)
		if err != nil {
			return fmt.Errorf("proving the stream to keep: %w", err)
		}
		o.image, j.Outcome.StreamBytes = result.Image, int64(len(packed))
		return s.save(j, o, report.Written, contentOf(packed))
	}, nil
}

// proved returns a packed stream of a decoded image that the CPU has decoded from its own bytes.
func (s *Session) proved(result *codec.Result, r recipe) ([]byte, error) {
	if result.Packed == nil { // a complete stream with no reference was read whole
		var packed bytes.Buffer
		_, err := codec.Pack(s.ctx, &packed, result.Image, nil, r.options)
		return packed.Bytes(), err
	}
	var picture *raster.Image
	if r.reference != "" {
		frame, err := s.library.Reference(s.ctx, r.reference)
		if err != nil {
			return nil, err
		}
		picture = frame.Image
	}
	_, err := codec.Decode(s.ctx, bytes.NewReader(result.Packed), picture, codec.Options{Previous: r.options.Previous})
	return result.Packed, err
}

func (s *Session) disparitySaver(j *Job, paired, imageDone bool) (saver, error) {
	switch {
	case s.config.Disparity == "" || s.many && !paired:
		return nil, nil
	case !paired:
		return nil, errors.New("it is decoded without a reference, so there is no disparity to save")
	}
	o, err := s.output(s.config.Disparity, tree.Stem(j.Name)+".pfm")
	if err != nil {
		return nil, err
	}
	switch o.replace = o.replace || j.replace; {
	case filepath.Clean(o.path) == filepath.Clean(string(j.Outcome.Output)):
		return nil, Usagef("the image and the disparity map cannot both be %s", o.path)
	case o.exists && imageDone && s.many && !o.replace: // only decoding could check it, which a rerun on a folder must not cost
		return nil, nil
	}
	return func(result *codec.Result) error {
		d := result.Disparity
		shifts := &stereo.Map{Width: d.Width, Height: d.Height, Values: d.Shift}
		if imagefile.FormatOf(o.path) == raster.PNG {
			return s.save(j, o, report.Written, shifts.WritePNG)
		}
		return s.save(j, o, report.Written, shifts.WritePFM)
	}, nil
}
