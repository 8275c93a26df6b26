//go:build !purego

package cpu

import "github.com/parallax/parallax/internal/kernel"

func init() {
	registerResampling(AVX2, 16, alignStepAVX2, interpolateRowAVX2)
	registerResampling(AVX512, 32, alignStepAVX512, interpolateRowAVX512)
}

func registerResampling(
	tier Tier, stepPixels int,
	alignStep func(out, in *uint16, rows *[8]int, filter *[8]int16, gain, offset int),
	interpolateRow func(out, padded *uint16, steps int),
) {
	resampler{
		align: func(out, in []uint16, rows *[8]int, filter *[8]int16, e kernel.Exposure) {
			alignStep(&out[0], &in[0], rows, filter, int(e.Gain), int(e.Offset))
		},
		interpolate: func(out, padded []uint16) {
			if len(out) > 0 {
				interpolateRow(&out[0], &padded[0], len(out)/kernel.Phases/stepPixels)
			}
		},
	}.register(tier)
}
