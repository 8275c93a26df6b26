package neon

import (
	"slices"

	"github.com/mmcloughlin/avo/reg"
)

// A span is a range of instructions, with both its ends.
type span struct{ first, last int }

func (s span) contains(at int) bool { return s.first <= at && at <= s.last }

// loops returns the span of each backward branch, in the order of their ends.
func loops(code []instruction) (spans []span) {
	labels := map[string]int{}
	for i, in := range code {
		if in.label != "" {
			labels[in.label] = i
		} else if top, ok := labels[in.target]; ok {
			spans = append(spans, span{top, i})
		}
	}
	return spans
}

// lives returns each register's span, from its first mention to its last. One that enters a loop lives to the loop's end.
func lives(code []instruction) map[reg.ID]*span {
	spans := map[reg.ID]*span{}
	for i, in := range code {
		for _, r := range in.registers {
			if spans[r] == nil {
				spans[r] = &span{first: i}
			}
			spans[r].last = i
		}
	}
	for _, loop := range loops(code) {
		for _, life := range spans {
			if life.first < loop.first && loop.contains(life.last) {
				life.last = loop.last
			}
		}
	}
	return spans
}

// choices lists the registers that an allocation tries, in order. R18 is the platform's, and those
// from R27 are Go's. Vectors start from the top, to leave the first sixteen to multiplications by a lane.
func choices(kind reg.Kind, byLane bool) (numbers []int) {
	for n := range 32 {
		if kind == reg.KindGP && n != 18 && n < 27 || kind == reg.KindVector && (!byLane || n < 16) {
			numbers = append(numbers, n)
		}
	}
	if kind == reg.KindVector {
		slices.Reverse(numbers)
	}
	return numbers
}

// allocate numbers the registers by a linear scan. It spills nothing, and fails if there are too few.
func allocate(code []instruction) (numbers map[reg.ID]int, ok bool) {
	spans, byLane := lives(code), map[reg.ID]bool{}
	for _, in := range code {
		if in.byLane {
			byLane[in.registers[2]] = true
		}
	}
	numbers = map[reg.ID]int{}
	freeFrom := map[reg.Kind]*[32]int{reg.KindGP: {}, reg.KindVector: {}}
	for i, in := range code {
		for _, r := range in.registers {
			if _, done := numbers[r]; done {
				continue
			}
			tried, free := choices(r.Kind(), byLane[r]), freeFrom[r.Kind()]
			if source := numbers[in.registers[len(in.registers)-1]]; in.Form == move && slices.Contains(tried, source) {
				tried = slices.Insert(tried, 0, source) // which would make the move needless
			}
			// An instruction reads before it writes, so a result can replace a source that dies.
			at := slices.IndexFunc(tried, func(n int) bool { return free[n] <= i })
			if at < 0 {
				return nil, false
			}
			numbers[r], free[tried[at]] = tried[at], max(spans[r].last, i+1)
		}
	}
	return numbers, true
}
