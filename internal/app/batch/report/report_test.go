package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestNamesCannotControlTheTerminal(t *testing.T) {
	var out bytes.Buffer
	(&Report{Err: &out}).Warn("a\x1b[2J\nb\u202e\xff", `"é"`)
	if got := out.String(); got != `parallax: a\x1b[2J\nb\u202e\xff: "é"`+"\n" {
		t.Errorf("got %q", got)
	}
}

func TestNamesStayApartInJSON(t *testing.T) {
	for _, name := range []string{"caf\xe8", `caf\xe8`, "caf\ufffd", "a\u009b\x1b\n\u202e"} {
		var out bytes.Buffer
		r := &Report{Out: &out, JSON: true}
		r.Add(Outcome{File: Text(name), Status: Done}, nil)
		var got struct {
			File  string
			Exact []byte `json:"file_base64"`
		}
		line := strings.TrimSuffix(out.String(), "\n")
		if err := json.Unmarshal([]byte(line), &got); err != nil || Printable(line) != line || got.File != name && string(got.Exact) != name {
			t.Errorf("%q is reported as %q: %v", name, line, err)
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestAReportThatIsLostIsAFailure(t *testing.T) {
	for _, asJSON := range []bool{true, false} {
		r := &Report{Out: fullDisk{}, JSON: asJSON}
		r.Begin(Verify, true)
		if r.Add(Outcome{Status: Verified}, nil); r.End("", false) == nil {
			t.Errorf("with JSON %t, it passes", asJSON)
		}
	}
}

func TestProgressOnlyOnATerminal(t *testing.T) {
	for _, terminal := range []bool{true, false} {
		var out bytes.Buffer
		r := &Report{Out: io.Discard, Err: &out, Terminal: terminal}
		r.Begin(Encode, true)
		r.Expect(2)
		if r.Add(Outcome{Status: Written}, nil); strings.Contains(out.String(), "encode") != terminal {
			t.Errorf("on a terminal: %t; got %q", terminal, &out)
		}
	}
}

func TestManyFoldersToKeepBecomeFew(t *testing.T) {
	var r Report
	for i := range 100 {
		r.Keep(filepath.Join("data", fmt.Sprint(i), "left"))
	}
	if got := r.Summary().Keep; !slices.Equal(got, []Text{"data"}) {
		t.Errorf("got %q", got)
	}
}
