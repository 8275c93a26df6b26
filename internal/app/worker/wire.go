package worker

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"unsafe"

	"github.com/parallax/parallax/internal/core/hugepages"
)

// A message is a request or a part of its answer. On the pipe it is a head, a layout for each
// array, the JSON and the arrays' bytes. The numbers of the head and the layouts are little-endian.
type message struct {
	id     uint32
	json   []byte
	arrays []array
	// refused says why the arrays' bytes were skipped.
	refused error
}

type head struct{ ID, Arrays, JSONBytes uint32 }

const maxArrays, maxJSONBytes, maxRank = 64, 1 << 28, 3

var errFraming = errors.New("the input is not from this version's Python package")

// A dtype is NumPy's name for a type of element, padded with zeros.
type dtype [4]byte

var (
	uint8s       = dtype{'|', 'u', '1'}
	littleWords  = dtype{'<', 'u', '2'}
	bigWords     = dtype{'>', 'u', '2'}
	booleans     = dtype{'|', 'b', '1'}
	littleInt32s = dtype{'<', 'i', '4'}
	uint64s      = dtype{'<', 'u', '8'}
	float32s     = dtype{'<', 'f', '4'}
)

type layout struct {
	Type  dtype
	Rank  uint32
	Shape [maxRank]uint32
	Bytes uint64
}

// An array holds its elements in row-major order.
type array struct {
	layout
	data []byte
}

func newArray(t dtype, data []byte, shape ...int) array {
	a := array{layout{Type: t, Rank: uint32(len(shape)), Bytes: uint64(len(data))}, data}
	for i, n := range shape {
		a.Shape[i] = uint32(n)
	}
	return a
}

func bytesArray(data []byte) array { return newArray(uint8s, data, len(data)) }

// floatArray shares the values' memory. Like the engines, it takes the machine to be little-endian.
func floatArray(values []float32, shape ...int) array {
	return newArray(float32s, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 4*len(values)), shape...)
}

// namesArray ends each name with a zero. Unlike JSON, that keeps names that are not UTF-8.
func namesArray(names []string) array {
	var b bytes.Buffer
	for _, name := range names {
		b.WriteString(name)
		b.WriteByte(0)
	}
	return bytesArray(b.Bytes())
}

// names is the inverse of namesArray.
func (a array) names() []string {
	names := strings.Split(string(a.data), "\x00")
	return names[:len(names)-1]
}

// elements returns an array's numbers, which must be of type t.
func elements[T uint64 | float32](a array, t dtype) ([]T, error) {
	values := make([]T, len(a.data)/binary.Size(T(0)))
	if a.Type != t {
		return nil, errFraming
	}
	return values, binary.Read(bytes.NewReader(a.data), binary.LittleEndian, values)
}

// readMessage returns io.EOF if the input ends between messages. Admit may refuse the memory for the arrays.
func readMessage(r io.Reader, admit func(bytes int64) error) (*message, error) {
	var h head
	if err := binary.Read(r, binary.LittleEndian, &h); err != nil {
		return nil, err
	}
	if h.Arrays > maxArrays || h.JSONBytes > maxJSONBytes {
		return nil, errFraming
	}
	layouts, total := make([]layout, h.Arrays), int64(h.JSONBytes)
	if err := binary.Read(r, binary.LittleEndian, layouts); err != nil {
		return nil, err
	}
	for _, l := range layouts {
		if l.Rank > maxRank || l.Bytes > 1<<56 {
			return nil, errFraming
		}
		total += int64(l.Bytes)
	}
	m := &message{id: h.ID, refused: admit(total)}
	if m.refused != nil {
		_, err := io.CopyN(io.Discard, r, total)
		return m, err
	}
	m.json = make([]byte, h.JSONBytes)
	if _, err := io.ReadFull(r, m.json); err != nil {
		return nil, err
	}
	for _, l := range layouts {
		a := array{l, hugepages.Make(int(l.Bytes))}
		if _, err := io.ReadFull(r, a.data); err != nil {
			return nil, err
		}
		m.arrays = append(m.arrays, a)
	}
	return m, nil
}

// writeTo leaves errors to Flush, which reports the first.
func (m *message) writeTo(w *bufio.Writer) {
	_ = binary.Write(w, binary.LittleEndian, head{m.id, uint32(len(m.arrays)), uint32(len(m.json))})
	for _, a := range m.arrays {
		_ = binary.Write(w, binary.LittleEndian, a.layout)
	}
	_, _ = w.Write(m.json)
	for _, a := range m.arrays {
		_, _ = w.Write(a.data)
	}
}
