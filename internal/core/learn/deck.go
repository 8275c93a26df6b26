package learn

import "math/rand/v2"

// A Deck deals examples in random order, each once before any again.
type Deck struct {
	examples []int16
	order    []int32
	dealt    int
	random   *rand.Rand
}

// NewDeck takes what kernel.Collect gave, which is at least one example.
func (l *Learner) NewDeck(examples []int16, seed uint64) *Deck {
	d := &Deck{examples: examples, order: make([]int32, l.Count(examples)), random: rand.New(rand.NewPCG(seed, 0))}
	for i := range d.order {
		d.order[i] = int32(i)
	}
	return d
}

func (d *Deck) deal(hand *[chunk]int32) {
	for i := range hand {
		other := d.dealt + d.random.IntN(len(d.order)-d.dealt)
		hand[i], d.order[other] = d.order[other], d.order[d.dealt]
		d.order[d.dealt], d.dealt = hand[i], (d.dealt+1)%len(d.order)
	}
}
