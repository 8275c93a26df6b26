package reproduce

import (
	"fmt"
	"math"
	"slices"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/stereo"
)

// A Verdict is what the trials say of a claim.
type Verdict string

// The verdicts.
const (
	Holds     Verdict = "holds"
	Fails     Verdict = "does not hold"
	Undecided Verdict = "undecided"
)

// A Claim is something that a paper says, and what this run found.
type Claim struct {
	Source  string  `json:"source"`
	Text    string  `json:"claim"`
	Verdict Verdict `json:"verdict"`
	// Holds is true for that Verdict alone.
	Holds    bool   `json:"holds"`
	Evidence string `json:"evidence"`
}

const (
	// rateStep is the difference between the paper's rates, in bits a pixel.
	rateStep = 8.0 / codec.PaperSteps
	// leastTrials give a spread that can be believed.
	leastTrials = 3
)

// Claims judges the papers' claims by the results.
func (r *Report) Claims() []Claim {
	viewPairs, dotPairs := func(t *Report) []Pair { return t.Pairs }, func(t *Report) (aligned []Pair) {
		for _, point := range t.Dots.Points {
			aligned = append(aligned, point.Aligned)
		}
		return aligned
	}
	views, dots := r.viewTrials(), r.Trials()
	claims := []Claim{
		saves("Table I", 1, views, viewPairs), followsOracle("Table I", views, viewPairs), settles(views),
		saves("Figure 8", 2, dots, dotPairs), followsOracle("Figure 8", dots, dotPairs),
	}
	for i, trials := range [][]*Report{dots, views} {
		if r.Matches[i].Truth != nil {
			claims = append(claims,
				beats(trials, i, stereo.SSD, "7×7 SSD"), beats(trials, i, stereo.Scharstein, "Scharstein's diffusion"),
				beats(trials, i, stereo.General, "the general formula (4)"))
		}
	}
	return claims
}

// judge rules only if a quantity's confidence interval lies wholly where the claim holds, or wholly where it does not.
// Those are two sides of one threshold.
func judge(source, text, quantity string, s spread, holds func(float64) bool) Claim {
	c := Claim{Source: source, Text: text, Verdict: Undecided}
	if len(s) < leastTrials {
		c.Evidence = fmt.Sprintf("%s: %s. A verdict needs %d trials on different scenes.", quantity, s, leastTrials)
		return c
	}
	low, high := s.interval()
	c.Evidence = fmt.Sprintf("%s: %s in %d trials; the mean lies from %.2f to %.2f.", quantity, s, len(s), low, high)
	if c.Holds = holds(low) && holds(high); c.Holds {
		c.Verdict = Holds
	} else if !holds(low) && !holds(high) {
		c.Verdict = Fails
	}
	return c
}

// excesses returns by how much one system's rate exceeds another's, at the paper's settings.
func excesses(pairs []Pair, of, over codec.System) spread {
	return spreadOf(pairs, func(p Pair) float64 { return p.Paper[of] - p.Paper[over] })
}

func saves(source string, bits float64, trials []*Report, pairs func(*Report) []Pair) Claim {
	saved := spreadOf(trials, func(t *Report) float64 { return excesses(pairs(t), codec.NoCompensation, codec.Learning).least() })
	return judge(source, fmt.Sprintf("Learning the disparity saves at least %g bpp against no compensation.", bits),
		"The least saving, in bpp", saved, func(v float64) bool { return v >= bits })
}

func followsOracle(source string, trials []*Report, pairs func(*Report) []Pair) Claim {
	steps := spreadOf(trials, func(t *Report) float64 {
		return math.Round(excesses(pairs(t), codec.Learning, codec.Oracle).most() / rateStep)
	})
	return judge(source, "Learning is within one rate step of the oracle.",
		"The largest difference, in steps", steps, func(v float64) bool { return math.Round(v) <= 1 })
}

func settles(trials []*Report) Claim {
	leads := spreadOf(trials, func(t *Report) float64 {
		e := t.Evolution
		last, oracle := e.Probabilities[len(e.Probabilities)-1], e.OracleShift-e.Least
		return last[oracle] - slices.Max(slices.Concat(last[:oracle], last[oracle+1:], []float64{0}))
	})
	return judge("Figure 6", "A block's distribution moves from the prior to its true shift.",
		"That shift's final lead in probability", leads, func(v float64) bool { return v > 0 })
}

func beats(trials []*Report, figure int, other stereo.Method, name string) Claim {
	leads := spreadOf(trials, func(t *Report) float64 {
		return t.Matches[figure].ByMethod[other].Inexact - t.Matches[figure].ByMethod[stereo.Plain].Inexact
	})
	return judge(fmt.Sprintf("Matching, Figure %d (%s)", 3+figure, trials[0].Matches[figure].Title),
		fmt.Sprintf("The plain configuration model (6) has fewer errors than %s.", name),
		"Its lead, in percent of pixels off by more than 0.5", leads, func(v float64) bool { return v > 0 })
}
