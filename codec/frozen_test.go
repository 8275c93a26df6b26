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
	"github.com/parallax/parallax/internal/enginetest"
	"github.com/parallax/parallax/internal/scene"
	"github.com/parallax/parallax/raster"
)

// The files in testdata/format1 stand for what users have stored. If one stops
// decoding, the code is wrong: they are never made again.

// A frozen stream is an entry of the manifest.
type frozen struct {
	Stream, Reference string // file names; the reference is a stream that needs none
	Image, Samples    string // its description, and the SHA-256 of its Pix
	Error             string // for one that must be rejected
}

func readFrozen(t *testing.T, name string) []byte {
	t.Helper()
	b, err := os.ReadFile(filepath.Join("testdata", "format1", name))
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func manifest(t *testing.T, name string) (entries []frozen) {
	t.Helper()
	if err := json.Unmarshal(readFrozen(t, name), &entries); err != nil || len(entries) == 0 {
		t.Fatal(name, "lists nothing:", err)
	}
	return entries
}

func (f frozen) reference(t *testing.T) image.Image {
	t.Helper()
	if f.Reference == "" {
		return nil
	}
	result, err := codec.Decode(t.Context(), bytes.NewReader(readFrozen(t, f.Reference)), nil, codec.Options{})
	if err != nil {
		t.Fatal(f.Reference, err)
	}
	return result.Image
}

func (f frozen) decode(t *testing.T, ref image.Image, e engine.Engine) *raster.Image {
	t.Helper()
	result, err := codec.Decode(t.Context(), bytes.NewReader(readFrozen(t, f.Stream)), ref, codec.Options{Engine: e})
	if err != nil {
		t.Fatal(err)
	}
	if m := result.Image; m.String() != f.Image || fmt.Sprintf("%x", sha256.Sum256(m.Pix)) != f.Samples {
		t.Fatalf("it gives other samples, of %v", m)
	}
	return result.Image
}

func TestFrozenStreamsDecode(t *testing.T) {
	for _, f := range manifest(t, "decode.json") {
		t.Run(f.Stream, func(t *testing.T) {
			ref := f.reference(t)
			enginetest.Each(t, func(t *testing.T, e engine.Engine) { f.decode(t, ref, e) })
		})
	}
}

func TestFrozenTilesDecode(t *testing.T) {
	needSIMD(t)
	for _, f := range manifest(t, "decode-large.json") {
		t.Run(f.Stream, func(t *testing.T) { f.decode(t, f.reference(t), nil) })
	}
}

func TestFrozenStreamsAreRejected(t *testing.T) {
	causes := map[string]error{
		"not a stream": codec.ErrNotStream, "damaged": codec.ErrDamaged, "newer": codec.ErrNewer,
		"limit": codec.ErrLimit, "needs reference": codec.ErrNeedsReference, "wrong reference": codec.ErrWrongReference,
	}
	for _, f := range manifest(t, "reject.json") {
		_, err := codec.Decode(t.Context(), bytes.NewReader(readFrozen(t, f.Stream)), f.reference(t), codec.Options{})
		if err == nil || !errors.Is(err, causes[f.Error]) {
			t.Errorf("%s gives %v, want %s", f.Stream, err, f.Error)
		}
	}
}

// TestFrozenImagesCodeAlikeEverywhere shows that every machine writes the same
// bytes. Unlike the streams, the digest may change: a better search changes it.
func TestFrozenImagesCodeAlikeEverywhere(t *testing.T) {
	const want = "c93843da36f4ad2c80544dd3dd951595"
	digest := sha256.New()
	for _, f := range manifest(t, "decode.json") {
		info, err := codec.ReadInfo(bytes.NewReader(readFrozen(t, f.Stream)))
		if err != nil {
			t.Fatal(err)
		}
		if info.Width*info.Height*info.Channels > 3000 {
			continue
		}
		ref := f.reference(t)
		img := f.decode(t, ref, nil)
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
