//go:build !purego

package cpu

func init() {
	register(AVX2, teamDecoder{sweepTeamsAVX2, decideAVX2, clampAVX2, restoreAVX2, 1, nil}.run)
	registerParts(AVX2, predictBands, blockModel{16, readRowAVX2, readZigzagAVX2, finishFeaturesAVX2, filterLayerAVX2, denseLayerAVX2, mixturesAVX2}.predict)
	register(AVX2, priorsFunc(priorsAVX2).marginalise)
	registerDealing(AVX2, 16, transposeAVX2, assembleAVX2, subtractAVX2, zipAVX2)
	registerTracking(AVX2, spanCostsAVX2)
	registerParts(AVX2, warpBands, rowWarper{8, [2]warpRowFunc{warpRowAVX2, warpBetweenRowsAVX2}}.warp)
	registerResampling(AVX2, 16, alignStepAVX2, interpolateRowAVX2)

	register(AVX2, propagator{sweepAVX2, signsAVX2, clampAVX2}.run)
	trellisRoutines{16, updateSymbolsAVX2, addKnownAVX2, addSoftAVX2, firstLeastAVX2}.register(AVX2)
	register(AVX2, diffuser{advanceHardAVX2, advanceSoftAVX2}.run)
	matcher{
		8, describePixelsAVX2, mismatchPixelsAVX2, splitRightwardsAVX2, splitLeftwardsAVX2,
		rankSitesAVX2, leadSitesAVX2, refineRanksAVX2, voteSitesAVX2, settlePixelsAVX2,
	}.register(AVX2)
}

func init() {
	register(AVX512, teamDecoder{sweepTeamsAVX512, decideAVX512, clampAVX512, restoreAVX512, 3, rotations}.run)
	registerParts(AVX512, predictBands, blockModel{32, readRowAVX512, readZigzagAVX512, finishFeaturesAVX512, filterLayerAVX512, denseLayerAVX512, mixturesAVX512}.predict)
	register(AVX512, priorsFunc(priorsAVX512).marginalise)
	registerDealing(AVX512, 32, transposeAVX512, assembleAVX512, subtractAVX512, zipAVX512)
	registerTracking(AVX512, spanCostsAVX512)
	registerParts(AVX512, warpBands, rowWarper{16, [2]warpRowFunc{warpRowAVX512, warpBetweenRowsAVX512}}.warp)
	registerResampling(AVX512, 32, alignStepAVX512, interpolateRowAVX512)

	register(AVX512, propagator{sweepAVX512, signsAVX512, clampAVX512}.run)
	trellisRoutines{32, updateSymbolsAVX512, addKnownAVX512, addSoftAVX512, firstLeastAVX512}.register(AVX512)
	register(AVX512, diffuser{advanceHardAVX512, advanceSoftAVX512}.run)
	matcher{
		16, describePixelsAVX512, mismatchPixelsAVX512, splitRightwardsAVX512, splitLeftwardsAVX512,
		rankSitesAVX512, leadSitesAVX512, refineRanksAVX512, voteSitesAVX512, settlePixelsAVX512,
	}.register(AVX512)
}
