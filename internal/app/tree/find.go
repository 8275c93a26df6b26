package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/text/unicode/norm"
)

// A Finder looks images and streams up by name, whatever their extensions. It reads
// each folder once, to learn which extensions occur there, and keeps no names.
type Finder struct {
	Root string

	mu         sync.Mutex
	extensions map[string][]string // by folder
}

// Bounds on what a Finder remembers. Extensions of images and streams are always kept.
const maxFolders, maxOtherExtensions = 1024, 32

// ErrAmbiguous means that several files have the name that was asked for.
var ErrAmbiguous = errors.New("could be meant")

func (f *Finder) extensionsIn(dir string) ([]string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if known, ok := f.extensions[dir]; ok {
		return known, nil
	}
	var found []string
	err := eachEntry(filepath.Join(f.Root, dir), func(e fs.DirEntry) {
		ext := Ext(e.Name())
		if !slices.Contains(found, ext) && (len(found) < maxOtherExtensions || KindOfName(ext) != Other) {
			found = append(found, ext)
		}
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return nil, err
	}
	if f.extensions == nil || len(f.extensions) == maxFolders {
		f.extensions = map[string][]string{}
	}
	slices.Sort(found)
	f.extensions[dir] = found
	return found, nil
}

// Forget makes the finder notice new kinds of file.
func (f *Finder) Forget() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.extensions = nil
}

// HasStreams reports whether a folder below the root holds any.
func (f *Finder) HasStreams(dir string) bool {
	extensions, _ := f.extensionsIn(dir)
	return slices.Contains(extensions, StreamExt)
}

// Find returns the image or stream that a name stands for, or "". Both are relative to the
// root. The very name is preferred, and accents may be composed in one and decomposed in the other.
func (f *Finder) Find(name string) (string, error) {
	dir, base := filepath.Split(name)
	for _, dir := range spellings(dir) {
		for _, base := range spellings(base) {
			if found, err := f.find(dir + base); found != "" || err != nil {
				return found, err
			}
		}
	}
	return "", nil
}

func spellings(name string) []string {
	all := []string{name}
	for _, form := range []norm.Form{norm.NFC, norm.NFD} {
		if !form.IsNormalString(name) {
			all = append(all, form.String(name))
		}
	}
	return all
}

func (f *Finder) find(name string) (string, error) {
	for _, exact := range []string{name, name + StreamExt} {
		if k, _ := Classify(filepath.Join(f.Root, exact)); k == Image || k == Stream {
			return exact, nil
		}
	}
	byKind, err := f.WithStem(Stem(name))
	for _, k := range []Kind{Image, Stream, Foreign} {
		if found := byKind[k]; len(found) == 1 {
			return found[0], nil
		} else if len(found) > 1 {
			return "", fmt.Errorf("both %s and %s %w", filepath.Join(f.Root, found[0]), filepath.Join(f.Root, found[1]), ErrAmbiguous)
		}
	}
	return "", err
}

// WithStem returns the files that have exactly this stem.
func (f *Finder) WithStem(stem string) (map[Kind][]string, error) {
	extensions, err := f.extensionsIn(filepath.Dir(stem))
	if err != nil {
		return nil, err
	}
	byKind := map[Kind][]string{}
	for _, ext := range extensions {
		name := stem + ext
		switch k, err := Classify(filepath.Join(f.Root, name)); {
		case errors.Is(err, fs.ErrPermission) && KindOfName(name) != Other:
			return nil, err
		case err == nil && Stem(name) == stem:
			byKind[k] = append(byKind[k], name)
		}
	}
	return byKind, nil
}
