package ladder

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
)

// digest covers all that streams depend on: every edge and cut of a series' codes, and which of them suits each rung.
// It also checks that each code fits its slot.
func digest(t *testing.T, s Series) string {
	hash := sha256.New()
	for columns := 1; columns <= kernel.MaxColumns; columns++ {
		var numbers []uint16
		for family := s.First; family < s.End; family++ {
			c := build(family, columns)
			if len(c.edges) > MaxEdges(columns) || len(c.layerEnds) > MaxLayers {
				t.Errorf("family %d with %d columns has %d edges in %d layers", family, columns, len(c.edges), len(c.layerEnds))
			}
			hash.Write(engine.Bytes(c.edges))
			words := slices.Repeat([]uint16{uint16(columns)}, len(c.edges))
			for word, end := range c.ends {
				words[end-1] = uint16(word)
			}
			hash.Write(engine.Bytes(words))
			for _, end := range c.layerEnds {
				numbers = append(numbers, uint16(end))
			}
		}
		for rung := range columns + 1 {
			numbers = append(numbers, uint16(s.Suited(columns, rung)))
		}
		hash.Write(engine.Bytes(numbers))
	}
	return fmt.Sprintf("%.12x", hash.Sum(nil))
}

func TestReleasedCodesNeverChange(t *testing.T) {
	for series, want := range map[Series]string{
		{0, 1}:     "5684274ed4c0452716971f89",
		{1, 29}:    "2b9870d69c04e676e8dba9b3",
		{29, 48}:   "403502f5dc99b740c491576b",
		{48, 49}:   "75cb8ece85f53780b3016bd7",
		{49, 77}:   "3be64f3e6c78804c1eb6fae2",
		{77, 109}:  "9e9c7abaa71999e231077dad",
		{109, 149}: "b13321bdc5321a123646e137",
		{149, 205}: "ad16e2501df539e4449340d9",
		{205, 230}: "8ecd9b0a1e8cba40b721735a",
		{230, 256}: "ade17b78b4ee7510441a7ecc",
	} {
		t.Run(fmt.Sprint(series), func(t *testing.T) {
			t.Parallel()
			if got := digest(t, series); got != want {
				t.Errorf("the digest is %s, want %s", got, want)
			}
		})
	}
}
