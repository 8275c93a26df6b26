package imagefile

import (
	"bytes"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"image/jpeg"
	"image/png"
	"io"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/tiff/lzw"

	"github.com/parallax/parallax/raster"
)

// checkComesBack holds a file that Decode takes to every promise, and returns it restored.
func checkComesBack(t testing.TB, file []byte) []byte {
	t.Helper()
	m := decode(t, file)
	back := restore(t, m)
	if err := errors.Join(Reproduces(file, m), Reproduces(back, m)); err != nil {
		t.Error(err)
	}
	if decode(t, back).Hash() != m.Hash() || samplesOf(t, file).Hash() != m.Hash() {
		t.Error("the samples changed")
	}
	outline, err := Outline(bytes.NewReader(file), int64(len(file)))
	if err != nil || outline.Bounds() != m.Bounds() || outline.MaxVal != m.MaxVal || outline.Format != m.Format ||
		outline.Channels != m.Channels && m.Format != raster.BMP {
		t.Errorf("%s has the outline %v, %v", m, outline, err)
	}
	return back
}

func TestUncompressedFilesComeBackByteForByte(t *testing.T) {
	for name, file := range exactFiles() {
		t.Run(name, func(t *testing.T) {
			if back := checkComesBack(t, file); !bytes.Equal(back, file) {
				t.Errorf("got %q\nwant %q", back, file)
			}
		})
	}
}

func TestCompressedFilesKeepTheirOtherBytes(t *testing.T) {
	for name, file := range compressedFiles() {
		t.Run(name, func(t *testing.T) {
			back := checkComesBack(t, file)
			for _, text := range []string{"trailer", "signature"} {
				if bytes.HasSuffix(file, []byte(text)) != bytes.HasSuffix(back, []byte(text)) {
					t.Error("the trailer does not end the file")
				}
			}
			for _, text := range []string{"II*", "private!", gpsDirectory, "IHDR"} {
				if bytes.Index(file, []byte(text)) != bytes.Index(back, []byte(text)) {
					t.Errorf("%q moved", text)
				}
			}
			if !bytes.HasPrefix(file, []byte("II")) && !bytes.Equal(file[:28], back[:28]) {
				t.Error("the depth or the colour type changed")
			}
		})
	}
}

// Reproduces must notice a change to any byte that means something, whatever Decode makes of it.
func TestNoByteGoesUnnoticed(t *testing.T) {
	for _, files := range []map[string][]byte{exactFiles(), compressedFiles()} {
		for name, file := range files {
			if len(file) > 1<<10 {
				continue
			}
			m := decode(t, file)
			if Reproduces(append(slices.Clone(file), 'x'), m) == nil || Reproduces(file[:len(file)/2], m) == nil {
				t.Errorf("%s: another length passes", name)
			}
			for i := range file {
				changed := patch(file, i, string([]byte{file[i] ^ 0x40}))
				if Reproduces(changed, m) != nil {
					continue
				}
				// Only another spelling of the compressed samples may pass.
				if other, err := DecodeSamples(changed); err != nil || other.Hash() != m.Hash() || !isCompressedTIFF(file) || !SameMetadata(decode(t, changed).Metadata, m.Metadata) {
					t.Errorf("%s: a change to byte %d passes", name, i)
				}
			}
			if m.Pix = slices.Clone(m.Pix); m.MaxVal == 255 && m.Palette == nil {
				if m.Pix[0]++; Reproduces(file, m) == nil {
					t.Errorf("%s: another sample passes", name)
				}
			}
		}
	}
}

