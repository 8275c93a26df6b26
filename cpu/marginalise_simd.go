//go:build (amd64 || arm64) && !purego

package cpu

import "github.com/parallax/parallax/internal/core/kernel"

type priorsFunc func(out *int8, mixtures *int16, words *uint64, columns, strideBytes, plane, shift, flatScales int)

func (priors priorsFunc) marginalise(m *machine, j *kernel.Marginalise) {
	mixtures, out := view[int16](m, j.Mixtures, int(j.Columns)*kernel.ColumnMixtureBytes/2), view[int8](m, j.Prior, int(j.Columns)*kernel.Lanes)
	words, stride := planeWords(m, j)
	priors(&out[0], &mixtures[0], &words[0], int(j.Columns), 8*stride, int(j.Plane), int(j.Depth-1-j.Plane), flatScale(j)*0x101)
}
