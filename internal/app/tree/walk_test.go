package tree

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestWalkIsTheSameForAnyPageSize(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"a.png", "a.txt", "a-1.png", "a.b.png", "a/z.png", "skip/x.png", ".hidden", ".parallax-ABCDEFGHIJKLMNOPQRSTUVWXYZ.tmp", ".parallax-notes.tmp", "1.5", "1.10"} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(root, name), nil, 0o600))
	}
	must(t, os.Mkdir(filepath.Join(root, "empty"), 0o700))
	must(t, os.Symlink("a", filepath.Join(root, "link")))
	must(t, os.Symlink(".", filepath.Join(root, "loop")))
	const want = ".[.hidden] .[.parallax-notes.tmp] .[1.5] .[1.10] .[a.png a.txt] .[a-1.png] .[a.b.png] a[z.png] empty[] link[z.png] loop[]!"
	for _, size := range []int{1, 2, 3, pageSize} {
		var got []string
		w := walker{root: root, skip: []string{filepath.Join(root, "skip")}, pageSize: size, yield: func(g Group) bool {
			if got = append(got, fmt.Sprint(g.Dir, g.Names)); g.Err != nil {
				got[len(got)-1] += "!"
			}
			return true
		}}
		if w.folder(".", nil); strings.Join(got, " ") != want {
			t.Errorf("pages of %d: got %s", size, got)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCompareIsATotalOrderThatCounts(t *testing.T) {
	if names := []string{"", "01", "1", "2a", "9", "10", "99999999999999999999999", "a", "a2b3", "a2b10", "a10"}; !slices.IsSortedFunc(names, Compare) {
		t.Errorf("got %q", slices.SortedFunc(slices.Values(names), Compare))
	}
	random := rand.New(rand.NewPCG(1, 2))
	names := make([]string, 400)
	for i := range names {
		for range random.IntN(6) {
			names[i] += string("0019a.-"[random.IntN(7)])
		}
	}
	slices.SortFunc(names, Compare)
	for i, a := range names {
		for _, b := range names[i:] {
			if order := Compare(a, b); order > 0 || order != -Compare(b, a) || (order == 0) != (a == b) {
				t.Fatalf("%q and %q compare as %d", a, b, order)
			}
		}
	}
}

func TestThroughSeesEveryStepOfALink(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"doomed/a", "safe/b"} {
		must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		must(t, os.WriteFile(name, nil, 0o600))
	}
	must(t, os.Link("doomed/a", "safe/hard"))
	for link, target := range map[string]string{"safe/in": "../doomed/a", "doomed/out": "../safe", "safe/via": "../doomed/out/b", "safe/own": "b", "alias": "doomed"} {
		must(t, os.Symlink(target, link))
	}
	for path, want := range map[string]bool{
		"doomed/a": true, "safe/in": true, "doomed/out/b": true, "safe/via": true, "alias/a": true, "alias/out/b": true,
		"safe/b": false, "safe/own": false, "safe/hard": false, "doomed/../safe/b": false,
	} {
		if Through(path, "doomed") != want {
			t.Errorf("%s: want %t", path, want)
		}
	}
}

func TestFind(t *testing.T) {
	f := Finder{Root: t.TempDir()}
	for _, name := range []string{"a.png", "a.txt", "b.png", "b.pgm", "c.png.plx", "caf\u00e9.plx", "d.plx", "d.bmp"} {
		must(t, os.WriteFile(filepath.Join(f.Root, name), nil, 0o600))
	}
	for name, want := range map[string]string{"a.plx": "a.png", "a": "a.png", "b.pgm": "b.pgm", "c.png": "c.png.plx", "d.png": "d.bmp", "e.png": "", "a.png/x": ""} {
		if got, err := f.Find(name); got != want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, want)
		}
	}
	if got, _ := f.Find("cafe\u0301.png"); got == "" {
		t.Error("a decomposed accent finds nothing")
	}
	if _, err := f.Find("b.tif"); err == nil {
		t.Error("two files of one stem are not ambiguous")
	}
}
