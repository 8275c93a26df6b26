package main

import (
	"math/rand/v2"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/ladder"
)

// failures counts how many of n codewords do not decode at a rung. Decoding treats all
// words alike, so it sends zeros, and cuts the priors from one long draw, which is quick.
func (m *meter) failures(code *ladder.Code, rung int, beliefs []int8, effort ladder.Effort, n int, r *rand.Rand) (failed int) {
	bits, word, status := code.Columns*kernel.Lanes, make([]uint64, code.Columns), [kernel.StatusWords]uint32{}
	job := m.loader.Load(m.q, m.slot, code, word[:rung], effort)
	for range n {
		m.q.Write(m.slot.Prior, engine.Bytes(beliefs[r.IntN(len(beliefs)-bits):][:bits]))
		m.q.Launch(&job)
		m.q.Read(m.slot.Word, engine.Bytes(word))
		m.q.Read(m.slot.Status, engine.Bytes(status[:]))
		var ones uint64
		for _, column := range word {
			ones |= column
		}
		if ones != 0 || status[kernel.StatusOutcome] != kernel.Converged {
			failed++
		}
	}
	return failed
}

// stream draws beliefs in the true value.
func (c *channel) stream(r *rand.Rand) []int8 {
	beliefs := make([]int8, 1<<22)
	for i := range beliefs {
		beliefs[i] = c.beliefs[r.IntN(len(c.beliefs))]
	}
	return beliefs
}
