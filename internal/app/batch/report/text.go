package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// isControl also covers what reorders or breaks a line.
func isControl(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// escape spells out, as Go does, each byte that is not UTF-8 and each character that is unwanted.
func escape(text string, unwanted func(rune) bool) string {
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 || unwanted(r) {
			out.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		} else {
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

// Printable escapes what a file's name could use to control a terminal or forge a line.
func Printable(text string) string { return escape(text, isControl) }

// Text is a string that may hold a file's name. In JSON, a byte that is not UTF-8 is spelled \xNN.
type Text string

// MarshalText implements encoding.TextMarshaler.
func (t Text) MarshalText() ([]byte, error) {
	return []byte(escape(string(t), func(rune) bool { return false })), nil
}

// WriteJSON writes a value as one line that is safe on a terminal.
func WriteJSON[T any](w io.Writer, value T) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	var line bytes.Buffer
	for _, r := range string(encoded) {
		if isControl(r) {
			fmt.Fprintf(&line, `\u%04x`, r)
		} else {
			line.WriteRune(r)
		}
	}
	line.WriteByte('\n')
	_, err = line.WriteTo(w)
	return err
}

// Count puts a number before a noun.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

func byteSize(n int64) string { return humanize.Bytes(uint64(n)) }
