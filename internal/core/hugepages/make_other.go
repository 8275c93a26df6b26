//go:build !linux

package hugepages

// Make is make([]byte, size).
func Make(size int) []byte { return make([]byte, size) }
