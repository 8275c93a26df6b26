package reproduce

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// A spread is one quantity in each trial that measured it.
type spread []float64

func spreadOf[T any](trials []T, measure func(T) float64) (s spread) {
	for _, t := range trials {
		if v := measure(t); !math.IsNaN(v) {
			s = append(s, v)
		}
	}
	slices.Sort(s)
	return s
}

func (s spread) least() float64  { return s[0] }
func (s spread) most() float64   { return s[len(s)-1] }
func (s spread) median() float64 { return (s[(len(s)-1)/2] + s[len(s)/2]) / 2 }

// cells returns the median, the least and the most, which are empty if nothing was measured.
func (s spread) cells(decimals int) (cells [3]string) {
	if len(s) > 0 {
		for i, v := range []float64{s.median(), s.least(), s.most()} {
			cells[i] = strconv.FormatFloat(v, 'f', decimals, 64)
		}
	}
	return cells
}

func (s spread) String() string {
	cells := s.cells(2)
	if cells[1] == cells[2] {
		return cells[0]
	}
	return fmt.Sprintf("%s (%s to %s)", cells[0], cells[1], cells[2])
}

// interval is Student's 95% confidence interval for the mean. It needs two values.
func (s spread) interval() (low, high float64) {
	mean, deviation := stat.MeanStdDev(s, nil)
	n := float64(len(s))
	reach := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * stat.StdErr(deviation, n)
	return mean - reach, mean + reach
}
