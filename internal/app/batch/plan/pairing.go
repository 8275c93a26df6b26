// Package plan decides what a command does before any of it is done: which reference
// each file has, which files depend on each other, what the outputs are called, which
// files must not be replaced, and what belongs to a shard. It writes nothing.
package plan

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parallax/parallax/internal/app/archive"
	"github.com/parallax/parallax/internal/app/tree"
)

// A Request says where the inputs and their references are. Empty paths were not given.
type Request struct {
	// Input is a folder, or else "".
	Input string
	// Skip lists the output folders, whose files are not inputs.
	Skip []string
	// Reference is a file for all inputs, or a folder. With List or Rules, it defaults to Input.
	Reference string
	// List is a CSV file of pairs.
	List  string
	Rules []Rule
}

// A Pairing finds each input's reference. It is safe for concurrent use.
type Pairing struct {
	request Request
	inputs  *tree.Finder
	// references is nil if there is one reference for all inputs, or none.
	references *tree.Finder
	list       *list
	// within is the place of the references in the input folder, or "".
	within string
}

// A Partner is an input's reference. The zero value is none.
type Partner struct {
	Path string
	// Name is its place in the input folder, if it is an input too.
	Name string
	// Archived says that it lies among streams, and so is likely to stay there.
	Archived bool
	rule     int
}

// ErrUnpaired means that an input should have a reference, but none is found.
var ErrUnpaired = errors.New("it has no reference")

// NewPairing reads the list, if there is one.
func NewPairing(r Request) (_ *Pairing, err error) {
	p, root := &Pairing{request: r, inputs: &tree.Finder{Root: r.Input}}, r.Reference
	if root == "" && (r.List != "" || len(r.Rules) > 0) {
		root = r.Input
	}
	if _, err := os.Stat(root); err != nil && root != "" && root != tree.Standard {
		return nil, fmt.Errorf("reference %w", tree.Plain(err))
	}
	if within, ok := tree.Below(tree.Resolved(root), tree.Resolved(r.Input)); ok {
		p.within = within
	}
	if tree.IsFolder(root) {
		p.references = &tree.Finder{Root: root}
	}
	if r.List != "" {
		p.list, err = readList(r.List, r.Input, root)
	}
	return p, err
}

// Explicit reports whether the user named any reference.
func (p *Pairing) Explicit() bool { return p.references != nil || p.request.Reference != "" }

// Shared reports whether one file is the reference of all inputs.
func (p *Pairing) Shared() bool { return p.references == nil && p.request.Reference != "" }

// Forget makes the pairing notice new kinds of file.
func (p *Pairing) Forget() {
	if p.references != nil {
		p.references.Forget()
	}
}

// Partner returns the reference of a name in the input folder. If the user named none, a stream keeps the one that it records.
func (p *Pairing) Partner(name string) (Partner, error) {
	switch {
	case !p.Explicit():
		return p.recorded(name), nil
	case p.Shared():
		if p.within != "" && p.isInput(p.request.Reference, name) {
			return Partner{}, nil
		}
		k, _ := tree.Classify(p.request.Reference)
		return Partner{Path: p.request.Reference, Name: p.among(p.within), Archived: k == tree.Stream}, nil
	case p.list != nil:
		row, listed := p.list.find(name)
		switch {
		case !listed && p.within != ".":
			return Partner{}, fmt.Errorf("%w: %s does not list it", ErrUnpaired, p.request.List)
		case row.reference == "":
			return Partner{}, nil
		}
		return p.find(name, 0, row.reference)
	case len(p.request.Rules) == 0:
		return p.find(name, 0, name)
	}
	var missing error
	for i, rule := range p.request.Rules {
		if names := rule.apply(name); names != nil {
			partner, err := p.find(name, i, names...)
			if !errors.Is(err, ErrUnpaired) {
				return partner, err
			}
			missing = cmp.Or(missing, err)
		}
	}
	return Partner{}, missing
}

