//go:build !purego

package matrix

func init() {
	kernels = kernelSet{tiles{{8, productTileNEON}}.product, rectifier(rectifyNEON).rectify}
	tiers = append(tiers, kernels)
}
