package bench

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/raster"
)

// ReadPairs stops at the first of these limits.
const mostPairs, mostPairBytes = 64, 1 << 30

// ReadPairs reads two images, or the first pairs of two folders: images whose
// relative paths are the same but for the extension. The right views are coded.
func ReadPairs(left, right string) ([]Pair, error) {
	lefts, err := listImages(left)
	if err != nil {
		return nil, err
	}
	rights, err := listImages(right)
	if err != nil {
		return nil, err
	}
	var pairs []Pair
	bytes := 0
	for _, key := range slices.Sorted(maps.Keys(rights)) {
		if lefts[key] == "" || len(pairs) == mostPairs || bytes >= mostPairBytes {
			continue
		}
		p := Pair{Name: rights[key]}
		if p.Coded, err = imagefile.Read(rights[key]); err != nil {
			return nil, err
		}
		if p.Reference, err = imagefile.Read(lefts[key]); err != nil {
			return nil, err
		}
		pairs, bytes = append(pairs, p), bytes+len(p.Coded.Pix)+len(p.Reference.Pix)
	}
	if len(pairs) == 0 {
		return nil, fmt.Errorf("no image in %s has one of the same name in %s", right, left)
	}
	return pairs, nil
}

// listImages maps relative paths without extensions to files. A file by itself has the empty path.
func listImages(root string) (map[string]string, error) {
	info, err := os.Stat(root)
	if err != nil || !info.IsDir() {
		return map[string]string{"": root}, err
	}
	images := map[string]string{}
	return images, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && imagefile.FormatOf(name) != raster.Unknown {
			images[strings.TrimSuffix(name, path.Ext(name))] = filepath.Join(root, name)
		}
		return err
	})
}
