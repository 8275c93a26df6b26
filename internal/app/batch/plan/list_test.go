package plan

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/parallax/parallax/internal/app/tree"
)

func TestListsAsPeopleSaveThem(t *testing.T) {
	root := t.TempDir()
	const clean = "é 1/im1.png,é 1/im0.png\nb.png,\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	must(t, err)
	for name, text := range map[string]string{
		"clean":         clean,
		"byte order":    "\ufeffimage,reference\n" + clean,
		"UTF-16":        utf16,
		"Windows":       "é 1\\im1.png,.\\é 1\\im0.png\r\nb.png\r\n",
		"old Mac":       strings.ReplaceAll(clean, "\n", "\r"),
		"semicolons":    "sep=;\n" + strings.ReplaceAll(clean, ",", ";"),
		"quoted":        "\"é 1/im1.png\", \"é 1/im0.png\"\n\"b.png\",\"\"",
		"empty cells":   ",,\n\né 1/im1.png , é 1/im0.png,,\n,,\nb.png,,\n\n",
		"title, order":  "Pairs, June;;\n;;\nNote;Left image;Right_File\nx, y;é 1/im0.png;é 1/im1.png\n;;b.png\n",
		"joined":        "image,ref\n" + clean + "image,ref\n" + clean,
		"no extensions": "é 1/im1,é 1/im0\nb,\n",
		"absolute":      filepath.Join(root, "é 1/im1.plx") + ",é 1/im0.plx\nb.plx,\n",
	} {
		l, err := parseList([]byte(text), root, root)
		must(t, err)
		alone, listed := l.find("b.plx")
		paired, _ := l.find(filepath.Join("e\u0301 1", "im1.png"))
		if len(l.pairs) != 2 || tree.Stem(paired.reference) != filepath.Join("é 1", "im0") || !listed || alone.reference != "" {
			t.Errorf("%s: got %v", name, l.pairs)
		}
	}
}

func TestUnclearListsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"":                       "no pairs",
		"a.png b.png\n":          "two columns",
		"1,a.png,b.png\n":        "line 1 has more than two columns",
		"a,b\n,c\n":              "line 2 names no image",
		"a,b\n\na,c\n":           "lines 1 and 3",
		"a,../b\n":               "not inside",
		"image,right,left\na,b,": "more than one column",
		"PK\x03\x04\x00":         "not a text file",
	} {
		if _, err := parseList([]byte(text), "in", "ref"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzList(f *testing.F) {
	f.Add([]byte("sep=;\nleft;right\na/0.png;\"b\\1.png\"\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		l, err := parseList(data, "in", "ref")
		if err != nil {
			return
		}
		for _, p := range l.pairs {
			if _, listed := l.find(p.name); !listed || !filepath.IsLocal(p.name) || p.reference != "" && !filepath.IsLocal(p.reference) {
				t.Errorf("%+v is not found, or leaves its folder", p)
			}
		}
	})
}
