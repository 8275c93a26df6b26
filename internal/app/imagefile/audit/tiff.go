package audit

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"
	"testing/iotest"

	"golang.org/x/image/ccitt"
	"golang.org/x/image/tiff/lzw"
)

const (
	tagWidth, tagHeight, tagCompression, tagFillOrder, tagRowsPerStrip = 256, 257, 259, 266, 278
	tagStripOffsets, tagStripByteCounts                                = 273, 279
	tagTileWidth, tagTileHeight, tagTileOffsets, tagTileByteCounts     = 322, 323, 324, 325
	tagSubIFDs, tagExif, tagGPS, tagInteroperability                   = 330, 34665, 34853, 40965

	compressionFax3, compressionFax4, compressionLZW               = 3, 4, 5
	compressionDeflate, compressionOldDeflate, compressionPackBits = 8, 32946, 32773

	firstPrivateTag, tagICCProfile = 32768, 34675

	typeDirectory   = 13
	mostDirectories = 16
)

var typeSizes = []int64{0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, typeDirectory: 4}

// A tiffFile is a copy of a file, from which the parts that may change are wiped once they are compared.
type tiffFile struct {
	data     []byte
	order    binary.ByteOrder
	tags     map[uint16]value // of the first directory
	end      int64            // of the last thing that a directory names, other than samples
	fixed    [][]byte         // those things
	pointers [][]byte         // the offsets of those things
	opaque   bool             // some tag may hold offsets that the walk does not follow
}

type value struct {
	size  int64 // of one number
	bytes []byte
}

var errOutside = errors.New("it points outside itself")

func (t *tiffFile) slice(at, size int64) ([]byte, error) {
	if at+size > int64(len(t.data)) {
		return nil, errOutside
	}
	return t.data[at:][:size], nil
}

func (t *tiffFile) fix(at, size int64) ([]byte, error) {
	part, err := t.slice(at, size)
	t.end, t.fixed = max(t.end, at+size), append(t.fixed, part)
	return part, err
}

func (t *tiffFile) numbers(v value) (numbers []int64) {
	for rest := v.bytes; len(rest) > 0; rest = rest[v.size:] {
		switch v.size {
		case 1:
			numbers = append(numbers, int64(rest[0]))
		case 2:
			numbers = append(numbers, int64(t.order.Uint16(rest)))
		default:
			numbers = append(numbers, int64(t.order.Uint32(rest)))
		}
	}
	return numbers
}

func (t *tiffFile) number(tag uint16) int { return int(append(t.numbers(t.tags[tag]), 0)[0]) }

func walkTIFF(file []byte) (*tiffFile, error) {
	t := &tiffFile{data: slices.Clone(file), order: binary.BigEndian, tags: map[uint16]value{}}
	header, err := t.fix(0, 8)
	if err != nil {
		return nil, err
	}
	if header[0] == 'I' {
		t.order = binary.LittleEndian
	}
	t.pointers = [][]byte{header[4:]}
	directories := []int64{int64(t.order.Uint32(header[4:]))}
	for i := 0; i < len(directories); i++ {
		more, err := t.walkDirectory(directories[i], i == 0)
		if err != nil {
			return nil, err
		}
		if directories = append(directories, more...); len(directories) > mostDirectories {
			return nil, errors.New("it has too many directories")
		}
	}
	return t, nil
}

