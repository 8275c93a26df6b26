package cpu

import (
	"math"
	"sync"

	"github.com/parallax/parallax/internal/core/kernel"
)

func init() { register(Plain, propagate) }

// A graph is a view of kernel.Propagate's Graph.
type graph struct {
	syndromes []uint64
	rowEnds   []uint32
	edges     []uint16
}

func graphOf(m *machine, j *kernel.Propagate) graph {
	rows := int(j.Rows)
	return graph{
		syndromes: view[uint64](m, j.Graph, rows),
		rowEnds:   view[uint32](m, j.Graph.Plus(8*rows), rows),
		edges:     view[uint16](m, j.Graph.Plus(12*rows+4*int(j.Layers)), int(j.Edges)),
	}
}

func propagate(m *machine, j *kernel.Propagate) {
	status, running := startPropagation(m, j, func(posterior, prior []int8, limit int8) {
		for i, belief := range prior {
			posterior[i] = min(max(belief, -limit), limit)
		}
	})
	if !running {
		return
	}
	g := graphOf(m, j)
	posterior := view[int8](m, j.Posterior, int(j.Columns)*kernel.Lanes)
	messages := view[int8](m, j.Messages, int(j.Edges)*kernel.Lanes)
	stack := make([]rowEntry, j.Columns)
	tabulateBoxes()
	sweepUntilDone(j, status, func() int { return sweep(g, posterior, messages, stack) })
	word := view[uint64](m, j.Word, int(j.Columns))
	clear(word)
	for i, belief := range posterior {
		word[i/kernel.Lanes] |= uint64(uint8(belief)>>7) << (i % kernel.Lanes)
	}
}

// startPropagation resets a fresh codeword and reports whether there is work to do.
func startPropagation(m *machine, j *kernel.Propagate, clamp func(posterior, prior []int8, limit int8)) (status []uint32, running bool) {
	status = view[uint32](m, j.Status, kernel.StatusWords)
	if j.Fresh != 0 {
		bits := int(j.Columns) * kernel.Lanes
		clamp(view[int8](m, j.Posterior, bits), view[int8](m, j.Prior, bits), int8(j.Limit))
		clear(view[int8](m, j.Messages, int(j.Edges)*kernel.Lanes))
		clear(status)
		status[kernel.StatusFewest] = math.MaxUint32
	}
	return status, status[kernel.StatusOutcome] == kernel.Running
}

// sweepUntilDone is the stopping rule. sweep returns the number of violated checks.
func sweepUntilDone(j *kernel.Propagate, status []uint32, sweep func() int) {
	for range j.Sweeps {
		violated := uint32(sweep())
		status[kernel.StatusSweeps]++
		status[kernel.StatusViolated] = violated
		status[kernel.StatusIdle]++
		if violated < status[kernel.StatusFewest] {
			status[kernel.StatusFewest], status[kernel.StatusIdle] = violated, 0
		}
		if violated == 0 {
			status[kernel.StatusOutcome] = kernel.Converged
			return
		}
		if j.Patience != 0 && status[kernel.StatusIdle] >= uint32(j.Patience) {
			status[kernel.StatusOutcome] = kernel.Stalled
			return
		}
	}
}

// sweep updates every check once, with the bits that it touches. It counts the
// checks that the posteriors' signs violated or that changed a sign, so after
// a count of zero the word meets its syndrome.
func sweep(g graph, posterior, messages []int8, stack []rowEntry) (unsettled int) {
	first := 0
	for row, end := range g.rowEnds {
		unsettled += updateRow(g.syndromes[row], g.edges[first:end], posterior, messages[first*kernel.Lanes:], stack)
		first = int(end)
	}
	return unsettled
}

type lanes = [kernel.Lanes]int8

// A rowEntry is what an edge leaves for the way back: its extrinsic beliefs, and the box-plus of those before them.
type rowEntry struct{ extrinsic, before lanes }

// updateRow updates a row's checks side by side: first along its edges, then back.
func updateRow(syndrome uint64, edges []uint16, posterior, messages []int8, stack []rowEntry) (count int) {
	var checks [kernel.Lanes]struct {
		parity, unsettled int8 // in their signs
		before, after     int8
	}
	for lane := range checks {
		sign := -int8(syndrome >> lane & 1)
		checks[lane].parity, checks[lane].unsettled, checks[lane].before, checks[lane].after = sign, sign, kernel.Certain, kernel.Certain
	}
	for e, edge := range edges {
		column, message, entry := (*lanes)(posterior[edge&^63:]), (*lanes)(messages[e*kernel.Lanes:]), &stack[e]
		for lane := range checks {
			c, belief := &checks[lane], column[(int(edge)+lane)&63]
			extrinsic := int8(saturate8(int(belief) - int(message[lane]&doubtful[uint8(belief)])))
			entry.extrinsic[lane], entry.before[lane] = extrinsic, c.before
			c.parity, c.unsettled, c.before = c.parity^extrinsic, c.unsettled^belief, combine(c.before, extrinsic)
		}
	}
	for e := len(edges) - 1; e >= 0; e-- {
		edge := edges[e]
		column, message, entry := (*lanes)(posterior[edge&^63:]), (*lanes)(messages[e*kernel.Lanes:]), &stack[e]
		for lane := range checks {
			c, belief, extrinsic := &checks[lane], &column[(int(edge)+lane)&63], entry.extrinsic[lane]
			sign := int((c.parity^extrinsic)>>7 | 1)
			updated := int8(saturate8(int(extrinsic) + sign*int(combine(entry.before[lane], c.after))))
			c.unsettled, c.after = c.unsettled|(updated^*belief), combine(c.after, extrinsic)
			// Keeping only what the posterior took lets the next sweep undo it exactly.
			*belief, message[lane] = updated, updated-extrinsic
		}
	}
	for _, c := range &checks {
		count += int(uint8(c.unsettled) >> 7)
	}
	return count
}

// Tables keep branches out of the loops. doubtful is all ones for a belief that is not Certain.
var (
	doubtful = func() (table [256]int8) {
		for belief := 1 - kernel.Certain; belief < kernel.Certain; belief++ {
			table[uint8(belief)] = -1
		}
		return table
	}()
	combined      [128][256]int8
	tabulateBoxes = sync.OnceFunc(func() {
		for size := range combined {
			for belief := range combined[size] {
				combined[size][belief] = int8(boxPlus(size, abs(int(int8(belief)))))
			}
		}
	})
)

// combine is the boxPlus of a magnitude and that of a belief.
func combine(size, belief int8) int8 { return combined[size&127][uint8(belief)] }

// boxPlus is the magnitude of the belief in the XOR of two bits:
// min(a, b) + ln(1 + e^−(a+b)) − ln(1 + e^−|a−b|).
func boxPlus(a, b int) int {
	least, mean := min(a, b), (a+b+1)>>1
	return least + int(kernel.BoxCorrection[min(mean, 15)]) - int(kernel.BoxCorrection[min(mean-least, 15)])
}

func saturate8(v int) int { return min(max(v, math.MinInt8), math.MaxInt8) }

func abs[T int | int32](v T) T { return max(v, -v) }