func TestUsualFilesCostFewBytes(t *testing.T) {
	gray := noise(64, 64, 1, 255, 0)
	var columns strings.Builder
	for _, v := range gray.Pix {
		columns.WriteString([]string{"   7", "  42", " 200"}[v%3])
	}
	for limit, file := range map[int][]byte{
		3: encode(t, gray, ".png"), 4: encode(t, gray, ".pgm"), 64: encode(t, gray, ".bmp"), 100: encode(t, gray, ".tif"),
		80: []byte("P2 64 64 255\n" + columns.String()),
	} {
		if m := decode(t, file); len(m.Metadata) > limit {
			t.Errorf("a %s file has %d bytes of metadata, over %d", m.Format, len(m.Metadata), limit)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	m, frame := noise(8, 8, 3, 255, 0), noiseText(256)
	png, tif, bmp := encode(t, m, ".png"), encode(t, m, ".tif"), encode(t, m, ".bmp")
	var photo bytes.Buffer
	if err := jpeg.Encode(&photo, m, nil); err != nil {
		t.Fatal(err)
	}
	plain := func(fields ...field) []byte { return tiffMaker{blocks: []string{frame}, fields: fields}.file() }
	zipped := func(k tiffMaker) []byte {
		k.fields = append(k.fields, short(tagCompression, compressionDeflate))
		if k.blocks == nil {
			k.blocks = []string{idat(frame)}
		}
		return k.file()
	}
	pages := plain()
	d, _ := readFirstDirectory(wholeFile(pages))
	pages[d.end()-4] = 8
	// A lenient file cannot be packed, but serves as a reference.
	lenient := errors.New("lenient")
	for i, c := range []struct {
		kind error
		want string
		file []byte
	}{
		{ErrNotImage, "empty", nil},
		{ErrNotImage, "not a PNG", []byte("P2 7.2e+02 0.0 6.0e+02")},
		{ErrNotImage, "not a PNG", []byte("BMW calibration, front camera")},
		{ErrNotImage, "stands where", []byte("P1 12 13 are the doors")},
		{ErrNotImage, "no samples", []byte("P1 12 13\n")},
		{ErrNotImage, "maxval", []byte("P2 1 1 255 256")},

		{lenient, "more than one page", pages},
		{lenient, "as in a stack", tiffMaker{blocks: []string{frame}, after: frame + frame}.file()},
		{lenient, "as in a stack", []byte("P5 16 16 255 " + frame + "x" + frame)},
		{lenient, "volume of 2", plain(short(tagImageDepth, 2))},
		{lenient, "16-bit colours", plain(short(tagPhotometric, photometricPalette), short(tagColorMap, slices.Repeat([]int{0x1234}, 768)...))},
		{lenient, "share bytes", plain(short(tagRowsPerStrip, 8), long(tagStripOffsets, 8, 8))},
		{lenient, "after its last row", zipped(tiffMaker{blocks: []string{idat(frame + "more")}})},
		{lenient, "after its last row", zipped(tiffMaker{blocks: []string{idat(frame) + "more"}})},
		{lenient, "no tag describes", zipped(tiffMaker{before: "size"})},
		{lenient, "private tags", zipped(tiffMaker{fields: []field{long(40000, 400)}, trailer: "pointed to"})},
		{lenient, "points outside", zipped(tiffMaker{fields: []field{long(34853, 9999)}})},
		{lenient, "too narrow", zipped(tiffMaker{blocks: []string{idat(strings.Repeat("x", 1<<16))}, fields: []field{short(tagHeight, 1<<12), short(tagStripByteCounts, len(idat(strings.Repeat("x", 1<<16))))}})},
		{lenient, "animated", withChunk(png, "acTL", "\x00\x00\x00\x02\x00\x00\x00\x00")},
		{lenient, "unsafe to copy", withChunk(png, "iDOT", "offsets")},
		{lenient, "after its last row", pngOf(1, 1, 8, 0, 0, "IDAT", idat("\x00a\x00b"))},
		{lenient, "after its last row", pngOf(1, 1, 8, 0, 0, "IDAT", idat("\x00a"), "IDAT", "more")},
		{lenient, "more image data", pngOf(1, 1, 8, 0, 0, "IDAT", idat("\x00a"), "tEXt", "a\x00b", "IDAT", "more")},
		{lenient, "more than one image", slices.Concat(png, png)},
		{lenient, "more than one image", []byte("P5 1 1 255 xP5 1 1 255 y")},

		{ErrUnsupported, "depend on the decoder", photo.Bytes()},
		{ErrUnsupported, "depend on the decoder", plain(short(tagCompression, compressionJPEG))},
		{ErrUnsupported, "compression 50000", plain(short(tagCompression, 50000))},
		{ErrUnsupported, "colour model 5", plain(short(tagPhotometric, 5))},
		{ErrUnsupported, "floating-point", plain(short(tagSampleFormat, 3))},
		{ErrUnsupported, "sparse", plain(long(tagStripOffsets, 0), long(tagStripByteCounts, 0))},
		{ErrUnsupported, "BigTIFF", []byte("II+\x00\x08\x00\x00\x00")},
		{ErrUnsupported, "CgBI", appendChunk([]byte(pngMagic), "CgBI", []byte("1234"))},
		{ErrUnsupported, "critical chunk", withChunk(png, "NEWS", "")},
		{ErrUnsupported, "too large", patch(png, 16, "\xff\xff\xff\xff")},
		{ErrUnsupported, "too large", []byte("P5 99999999999999999999999 1 255 x")},
		{ErrUnsupported, "not supported", patch(bmp, 30, "\x01")},

		{ErrDamaged, "too few strips", withFields(t, tif, short(tagPlanar, 2))},
		{ErrDamaged, "damaged TIFF", patch(tif, 20, "flip")},
		{ErrDamaged, "cut short", plain(long(tagHeight, 1<<20))},
		{ErrDamaged, "cut short", tif[:len(tif)/2]},
		{ErrDamaged, "cut short", png[:len(png)-1]},
		{ErrDamaged, "cut short", pngOf(1<<14, 1<<14, 8, 0, 0, "IDAT", idat("\x00a"))},
		{ErrDamaged, "before the last row", pngOf(1, 2, 8, 0, 0, "IDAT", idat("\x00a"))},
		{ErrDamaged, "unknown filter", pngOf(1, 1, 8, 0, 0, "IDAT", idat("\x05a"))},
		{ErrDamaged, "checksum", patch(png, 60, "flip")},
		{ErrDamaged, "cut short", patch(bmp, 18, "\x00\x40\x00\x00\x00\x40\x00\x00")},
		{ErrDamaged, "cut short", []byte("P5 16000 16000 255 x")},
		{ErrDamaged, "cut short", []byte("P2 2 1 255 1      ")},
		{ErrDamaged, "empty", []byte("P5 0 1 255 ")},
		{ErrDamaged, "maxval", []byte("P5 1 1 65536 xx")},
		{ErrDamaged, "maxval", []byte("P5 1 1 100 x")},
	} {
		if _, err := DecodeSamples(c.file); (err == nil) != errors.Is(c.kind, lenient) {
			t.Errorf("case %d, %s: its samples give %v", i, c.want, err)
		} else if err == nil {
			c.kind = ErrUnsupported
		}
		if _, _, err := Decode(c.file); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("case %d: got %v, want %q as %q", i, err, c.want, c.kind)
		}
	}
}

// asFormat1 returns the image that format 1 stored of a file.
func asFormat1(t *testing.T, file []byte, records ...field) *raster.Image {
	m := samplesOf(t, file)
	for _, f := range records {
		m.Metadata = appendRecord(m.Metadata, f.key(), f.value)
	}
	return m
}

func TestFormat1PassesUnlessDataIsLost(t *testing.T) {
	frame, exact, compressed := noiseText(256), exactFiles(), compressedFiles()
	text, comment := field{270, 2, []byte("a description\x00")}, field{0, keyComment, []byte("a")}
	density, imageJ := field{0, keyDensity, []byte{9, 0, 0, 0, 0, 0, 0, 0}}, field{50839, 1, []byte("JIJI")}
	gamma := field{'g'<<8 | 'A', 'M'<<8 | 'A', []byte("1234")}
	withGamma := pngOf(1, 1, 8, 0, 0, "gAMA", "1234", "IDAT", idat("\x00a"))
	for i, c := range []struct {
		lost    string
		file    []byte
		records []field
	}{
		{"", []byte("P2 #a\n2 1 255 1 2\n"), []field{comment}},
		{"", withGamma, []field{gamma}},
		{"", compressed["PNG of few colours"], nil},
		{"", compressed["interlaced PNG"], nil},
		{"", compressed["TIFF of public tags"], []field{text}},
		{"", exact["1-bit BMP"], []field{density}},
		{"metadata", withGamma, nil},
		{"metadata", []byte("P2 #b\n2 1 255 1 2\n"), []field{comment}},
		{"after the image", append(slices.Clone(withGamma), "more"...), []field{gamma}},
		{"after the image", exact["BMP with a trailer"], []field{density}},
		{"GPS", exact["TIFF with GPS"], nil},
		{"look-up table", exact["TIFF with a look-up"], nil},
		{"no tag describes", compressed["TIFF with a trailer"], nil},
		{"stack", tiffMaker{blocks: []string{frame}, after: frame}.file(), nil},
		{"byte order", tiffMaker{blocks: []string{frame}, fields: []field{imageJ}}.file(), []field{imageJ}},
	} {
		m := asFormat1(t, c.file, c.records...)
		if err := Reproduces(c.file, m); (err == nil) != (c.lost == "") || err != nil && !strings.Contains(err.Error(), c.lost) {
			t.Errorf("case %d: got %v, want %q", i, err, c.lost)
		}
		if err := Reproduces(restore(t, m), m); err != nil {
			t.Errorf("case %d: its own restored file fails: %v", i, err)
		}
	}
	m := asFormat1(t, []byte("P2 2 1 255 120 121"), comment, field{0, keyExtension, []byte(".PGM")})
	if got := string(restore(t, m)) + Extension(m, raster.Unknown); got != "P5\n#a\n2 1\n255\nxy.PGM" {
		t.Errorf("got %q", got)
	}
}

// Streams hold these bytes, so their meaning must never change.
func TestStoredMetadataStillRestores(t *testing.T) {
	files := exactFiles()
	for name, stored := range map[string]string{
		"PBM with set padding": "ff0280010702021f0750342033203220",
		"plain PPM in columns": "ff0280010a00010450330a3220310a3235350a3131310a3131310a",
		"4-bit BMP, top down":  "ff028262746561e477f2658002570606060d0606066650afe1ffffff8c0c2c3029064e28cd0ca5139392195252d318d2333219d2130b000300",
		"TIFF of 12 bits":      "ff02822cd4b10dc0200c44d16fec20472412a9b24336a1a3ccfe9320c085e5579c74dd89f77a93cc8a174ecfc9f468ede30732882280ae0dd9ae400a5f33159ef788adefc01beebb903100",
	} {
		m := samplesOf(t, files[name])
		var err error
		if m.Metadata, err = hex.DecodeString(stored); err != nil || !bytes.Equal(restore(t, m), files[name]) {
			t.Errorf("%s does not come back: %v", name, err)
		}
	}
	if sum := crc32.ChecksumIEEE(dictionary); sum != 0xa49db301 {
		t.Errorf("the dictionary's checksum is %#x", sum)
	}
}

func TestMetadataOfAnotherImageIsNotWritten(t *testing.T) {
	for name, file := range exactFiles() {
		m := noise(5, 5, 3, 255, 0)
		m.Format, m.Metadata = decode(t, file).Format, decode(t, file).Metadata
		if out, err := Restore(m); err != nil || len(out.Notes) != 1 || decode(t, restore(t, m)).Hash() != m.Hash() {
			t.Errorf("%s: got %v, %v", name, out, err)
		}
	}
}

func TestPNGAgreesWithTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, colorType := range slices.Sorted(maps.Keys(pngDepths)) {
		for _, depth := range pngDepths[colorType] {
			for trial := range 12 {
				h, width, height := pngHeader{depth: depth, colorType: colorType}, 1+random.IntN(19), 1+random.IntN(19)
				var rows []byte
				for _, p := range [][]pass{{{0, 0, 1, 1}}, adam7}[trial%2] {
					for y := p.y; y < height && p.x < width; y += p.dy {
						rows = append(rows, byte(random.IntN(5)))
						for range h.rowBytes((width - p.x + p.dx - 1) / p.dx) {
							rows = append(rows, byte(random.Uint32())&[]byte{0xff, 0x81, 0}[trial%3])
						}
					}
				}
				chunks := []string{"IDAT", idat(string(rows))}
				if colorType&pngAlpha == 0 && trial > 5 {
					chunks = slices.Insert(chunks, 0, "tRNS", strings.Repeat("\x00\x00", h.channels()))
				}
				if colorType&pngPalette != 0 {
					chunks = slices.Insert(chunks, 0, "PLTE", "abcdef")
				}
				file := pngOf(width, height, depth, colorType, trial%2, chunks...)
				theirs, err := png.Decode(bytes.NewReader(file))
				if err != nil {
					t.Fatal(err)
				}
				if want, err := raster.FromImage(theirs); err != nil || want.Canonical().Hash() != decode(t, file).Canonical().Hash() {
					t.Errorf("colour type %d, depth %d, trial %d: other samples, %v", colorType, depth, trial, err)
				}
				checkComesBack(t, file)
			}
		}
	}
}

