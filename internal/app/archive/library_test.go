package archive

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/internal/testaid/scene"
	"github.com/parallax/parallax/raster"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// views are nearly equal and noisy, so that no packer would do without the other.
func views() (left, right *raster.Image) {
	o := scene.Options{Width: 48, Height: 32, Noise: 8}
	left, right = scene.Generate(o).Left, scene.Generate(o).Left
	right.Pix[0]++
	return left, right
}

func pack(t *testing.T, path string, m, ref *raster.Image, location string) {
	var packed bytes.Buffer
	_, err := codec.Pack(t.Context(), &packed, m, ref, codec.Options{Effort: codec.Fast, Locations: codec.Locations{Reference: location}})
	must(t, errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, packed.Bytes(), 0o600)))
}

func TestAReferenceIsFoundAsAStreamOrACopyAndDecodedOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	left, right := views()
	pack(t, "left/1.plx", left, nil, "")
	pack(t, "left/2.png.plx", left, nil, "")
	pack(t, "left/3.plx", right, nil, "") // another image of that stem
	must(t, imagefile.Write("left/3.png", left, false))
	for location, want := range map[string]string{"../left/1.png": "1.plx", "../left/": "1.plx", "../left/2.png": "2.png.plx", "../left/3.png": "3.png"} {
		pack(t, "right/1.plx", right, left, location)
		frame, err := new(Library).Load(t.Context(), filepath.FromSlash("right/1.plx"))
		if err != nil || frame.Image.Hash() != right.Hash() || frame.Reference != filepath.Join("left", want) {
			t.Errorf("%s: got %+v and %v", location, frame, err)
		}
	}
	var l Library
	var loads sync.WaitGroup
	frames := make([]*Frame, 8)
	for i := range frames {
		loads.Go(func() { frames[i], _ = l.Reference(t.Context(), "left/1.plx") })
	}
	loads.Wait()
	for _, frame := range frames {
		if frame == nil || frame != frames[0] {
			t.Fatal("a reference was decoded more than once")
		}
	}
}

func TestLocationsAreNotTrusted(t *testing.T) {
	t.Chdir(t.TempDir())
	left, right := views()
	pack(t, "other.plx", left, right, "own.plx")
	must(t, errors.Join(os.Mkdir("folder", 0o700), os.WriteFile("text", []byte("text"), 0o600), imagefile.Write("wrong.pgm", right, false)))
	for location, want := range map[string]string{
		"own.plx": "depends on itself", "other.plx": "depends on itself", "/left.png": "not a relative path", "a\x00": "not a relative path",
		"folder": "is lost", "-": "is lost", "gone.png": "gone.png is lost", "text": "not a PNG", "wrong.pgm": "samples differ",
	} {
		pack(t, "own.plx", right, left, location)
		if _, err := new(Library).Load(t.Context(), "own.plx"); !strings.Contains(fmt.Sprint(err), want) || errors.Is(err, fs.ErrNotExist) != strings.Contains(want, "lost") {
			t.Errorf("%q: got %v, want %q", location, err, want)
		}
	}
}

func TestTheCacheKeepsToItsBound(t *testing.T) {
	var c cache
	for i := range 100 {
		c.add(version{path: fmt.Sprint(i)}, &Frame{bytes: 10}, Bound{Bytes: 55})
	}
	if c.bytes != 50 || c.get(version{path: "95"}) == nil || c.get(version{path: "94"}) != nil {
		t.Errorf("it holds %d bytes, or not the latest", c.bytes)
	}
}

func FuzzCopyNames(f *testing.F) {
	for _, name := range []string{"a.plx", "a.PLX", "a.plx-copy", ".plx-copy", "a.png", "._a.plx"} {
		f.Add(name, false)
	}
	f.Fuzz(func(t *testing.T, name string, stream bool) {
		if name == "" || strings.ContainsAny(name, `/\:`) {
			return
		}
		copied := CopyName(name, map[bool]tree.Kind{true: tree.Stream}[stream])
		if OriginalName(copied) != name || tree.KindOfName(copied) == tree.Stream {
			t.Errorf("%q is copied as %q", name, copied)
		}
	})
}
