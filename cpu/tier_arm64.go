//go:build !purego

package cpu

func init() {
	register(NEON, teamDecoder{sweepTeamsNEON, decideNEON, clampNEON, restoreNEON, 1, nil}.run)
	registerParts(NEON, predictBands, blockModel{8, readRowNEON, readZigzagNEON, finishFeaturesNEON, filterLayerNEON, denseLayerNEON, mixturesNEON}.predict)
	register(NEON, priorsFunc(priorsNEON).marginalise)
	registerDealing(NEON, 8, transposeNEON, assembleNEON, subtractNEON, zipNEON)
	registerTracking(NEON, spanCostsNEON)
	registerParts(NEON, warpBands, rowWarper{4, [2]warpRowFunc{warpRowNEON, warpBetweenRowsNEON}}.warp)
	registerResampling(NEON, 8, alignStepNEON, interpolateRowNEON)

	register(NEON, propagator{sweepNEON, signsNEON, clampNEON}.run)
	trellisRoutines{8, updateSymbolsNEON, addKnownNEON, addSoftNEON, firstLeastNEON}.register(NEON)
	register(NEON, diffuser{advanceHardNEON, advanceSoftNEON}.run)
	matcher{
		4, describePixelsNEON, mismatchPixelsNEON, splitRightwardsNEON, splitLeftwardsNEON,
		rankSitesNEON, leadSitesNEON, refineRanksNEON, voteSitesNEON, settlePixelsNEON,
	}.register(NEON)
}
