package plan

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/encoding"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/parallax/parallax/internal/app/tree"
)

// A pair is one row of a list.
type pair struct {
	name, reference string // no reference: packed on its own
	line            int
}

// A list goes by stems where it can, so that it serves images and their streams alike.
type list struct {
	pairs          []pair
	byName, byStem map[string]pair // by key
	references     map[string]bool // by the key of the stem
}

func (l *list) find(name string) (pair, bool) {
	if p, ok := l.byName[key(name)]; ok {
		return p, true
	}
	p, ok := l.byStem[key(tree.Stem(name))]
	return p, ok
}

func (l *list) add(p pair) error {
	if earlier, repeated := l.byName[key(p.name)]; repeated && key(tree.Stem(earlier.reference)) != key(tree.Stem(p.reference)) {
		return fmt.Errorf("lines %d and %d give %s different references", earlier.line, p.line, p.name)
	} else if repeated {
		return nil
	}
	l.pairs, l.byName[key(p.name)], l.references[key(tree.Stem(p.reference))] = append(l.pairs, p), p, true
	if _, taken := l.byStem[key(tree.Stem(p.name))]; !taken {
		l.byStem[key(tree.Stem(p.name))] = p
	}
	return nil
}

type row struct {
	cells []string
	line  int
}

func (r row) cell(i int) string {
	if i < len(r.cells) {
		return r.cells[i]
	}
	return ""
}

// readList reads a list of images and their references, relative to two folders.
func readList(path, inputs, references string) (*list, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, tree.Plain(err)
	}
	pairs, err := parseList(data, inputs, references)
	if err != nil {
		return nil, tree.Named(path, err)
	}
	return pairs, nil
}

func parseList(data []byte, inputs, references string) (*list, error) {
	data, _, err := transform.Bytes(textunicode.BOMOverride(encoding.Nop.NewDecoder()), data)
	if err != nil || bytes.IndexByte(data, 0) >= 0 {
		return nil, errors.New("it is not a text file; save the list as CSV in UTF-8")
	}
	rows, err := readRows(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)))
	if err != nil {
		return nil, err
	}
	rows, imageColumn, referenceColumn, err := findColumns(rows)
	if err != nil {
		return nil, err
	}
	l := &list{byName: map[string]pair{}, byStem: map[string]pair{}, references: map[string]bool{}}
	for _, r := range rows {
		p := pair{line: r.line}
		var err1, err2 error
		p.name, err1 = listedName(r.cell(imageColumn), inputs)
		p.reference, err2 = listedName(r.cell(referenceColumn), references)
		switch {
		case err1 != nil || err2 != nil:
			return nil, fmt.Errorf("line %d: %w", r.line, errors.Join(err1, err2))
		case p.name == "":
			return nil, fmt.Errorf("line %d names no image", r.line)
		}
		if err := l.add(p); err != nil {
			return nil, err
		}
	}
	if len(l.pairs) == 0 {
		return nil, errors.New("it lists no pairs")
	}
	return l, nil
}

// readRows splits on whichever separator gives the most rows of several cells. It drops empty rows.
func readRows(text string) (best []row, err error) {
	most := -1
	for _, separator := range "\t;,|" {
		rows, failure := splitRows(text, separator)
		several := 0
		for _, r := range rows {
			if len(r.cells) > 1 {
				several++
			}
		}
		if several > most {
			best, err, most = rows, failure, several
		}
	}
	if err == nil && most == 0 && len(best) > 0 {
		err = errors.New("it needs two columns, image and reference, with commas, semicolons or tabs between them")
	}
	return best, err
}

func splitRows(text string, separator rune) (rows []row, err error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = separator, -1, true, separator != '\t'
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return rows, err
		}
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		// Excel's hint at the separator is not a row.
		if joined := strings.Join(cells, ""); joined != "" && strings.TrimRight(joined, ",;|") != "sep=" {
			line, _ := reader.FieldPos(0)
			rows = append(rows, row{cells, line})
		}
	}
}

// heading tells which column a cell is the heading of: "image", "reference" or neither.
func heading(cell string) string {
	words := strings.FieldsFunc(strings.ToLower(cell), func(r rune) bool { return r == '_' || r == '-' || unicode.IsSpace(r) })
	words = slices.DeleteFunc(words, func(w string) bool {
		return slices.Contains([]string{"file", "filename", "name", "path", "view"}, w)
	})
	switch strings.TrimSuffix(strings.Join(words, " "), " image") {
	case "image", "input", "coded", "right":
		return "image"
	case "reference", "ref", "left":
		return "reference"
	}
	return ""
}

// findColumns returns the rows of data. Anything above a header is a title.
// Without a header there must be just two columns, the image first.
func findColumns(rows []row) (data []row, imageColumn, referenceColumn int, err error) {
	for i, r := range rows {
		columns := map[string][]int{}
		for column, cell := range r.cells {
			columns[heading(cell)] = append(columns[heading(cell)], column)
		}
		images, references := columns["image"], columns["reference"]
		if len(images) == 1 && len(references) == 1 {
			isHeader := func(other row) bool { return slices.Equal(other.cells, r.cells) } // lists joined end to end
			return slices.DeleteFunc(rows[i+1:], isHeader), images[0], references[0], nil
		} else if len(images) > 0 && len(references) > 0 {
			return nil, 0, 0, fmt.Errorf("line %d: more than one column is headed as the image or the reference", r.line)
		}
	}
	for _, r := range rows {
		if len(r.cells) > 2 && strings.Join(r.cells[2:], "") != "" {
			return nil, 0, 0, fmt.Errorf("line %d has more than two columns; head the two that matter \"image\" and \"reference\"", r.line)
		}
	}
	return rows, 0, 1, nil
}

// listedName turns a cell into a name under root.
func listedName(cell, root string) (string, error) {
	if cell == "" {
		return "", nil
	}
	path := filepath.Clean(strings.ReplaceAll(cell, `\`, "/"))
	if base, err := filepath.Abs(root); err == nil && filepath.IsAbs(path) {
		path, _ = filepath.Rel(base, path) // on failure it is empty, and so not local
	}
	if !filepath.IsLocal(path) {
		return "", fmt.Errorf("%s is not inside %s", cell, root)
	}
	return path, nil
}
