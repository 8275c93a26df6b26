//go:build !purego

package cpu

func init() {
	spanFunc(func(s *span, n int, cells []int16, cell int, reference []uint16, sample int) int {
		return spanCostsAVX2(&s.costs[0], n, &cells[cell], &reference[0], sample)
	}).register(AVX2)
	spanFunc(func(s *span, n int, cells []int16, cell int, reference []uint16, sample int) int {
		return spanCostsAVX512(&s.costs[0], n, &cells[cell], &reference[0], sample)
	}).register(AVX512)
}
