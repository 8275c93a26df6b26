//go:build (amd64 || arm64) && !purego

package cpu

func registerTracking(tier Tier, spanCosts func(s *uint16, n int, cell *int16, reference *uint16, sample int) int) {
	spanFunc(func(s *span, n int, cells []int16, cell int, reference []uint16, sample int) int {
		return spanCosts(&s.costs[0], n, &cells[cell], &reference[0], sample)
	}).register(tier)
}
