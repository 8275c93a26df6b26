package rawvideo

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/parallax/parallax/raster"
)

func TestRead(t *testing.T) {
	for _, c := range []struct {
		size, format string
		stride       int
		input        string
		want         []string
		cut          bool
	}{
		{"3x1", "gray", 0, "abcdef", []string{"abc", "def"}, false},
		{"3x2", "gray", 4, "abc.def.ghi.jkl.", []string{"abcdef", "ghijkl"}, false},
		{"2x1", "gray16le", 0, "abcd", []string{"badc"}, false},
		{"1x2", "bgr24", 4, "abc.def.", []string{"cbafed"}, false},
		{"1x1", "rgb48be", 0, "abcdefg", []string{"abcdef"}, true},
	} {
		l := Layout{Stride: c.stride}
		if err := errors.Join(l.SetSize(c.size), l.SetFormat(c.format), l.Check()); err != nil {
			t.Fatal(err)
		}
		var got []string
		err := l.Read(strings.NewReader(c.input), func(m *raster.Image) error {
			got = append(got, string(m.Pix))
			return m.Validate()
		})
		if !slices.Equal(got, c.want) || (err != nil) != c.cut {
			t.Errorf("%s %s: got %q, %v", c.size, c.format, got, err)
		}
	}
}
