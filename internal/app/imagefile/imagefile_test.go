package imagefile

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/tiff"

	"github.com/parallax/parallax/internal/testaid/scene"
	"github.com/parallax/parallax/raster"
)

func noise(width, height, channels, maxVal, colors int) *raster.Image {
	random := rand.New(rand.NewPCG(uint64(width), uint64(maxVal)))
	m, levels := raster.New(width, height, channels, maxVal), maxVal+1
	for range colors {
		v := random.Uint32()
		m.Palette, levels = append(m.Palette, color.NRGBA{uint8(v), uint8(v >> 8), uint8(v >> 16), 255}), colors
	}
	for i := range width * height * channels {
		m.SetSample(i, random.IntN(levels))
	}
	return m
}

func encode(t testing.TB, m *raster.Image, ext string) []byte {
	t.Helper()
	out, err := Prepare(m, ext)
	if err != nil {
		t.Fatal(err)
	}
	var b bytes.Buffer
	if err := out.Encode(&b); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func restore(t testing.TB, m *raster.Image) []byte {
	t.Helper()
	file, err := restoredFile(m)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func decode(t testing.TB, data []byte) *raster.Image {
	t.Helper()
	m, _, err := Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestEveryLayoutIsKeptConvertedOrRefused(t *testing.T) {
	// = exact, ~ the same picture with a note, x refused.
	exts := []string{".png", ".pnm", ".pbm", ".pgm", ".ppm", ".TIF", ".bmp"}
	for _, c := range []struct {
		channels, maxVal, colors int
		want                     string
	}{
		{1, 1, 0, "====~=~"}, {1, 15, 0, "==x=~=~"}, {1, 100, 0, "x=x=~xx"}, {1, 255, 0, "==x=~=="},
		{1, 1023, 0, "x=x=~=x"}, {1, 65535, 0, "==x=~=x"}, {2, 255, 0, "=xxxx=~"}, {2, 65535, 0, "=xxxx=x"},
		{3, 15, 0, "~=xx==~"}, {3, 255, 0, "==xx==="}, {3, 65535, 0, "==xx==x"}, {4, 255, 0, "=xxxx=="},
		{4, 65535, 0, "=xxxx=x"}, {1, 255, 256, "=~xx~=="}, {1, 255, 3, "=~xx~~="}, {1, 255, 16, "=~xx~=="},
	} {
		for _, size := range [][2]int{{13, 7}, {1, 40}, {530, 500 / c.channels}} {
			m := noise(size[0], size[1], c.channels, c.maxVal, c.colors)
			for i, ext := range exts {
				got := byte('x')
				if out, err := Prepare(m, ext); err == nil {
					back := decode(t, encode(t, m, ext))
					if back.Canonical().Hash() != m.Canonical().Hash() || back.Format != FormatOf(ext) {
						t.Fatalf("%s as %s came back changed, as %s %s", m, ext, back.Format, back)
					}
					if got = '='; back.Hash() != m.Hash() {
						got = '~'
					}
					// TIFF pads a palette, which needs no note.
					if (got == '~') != (len(out.Notes) > 0) && len(back.Palette) == 0 {
						t.Errorf("%s as %s came back as %s with notes %q", m, ext, back, out.Notes)
					}
				}
				if got != c.want[i] {
					t.Errorf("%s as %s: got %c, want %c", m, ext, got, c.want[i])
				}
			}
		}
	}
}

// withChunk adds a chunk after a PNG file's header.
func withChunk(file []byte, name, body string) []byte {
	return slices.Insert(slices.Clone(file), pngSizeEnd, appendChunk(nil, name, []byte(body))...)
}

// withFields replaces or adds fields in a big-endian TIFF file's directory.
func withFields(t testing.TB, file []byte, fields ...field) []byte {
	d, err := readFirstDirectory(wholeFile(file))
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range d.entries {
		fields = append(fields, field{e.tag, e.kind, d.bigEndian(e)})
	}
	return slices.Concat(file[:d.at], encodeDirectory(fields, int(d.at)))
}

func TestMetadataIsCarriedOrNamed(t *testing.T) {
	rgb := noise(5, 4, 3, 255, 0)
	key := string([]byte{0, rgb.Pix[0], 0, rgb.Pix[1], 0, rgb.Pix[2]})
	for _, c := range []struct {
		ext, name string
		file      []byte
	}{
		{".png", "gamma", withChunk(encode(t, rgb, ".png"), "gAMA", "\x00\x00\xb1\x8f")},
		{".png", "ICC profile", withChunk(encode(t, rgb, ".png"), "iCCP", "name\x00\x00profile")},
		{".png", "colour key", withChunk(encode(t, rgb, ".png"), "tRNS", key)},
		{".png", "colour key", withChunk(encode(t, noise(9, 9, 1, 3, 0), ".png"), "tRNS", "\x00\x02")},
		{".tif", "orientation", withFields(t, encode(t, rgb, ".tif"), newField(274, typeShort, 6))},
		{".tif", "ICC profile", withFields(t, encode(t, rgb, ".tif"), field{34675, 7, []byte("odd-sized")})},
		{".tif", "white as zero", withFields(t, encode(t, noise(5, 4, 1, 15, 0), ".tif"), newField(tagPhotometric, typeShort, whiteIsZero))},
		{".tif", "premultiplied", withFields(t, encode(t, noise(5, 4, 4, 255, 0), ".tif"), newField(tagExtraSamples, typeShort, 1))},
		{".pgm", "comments", []byte("P5\n# exposure 5 ms\n1 1\n255\nx")},
	} {
		m := decode(t, c.file)
		if Reproduces(c.file, m) != nil || !SameMetadata(decode(t, encode(t, m, c.ext)).Metadata, m.Metadata) {
			t.Errorf("a %s file with %s does not come back as it was", c.ext, c.name)
		}
		if out, err := Prepare(m, ".bmp"); err != nil || !strings.Contains(strings.Join(out.Notes, "\n"), c.name) {
			t.Errorf("%s is lost to BMP in silence: %v", c.name, err)
		}
		if c.name == "colour key" && !m.HasAlpha() {
			t.Errorf("a file with %s is read as %s", c.name, m)
		}
	}
}

func TestExtensionIsRemembered(t *testing.T) {
	const file = "P5 1 1 255 x"
	for _, ext := range []string{".pgm", ".PGM", ".pnm", ".png", ".ppm", ".left", ".", ""} {
		m := decode(t, []byte(file))
		RememberName(m, "dir.d/0"+ext)
		if got := Extension(m, raster.Unknown); got != ext || Extension(m, raster.TIFF) != ".tiff" || string(restore(t, m)) != file {
			t.Errorf("%q came back as %q, or with other bytes", ext, got)
		}
		if !SameMetadata(m.Metadata, decode(t, []byte(file)).Metadata) {
			t.Errorf("%q counts as metadata", ext)
		}
		if format := decode(t, encode(t, m, ".png")).Format; format != raster.PNG {
			t.Errorf("%q: asked for PNG and got %s", ext, format)
		}
	}
	for _, ext := range []string{"/../../x.png", "./x", "x", ".a.b", ".\x00"} {
		for _, metadata := range [][]byte{appendRecord(nil, keyExtension, []byte(ext)), envelope{flags: flagAlways | flagNamed, extension: ext}.seal()} {
			if got := Extension(&raster.Image{Format: raster.PNG, Metadata: metadata}, raster.Unknown); got != ".png" {
				t.Errorf("a stream chose the path %q", got)
			}
		}
	}
}

func TestPNMSpellings(t *testing.T) {
	for file, want := range map[string]string{
		"P5 2 1 255 \n#":                          "\n#",
		"P5#a\n2#b\r1\t255#c\nxy":                 "xy",
		"P5\r\n2 1\r\n255\r\nxy":                  "xy",
		"P5\r\n2 1\r\n255\r\nxy\r\n":              "xy",
		"P5\r2 1\r255\r\ny":                       "\ny",
		"P5\n2 1\n255\nxy\n":                      "xy",
		"P2\n2 1\n1000\n0999 # a note\n   3":      "\x03\xe7\x00\x03",
		"P3 1 1 7 1 2 3\n":                        "\x01\x02\x03",
		"P1 3 1 10 1":                             "\x00\x01\x00",
		"P4 3 2 \xbf\x40":                         "\x00\x01\x00\x01\x00\x01",
		"P5" + strings.Repeat(" ", 99) + "1 1 9 ": "",
	} {
		if m, _, err := Decode([]byte(file)); (err != nil) != (want == "") || err == nil && string(m.Pix) != want {
			t.Errorf("%q: got %v and %v, want %q", file, m, err, want)
		}
	}
}

func TestOtherProgramsTIFF(t *testing.T) {
	source := image.NewGray16(image.Rect(0, 0, 3, 1))
	copy(source.Pix, "abcdef")
	var file bytes.Buffer
	if err := tiff.Encode(&file, source, nil); err != nil { // little-endian
		t.Fatal(err)
	}
	m := decode(t, encode(t, decode(t, file.Bytes()), ".tif"))
	if string(m.Pix) != "abcdef" || !bytes.Equal(encode(t, m, ".tif"), file.Bytes()) {
		t.Errorf("got %q, or other bytes", m.Pix)
	}
	for _, m := range []*raster.Image{noise(9, 5, 3, 65535, 0), noise(9, 5, 4, 255, 0), noise(9, 5, 1, 255, 256)} {
		theirs, err := tiff.Decode(bytes.NewReader(encode(t, m, ".tif")))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := raster.FromImage(theirs); err != nil || got.Hash() != m.Hash() {
			t.Errorf("x/image/tiff reads %s as %v, %v", m, got, err)
		}
	}
}

func TestTIFFStorage(t *testing.T) {
	short := func(tag uint16, values ...int) field { return newField(tag, typeShort, values...) }
	for name, c := range map[string]struct {
		stored, want string
		fields       []field
	}{
		"12 bits":    {"\xab\xcd\xef", "\x0a\xbc\x0d\xef", []field{short(tagBitsPerSample, 12)}},
		"white is 0": {"\x00\x01", "\xff\xfe", []field{short(tagPhotometric, whiteIsZero)}},
		"bit order":  {"\x80\x03", "\x01\xc0", []field{short(tagFillOrder, 2)}},
		"PackBits":   {"\x80\xffx", "xx", []field{short(tagCompression, compressionPackBits)}},
		// Horizontal mode, a white run of 1 and a black run of 1, then the end.
		"fax": {"\x23\xa0\x01\x00\x10", "\x00\x01", []field{short(tagBitsPerSample, 1), short(tagCompression, compressionFax4)}},
		"planes": {"abAB", "aAbB", []field{
			short(tagSamplesPerPixel, 2), short(tagPlanar, 2), short(tagStripOffsets, 8, 10), short(tagStripByteCounts, 2, 2),
		}},
		"padded tiles": {"abcd..", "abcd", []field{
			short(tagWidth, 4), short(tagTileWidth, 3), short(tagTileHeight, 16), short(tagTileOffsets, 8, 11), short(tagTileByteCounts, 3, 3),
		}},
	} {
		d := append(c.fields, short(tagWidth, 2), short(tagHeight, 1), short(tagBitsPerSample, 8), short(tagPhotometric, blackIsZero),
			short(tagStripOffsets, 8), short(tagStripByteCounts, len(c.stored)))
		at := 8 + len(c.stored)
		file := slices.Concat([]byte("MM\x00*\x00\x00\x00"), []byte{byte(at)}, []byte(c.stored), encodeDirectory(d, at))
		if m, _, err := Decode(file); err != nil || string(m.Pix) != c.want {
			t.Errorf("%s: got %v, %v", name, m, err)
		}
	}
}

func TestUndeclaredBMPAlpha(t *testing.T) {
	m := noise(3, 2, 4, 255, 0)
	file := encode(t, m, ".bmp")
	file = slices.Delete(file, bmpFileSize+bmpInfoSize, bmpFileSize+bmpV4Size)
	file[10], file[14], file[30] = bmpFileSize+bmpInfoSize, bmpInfoSize, 0
	if got := decode(t, file); got.Hash() != m.Hash() {
		t.Errorf("got %v, want %v", got.Pix, m.Pix)
	}
	for i := len(file) - len(m.Pix) + 3; i < len(file); i += 4 {
		file[i] = 0
	}
	if got := decode(t, file); got.Hash() != m.Select(0, 1, 2).Hash() {
		t.Errorf("padding is read as %s", got)
	}
}

func BenchmarkFiles(b *testing.B) {
	for _, channels := range []int{1, 3} {
		m := scene.Generate(scene.Options{Width: 1024, Height: 768, Channels: channels, MaxVal: 255, MaxShift: 32, Noise: 2, Seed: 1}).Left
		for _, ext := range []string{".png", ".pnm", ".tif"} {
			file := encode(b, m, ext)
			for name, work := range map[string]func(){"write": func() { encode(b, m, ext) }, "read": func() { decode(b, file) }} {
				b.Run(fmt.Sprintf("%s/%s/channels=%d", name, ext[1:], channels), func(b *testing.B) {
					for b.Loop() {
						work()
					}
					b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*m.Width*m.Height), "ns/pixel")
					b.ReportMetric(float64(8*len(file))/float64(m.Width*m.Height), "bit/pixel")
				})
			}
		}
	}
}
