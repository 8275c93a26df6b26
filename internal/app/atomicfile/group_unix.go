//go:build unix

package atomicfile

import (
	"io/fs"
	"os"
	"syscall"
)

// joinGroup reports whether path could be given the source's group.
func joinGroup(path string, source fs.FileInfo) bool {
	stat, ok := source.Sys().(*syscall.Stat_t)
	return ok && os.Chown(path, -1, int(stat.Gid)) == nil
}
