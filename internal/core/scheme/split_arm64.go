//go:build !purego

package scheme

func init() { simd = splitter{16, splitColumnsNEON, pickEvenNEON, pickFourthNEON} }
