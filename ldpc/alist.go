package ldpc

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strconv"
)

// A Check says that the XOR of some bits is Value.
type Check struct {
	Bits  []int
	Value uint8
}

// Checks returns the parity checks that a prefix of a syndrome amounts to. The
// words are running sums, so the checks' values are not simply their bits.
func (c *Code) Checks(words []uint64) ([]Check, error) {
	if len(words) > c.Words() {
		return nil, fmt.Errorf("ldpc: %d syndrome words for a code of %d", len(words), c.Words())
	}
	var checks []Check
	for _, padded := range c.ladder.Checks(words) {
		checks = append(checks, Check{slices.DeleteFunc(padded.Bits, func(bit int) bool { return bit >= c.length }), padded.Value})
	}
	return checks, nil
}

// WriteAlist writes the parity-check matrix of a prefix of that many words, in
// MacKay's alist format. Its rows are in the order of Checks.
func (c *Code) WriteAlist(w io.Writer, words int) error {
	if words < 1 || words > c.Words() {
		return fmt.Errorf("ldpc: a prefix of %d words, not 1 to %d", words, c.Words())
	}
	checks, err := c.Checks(make([]uint64, words))
	if err != nil {
		return err
	}
	lists := [2][][]int{make([][]int, c.length), make([][]int, len(checks))}
	for row, check := range checks {
		for _, bit := range check.Bits {
			lists[0][bit], lists[1][row] = append(lists[0][bit], row+1), append(lists[1][row], bit+1)
		}
	}
	var degrees [2][]int
	for side := range lists {
		for _, list := range lists[side] {
			degrees[side] = append(degrees[side], len(list))
		}
	}
	widest := []int{slices.Max(degrees[0]), slices.Max(degrees[1])}

	var b bytes.Buffer
	line := func(numbers []int) {
		for i, n := range numbers {
			if i > 0 {
				b.WriteByte(' ')
			}
			b.WriteString(strconv.Itoa(n))
		}
		b.WriteByte('\n')
	}
	for _, numbers := range [][]int{{c.length, len(checks)}, widest, degrees[0], degrees[1]} {
		line(numbers)
	}
	for side := range lists {
		for _, list := range lists[side] {
			line(append(list, make([]int, widest[side]-len(list))...))
		}
	}
	_, err = b.WriteTo(w)
	return err
}
