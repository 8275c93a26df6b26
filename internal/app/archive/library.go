package archive

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sync/singleflight"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/raster"
)

// A Frame is a decoded stream, or an image file, which has only Image. It may be shared, so it must not be changed.
type Frame struct {
	*codec.Result
	// Reference is the path of the one that was used, if any.
	Reference string
	// Depth counts the earlier frames that decoding it takes.
	Depth int

	bytes int64
}

// A Library decodes streams with what they depend on, and keeps recent dependencies. It is
// safe for concurrent use, and its zero value works. Set its fields before the first call.
type Library struct {
	// Options give the engine, and how a complete stream is decoded against a reference.
	Options codec.Options
	Cache   Bound
	// Given returns the references that the user names for a stream. They are tried before the recorded location.
	Given func(stream *File) ([]string, error)
	// Usable may rule out a file as a dependency. Used is told of each one that served.
	Usable func(path string) error
	Used   func(path string)
	// Check may refuse the memory that a dependency needs.
	Check func(bytes int64) error
	// Read opens what is not a regular file, such as a pipe that the user named. Recorded locations never lead to one.
	Read func(path string) (*File, error)

	cache   cache
	flights singleflight.Group
}

// A Use says what a stream is decoded for.
type Use struct {
	// Shared keeps the frame, because another will need it.
	Shared bool
	// Feedback decodes a complete stream against a given reference, to learn how few bits that takes.
	Feedback bool
	// Disparity fills Result.Disparity.
	Disparity bool
	// Given takes the place of Library.Given.
	Given func(stream *File) ([]string, error)
}

// A DependencyError means that something that a stream needs is lost, unreadable or wrong.
type DependencyError struct {
	Role string // "reference" or "previous frame"
	Err  error  // names the file
}

func (e DependencyError) Error() string { return e.Role + " " + e.Err.Error() }
func (e DependencyError) Unwrap() error { return e.Err }

const reference, previous = "reference", "previous frame"

// blame names the file that a stream needs and, of a longer chain, only the link that broke.
func blame(role, path string, err error) error {
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		if inner, ok := errors.AsType[DependencyError](cause); ok {
			err = inner
		}
	}
	return DependencyError{role, tree.Named(path, err)}
}

// Bounds on following recorded locations, far above what pack makes.
const maxChain, maxReads = 256, 4096

// A trail is the way from the stream that was asked for to one of its dependencies.
type trail struct {
	paths []string
	reads *int
	// given says that the user's references apply, as they do to a stream and the frames before it.
	given bool
	// named returns those references, and may be nil.
	named func(stream *File) ([]string, error)
}

// Decode decodes a stream that the caller has read.
func (l *Library) Decode(ctx context.Context, f *File, use Use) (*Frame, error) {
	t := trail{[]string{f.Path}, new(int), true, l.Given}
	if use.Given != nil {
		t.named = use.Given
	}
	return l.decode(ctx, f, use, t)
}

// Load returns the frame in an image file or a stream.
func (l *Library) Load(ctx context.Context, path string) (*Frame, error) {
	return l.load(ctx, path, trail{reads: new(int), given: true, named: l.Given})
}

// Reference is Load for a file that serves as a reference. Its error is a DependencyError.
func (l *Library) Reference(ctx context.Context, path string) (*Frame, error) {
	return l.dependency(ctx, reference, path, trail{reads: new(int)})
}

func (l *Library) dependency(ctx context.Context, role, path string, t trail) (frame *Frame, err error) {
	if l.Usable != nil {
		err = l.Usable(path)
	}
	if t.given = t.given && role == previous; err == nil {
		frame, err = l.load(ctx, path, t)
	}
	if err != nil {
		return nil, blame(role, path, err)
	}
	return frame, nil
}

func (l *Library) load(ctx context.Context, path string, t trail) (*Frame, error) {
	switch *t.reads++; {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case slices.Contains(t.paths, path):
		return nil, errors.New("it depends on itself")
	case len(t.paths) > maxChain || *t.reads > maxReads:
		return nil, fmt.Errorf("%w: it is behind a chain of over %d streams", codec.ErrLimit, maxChain)
	}
	t.paths = append(slices.Clip(t.paths), path)
	stat, err := os.Stat(path)
	var f *File
	if l.Read != nil && (path == tree.Standard || err == nil && !stat.Mode().IsRegular()) {
		f, err = l.Read(path)
	} else if err == nil {
		if frame := l.cache.get(versionOf(path, stat)); frame != nil {
			return frame, nil
		}
		f, err = Open(path, tree.Image, l.admit)
	}
	if err != nil {
		return nil, err
	}
	if f.Info != nil {
		return l.decode(ctx, f, Use{Shared: true}, t)
	}
	return l.once(f, "", true, func() (*Frame, error) {
		m, err := imagefile.DecodeSamples(f.Data)
		if err != nil {
			return nil, err
		}
		return &Frame{Result: &codec.Result{Image: m}, bytes: int64(max(len(m.Pix), len(f.Data)))}, nil
	})
}

func (l *Library) admit(h Header) error {
	if l.Check == nil {
		return nil
	}
	return l.Check(h.Memory(l.Options))
}

