package scheme

import (
	"math/rand/v2"
	"testing"
)

func TestSplittingMatchesTheReference(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for _, columns := range []int{1, 7, 8, 9, 100} {
		samples := make([]byte, 64*columns+BitplaneSlack)
		_, _ = random.Read(samples)
		var planes [8][]uint64
		for i := range planes {
			planes[i] = make([]uint64, columns+7)
		}
		SplitBitplanes(&planes, samples, columns)
		for i, sample := range samples[:64*columns] {
			for plane, word := range planes {
				if byte(word[i%columns]>>(i/columns)&1) != sample>>plane&1 {
					t.Fatalf("%d columns: bit %d of sample %d is misplaced", columns, plane, i)
				}
			}
		}
	}
}