// Candidates returns the names that Partner looks for among a folder of references.
func (p *Pairing) Candidates(name string) (names []string) {
	switch {
	case p.list != nil:
		if row, _ := p.list.find(name); row.reference != "" {
			names = []string{row.reference}
		}
	case len(p.request.Rules) == 0:
		names = []string{name}
	}
	for _, rule := range p.request.Rules {
		names = append(names, rule.apply(name)...)
	}
	for i := range names {
		names[i] = filepath.Clean(filepath.FromSlash(names[i]))
	}
	return slices.DeleteFunc(names, func(name string) bool { return !filepath.IsLocal(name) })
}

func (p *Pairing) isInput(path, name string) bool {
	return p.request.Input != "" && tree.Same(path, filepath.Join(p.request.Input, name))
}

// find returns the first of the candidates that is among the references.
func (p *Pairing) find(name string, rule int, candidates ...string) (Partner, error) {
	for _, candidate := range candidates {
		if candidate = filepath.FromSlash(candidate); !filepath.IsLocal(candidate) {
			continue
		}
		found, err := p.references.Find(filepath.Clean(candidate))
		path := filepath.Join(p.references.Root, found)
		switch {
		case p.within == "." && tree.Stem(candidate) == tree.Stem(name) && !strings.HasPrefix(found, filepath.Clean(candidate)):
			continue // only their extensions tell these views apart, as in 0.left and 0.right
		case errors.Is(err, tree.ErrAmbiguous):
			return Partner{}, fmt.Errorf("%w: %w", ErrUnpaired, err)
		case err != nil:
			return Partner{}, err
		case found == "":
			continue
		case p.within == "." && found == name && p.list != nil: // a row for a namesake, as 0.right is of 0.left
			return Partner{}, nil
		case p.isInput(path, name):
			return Partner{}, fmt.Errorf("%w: %s is the same file", ErrUnpaired, path)
		}
		partner := Partner{Path: path, Archived: p.references.HasStreams(filepath.Dir(found)), rule: rule}
		if p.within != "" {
			partner.Name = p.among(filepath.Join(p.within, found))
		}
		return partner, nil
	}
	return Partner{}, fmt.Errorf("%w: there is no image or stream named %s.*", ErrUnpaired, filepath.Join(p.references.Root, tree.Stem(candidates[0])))
}

// among returns a name in the input folder, unless it lies in an output folder there.
func (p *Pairing) among(name string) string {
	for _, out := range p.request.Skip {
		if name != "" && tree.Inside(filepath.Join(p.request.Input, name), out) && !tree.Inside(p.request.Input, out) {
			return ""
		}
	}
	return name
}

func (p *Pairing) recorded(name string) Partner {
	if p.request.Input == "" || tree.KindOfName(name) != tree.Stream {
		return Partner{}
	}
	partner := Recorded(filepath.Join(p.request.Input, name))
	if within, ok := tree.Below(partner.Path, p.request.Input); ok && partner.Path != "" {
		partner.Name = p.among(within)
	}
	return partner
}

// Recorded returns the reference that a stream records, if that is there.
func Recorded(stream string) Partner {
	if info, err := archive.Peek(stream); err == nil {
		if paths, _ := archive.Locate(stream, info.Locations.Reference); len(paths) > 0 {
			return Partner{Path: paths[0], Archived: true}
		}
	}
	return Partner{}
}

// isReference reports whether a file is the reference of any input.
func (p *Pairing) isReference(path string) bool {
	if p.references == nil {
		return tree.Same(path, p.request.Reference)
	}
	name, ok := tree.Below(tree.Resolved(path), tree.Resolved(p.references.Root))
	if !ok {
		return false
	}
	if p.list != nil {
		return p.list.references[key(tree.Stem(name))]
	}
	var inputs []string
	for _, rule := range p.request.Rules {
		inputs = append(inputs, rule.inverse().apply(name)...)
	}
	if len(p.request.Rules) == 0 {
		inputs = []string{name}
	}
	for _, input := range inputs {
		if p.request.Input == "" { // the inputs are not known, so only a folder of outputs is exempt
			return !slices.ContainsFunc(p.request.Skip, func(out string) bool { return tree.Inside(path, out) && !tree.Inside(p.references.Root, out) })
		}
		if found, err := p.inputs.Find(filepath.FromSlash(input)); err != nil || found != "" && p.among(found) != "" {
			return true
		}
	}
	return false
}