func (t *tiffFile) walkDirectory(at int64, first bool) (children []int64, err error) {
	count, err := t.fix(at, 2)
	if err != nil {
		return nil, err
	}
	table, err := t.fix(at+2, 12*int64(t.order.Uint16(count)))
	if err != nil {
		return nil, err
	}
	for entry := range slices.Chunk(table, 12) {
		tag, kind := t.order.Uint16(entry), int(t.order.Uint16(entry[2:]))
		if kind >= typeDirectory || tag >= firstPrivateTag && tag != tagICCProfile {
			t.opaque = true
		}
		if kind >= len(typeSizes) {
			continue
		}
		v, size := value{size: typeSizes[kind]}, typeSizes[kind]*int64(t.order.Uint32(entry[4:]))
		if size <= 4 {
			v.bytes = entry[8:][:size]
		} else if v.bytes, err = t.fix(int64(t.order.Uint32(entry[8:])), size); err != nil {
			return nil, err
		}
		if size > 4 {
			t.pointers = append(t.pointers, entry[8:])
		}
		if _, seen := t.tags[tag]; first && !seen {
			t.tags[tag] = v
		}
		if (tag == tagExif || tag == tagGPS || tag == tagInteroperability || kind == typeDirectory) && len(children) <= mostDirectories {
			children = append(children, slices.DeleteFunc(t.numbers(v), func(at int64) bool { return at == 0 })...)
		}
	}
	next, _ := t.slice(at+2+int64(len(table)), 4) // some files end without it
	if _, nested := t.tags[tagSubIFDs]; first && (nested || !isZero(next)) {
		return nil, errors.New("it has more than one image")
	}
	return children, nil
}

func (t *tiffFile) blockTags() (offsets, counts value) {
	if t.number(tagTileWidth) > 0 {
		return t.tags[tagTileOffsets], t.tags[tagTileByteCounts]
	}
	return t.tags[tagStripOffsets], t.tags[tagStripByteCounts]
}

// blocks returns the code of each strip or tile.
func (t *tiffFile) blocks() (blocks [][]byte, err error) {
	offsetTag, countTag := t.blockTags()
	offsets, counts := t.numbers(offsetTag), t.numbers(countTag)
	if len(offsets) == 0 || len(offsets) != len(counts) {
		return nil, errors.New("its offsets and byte counts do not pair up")
	}
	for i, at := range offsets {
		block, err := t.slice(at, counts[i])
		if err != nil {
			return nil, err
		}
		blocks = append(blocks, block)
	}
	return blocks, nil
}

// TIFF returns nil if two compressed files hold the same bytes in each strip or tile, and
// every other byte lies where it lay. Only their offsets and counts, zeros between
// things, and the position of a trailer may differ, and fax coding may become Deflate.
// If all tags are public and describe all of the file, they may also have moved.
func TIFF(original, restored []byte) error {
	var files [2]*tiffFile
	var blocks [2][][]byte
	for i, file := range [][]byte{original, restored} {
		var err error
		if files[i], err = walkTIFF(file); err == nil {
			blocks[i], err = files[i].blocks()
		}
		if err != nil {
			return fmt.Errorf("reading the %s: %w", [...]string{"original", "restored file"}[i], err)
		}
	}
	a, b := files[0], files[1]
	if a.number(tagWidth) != b.number(tagWidth) || a.number(tagTileWidth) != b.number(tagTileWidth) || len(blocks[0]) != len(blocks[1]) {
		return errSamples
	}
	buffers := [2][]byte{make([]byte, 1<<15), make([]byte, 1<<15)}
	for i := range blocks[0] {
		if err := compareBlocks(a.open(blocks[0][i], i), b.open(blocks[1][i], i), buffers); err != nil {
			return err
		}
	}
	return compareTheRest(a, b, slices.Concat(blocks[0], blocks[1]))
}

