package plan

import (
	"path/filepath"
	"slices"

	"github.com/parallax/parallax/internal/app/tree"
)

// Stem returns what the outputs of an image or a stream in the input folder are called,
// before their extension. That is its stem or, if another image has that too, its whole
// name. It reports false if neither is free, as for a stream beside the image of its name.
func (p *Pairing) Stem(f File, k tree.Kind) (string, bool) {
	root, stem := p.request.Input, tree.Stem(f.Name)
	rival := slices.ContainsFunc(f.Namesakes, func(base string) bool {
		if base == filepath.Base(f.Name) {
			return false
		}
		other, _ := tree.Classify(filepath.Join(root, filepath.Dir(f.Name), base))
		return other == tree.Image || other == tree.Stream && k == tree.Stream && f.Name != stem+tree.StreamExt
	})
	switch {
	case !rival && !tree.IsFolder(filepath.Join(root, stem+tree.StreamExt)):
		return stem, true
	case k == tree.Stream || tree.IsFolder(filepath.Join(root, f.Name+tree.StreamExt)):
		return "", false
	case f.Name == stem:
		return stem, true
	}
	others, err := p.inputs.WithStem(f.Name)
	return f.Name, err == nil && len(others[tree.Image])+len(others[tree.Stream]) == 0
}
