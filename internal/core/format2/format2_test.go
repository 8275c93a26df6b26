package format2

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/internal/core/scheme"
	"github.com/parallax/parallax/internal/core/stream"
	"github.com/parallax/parallax/internal/core/stream/streamtest"
	"github.com/parallax/parallax/raster"
)

func randomLevels(r *rand.Rand, highest int) stream.Levels {
	unit, keep := 1+r.IntN(min(highest, 17)), []float64{1, 1, 0.9, 0.5, 0.01}[r.IntN(5)]
	l := stream.Levels{uint16(r.IntN(unit))}
	for v := l.Last() + unit; v <= highest; v += unit {
		if r.Float64() < keep {
			l = append(l, uint16(v))
		}
	}
	return l
}

// randomStream makes a packed stream that is well formed, and means nothing.
func randomStream(r *rand.Rand) *stream.Stream {
	s := &stream.Stream{Header: stream.Header{Version: Version, Scheme: r.IntN(2), Hash: [16]byte{15: 1}}}
	s.Image = raster.Image{Width: 1 + r.IntN(300), Height: 1 + r.IntN(60), Channels: 1 + r.IntN(4), MaxVal: []int{1, 255, 1000, 65535}[r.IntN(4)], Metadata: []byte("x")}
	if r.IntN(8) == 0 {
		s.Image.Width += maxTileSide
	}
	if a := stream.Arrangement(r.IntN(4)); Allows(&s.Header, a) {
		s.Arrangement = a
	}
	for _, c := range s.Channels() {
		all := randomLevels(r, s.Image.MaxVal)
		if s.Levels[c.Index], s.Strays[c.Index] = all, nil; len(all) > 1 && r.IntN(3) == 0 {
			split := 1 + r.IntN(len(all)-1)
			s.Levels[c.Index], s.Strays[c.Index] = all[split:], all[:split]
		}
	}
	if s.Packed, s.UsesReference = true, r.IntN(2) == 0; s.UsesReference {
		s.Reference, s.ReferenceLocation = likeImage(&s.Header), stream.Location{Ups: r.IntN(4), Path: []byte("left/")}
		s.Reference.Width += r.IntN(2)
		s.Reference.Hash[r.IntN(8)] = 1
	}
	if s.Scheme == stream.Progressive {
		s.Effort, s.UsesPrevious = scheme.Effort(r.IntN(3)), r.IntN(2) == 0
		if weights := r.IntN(3); weights == 1 {
			s.Weights = []byte("weights")
		} else if weights == 2 {
			s.InheritsWeights, s.InheritedDigest = true, Digest(s.Effort, []byte("weights"))
		}
		if s.NeedsPrevious() {
			s.PreviousHash[r.IntN(8)], s.PreviousLocation.Path = 1, []byte("0.plx")
		}
	}
	Plan(s)
	s.Clear()
	series, oddFamilies := s.Coder.Series(s.Effort), r.IntN(3)
	twisted := s.Scheme == stream.Progressive && r.IntN(3) == 0
	for i, t := range s.Tiles {
		s.Parameters[i] = []byte{byte(i)}
		for n, c := range t.Codewords {
			rung := scheme.Rung{Syndromes: make([]uint64, []int{0, c.Columns, r.IntN(c.Columns + 1)}[r.IntN(3)])}
			if words := len(rung.Syndromes); words > 0 && words < c.Columns {
				rung.Syndromes[0] = r.Uint64()
				if rung.Family = series.Suited(c.Columns, words); twisted {
					rung.Family = ladder.Twisted(rung.Family, r.IntN(ladder.MaxTwist+1))
				} else if r.IntN(2) < oddFamilies {
					rung.Family = series.First + r.IntN(2)
				}
			}
			s.Rungs[t.First+n] = rung
		}
	}
	return s
}

func TestStreamsComeBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var got stream.Stream // reused, as a Decoder does
	for i := range 200 {
		want := randomStream(r)
		if err := Parse(&got, Marshal(want)); err != nil {
			t.Fatal(i, err)
		}
		if !reflect.DeepEqual(got.Header, want.Header) || !reflect.DeepEqual(got.Body, want.Body) ||
			!reflect.DeepEqual(got.Parameters, want.Parameters) || !reflect.DeepEqual(got.Rungs, want.Rungs) {
			t.Fatalf("stream %d, of %v, comes back changed", i, &want.Image)
		}
	}
}

func TestTwistsThatDoNotExistAreRefused(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 20 {
		s := randomStream(r)
		columns := s.Tiles[0].Codewords[0].Columns
		for _, twist := range []int{1, ladder.MaxTwist, ladder.MaxTwist + 1} {
			clear(s.Rungs)
			s.SetRung(0, ladder.Twisted(s.Coder.Series(s.Effort).Suited(columns, 1), twist), 1)
			exists := s.Scheme == stream.Progressive && twist <= ladder.MaxTwist || columns == 1 // the top rung names no family
			if err := Parse(new(stream.Stream), Marshal(s)); (err == nil) != exists {
				t.Errorf("twist %d in scheme %d gives %v", twist, s.Scheme, err)
			}
		}
	}
}

