//go:build (amd64 || arm64) && !purego

package cpu

import "github.com/parallax/parallax/internal/core/kernel"

type priorsFunc func(out *int8, mixtures *int16, words *uint64, columns, strideBytes, plane, shift int, constants *int32)

// priorConstants has each value in both halves. Assembly knows its layout.
type priorConstants struct{ flatScales, top, topBit, sign, unitSharpness int32 }

var priorScratches pool[priorConstants]

func (priors priorsFunc) marginalise(m *machine, j *kernel.Marginalise) {
	mixtures, out := view[int16](m, j.Mixtures, int(j.Columns)*kernel.ColumnMixtureBytes/2), view[int8](m, j.Prior, int(j.Columns)*kernel.Lanes)
	words, stride := planeWords(m, j)
	twice := func(v int) int32 { return int32(uint32(uint16(v)) * 0x10001) }
	top := int(uint16(j.Top << (15 - j.Plane)))
	c := priorScratches.take()
	defer priorScratches.Put(c)
	*c = priorConstants{twice(flatScale(j) * 0x101), twice(top), twice(top & 0x8000), twice(1 - top>>15*2), twice(unitSharpness(j))}
	priors(&out[0], &mixtures[0], &words[0], int(j.Columns), 8*stride, int(j.Plane), int(j.Depth-1-j.Plane), &c.flatScales)
}