func compareTheRest(a, b *tiffFile, blocks [][]byte) error {
	if c := a.number(tagCompression); c == compressionFax3 || c == compressionFax4 {
		copy(a.tags[tagCompression].bytes, b.tags[tagCompression].bytes)
	}
	moved := !slices.EqualFunc(a.pointers, b.pointers, bytes.Equal)
	for _, t := range []*tiffFile{a, b} {
		offsets, counts := t.blockTags()
		wipe(offsets.bytes, counts.bytes)
		wipe(t.pointers...)
	}
	// The values are compared before the blocks are wiped, in case a block lies on one.
	if !slices.EqualFunc(a.fixed, b.fixed, bytes.Equal) {
		return errors.New("the restored file would have other tags")
	}
	wipe(blocks...)
	if moved && a.opaque {
		return errors.New("the restored file would have its private tags in other places")
	}
	same := !moved && bytes.Equal(a.data[:a.end], b.data[:b.end]) &&
		bytes.Equal(bytes.TrimLeft(a.data[a.end:], "\x00"), bytes.TrimLeft(b.data[b.end:], "\x00"))
	if moved {
		wipe(a.fixed...)
		wipe(b.fixed...)
		same = isZero(a.data) && isZero(b.data)
	}
	if !same {
		return errors.New("the restored file would differ in bytes that no tag describes")
	}
	return nil
}

func wipe(parts ...[]byte) {
	for _, part := range parts {
		clear(part)
	}
}

// A block is being decompressed.
type block struct {
	io.Reader
	code *bytes.Reader
}

func (t *tiffFile) open(code []byte, index int) block {
	if t.number(tagFillOrder) == 2 {
		code = slices.Clone(code)
		for i, v := range code {
			code[i] = bits.Reverse8(v)
		}
	}
	b := block{code: bytes.NewReader(code)}
	switch compression := t.number(tagCompression); compression {
	case compressionLZW:
		b.Reader = lzw.NewReader(b.code, lzw.MSB, 8)
	case compressionDeflate, compressionOldDeflate:
		var err error
		if b.Reader, err = zlib.NewReader(b.code); err != nil {
			b.Reader = iotest.ErrReader(err)
		}
	case compressionPackBits:
		b.Reader = bytes.NewReader(unpackBits(b.code))
	case compressionFax3, compressionFax4:
		width, rows := t.number(tagTileWidth), t.number(tagTileHeight)
		if width == 0 {
			width, rows = t.number(tagWidth), t.number(tagHeight)
			if perStrip := t.number(tagRowsPerStrip); perStrip > 0 {
				rows = min(perStrip, rows-index*perStrip)
			}
		}
		group := map[int]ccitt.SubFormat{compressionFax3: ccitt.Group3, compressionFax4: ccitt.Group4}[compression]
		b.Reader = ccitt.NewReader(iotest.OneByteReader(b.code), ccitt.MSB, group, width, rows, &ccitt.Options{Invert: true})
	default:
		b.Reader = iotest.ErrReader(fmt.Errorf("compression %d is unknown", compression))
	}
	return b
}

// compareBlocks takes rows that one block lacks, below the image, for zeros.
func compareBlocks(a, b block, buffers [2][]byte) error {
	for {
		var parts [2][]byte
		for i, r := range []block{a, b} {
			n, err := io.ReadFull(r, buffers[i])
			if err != nil && err != io.EOF && err != io.ErrUnexpectedEOF {
				return fmt.Errorf("reading a strip or tile: %w", err)
			}
			parts[i] = buffers[i][:n]
		}
		if !bytes.Equal(bytes.TrimRight(parts[0], "\x00"), bytes.TrimRight(parts[1], "\x00")) {
			return errSamples
		}
		if len(parts[0]) < len(buffers[0]) && len(parts[1]) < len(buffers[1]) {
			break
		}
	}
	if rest, _ := io.ReadAll(a.code); !isZero(rest) {
		return errors.New("a strip or tile of the original goes on after its last row")
	}
	return nil
}

func unpackBits(code *bytes.Reader) []byte {
	var out bytes.Buffer
	for code.Len() > 0 {
		head, _ := code.ReadByte()
		if n := int(int8(head)); n >= 0 {
			_, _ = io.CopyN(&out, code, int64(n+1))
		} else if n > -128 && code.Len() > 0 {
			v, _ := code.ReadByte()
			out.Write(bytes.Repeat([]byte{v}, 1-n))
		}
	}
	return out.Bytes()
}

func isZero(b []byte) bool { return len(bytes.TrimLeft(b, "\x00")) == 0 }
