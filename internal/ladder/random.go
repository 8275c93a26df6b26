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
	added, state := deck[len(deck)-n:], *r
	for i := range added {
		j := state.below(i + 1)
		added[i] = added[j]
		added[j] = T(i)
	}
	*r = state
	return deck
}
