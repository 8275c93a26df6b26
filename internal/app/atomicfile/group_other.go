//go:build !unix

package atomicfile

import "io/fs"

func joinGroup(string, fs.FileInfo) bool { return false }
