package learn

import (
	"path/filepath"
	"slices"
	"sync"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/archive"
	"github.com/parallax/parallax/internal/app/batch/plan"
	"github.com/parallax/parallax/raster"
)

// A survey reads the headers of a few frames in a row, so that cameras whose frames alternate all show, at several places.
const places, framesAtAPlace = 16, 4

// A kind is what frames must share for one fit to serve them.
type kind struct {
	width, height, channels, maxVal int
	role                            plan.Role
	paired                          bool
}

// A camera is the frames of one kind.
type camera struct {
	examples []example

	once  sync.Once
	model *codec.Model
	err   error
}

// An example names a frame and, in a sequence, the one before it.
type example struct{ name, previous string }

type survey struct {
	frames  int
	cameras map[kind]*camera
}

func (l *Learner) kindOf(name string, m *raster.Image) kind {
	partner, _ := l.Pairing.Partner(name)
	return kind{m.Width, m.Height, m.Channels, m.MaxVal, l.Pairing.Track(name).Role, partner.Path != ""}
}

// survey sorts a sample of frames into cameras, and chooses the examples of each that has more than one frame.
func (l *Learner) survey(names []string) survey {
	s := survey{frames: len(names), cameras: map[kind]*camera{}}
	if len(names) < 2 {
		return s
	}
	found, bytes := map[kind][]int{}, map[kind]int64{}
	next := 0
	for place := range places {
		start := max(next, place*len(names)/places)
		next = min(start+framesAtAPlace, len(names))
		for i := start; i < next; i++ {
			if outline, err := archive.Outline(filepath.Join(l.Root, names[i])); err == nil {
				k := l.kindOf(names[i], outline)
				found[k], bytes[k] = append(found[k], i), 3*archive.RawBytes(outline)
			}
		}
	}
	for k, frames := range found {
		n := min(codec.FitExamples, maxExampleBytes/bytes[k])
		if len(frames) < 2 || n == 0 || l.Check != nil && l.Check(2*n*bytes[k]) != nil {
			continue
		}
		examples := make([]example, len(frames))
		for i, at := range frames {
			examples[i] = example{names[at], l.previous(names, at)}
		}
		if followers := slices.DeleteFunc(slices.Clone(examples), func(e example) bool { return e.previous == "" }); len(followers) > 0 {
			examples = followers
		}
		s.cameras[k] = &camera{examples: spread(examples, int(n))}
	}
	return s
}

// previous returns the frame of the same camera before names[at], in a sequence.
func (l *Learner) previous(names []string, at int) string {
	if !l.Sequence {
		return ""
	}
	track := l.Pairing.Track(names[at])
	for _, name := range slices.Backward(names[max(at-2*framesAtAPlace, 0):at]) {
		if l.Pairing.Track(name) == track {
			return name
		}
	}
	return ""
}

// spread takes up to n examples, evenly spaced.
func spread(all []example, n int) []example {
	chosen := make([]example, min(n, len(all)))
	for i := range chosen {
		chosen[i] = all[(2*i+1)*len(all)/(2*len(chosen))]
	}
	return chosen
}
