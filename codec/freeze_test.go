package codec_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"image/color"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/core/format2"
	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/internal/core/scheme"
	"github.com/parallax/parallax/internal/core/stream"
	"github.com/parallax/parallax/internal/core/stream/streamtest"
	"github.com/parallax/parallax/internal/testaid/scene"
	"github.com/parallax/parallax/raster"
)

var freeze = flag.String("freeze", "", "write the newest format's frozen streams whose names match this pattern; only until that format is released")

// TestFreeze makes the files that the tests of frozen streams read: go test ./codec -run Freeze -freeze .
func TestFreeze(t *testing.T) {
	if *freeze == "" {
		t.Skip("it needs -freeze")
	}
	f := &freezer{T: t, folder: filepath.Join("testdata", fmt.Sprint("format", codec.Version)), wanted: regexp.MustCompile(*freeze)}
	f.must(os.RemoveAll(f.folder))
	f.must(os.MkdirAll(f.folder, 0o755))
	f.layouts()
	f.sensors()
	for _, effort := range efforts {
		f.sources(effort)
	}
	if f.list("decode.json"); !f.twisted {
		t.Error("no stream has a twisted code, so none pins them")
	}
	f.rejects()
	f.list("reject.json")
}

type freezer struct {
	*testing.T
	folder  string
	wanted  *regexp.Regexp
	entries []frozen
	twisted bool
}

func (f *freezer) must(err error) {
	if f.Helper(); err != nil {
		f.Fatal(err)
	}
}

func (f *freezer) write(name string, b []byte) string {
	f.must(os.WriteFile(filepath.Join(f.folder, name), b, 0o644))
	return name
}

func (f *freezer) list(name string) {
	b, err := json.MarshalIndent(f.entries, "", "  ")
	f.must(err)
	f.write(name, append(b, '\n'))
	f.entries = nil
}

func (f *freezer) add(e frozen, b []byte, img *raster.Image) {
	e.Stream, e.Image, e.Samples = f.write(e.Stream, b), img.String(), fmt.Sprintf("%x", sha256.Sum256(img.Pix))
	f.entries = append(f.entries, e)
}

// pack adds a packed stream, after the last one if the options have a previous frame. It returns nil if that is not wanted.
func (f *freezer) pack(name string, img, ref *raster.Image, o codec.Options) *codec.Result {
	e := frozen{Stream: fmt.Sprintf("%s.%v.plx", name, o.Effort)}
	if o.Scheme == codec.Joint {
		e.Stream = name + ".joint.plx"
	}
	if !f.wanted.MatchString(e.Stream) {
		return nil
	}
	result, err := codec.Pack(f.Context(), io.Discard, img, ref, o)
	f.must(err)
	if result.Info.NeedsReference {
		e.Reference = f.write(name+".reference.plx", encode(f, ref, codec.Joint))
	}
	if result.Info.NeedsPrevious {
		e.Previous = f.entries[len(f.entries)-1].Stream
	}
	if result.Info.NeedsReference != (ref != nil) || result.Info.NeedsPrevious != (o.Previous != nil) {
		f.Logf("%s dropped a source, so it does not pin it", e.Stream)
	}
	var s stream.Stream
	f.must(format2.Parse(&s, result.Packed))
	f.twisted = f.twisted || slices.ContainsFunc(s.Rungs, func(r scheme.Rung) bool { return r.Family >= ladder.FamilyCount })
	f.add(e, result.Packed, img)
	return result
}

// everyWay packs an image at each effort, and by the joint scheme.
func (f *freezer) everyWay(name string, img, ref *raster.Image) {
	for _, effort := range efforts {
		f.pack(name, img, ref, codec.Options{Effort: effort, Locations: codec.Locations{Reference: "../left/"}})
	}
	f.pack(name, img, ref, codec.Options{Scheme: codec.Joint})
}