// once makes a frame unless it is cached, or is being made from the same dependencies.
// Those are loaded beforehand, so that a flight never waits for another.
func (l *Library) once(f *File, dependencies string, keep bool, produce func() (*Frame, error)) (*Frame, error) {
	v := f.version()
	made, err, _ := l.flights.Do(fmt.Sprint(v, dependencies), func() (any, error) {
		if frame := l.cache.get(v); frame != nil {
			return frame, nil
		}
		frame, err := produce()
		if err == nil && keep {
			l.cache.add(v, frame, l.Cache)
		}
		return frame, err
	})
	if err != nil {
		return nil, err
	}
	return made.(*Frame), nil
}

// decode tries the references in turn, until one passes the stream's hash.
func (l *Library) decode(ctx context.Context, f *File, use Use, t trail) (*Frame, error) {
	if frame := l.cache.get(f.version()); frame != nil && use.isPlain(f) {
		return frame, nil
	}
	before, err := l.previous(ctx, f, t)
	if err != nil {
		return nil, cmp.Or(f.Check(), err) // damage can look like a wrong dependency
	}
	paths, failure := l.references(f, use, t)
	if len(paths) == 0 && failure == nil {
		return l.decodeWith(ctx, f, use, source{}, before)
	}
	var first error
	for _, path := range paths {
		ref, err := l.dependency(ctx, reference, path, t)
		if err == nil {
			var frame *Frame
			if frame, err = l.decodeWith(ctx, f, use, source{path, ref}, before); !errors.Is(err, codec.ErrWrongReference) {
				return frame, err
			}
			err = fmt.Errorf("%w (%s)", err, path)
		}
		first = cmp.Or(first, err)
	}
	return nil, cmp.Or(f.Check(), first, failure)
}

// isPlain reports whether any decoding of the file gives what is asked for.
func (u Use) isPlain(f *File) bool {
	return !u.Disparity && (!u.Feedback || f.Info.Kind == codec.Packed)
}

// A source is a frame that a stream is decoded with. Its zero value is none.
type source struct {
	path  string
	frame *Frame
}

func (l *Library) decodeWith(ctx context.Context, f *File, use Use, ref, before source) (*Frame, error) {
	produce := func() (*Frame, error) {
		frame, o := &Frame{Reference: ref.path}, l.Options
		var picture *raster.Image
		if o.KeepDisparity = use.Disparity; ref.frame != nil {
			picture = ref.frame.Image
		}
		if before.frame != nil {
			o.Previous, frame.Depth = before.frame.Result, before.frame.Depth+1
		}
		result, err := codec.Decode(ctx, bytes.NewReader(f.Data), picture, o)
		if err != nil {
			return nil, err
		}
		frame.Result, frame.bytes = result, int64(len(result.Image.Pix))
		for _, s := range []source{ref, before} {
			if s.frame == nil {
				continue
			}
			if result.Warnings = append(result.Warnings, s.frame.Warnings...); l.Used != nil {
				l.Used(s.path)
			}
		}
		result.Warnings = slices.Compact(result.Warnings)
		return frame, nil
	}
	if use.isPlain(f) {
		return l.once(f, ref.path, use.Shared, produce)
	}
	frame, err := produce()
	if err == nil && use.Shared {
		l.cache.add(f.version(), frame, l.Cache)
	}
	return frame, err
}

func (l *Library) previous(ctx context.Context, f *File, t trail) (source, error) {
	if !f.Info.NeedsPrevious {
		return source{}, nil
	}
	paths, err := Locate(f.Path, f.Info.Locations.Previous)
	if err != nil {
		return source{}, DependencyError{previous, err}
	}
	var first error
	for _, path := range paths {
		frame, err := l.dependency(ctx, previous, path, t)
		if err == nil && frame.Info != nil && f.Info.Follows(frame.Info) {
			return source{path, frame}, nil
		}
		first = cmp.Or(first, err, blame(previous, path, codec.ErrWrongPrevious))
	}
	return source{}, cmp.Or(first, fmt.Errorf("%w; decode it from its folder", codec.ErrNeedsPrevious))
}

// references lists what may be a stream's reference. The error says why there is nothing else to try.
func (l *Library) references(f *File, use Use, t trail) (paths []string, err error) {
	if !f.Info.NeedsReference && (f.Info.Kind == codec.Packed || !use.Feedback) {
		return nil, nil
	}
	if t.given && t.named != nil {
		paths, err = t.named(f)
	}
	if !f.Info.NeedsReference { // a complete stream does without
		return paths, nil
	}
	recorded, lost := Locate(f.Path, f.Info.Locations.Reference)
	switch {
	case lost != nil:
		err = DependencyError{reference, lost}
	case err == nil && t.given:
		err = fmt.Errorf("%w (%s); name it with --ref or --pairs", codec.ErrNeedsReference, f.Info.Reference())
	case err == nil:
		err = errors.New("it needs a reference itself; decode it first")
	}
	return append(paths, slices.DeleteFunc(recorded, func(path string) bool { return slices.Contains(paths, path) })...), err
}
