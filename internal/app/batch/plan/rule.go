package plan

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// A Rule pairs an image whose path holds Coded with the path that has Reference in its place.
type Rule struct{ Coded, Reference string }

// ParseRule reads CODED=REFERENCE.
func ParseRule(text string) (Rule, error) {
	sides := strings.Split(key(text), "=")
	switch {
	case len(sides) == 4: // each side has one of its own, as in cam=1=cam=0
		sides = []string{sides[0] + "=" + sides[1], sides[2] + "=" + sides[3]}
	case len(sides) != 2:
		sides = []string{"", ""}
	}
	if sides[0] == "" || sides[1] == "" || sides[0] == sides[1] {
		return Rule{}, errors.New("use CODED=REFERENCE, two different parts of a path, such as image_03=image_02")
	}
	return Rule{sides[0], sides[1]}, nil
}

func (r Rule) String() string { return r.Coded + "=" + r.Reference }

func (r Rule) inverse() Rule { return Rule{r.Reference, r.Coded} }

// key spells a name alike on every system.
func key(name string) string { return norm.NFC.String(strings.ReplaceAll(name, `\`, "/")) }

// apply returns the names that a rule makes of one: with every match replaced, and then
// with each on its own, from the last. It returns none if the rule does not apply.
func (r Rule) apply(name string) []string {
	if name = norm.NFC.String(filepath.ToSlash(name)); !strings.Contains(name, r.Coded) {
		return nil
	}
	names := []string{strings.ReplaceAll(name, r.Coded, r.Reference)}
	for at := strings.LastIndex(name, r.Coded); at >= 0; at = strings.LastIndex(name[:at], r.Coded) {
		names = append(names, name[:at]+r.Reference+name[at+len(r.Coded):])
	}
	return slices.Compact(names)
}
