package cpu

import (
	"sync"
	"unsafe"
	"weak"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/hugepages"
)

// maxMemory is all that an engine.Addr can reach.
const maxMemory = 4 << 32

// idleMemory spares a batch the page faults of fresh memory, until the garbage
// collector wants it. A sync.Pool would hoard a large block for every thread.
var idleMemory struct {
	sync.Mutex
	blocks []weak.Pointer[[]byte]
}

func takeMemory(size int) *[]byte {
	if block := takeIdleMemory(size); block != nil {
		return block
	}
	block := aligned(size + size/8) // the next image may be a little larger
	return &block
}

func takeIdleMemory(size int) *[]byte {
	idleMemory.Lock()
	defer idleMemory.Unlock()
	for len(idleMemory.blocks) > 0 {
		last := len(idleMemory.blocks) - 1
		block := idleMemory.blocks[last].Value()
		if idleMemory.blocks = idleMemory.blocks[:last]; block != nil && len(*block) >= size {
			return block
		}
	}
	return nil
}

func returnMemory(block *[]byte) {
	idleMemory.Lock()
	defer idleMemory.Unlock()
	idleMemory.blocks = append(idleMemory.blocks, weak.Make(block))
}

// aligned allocates size bytes that start on a cache line.
func aligned(size int) []byte {
	block := hugepages.Make(size + engine.Alignment)
	skip := -uintptr(unsafe.Pointer(&block[0])) % engine.Alignment
	return block[skip:][:size]
}

// view returns n values of the program's memory.
func view[T engine.Element](m *machine, at engine.Addr, n int) []T {
	var v T
	bytes := m.memory[4*int(at):][:n*int(unsafe.Sizeof(v))]
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(bytes))), n)
}