func TestTIFFCompressorsAgreeWithTheirReaders(t *testing.T) {
	for _, maxVal := range []int{1, 15, 255} {
		for _, size := range []int{1, 254, 255, 3900, 70000} {
			raw := noise(size, 1, 1, maxVal, 0).Pix
			for z, open := range map[blockWriter]func(*bytes.Reader) io.Reader{
				&lzwWriter{}:      func(code *bytes.Reader) io.Reader { return lzw.NewReader(code, lzw.MSB, 8) },
				&packBitsWriter{}: func(code *bytes.Reader) io.Reader { return &packBitsReader{code: code} },
			} {
				var code bytes.Buffer
				z.Reset(&code)
				_, writeErr := z.Write(raw)
				closeErr := z.Close()
				got, err := io.ReadAll(open(bytes.NewReader(code.Bytes())))
				if err := errors.Join(writeErr, closeErr, err); err != nil || !bytes.Equal(got, raw) {
					t.Errorf("%T on %d bytes up to %d: %v", z, size, maxVal, err)
				}
			}
		}
	}
}

func TestReadingHoldsTheSamplesOnce(t *testing.T) {
	allocated := func(work func()) int {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		work()
		runtime.ReadMemStats(&after)
		return int(after.TotalAlloc - before.TotalAlloc)
	}
	m := raster.New(2048, 1024, 3, 255)
	for ext, copies := range map[string]int{".png": 1, ".tif": 1, ".bmp": 1, ".ppm": 0} {
		file := encode(t, m, ext)
		if got := allocated(func() { decode(t, file) }); got > copies*len(m.Pix)+len(m.Pix)/2 {
			t.Errorf("%s: %d bytes allocated for %d of samples", ext, got, len(m.Pix))
		}
	}
	file := encode(t, m, ".ppm")
	var err error
	if got := allocated(func() { err = Reproduces(file, decode(t, file)) }); err != nil || got > 1<<16 {
		t.Errorf("proving a PPM file: %d bytes allocated, %v", got, err)
	}
}

