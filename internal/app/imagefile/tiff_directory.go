package imagefile

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
)

const tiffHeaderSize, entrySize = 8, 12

// An entry says where a tag's value lies. That is empty if its type is unknown.
type entry struct {
	tag, kind uint16
	value     span
}

// isInline reports whether the value lies in the directory.
func (e entry) isInline() bool { return e.value.size <= 4 }

// A directory reads values only when they are asked for.
type directory struct {
	span
	file    source
	order   binary.ByteOrder
	entries []entry
	open    bool  // the file ends where the offset of the next should be
	more    bool  // another image follows
	err     error // the first value that could not be read
}

var errTIFFCut = damaged("the TIFF file is cut short or damaged: its directory points outside it")

func tiffSlice(file source, s span) ([]byte, error) {
	part, err := file.slice(s.at, s.size)
	if errors.Is(err, errCut) {
		err = errTIFFCut
	}
	return part, err
}

func readFirstDirectory(file source) (*directory, error) {
	header, err := tiffSlice(file, span{0, tiffHeaderSize})
	if err != nil {
		return nil, err
	}
	order := binary.ByteOrder(binary.BigEndian)
	if header[0] == 'I' {
		order = binary.LittleEndian
	}
	return readDirectory(file, order, int64(order.Uint32(header[4:])))
}

func readDirectory(file source, order binary.ByteOrder, at int64) (*directory, error) {
	count, err := tiffSlice(file, span{at, 2})
	if err != nil {
		return nil, err
	}
	d := &directory{span: span{at, 2 + entrySize*int64(order.Uint16(count))}, file: file, order: order}
	table, err := tiffSlice(file, d.span)
	if err != nil {
		return nil, err
	}
	for i := 2; i < len(table); i += entrySize {
		e := entry{tag: order.Uint16(table[i:]), kind: order.Uint16(table[i+2:])}
		if e.value = (span{at + int64(i) + 8, int64(order.Uint32(table[i+4:])) * int64(fieldTypes[e.kind].size)}); !e.isInline() {
			e.value.at = int64(order.Uint32(table[i+8:]))
		}
		d.entries = append(d.entries, e)
	}
	next, err := file.slice(d.end(), 4)
	if d.open = err != nil; !d.open {
		d.size, d.more = d.size+4, !isZero(next)
	}
	return d, nil
}

func (d *directory) has(tag uint16) bool {
	return slices.ContainsFunc(d.entries, func(e entry) bool { return e.tag == tag })
}

// integers returns the first entry of a tag that holds any, or an empty one.
func (d *directory) integers(tag uint16) entry {
	for _, e := range d.entries {
		if e.tag == tag && e.value.size > 0 && fieldTypes[e.kind].size <= 4 {
			return e
		}
	}
	return entry{kind: typeLong}
}

// bigEndian returns a copy of a value, in that order.
func (d *directory) bigEndian(e entry) []byte {
	value, err := tiffSlice(d.file, e.value)
	if d.err == nil {
		d.err = err
	}
	value = slices.Clone(value)
	if word := fieldTypes[e.kind].word; d.order == binary.LittleEndian && word > 1 {
		for part := range slices.Chunk(value, word) {
			slices.Reverse(part)
		}
	}
	return value
}

// values returns at most limit of an entry's integers.
func (d *directory) values(e entry, limit int) (values []int) {
	size := fieldTypes[e.kind].size
	if size == 0 || size > 4 {
		return nil
	}
	e.value.size = min(e.value.size, int64(limit)*int64(size))
	for value := range slices.Chunk(d.bigEndian(e), size) {
		var padded [4]byte
		copy(padded[4-size:], value)
		values = append(values, int(min(uint64(binary.BigEndian.Uint32(padded[:])), math.MaxInt)))
	}
	return values
}

func (d *directory) numbers(tag uint16, limit int) []int { return d.values(d.integers(tag), limit) }

func (d *directory) number(tag uint16, otherwise int) int {
	return append(d.numbers(tag, 1), otherwise)[0]
}

// set overwrites an entry's first integers in a file that is in memory, and reports whether they fit.
func (d *directory) set(e entry, values ...int64) bool {
	size := fieldTypes[e.kind].size
	stored, err := d.file.slice(e.value.at, e.value.size)
	if err != nil || len(stored) < size*len(values) {
		return false
	}
	for i, v := range values {
		part := stored[i*size:][:size]
		if copy(part, binary.BigEndian.AppendUint64(nil, uint64(v))[8-size:]); v > e.largest() {
			return false
		}
		if d.order == binary.LittleEndian {
			slices.Reverse(part)
		}
	}
	return true
}

func (e entry) largest() int64 { return 1<<(8*fieldTypes[e.kind].size) - 1 }

// family returns d and the directories below it, such as Exif's, as far as they can be read.
func (d *directory) family() ([]*directory, error) {
	const most = 16
	all := []*directory{d}
	for i := 0; i < len(all); i++ {
		for _, e := range all[i].entries {
			if directoryTags[e.tag] == "" && e.kind != typeDirectory {
				continue
			}
			for _, at := range all[i].values(e, most) {
				if at == 0 {
					continue
				}
				child, err := readDirectory(d.file, d.order, int64(at))
				if err != nil || len(all) == most {
					return all, errTIFFCut
				}
				all = append(all, child)
			}
		}
	}
	return all, nil
}
