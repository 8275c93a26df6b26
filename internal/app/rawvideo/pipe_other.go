//go:build !linux

package rawvideo

import "os"

// Tuned returns f, since only Linux's pipes can be enlarged.
func Tuned(f *os.File) (tuned *os.File, release func()) { return f, func() {} }