func TestLocationsAreShort(t *testing.T) {
	for path, size := range map[string]int{"": 1, "../left/": 6, "../../../../a": 5, "..a/../b": 9} {
		b := appendLocation(nil, stream.Location{Path: []byte(path)})
		r := stream.NewReader(b)
		if got := readLocation(&r).Append(nil); string(got) != path || len(b) != size {
			t.Errorf("%q comes back as %q from %d bytes", path, got, len(b))
		}
	}
}

func TestSparseLevelsAreShort(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	twelveBits := stream.Levels{}.AppendSteps(0, 16, 65535)
	half := slices.DeleteFunc(slices.Clone(twelveBits), func(uint16) bool { return r.IntN(2) == 0 })
	for most, l := range map[int]stream.Levels{8: twelveBits, 4096/8 + 8: half} {
		if n := len(AppendLevels(nil, l, nil, 65535)); n > most {
			t.Errorf("%d levels take %d bytes, want at most %d", len(l), n, most)
		}
	}
}

// likeEight is a scheme whose codewords each resemble the eighth before.
type likeEight struct{ scheme.Reader }

func (likeEight) Codewords(scheme.Shape) []scheme.Codeword {
	return slices.Concat(slices.Repeat([]scheme.Codeword{{Columns: 500}}, 8), slices.Repeat([]scheme.Codeword{{Columns: 500, Like: 8}}, 120))
}

func TestLikeRungsTakeAFewBits(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	s := &stream.Stream{Header: stream.Header{Version: Version, Image: raster.Image{Width: 1, Height: 1, Channels: 1}, Levels: [4]stream.Levels{{0}}}}
	s.Cut(likeEight{coders[stream.Progressive]}, stream.Tiling{Across: 1, Down: 1})
	s.Clear()
	for i := range s.Rungs {
		if rung := []int{500, 400, 200, 60, 10, 0, 0, 0}[i%8]; rung > 0 && rung < 500 {
			s.SetRung(i, s.Coder.Series(scheme.Default).First, rung+r.IntN(4))
		} else {
			s.SetRung(i, ladder.Regular, rung)
		}
	}
	if n := len(appendRungs(nil, s)); n > len(s.Rungs)/2 {
		t.Errorf("%d rungs take %d bytes", len(s.Rungs), n)
	}
}

func TestTilesAreBoundedAndNotThin(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		width := 1 + r.IntN(1<<r.IntN(21))
		h := stream.Header{Image: raster.Image{Width: width, Height: 1 + r.IntN(min(raster.MaxPixels/width, raster.MaxSide))}, Arrangement: stream.Arrangement(r.IntN(3))}
		tiling, step := Tiling(&h), h.Arrangement.Step()
		across, down := h.CodedSize()
		wide, high := step*parts(across, tiling.Across), step*parts(down, tiling.Down)
		if wide*high > MaxTilePixels || max(wide, high) > maxTileSide || tiling.Across > 1 && wide < 360 || tiling.Down > 1 && high < 360 {
			t.Fatalf("%v has tiles of %dx%d", &h.Image, wide, high)
		}
	}
	// Streams depend on these.
	for size, want := range map[[2]int][2]int{{1024, 1024}: {1, 1}, {1920, 1200}: {2, 2}, {6000, 4000}: {4, 6}, {1 << 20, 256}: {256, 1}, {1, 8193}: {1, 2}} {
		if got := Tiling(&stream.Header{Image: raster.Image{Width: size[0], Height: size[1]}}); [2]int{got.Across, got.Down} != want {
			t.Errorf("%v is cut into %+v, want %v", size, got, want)
		}
	}
}

// FuzzParse holds that whatever parses can be written and read again.
func FuzzParse(f *testing.F) {
	streamtest.SkipMinimising(f)
	r := rand.New(rand.NewPCG(2, 2))
	for seeds := 0; seeds < 16; {
		if b := Marshal(randomStream(r)); len(b) < 4000 {
			f.Add(streamtest.Unsealed(b))
			seeds++
		}
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		var first, second stream.Stream
		_ = ParseHeader(&first, body) // it must not panic
		if Parse(&first, streamtest.Sealed(body)) != nil || !first.Packed {
			return
		}
		written := Marshal(&first)
		if err := Parse(&second, written); err != nil || !reflect.DeepEqual(first.Rungs, second.Rungs) || !bytes.Equal(Marshal(&second), written) {
			t.Fatal("it does not come back:", err)
		}
	})
}
