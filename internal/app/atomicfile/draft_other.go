//go:build !linux

package atomicfile

import "io/fs"

func newDraft(dir string, mode fs.FileMode) (draft, error) { return newNamedDraft(dir, mode) }
