package imagefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"

	"github.com/parallax/parallax/raster"
)

// Metadata starts with a mark and a byte of flags. No list of format 1's records starts so.
const (
	metadataMark = "\xff\x02"
	flagAlways   = 0x80
	flagNamed    = 0x01
	flagDeflated = 0x02
)

const (
	// maxStored leaves room for the extension in the 64 MiB that a stream has for metadata.
	maxStored = 1<<26 - 1<<10
	// maxInflated is larger because the white space of a plain PNM file deflates to almost nothing.
	maxInflated = 1 << 28
	maxHoles    = 1 << 20
)

// An envelope is the outer part of the metadata.
type envelope struct {
	flags     byte
	extension string
	body      []byte // the layout, as stored
}

// openEnvelope returns false for format 1's records, and for anything else.
func openEnvelope(metadata []byte) (e envelope, ok bool) {
	rest, marked := bytes.CutPrefix(metadata, []byte(metadataMark))
	if !marked || len(rest) == 0 || rest[0]&^(flagNamed|flagDeflated) != flagAlways {
		return e, false
	}
	if e.flags, e.body = rest[0], rest[1:]; e.flags&flagNamed != 0 {
		if len(e.body) == 0 || int(e.body[0]) >= len(e.body) {
			return envelope{}, false
		}
		end := 1 + int(e.body[0])
		e.extension, e.body = string(e.body[1:end]), e.body[end:]
	}
	return e, true
}

func (e envelope) seal() []byte {
	metadata := append([]byte(metadataMark), e.flags)
	if e.flags&flagNamed != 0 {
		metadata = append(append(metadata, byte(len(e.extension))), e.extension...)
	}
	return append(metadata, e.body...)
}

// dictionary holds what many files share: a BMP's gray palette as programs spell it, and the two ends of a PNG.
var dictionary = func() (d []byte) {
	for _, fourth := range []func(byte) byte{func(byte) byte { return 255 }, func(v byte) byte { return v }, func(byte) byte { return 0 }} {
		for _, c := range grayPalette() {
			d = append(d, c.B, c.G, c.R, fourth(c.R))
		}
	}
	return append(d, pngMagic+"\x00\x00\x00\x0dIHDR\x00\x00"+pngEnd...)
}()

var bodyDeflaters = sync.Pool{New: func() any {
	z, _ := flate.NewWriterDict(nil, flate.BestCompression-2, dictionary) // only a bad level fails
	return z
}}

var errTooMuchMetadata = unsupported("the file holds more besides its samples than a stream can carry, which is 64 MiB once deflated and 256 MiB before")

// newMetadata stores a layout, which may be nil.
func newMetadata(l *layout) ([]byte, error) {
	const worthDeflating = 64
	e := envelope{flags: flagAlways}
	if l == nil {
		return e.seal(), nil
	}
	if len(l.holes) > maxHoles {
		return nil, errTooMuchMetadata
	}
	e.body = binary.AppendUvarint(nil, uint64(len(l.holes)))
	for i, h := range l.holes {
		e.body = binary.AppendUvarint(binary.AppendUvarint(e.body, uint64(len(l.piece(i)))), uint64(h.size))
	}
	slack := bytes.TrimRight(l.slack, "\x00")
	if e.body = binary.AppendUvarint(e.body, uint64(len(slack))); len(e.body)+len(slack)+len(l.kept) > maxInflated {
		return nil, errTooMuchMetadata
	}
	if e.body = slices.Concat(e.body, slack, l.kept); len(e.body) >= worthDeflating {
		if deflated := deflateBody(e.body); len(deflated) < len(e.body) {
			e.flags, e.body = e.flags|flagDeflated, deflated
		}
	}
	if len(e.body) > maxStored {
		return nil, errTooMuchMetadata
	}
	return e.seal(), nil
}

func deflateBody(body []byte) []byte {
	z := bodyDeflaters.Get().(*flate.Writer)
	defer bodyDeflaters.Put(z)
	var out bytes.Buffer
	z.ResetDict(&out, dictionary)
	_, _ = z.Write(body) // a buffer never fails
	_ = z.Close()
	return out.Bytes()
}

var errBadMetadata = errors.New("it is malformed")

func (e envelope) inflated() ([]byte, error) {
	if e.flags&flagDeflated == 0 {
		return e.body, nil
	}
	body, err := io.ReadAll(io.LimitReader(flate.NewReaderDict(bytes.NewReader(e.body), dictionary), maxInflated+1))
	if err != nil || len(body) > maxInflated {
		return nil, errBadMetadata
	}
	return body, nil
}

// layout returns nil if the samples alone give the file. The result may share memory with the metadata.
func (e envelope) layout() (*layout, error) {
	rest, err := e.inflated()
	if len(rest) == 0 {
		return nil, err
	}
	number := func(limit int64) int64 {
		v, n := binary.Uvarint(rest)
		if n <= 0 || v > uint64(limit) {
			err = errBadMetadata
			return 0
		}
		rest = rest[n:]
		return int64(v)
	}
	l := &layout{holes: make([]hole, number(int64(min(len(rest), maxHoles))))}
	var last hole
	for i := range l.holes {
		piece := number(maxInflated)
		last = hole{span{last.end() + piece, number(1 << 32)}, last.keptBefore + piece}
		l.holes[i] = last
	}
	slack := number(maxInflated)
	if err != nil || len(l.holes) == 0 || slack+last.keptBefore > int64(len(rest)) {
		return nil, errBadMetadata
	}
	l.slack, l.kept = rest[:slack], rest[slack:]
	return l, nil
}

// SameMetadata reports whether two images carry the same things, whatever their names.
// What format 1 stored of a file differs from what Decode gives, unless it is nothing: see Reproduces.
func SameMetadata(a, b []byte) bool {
	first, firstOK := openEnvelope(a)
	second, secondOK := openEnvelope(b)
	if !firstOK || !secondOK {
		return len(first.body)+len(second.body) == 0 && sameRecords(a, b)
	}
	x, firstErr := first.inflated()
	y, secondErr := second.inflated()
	return firstErr == nil && secondErr == nil && bytes.Equal(x, y)
}

// Carried names what the metadata of an image from the given format holds.
func Carried(from raster.Format, metadata []byte) []string {
	f, known := formats[from]
	if !known {
		return nil
	}
	e, ok := openEnvelope(metadata)
	if !ok {
		return inventory{records: metadata}.names(f)
	}
	l, _ := e.layout() // what is malformed holds nothing
	if l == nil {
		return nil
	}
	return f.inventory(l).names(f)
}