func (f *freezer) layouts() {
	for i, c := range []struct {
		name string
		scene.Options
	}{
		{"gray8", scene.Options{Width: 99, Height: 67}},
		{"gray1", scene.Options{Width: 99, Height: 67, MaxVal: 1}},
		{"gray10", scene.Options{Width: 66, Height: 50, MaxVal: 1000}},
		{"gray-alpha16", scene.Options{Width: 51, Height: 40, Channels: 2, MaxVal: 65535}},
		{"rgb8", scene.Options{Width: 67, Height: 45, Channels: 3}},
		{"rgba16", scene.Options{Width: 45, Height: 34, Channels: 4, MaxVal: 65535}},
		{"tiles-across", scene.Options{Width: 8201, Height: 5, MaxVal: 15, MaxShift: 20}},
		{"tiles-down", scene.Options{Width: 5, Height: 8201, MaxVal: 15, MaxShift: 1}},
	} {
		c.Seed, c.Noise = uint64(i), 0.3
		pair := scene.Generate(c.Options)
		f.everyWay(c.name, pair.Right, pair.Left)
	}
	// Its finest passes have two codewords, in rows of even and of odd length.
	halves := scene.Generate(scene.Options{Width: 401, Height: 328, Channels: 3, MaxVal: 7})
	for _, effort := range efforts {
		f.pack("halves", halves.Right, nil, codec.Options{Effort: effort})
	}
	for _, size := range [][2]int{{1, 1}, {1500, 1}, {1, 1500}} {
		f.everyWay(fmt.Sprintf("%dx%d", size[0], size[1]), scene.Generate(scene.Options{Width: size[0], Height: size[1], Noise: 1}).Right, nil)
	}
}

func (f *freezer) sensors() {
	colour := scene.Generate(scene.Options{Width: 101, Height: 75, Channels: 3, Noise: 0.3})
	for phase := range 2 {
		f.everyWay(fmt.Sprint("mosaic", phase), scene.Mosaic(colour.Right, phase), scene.Mosaic(colour.Left, phase))
	}
	gray := scene.Generate(scene.Options{Width: 70, Height: 50, Channels: 2, Noise: 0.3})
	f.everyWay("gray-as-rgba", gray.Right.Select(0, 0, 0, 1), gray.Left)
	f.everyWay("unlike-reference", colour.Right.Select(1), redrawn(colour.Left, 4095, func(_, v int) int { return 13 * v }))
	gamma := func(_, v int) int { return v*v + v }
	f.everyWay("sparse16", redrawn(gray.Right.Select(0), 65535, gamma), redrawn(gray.Left.Select(0), 65535, gamma))
	// Its strays need a bitplane of their own.
	mended := func(at, v int) int { return v/16%4*60 + map[int]int{700: 30, 2900: 31}[at] }
	f.everyWay("strays", redrawn(gray.Right.Select(0), 255, mended), redrawn(gray.Left.Select(0), 255, mended))
	indexed := redrawn(gray.Right.Select(0), 255, func(_, v int) int { return v / 8 * 7 % 32 })
	indexed.Palette, indexed.Metadata = make([]color.NRGBA, 32), []byte("metadata")
	for i := range uint8(32) {
		indexed.Palette[i*7%32] = color.NRGBA{R: 8 * i, G: 8 * i, B: 7 * i, A: 255}
	}
	f.everyWay("palette", indexed, gray.Left)
	wide := scene.Generate(scene.Options{Width: 260, Height: 150, Noise: 0.3})
	f.everyWay("misaligned", wide.Right, scene.Misalign(wide.Left))
	f.pack("vertical", transposed(wide.Right), transposed(wide.Left), codec.Options{})
	for _, s := range schemes {
		if name := fmt.Sprintf("complete.%v.plx", s); f.wanted.MatchString(name) {
			img := scene.Mosaic(colour.Right, 2)
			f.add(frozen{Stream: name}, encode(f, img, s), img)
		}
	}
}

// sources adds sequences whose frames carry fitted weights, or inherit them.
func (f *freezer) sources(effort codec.Effort) {
	for _, channels := range []int{1, 3} {
		views, _ := scene.Views(scene.Options{Width: 160, Height: 168 / (1 + channels/2), Channels: channels, MaxShift: 4, Noise: 0.3}, 5)
		for i, view := range views[:4] {
			// Fixed noise makes the previous frame pay, and brighter odd columns the fit.
			fixed := rand.New(rand.NewPCG(1, 2))
			views[i] = redrawn(view, 255, func(at, v int) int { return v*7/8 + fixed.IntN(4) + at/channels%2*9 })
		}
		o := codec.Options{Effort: effort, Locations: codec.Locations{Reference: "../left/", Previous: "before.plx"}}
		for frame, ref := range []*raster.Image{nil, nil, nil, views[4]} {
			if frame != 2 {
				example := codec.Example{Image: views[frame], Reference: ref}
				if frame > 0 {
					example.Previous = views[frame-1]
				}
				var err error
				o.Model, err = codec.Fit(f.Context(), slices.Repeat([]codec.Example{example}, 2), 1, o)
				f.must(err)
			}
			if o.Previous = f.pack(fmt.Sprintf("sequence%d-%d", channels, frame), views[frame], ref, o); o.Previous == nil {
				return
			}
			var s stream.Stream
			if f.must(format2.Parse(&s, o.Previous.Packed)); len(s.Weights) < 20 && frame != 2 || s.InheritsWeights != (frame == 2) || s.UsesPrevious != (frame > 0) {
				f.Errorf("frame %d at effort %v lacks weights or the previous frame, so it does not pin them", frame, effort)
			}
		}
	}
}

