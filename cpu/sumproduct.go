package cpu

import (
	"math"
	"math/bits"
	"sync"

	"github.com/parallax/parallax/internal/core/kernel"
)

func init() { register(Plain, sumProduct) }

func sumProduct(m *machine, j *kernel.SumProduct) {
	posterior := view[int8](m, j.Posterior, int(j.Columns)*kernel.Lanes)
	if j.Fresh != 0 {
		for i, belief := range view[int8](m, j.Prior, len(posterior)) {
			posterior[i] = min(max(belief, -int8(j.Limit)), int8(j.Limit))
		}
		clear(view[int8](m, j.Messages, int(j.Edges)*kernel.Lanes))
	}
	g, messages := graphOf(m, &j.Propagate), view[int8](m, j.Messages, int(j.Edges)*kernel.Lanes)
	stack := rowStackPool.Get().(*rowStack)
	defer rowStackPool.Put(stack)
	iterate(m, j, func() (unreliability int) {
		first := 0
		for row, end := range g.rowEnds {
			unreliability += updateChecks(g.syndromes[row], g.edges[first:end], posterior, messages[first*kernel.Lanes:], stack)
			first = int(end)
		}
		return unreliability
	}, func(word []uint64, first int) {
		clear(word)
		for i, belief := range posterior[first*kernel.Lanes:][:len(word)*kernel.Lanes] {
			word[i/kernel.Lanes] |= uint64(uint8(belief)>>7) << (i % kernel.Lanes)
		}
	}, &unturned)
}

// A turns has how far each column is rotated where an engine keeps it.
type turns [512]uint8

var unturned turns

// iterate is the stopping rule. sweep returns the unreliability, and decide packs the signs of the columns from first on, as they are turned.
func iterate(m *machine, j *kernel.SumProduct, sweep func() int, decide func(word []uint64, first int), turned *turns) {
	status, word := view[uint32](m, j.Status, kernel.StatusWords), view[uint64](m, j.Word, int(j.Columns))
	if j.Fresh != 0 {
		clear(status)
		status[kernel.StatusFewest] = math.MaxUint32
	}
	g := graphOf(m, &j.Propagate)
	isMet := func() bool {
		// Until the last sweeps the first row says no, and a short one needs few columns.
		const short = 24
		if j.Rows > 0 && g.rowEnds[0] <= short {
			for _, edge := range g.edges[:g.rowEnds[0]] {
				decide(word[edge>>6:][:1], int(edge>>6))
			}
			if !g.areMetBy(1, word, turned) {
				return false
			}
		}
		decide(word, 0)
		return g.areMetBy(int(j.Rows), word, turned)
	}
	for i := int32(0); i < j.Sweeps && status[kernel.StatusOutcome] == kernel.Running; i++ {
		unreliability, fewest := uint32(sweep()), status[kernel.StatusFewest]
		status[kernel.StatusSweeps]++
		status[kernel.StatusViolated] = unreliability
		status[kernel.StatusIdle]++
		if unreliability < fewest-fewest/kernel.GainUnit*uint32(j.Gain) {
			status[kernel.StatusFewest], status[kernel.StatusIdle] = unreliability, 0
		}
		if isMet() {
			status[kernel.StatusOutcome] = kernel.Converged
		} else if j.Patience != 0 && status[kernel.StatusIdle] >= uint32(j.Patience) {
			status[kernel.StatusOutcome] = kernel.Stalled
		}
	}
	decide(word, 0)
	for c, signs := range word {
		word[c] = bits.RotateLeft64(signs, int(turned[c&511]))
	}
}

// areMetBy reports whether a word meets the syndromes of the first rows.
func (g graph) areMetBy(rows int, word []uint64, turned *turns) bool {
	first := uint32(0)
	for row, end := range g.rowEnds[:rows] {
		sum := g.syndromes[row]
		for _, edge := range g.edges[first:end] {
			sum ^= bits.RotateLeft64(word[edge>>6], int(turned[edge>>6&511])-int(edge&63))
		}
		if first = end; sum != 0 {
			return false
		}
	}
	return true
}

// A rowStack holds the magnitudes of a row's extrinsic beliefs.
type rowStack [kernel.MaxColumns][kernel.Lanes]uint8

var rowStackPool = sync.Pool{New: func() any { return new(rowStack) }}

// updateChecks updates a row's checks side by side, and returns their unreliability.
func updateChecks(syndrome uint64, edges []uint16, posterior, messages []int8, sizes *rowStack) (unreliability int) {
	var checks [kernel.Lanes]struct {
		parity, least, second, weights int // parity is in the sign
		toLeast, toSecond, toOthers    int
	}
	for lane := range checks {
		checks[lane].parity, checks[lane].least, checks[lane].second = -int(syndrome>>lane&1), kernel.Certain, kernel.Certain
	}
	for e, edge := range edges {
		column, message := (*lanes)(posterior[edge&^63:]), (*lanes)(messages[e*kernel.Lanes:])
		for lane := range checks {
			c, extrinsic := &checks[lane], saturate8(int(column[(int(edge)+lane)&63])-int(message[lane]))
			size := abs(extrinsic)
			c.parity, c.least, c.second = c.parity^extrinsic, min(c.least, size), min(c.second, max(c.least, size))
			sizes[e][lane] = uint8(size)
		}
	}
	for e := range edges {
		for lane, size := range &sizes[e] {
			checks[lane].weights += ruleAt(kernel.Weight, max(int(size)-checks[lane].second, 0))
		}
	}
	for lane := range checks {
		c := &checks[lane]
		c.toLeast, c.toSecond, c.toOthers = checkMessages(c.least, c.second, c.weights)
		unreliability += max(kernel.Assured-c.toLeast, 0)
	}
	for e, edge := range edges {
		column, message := (*lanes)(posterior[edge&^63:]), (*lanes)(messages[e*kernel.Lanes:])
		for lane := range checks {
			c, size, at := &checks[lane], int(sizes[e][lane]), (int(edge)+lane)&63
			belief, old, next := int(column[at]), int(message[lane]), c.toOthers
			if size == c.second {
				next = c.toSecond
			}
			if size == c.least {
				next = c.toLeast
			}
			next *= (c.parity^(belief-old))>>31 | 1
			// A message keeps only what the posterior took, so a posterior is always exactly its prior plus its messages.
			updated := saturate8(belief + saturate8(next-old))
			column[at], message[lane] = int8(updated), int8(old+updated-belief)
		}
	}
	return unreliability
}

// checkMessages returns the magnitudes that a check sends to its least reliable bit, to the next, and to the others.
func checkMessages(least, second, weights int) (toLeast, toSecond, toOthers int) {
	least, second = least+ruleAt(kernel.Stretch, least), second+ruleAt(kernel.Stretch, second)
	others := max(min(weights, math.MaxUint8)-2*ruleAt(kernel.Weight, 0), 0)
	rest := max(second-max(ruleAt(kernel.NearLog, others), ruleAt(kernel.FarLog, others>>4)), 0)
	all := max(min(rest, least)-ruleAt(kernel.Join, abs(rest-least)), 0)
	return shrink(rest), shrink(min(least, all+ruleAt(kernel.Leave, second-all))), shrink(all)
}

func shrink(size int) int { return size - ruleAt(kernel.Shrink, size) }

func ruleAt(table, i int) int { return int(kernel.CheckRule[table][min(i, 15)&15]) }
