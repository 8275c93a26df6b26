package ladder

// random is a 64-bit linear congruential generator.
type random uint64

// below returns a number from 0 to n−1.
func (r *random) below(n int) int {
	*r = *r*6364136223846793005 + 1442695040888963407
	return int(uint64(*r) >> 32 * uint64(n) >> 32)
}

// shuffled appends 0 to n−1 in random order.
func shuffled[T int | uint16](r *random, deck []T, n int) []T {
	deck = append(deck, make([]T, n)...)
	*r = shuffle(*r, deck[len(deck)-n:])
	return deck
}

// Inlined, its loop would lose its registers.
//
//go:noinline
func shuffle[T int | uint16](r random, cards []T) random {
	for i := range cards {
		j := r.below(i + 1)
		cards[i] = cards[j]
		cards[j] = T(i)
	}
	return r
}
