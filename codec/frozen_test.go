package codec_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"testing"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/testaid/enginetest"
	"github.com/parallax/parallax/internal/testaid/scene"
)

// The files in testdata stand for what users have stored. If one of a released
// format stops decoding, the code is wrong: they are never made again.

// A frozen stream is an entry of a manifest.
type frozen struct {
	Stream string `json:"stream"`
	// Reference names a stream that needs none, and Previous the entry before.
	Reference string `json:"reference,omitempty"`
	Previous  string `json:"previous,omitempty"`
	// Image describes it, and Samples is the SHA-256 of its Pix.
	Image   string `json:"image,omitempty"`
	Samples string `json:"samples,omitempty"`
	// Error is for one that must be rejected.
	Error string `json:"error,omitempty"`

	folder string
	before *frozen
}

func (f *frozen) read(t *testing.T, name string) *bytes.Reader {
	t.Helper()
	b, err := os.ReadFile(filepath.Join(f.folder, name))
	if err != nil {
		t.Fatal(err)
	}
	return bytes.NewReader(b)
}

func manifest(t *testing.T, version int, name string) (entries []*frozen) {
	t.Helper()
	before := &frozen{folder: filepath.Join("testdata", fmt.Sprint("format", version))}
	if err := json.NewDecoder(before.read(t, name)).Decode(&entries); err != nil || len(entries) == 0 {
		t.Fatal(name, "lists nothing:", err)
	}
	for _, f := range entries {
		f.folder, f.before, before = before.folder, before, f
	}
	return entries
}

func (f *frozen) info(t *testing.T) *codec.Info {
	t.Helper()
	info, err := codec.ReadInfo(f.read(t, f.Stream))
	if err != nil {
		t.Fatal(err)
	}
	return info
}

func (f *frozen) reference(t *testing.T) image.Image {
	t.Helper()
	if f.Reference == "" {
		return nil
	}
	result, err := codec.Decode(t.Context(), f.read(t, f.Reference), nil, codec.Options{})
	if err != nil {
		t.Fatal(f.Reference, err)
	}
	return result.Image
}

func (f *frozen) decode(t *testing.T, ref image.Image, e engine.Engine) *codec.Result {
	t.Helper()
	o := codec.Options{Engine: e}
	if f.Previous != "" {
		o.Previous = f.before.decode(t, f.before.reference(t), nil)
	}
	result, err := codec.Decode(t.Context(), f.read(t, f.Stream), ref, o)
	if err != nil {
		t.Fatal(err)
	}
	if m := result.Image; m.String() != f.Image || fmt.Sprintf("%x", sha256.Sum256(m.Pix)) != f.Samples || len(result.Warnings) > 0 {
		t.Fatalf("it gives other samples, of %v, or the warnings %q", m, result.Warnings)
	}
	return result
}

func TestFrozenStreamsDecode(t *testing.T) {
	for version := 1; version <= codec.Version; version++ {
		for _, f := range manifest(t, version, "decode.json") {
			t.Run(fmt.Sprint(version, "/", f.Stream), func(t *testing.T) {
				info := f.info(t)
				// Without SIMD, and on a software renderer, large networks are slow. Small streams hold those to the same bits.
				large := info.Width*info.Height*info.Channels > 7000 && f.Stream != "sequence1-1.fast.plx" || info.Effort == codec.Best && info.Channels > 1
				if large && version > 1 {
					needSIMD(t)
				}
				ref := f.reference(t)
				// An old format's progressive scheme ignores the engine, and the joint scheme is the same in all.
				if joint := info.Scheme == codec.Joint; joint != (version == 1) || large && version > 1 {
					f.decode(t, ref, nil)
					return
				}
				enginetest.Each(t, func(t *testing.T, e engine.Engine) { f.decode(t, ref, e) })
			})
		}
	}
}

func TestFrozenTilesDecode(t *testing.T) {
	if testing.Short() {
		t.Skip("format 1's tiles are large, and its decoder is plain")
	}
	needSIMD(t)
	t.Parallel()
	references := map[string]image.Image{}
	for _, f := range manifest(t, 1, "decode-large.json") {
		if references[f.Reference] == nil {
			references[f.Reference] = f.reference(t)
		}
		t.Run(f.Stream, func(t *testing.T) { f.decode(t, references[f.Reference], nil) })
	}
}

func TestFrozenStreamsAreRejected(t *testing.T) {
	causes := map[string]error{
		"not a stream": codec.ErrNotStream, "damaged": codec.ErrDamaged, "newer": codec.ErrNewer,
		"limit": codec.ErrLimit, "needs reference": codec.ErrNeedsReference, "wrong reference": codec.ErrWrongReference,
	}
	for version := 1; version <= codec.Version; version++ {
		for _, f := range manifest(t, version, "reject.json") {
			_, err := codec.Decode(t.Context(), f.read(t, f.Stream), f.reference(t), codec.Options{})
			if err == nil || !errors.Is(err, causes[f.Error]) {
				t.Errorf("%s of format %d gives %v, want %s", f.Stream, version, err, f.Error)
			}
		}
	}
}

func TestOldCompleteStreamsPackIntoTheNewestFormat(t *testing.T) {
	tried := 0
	for _, f := range manifest(t, 1, "decode.json") {
		if f.info(t).Kind == codec.Complete {
			img := f.decode(t, nil, nil).Image
			result := f.decode(t, img, nil)
			if again := mustDecode(t, result.Packed, img, codec.Options{}, img).Info; result.Info.Version != 1 || again.Version != codec.Version || !again.SameImage(result.Info) {
				t.Errorf("%s is %+v, and packs into %+v", f.Stream, result.Info, again)
			}
			tried++
		}
	}
	if tried < len(schemes) {
		t.Errorf("only %d complete streams", tried)
	}
}

// TestFrozenImagesCodeAlikeEverywhere shows that every machine writes the same
// bytes. Unlike the streams, the digest may change: a better search changes it.
func TestFrozenImagesCodeAlikeEverywhere(t *testing.T) {
	const want = "6aa3ece1fa3f84ef4f6e07e6188c8c57"
	digest := sha256.New()
	for _, f := range manifest(t, 1, "decode.json") {
		info := f.info(t)
		if info.Width*info.Height*info.Channels > 3000 {
			continue
		}
		ref := f.reference(t)
		img := f.decode(t, ref, nil).Image
		digest.Write(encode(t, img, info.Scheme))
		digest.Write(pack(t, img, ref, codec.Options{Scheme: info.Scheme}))
	}
	// Measuring a misalignment is the one step that uses floating point.
	pair := scene.Generate(scene.Options{Width: 147, Height: 115, Noise: 0.5})
	digest.Write(pack(t, pair.Right, scene.Misalign(pair.Left), codec.Options{}))
	if got := fmt.Sprintf("%x", digest.Sum(nil)[:16]); got != want {
		t.Errorf("the streams have the digest %s, want %s", got, want)
	}
}
