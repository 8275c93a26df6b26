package tree

import (
	"cmp"
	"strings"
)

// Compare orders names as people number them: 9 comes before 10. Only equal names compare as equal.
func Compare(a, b string) int {
	for x, y := a, b; ; {
		if x == "" || y == "" {
			return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(a, b))
		}
		m, n := leadingDigits(x), leadingDigits(y)
		if m == 0 || n == 0 {
			m, n = 1, 1
			if x[0] != y[0] {
				return cmp.Compare(x[0], y[0])
			}
		} else if order := compareNumbers(x[:m], y[:n]); order != 0 {
			return order
		}
		x, y = x[m:], y[n:]
	}
}

func leadingDigits(text string) (n int) {
	for n < len(text) && '0' <= text[n] && text[n] <= '9' {
		n++
	}
	return n
}

func compareNumbers(a, b string) int {
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}
