package plan

import (
	"path/filepath"
	"sync"

	"github.com/parallax/parallax/internal/app/tree"
)

// layouts are the ways in which well-known data sets name their two views.
var layouts = []Rule{
	{"image_03", "image_02"}, {"image_01", "image_00"}, {"image_3", "image_2"}, {"image_1", "image_0"}, // KITTI
	{"cam1", "cam0"},                                   // EuRoC, TUM-VI
	{"im1", "im0"}, {"im6", "im2"}, {"view5", "view1"}, // Middlebury, ETH3D
	{"right", "left"}, {"Right", "Left"}, {"RIGHT", "LEFT"}, {"_R.", "_L."}, {"_r.", "_l."},
}

// A Suggester notices familiar stereo layouts among images that are packed alone. It is safe for concurrent use.
type Suggester struct {
	// Root is the input folder.
	Root string

	mu    sync.Mutex
	tries map[Rule]int
}

// See returns the flags that would pair an image, the first time that it finds them, or "".
func (s *Suggester) See(name string) string {
	const maxTries = 256
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tries == nil {
		s.tries = map[Rule]int{}
	}
	root := filepath.Clean(s.Root)
	for _, rule := range layouts {
		if s.tries[rule] >= maxTries {
			continue
		}
		found := func(root, name string) bool {
			s.tries[rule]++
			if !tree.IsFile(filepath.Join(root, name)) {
				return false
			}
			s.tries[rule] = maxTries
			return true
		}
		for _, partner := range rule.apply(name) {
			if found(root, partner) {
				return "--pair " + rule.String()
			}
		}
		for _, other := range rule.apply(root) {
			if found(other, name) {
				return "--ref " + filepath.FromSlash(other)
			}
		}
	}
	return ""
}
