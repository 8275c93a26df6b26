package plan

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"slices"

	"github.com/parallax/parallax/internal/app/tree"
)

// maxChain bounds references that have references of their own.
const maxChain = 4

// Chain is Partner for packing. It also counts the references that decoding the
// input would take in turn, or should have, and refuses a circle of them.
func (p *Pairing) Chain(name string) (first Partner, length int, err error) {
	first, err = p.Partner(name)
	next, missing := first, err
	for ; next.Name != "" && length <= maxChain; length++ {
		next, missing = p.Partner(next.Name)
	}
	if next.Path != "" || missing != nil {
		length++
	}
	if length > maxChain {
		return Partner{}, length, fmt.Errorf("its reference %s has one of its own, and so on in a circle or over %d deep; a reference must decode alone in the end", first.Name, maxChain)
	}
	return first, length, err
}

// Check stops a pack whose rule, list or folder of references matches nothing, or goes in a circle.
func (p *Pairing) Check(ctx context.Context) error {
	if p.references == nil {
		return nil
	}
	if p.list != nil {
		return p.checkList()
	}
	rules := p.request.Rules
	matched, frames := make([]bool, max(len(rules), 1)), false
	applied := make([]string, len(matched))
	for name := range tree.Files(p.request.Input, p.request.Skip...) {
		if ctx.Err() != nil || !slices.Contains(matched, false) {
			return ctx.Err()
		}
		for i := range matched {
			candidates := []string{name}
			if len(rules) > 0 {
				candidates = rules[i].apply(name)
			}
			if matched[i] || candidates == nil || !tree.IsFrame(filepath.Join(p.request.Input, name)) {
				continue
			}
			if _, _, err := p.Chain(name); err != nil && !errors.Is(err, ErrUnpaired) {
				return tree.Named(filepath.Join(p.request.Input, name), err)
			}
			partner, err := p.find(name, i, candidates...)
			if frames, matched[i] = true, partner.Path != "" || errors.Is(err, tree.ErrAmbiguous); applied[i] == "" && err != nil {
				applied[i] = tree.Named(name, err).Error()
			}
		}
	}
	switch i := slices.Index(matched, false); {
	case i < 0 || len(rules) == 0 && !frames:
		return nil
	case len(rules) == 0:
		return fmt.Errorf("no image in %s has a namesake in %s (%s); for views whose names differ, use --pair or --pairs", p.request.Input, p.references.Root, applied[i])
	case applied[i] == "":
		return fmt.Errorf("--pair %s matches nothing: no image's path below %s holds %q", rules[i], p.request.Input, rules[i].Coded)
	default:
		return fmt.Errorf("--pair %s matches nothing (%s)", rules[i], applied[i])
	}
}

func (p *Pairing) checkList() error {
	var failure error
	matches := false
	for _, row := range p.list.pairs {
		name, err := p.inputs.Find(row.name)
		if name == "" && err == nil {
			err = fmt.Errorf("%s has nothing named %s", p.request.Input, row.name)
		} else if err == nil {
			var length int
			if _, length, err = p.Chain(name); length > maxChain {
				return fmt.Errorf("%s: line %d: %w", p.request.List, row.line, err)
			}
		}
		if matches = matches || err == nil && (row.reference != "" || len(p.list.references) == 1); failure == nil && err != nil {
			failure = fmt.Errorf("%s matches nothing (line %d: %w)", p.request.List, row.line, err)
		}
	}
	if matches {
		return nil
	}
	return failure
}

// Unmatched yields an error for each row of the list that names no input. If exists is nil, the input folder is asked.
func (p *Pairing) Unmatched(exists func(name string) bool) iter.Seq[error] {
	if exists == nil {
		exists = func(name string) bool {
			found, err := p.inputs.Find(name)
			return found != "" || err != nil // its own job reports the error
		}
	}
	return func(yield func(error) bool) {
		if p.list == nil {
			return
		}
		for _, row := range p.list.pairs {
			if !exists(row.name) && !yield(fmt.Errorf("line %d: the input has nothing named %s", row.line, tree.Stem(row.name))) {
				return
			}
		}
	}
}
