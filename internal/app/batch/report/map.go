package report

import (
	"fmt"

	"github.com/parallax/parallax/stereo"
)

// A Map describes one disparity map.
type Map struct {
	Output  Text         `json:"output"`
	Width   int          `json:"width"`
	Height  int          `json:"height"`
	Method  string       `json:"method"`
	Range   stereo.Range `json:"range"`
	Device  string       `json:"device"`
	Seconds float64      `json:"seconds"` // of matching, without files
	// Trusted and Realigned are those of stereo.Result, the first in percent.
	Trusted   float64 `json:"trusted_percent"`
	Realigned float64 `json:"realigned_rows,omitempty"`
	// Score is nil without a truth.
	*Score
}

func (m *Map) String() string {
	text := fmt.Sprintf("%s: %dx%d, disparities %s, %s method, %.0f ms on %s", Printable(string(m.Output)), m.Width, m.Height, m.Range, m.Method, 1000*m.Seconds, m.Device)
	if m.Score != nil {
		text += "\n" + m.Score.String()
	}
	return text
}

// A Score compares maps with their truths. For several, it holds the means.
type Score struct {
	Maps      int     `json:"scored_maps"`
	Tolerance float64 `json:"tolerance"`
	Bad       float64 `json:"bad_percent"`
	D1        float64 `json:"d1_percent"`
}

func (s *Score) add(other *Score) {
	s.Maps, s.Tolerance = s.Maps+other.Maps, other.Tolerance
	share := float64(other.Maps) / float64(s.Maps)
	s.Bad, s.D1 = s.Bad+share*(other.Bad-s.Bad), s.D1+share*(other.D1-s.D1)
}

func (s *Score) String() string {
	text := fmt.Sprintf("%.2f%% bad pixels (error above %g)\n%.2f%% D1 (error above 3 and 5%%)", s.Bad, s.Tolerance, s.D1)
	if s.Maps > 1 {
		text += fmt.Sprintf("\nthese are the means of %d maps", s.Maps)
	}
	return text
}
