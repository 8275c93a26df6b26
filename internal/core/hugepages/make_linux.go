package hugepages

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Make is make([]byte, size), with a request for huge pages if it is large.
func Make(size int) []byte {
	const hugePage = 2 << 20
	b := make([]byte, size)
	if size >= 2*hugePage {
		toPage := -uintptr(unsafe.Pointer(&b[0])) % uintptr(os.Getpagesize())
		_ = unix.Madvise(b[toPage:], unix.MADV_HUGEPAGE) // only a hint
	}
	return b
}
