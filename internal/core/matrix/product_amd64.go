//go:build !purego

package matrix

import "golang.org/x/sys/cpu"

func init() {
	narrow := tile{8, productTileAVX2}
	if cpu.X86.HasAVX2 {
		tiers = append(tiers, kernelSet{tiles{narrow}.product, rectifier(rectifyAVX2).rectify})
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ {
		tiers = append(tiers, kernelSet{tiles{{32, productTilesAVX512}, {16, productTileAVX512}, narrow}.product, rectifier(rectifyAVX2).rectify})
	}
	kernels = tiers[len(tiers)-1]
}