func transposed(m *raster.Image) *raster.Image {
	return redrawn(raster.New(m.Height, m.Width, 1, m.MaxVal), m.MaxVal, func(at, _ int) int { return m.Sample(at%m.Height*m.Width + at/m.Height) })
}

// rejects spoils one field at a time. All are refused before any sample is decoded, or use the joint scheme.
func (f *freezer) rejects() {
	pair := scene.Generate(scene.Options{Width: 24, Height: 16})
	sound := pack(f, pair.Right, pair.Left, codec.Options{Scheme: codec.Joint})
	reference := f.write("reject.reference.plx", encode(f, pair.Left, codec.Joint))
	reject := func(name, cause string, b []byte) {
		f.entries = append(f.entries, frozen{Stream: f.write("reject-"+name+".plx", b), Reference: reference, Error: cause})
	}
	rewritten := func(change func(s *stream.Stream)) []byte {
		var s stream.Stream
		f.must(format2.Parse(&s, slices.Clone(sound)))
		change(&s)
		return format2.Marshal(&s)
	}
	patched := func(at int, with ...byte) []byte {
		body := streamtest.Unsealed(sound)
		copy(body[at:], with)
		return streamtest.Sealed(body)
	}
	// Where the header's fields lie in a stream of this size.
	const version, scheme, sourceFormat, width, arrangement, levels = 4, 5, 6, 7, 14, 15
	camera, err := codec.NewCamera(pair.Right, codec.Joint)
	f.must(err)
	kind, syndromes := len(camera.Header()), len(sound)-4
	info, err := codec.ReadInfo(bytes.NewReader(sound))
	f.must(err)
	for _, l := range info.Layers {
		syndromes -= int(l.Bits / 8)
	}

	reject("magic", "not a stream", patched(1, 'Q'))
	reject("version", "newer", patched(version, 127))
	reject("scheme", "newer", patched(scheme, 127))
	reject("source-format", "newer", patched(sourceFormat, 127))
	reject("arrangement", "newer", patched(arrangement, 127))
	reject("effort", "newer", patched(kind, 127))
	reject("scheme-unsealed", "damaged", slices.Concat(sound[:scheme], []byte{127}, sound[scheme+1:]))
	reject("version-0", "damaged", patched(version, 0))
	reject("empty", "damaged", patched(width, 0))
	reject("joint-mosaic", "damaged", patched(arrangement, 2))
	reject("form-of-levels", "damaged", patched(levels, 6))
	reject("too-many-strays", "damaged", rewritten(func(s *stream.Stream) {
		s.Levels[0], s.Strays[0] = stream.Levels{}.AppendSteps(0, 1, 255), stream.Levels{7}
	}))
	reject("levels-too-high", "damaged", patched(levels, 2, 100, 200, 1, 9))
	reject("complete-with-reference", "damaged", patched(kind, 2))
	reject("joint-with-weights", "damaged", rewritten(func(s *stream.Stream) { s.Weights = []byte{1} }))
	reject("weights-twice", "damaged", rewritten(func(s *stream.Stream) { s.Scheme, s.Weights, s.InheritsWeights = stream.Progressive, []byte{1}, true }))
	reject("no-parameters", "damaged", rewritten(func(s *stream.Stream) { s.Parameters[0] = nil }))
	reject("long-location", "damaged", rewritten(func(s *stream.Stream) { s.ReferenceLocation.Path = make([]byte, format2.MaxLocation+1) }))
	reject("rung", "damaged", patched(syndromes-2, 0, 0))
	reject("family", "damaged", rewritten(func(s *stream.Stream) { s.SetRung(0, 255, 1) }))
	reject("syndrome", "damaged", patched(syndromes, ^sound[syndromes]))
	reject("hash", "damaged", rewritten(func(s *stream.Stream) { s.Hash[0]++ }))
	reject("wrong-reference", "wrong reference", rewritten(func(s *stream.Stream) { s.Reference.Hash[0]++ }))
	reject("too-large", "limit", rewritten(func(s *stream.Stream) { s.Image.Width, s.Image.Height = 1<<20, 1<<20 }))
	reject("false-size", "damaged", rewritten(func(s *stream.Stream) { s.Image.Width, s.Image.Height = 1<<14, 1<<14 }))
	reject("checksum", "damaged", append(streamtest.Unsealed(sound), 0, 0, 0, 0))
	reject("cut", "damaged", sound[:len(sound)-9])
	reject("trailing", "damaged", append(slices.Clip(sound), 0))
}
