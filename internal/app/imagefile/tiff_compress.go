package imagefile

import (
	"bufio"
	"bytes"
	"io"
	"slices"

	"github.com/klauspost/compress/zlib"
	"golang.org/x/image/ccitt"
	"golang.org/x/image/tiff/lzw"
)

// A blockDecoder decompresses one strip or tile after another.
type blockDecoder struct {
	code        bytes.Reader
	reader      io.Reader
	inflater    io.Reader
	hasChecksum bool
}

func (d *blockDecoder) open(t *tiffFile, code []byte, rows int) (r io.Reader, err error) {
	if t.reversedCode {
		code = slices.Clone(code)
		reverseBits(code)
	}
	switch d.code.Reset(code); t.compression {
	case compressionLZW:
		if len(code) >= 2 && code[0] == 0 && code[1]&1 != 0 {
			return nil, unsupportedTIFF("the LZW coding of before TIFF 6.0")
		}
		d.reader = lzw.NewReader(&d.code, lzw.MSB, 8)
	case compressionPackBits:
		d.reader = &packBitsReader{code: &d.code}
	case compressionFax3, compressionFax4:
		group := map[int]ccitt.SubFormat{compressionFax3: ccitt.Group3, compressionFax4: ccitt.Group4}[t.compression]
		// A "white" run is zeros, whatever zero looks like.
		d.reader = ccitt.NewReader(byteByByte{&d.code}, ccitt.MSB, group, t.blockWidth, rows, &ccitt.Options{Invert: true})
	default:
		if z, ok := d.inflater.(zlib.Resetter); ok {
			err = z.Reset(&d.code, nil)
		} else {
			d.inflater, err = zlib.NewReader(&d.code)
		}
		d.reader, d.hasChecksum = d.inflater, true
	}
	return d.reader, err
}

// isSpent reports whether the block gives no more, and at most zeros follow its code.
func (d *blockDecoder) isSpent() bool {
	n, _ := d.reader.Read(make([]byte, 1))
	rest, _ := io.ReadAll(&d.code) // memory never fails
	return n == 0 && isZero(rest)
}

// byteByByte keeps a decoder from reading ahead, so that what it leaves can be seen.
type byteByByte struct{ io.Reader }

func (r byteByByte) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(len(p), 1)]) }

// In PackBits a signed byte n is followed by n+1 bytes to copy, or by one to repeat 1-n times.
const packBitsRun, packBitsNothing = 128, -128

type packBitsReader struct {
	code   *bytes.Reader
	buffer [packBitsRun]byte
	run    []byte
}

func (r *packBitsReader) Read(p []byte) (int, error) {
	for len(r.run) == 0 {
		head, err := r.code.ReadByte()
		if err != nil {
			return 0, err
		}
		if n := int(int8(head)); n >= 0 {
			got, _ := r.code.Read(r.buffer[:n+1]) // a short run is the last
			r.run = r.buffer[:got]
		} else if n != packBitsNothing {
			v, err := r.code.ReadByte()
			if err != nil {
				return 0, err
			}
			r.run = r.buffer[:1-n]
			for i := range r.run {
				r.run[i] = v
			}
		}
	}
	n := copy(p, r.run)
	r.run = r.run[n:]
	return n, nil
}

// A blockWriter compresses one block after each Reset. It is given a row at a time.
type blockWriter interface {
	io.WriteCloser
	Reset(w io.Writer)
}

type packBitsWriter struct{ out bufio.Writer }

func (z *packBitsWriter) Reset(w io.Writer) { z.out.Reset(w) }
func (z *packBitsWriter) Close() error      { return z.out.Flush() }

func (z *packBitsWriter) Write(row []byte) (int, error) {
	for rest := row; len(rest) > 0; {
		next, n := rest[:min(len(rest), packBitsRun)], 1
		for n < len(next) && next[n] == next[0] {
			n++
		}
		if n > 1 {
			put(&z.out, []byte{byte(1 - n), next[0]})
		} else {
			for n < len(next) && (n+2 >= len(rest) || rest[n] != rest[n+1] || rest[n] != rest[n+2]) {
				n++ // a pair is not worth ending a copy for
			}
			put(&z.out, []byte{byte(n - 1)}, next[:n])
		}
		rest = rest[n:]
	}
	return len(row), nil
}

const (
	lzwClear, lzwEnd, lzwFirst, lzwFull = 256, 257, 258, 4094
	lzwCodeBits, lzwTableBits           = 12, 14
	lzwCheckGap                         = 10000
)

// An lzwWriter writes TIFF's LZW, whose codes widen one step before compress/lzw's do.
// It clears its table when libtiff would, so most files get the very bytes that they had.
type lzwWriter struct {
	out            bufio.Writer
	table          [1 << lzwTableBits]uint32 // a prefix's code, the next byte, and the code of both
	prefix         int                       // -1 at the start
	next, width    int
	window         uint32
	held           int
	taken, written int // bytes and bits since the table was cleared
	checkAt, ratio int
}

func (z *lzwWriter) Reset(w io.Writer) {
	z.out.Reset(w)
	z.prefix, z.held, z.width, z.checkAt = -1, 0, 9, lzwCheckGap
	z.clear()
}

func (z *lzwWriter) clear() {
	clear(z.table[:])
	z.taken, z.written, z.ratio = 0, 0, 0
	z.emit(lzwClear)
	z.next, z.width = lzwFirst, 9
}

func (z *lzwWriter) emit(code int) {
	z.window, z.written = z.window<<z.width|uint32(code), z.written+z.width
	for z.held += z.width; z.held >= 8; z.held -= 8 {
		_ = z.out.WriteByte(byte(z.window >> (z.held - 8))) // Close reports it
	}
}

func (z *lzwWriter) Write(row []byte) (int, error) {
	for _, b := range row {
		if z.taken++; z.prefix < 0 {
			z.prefix = int(b)
			continue
		}
		key := uint32(z.prefix)<<8 | uint32(b)
		slot := key * 0x9e3779b1 >> (32 - lzwTableBits)
		for z.table[slot] != 0 && z.table[slot]>>lzwCodeBits != key {
			slot = (slot + 1) % uint32(len(z.table))
		}
		if found := z.table[slot]; found != 0 {
			z.prefix = int(found % (1 << lzwCodeBits))
			continue
		}
		z.table[slot] = key<<lzwCodeBits | uint32(z.next)
		if !z.emitPrefix() && z.taken >= z.checkAt {
			z.checkRatio()
		}
		z.prefix = int(b)
	}
	return len(row), nil
}

// emitPrefix reports whether the codes then changed their width.
func (z *lzwWriter) emitPrefix() bool {
	z.emit(z.prefix)
	switch z.next++; z.next {
	case lzwFull:
		z.clear()
	case 1 << z.width:
		z.width++
	default:
		return false
	}
	return true
}

// checkRatio clears a table that has stopped gaining.
func (z *lzwWriter) checkRatio() {
	z.checkAt = z.taken + lzwCheckGap
	if ratio := int(int64(z.taken) << 8 / int64(z.written)); ratio > z.ratio {
		z.ratio = ratio
	} else {
		z.clear()
	}
}

func (z *lzwWriter) Close() error {
	z.emitPrefix()
	if z.emit(lzwEnd); z.held > 0 {
		_ = z.out.WriteByte(byte(z.window << (8 - z.held)))
	}
	return z.out.Flush()
}
