//go:build !purego

package scheme

import "golang.org/x/sys/cpu"

func init() {
	if cpu.X86.HasAVX2 {
		simd = splitter{32, splitColumnsAVX2, pickEvenAVX2, pickFourthAVX2}
	}
}