func seedFiles() (files [][]byte) {
	for _, set := range []map[string][]byte{exactFiles(), compressedFiles()} {
		for _, name := range slices.Sorted(maps.Keys(set)) {
			if len(set[name]) < 1<<12 {
				files = append(files, set[name])
			}
		}
	}
	return files
}

// FuzzDecode checks that whatever is read comes back, and that every refusal has a kind.
func FuzzDecode(f *testing.F) {
	for _, file := range seedFiles() {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if outline, err := Outline(bytes.NewReader(data), int64(len(data))); err == nil && outline.Width*outline.Height > 1<<16 {
			return
		}
		if m, err := DecodeSamples(data); err == nil && m.Validate() != nil {
			t.Error(m.Validate())
		}
		switch _, _, err := Decode(data); {
		case err == nil:
			checkComesBack(t, data)
		case !errors.Is(err, ErrNotImage) && !errors.Is(err, ErrUnsupported) && !errors.Is(err, ErrDamaged):
			t.Errorf("%v is of no kind", err)
		}
	})
}

// FuzzMetadata checks that a stream's metadata cannot crash the writers or fill the disk.
func FuzzMetadata(f *testing.F) {
	files := seedFiles()
	images := make([]*raster.Image, len(files))
	for i, file := range files {
		images[i] = decode(f, file)
		e, _ := openEnvelope(images[i].Metadata)
		body, _ := e.inflated()
		f.Add(uint8(i), envelope{flags: flagAlways, body: body}.seal())
		f.Add(uint8(i), appendRecord(nil, tagPhotometric<<16|typeShort, []byte{0, 0}))
	}
	f.Fuzz(func(t *testing.T, which uint8, metadata []byte) {
		i := int(which) % len(files)
		m := *images[i]
		m.Metadata = metadata
		Carried(m.Format, metadata)
		out, err := Restore(&m)
		if err != nil {
			return
		}
		var size counter
		if err := out.Encode(&size); size > 4*maxInflated {
			t.Errorf("wrote %d bytes, %v", size, err)
		} else if size < 1<<20 && Reproduces(files[i], &m) == nil && samplesOf(t, restore(t, &m)).Canonical().Hash() != m.Canonical().Hash() {
			t.Error("a file with other samples passes")
		}
	})
}

type counter int64

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}
