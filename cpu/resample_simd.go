//go:build (amd64 || arm64) && !purego

package cpu

import "github.com/parallax/parallax/internal/core/kernel"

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
