// Package report tells the user how a command goes: a line for each failure or
// warning, a progress bar, and a summary, as text or as JSON.
package report

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/schollz/progressbar/v3"

	"github.com/parallax/parallax/internal/app/tree"
)

// A Report serves one command. It is safe for concurrent use.
type Report struct {
	// Out gets the summary, or with JSON a line for each file and then the summary.
	Out io.Writer
	// Err gets failures and warnings, and the progress bar if Terminal is set.
	Err                   io.Writer
	JSON, Quiet, Terminal bool

	mu       sync.Mutex
	summary  Summary
	began    time.Time
	folder   bool
	bar      *progressbar.ProgressBar
	expected int
	repeats  map[Text]int // of notes
	failure  error        // the first in writing to Out
}

// Begin starts the clock. A folder's failures are printed as they come, and a single file's is left to the caller.
func (r *Report) Begin(command Command, folder bool) {
	r.summary.Command, r.folder, r.began, r.repeats = command, folder, time.Now(), map[Text]int{}
	if folder && r.Terminal && !r.Quiet && !r.JSON {
		r.bar = progressbar.NewOptions(-1,
			progressbar.OptionSetWriter(r.Err), progressbar.OptionSetDescription(string(command)), progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionShowCount(), progressbar.OptionShowIts(), progressbar.OptionSetItsString("files"),
			progressbar.OptionSetWidth(24), progressbar.OptionClearOnFinish(), progressbar.OptionSetSpinnerChangeInterval(0))
	}
}

// ShowsProgress reports whether counting the files for Expect is worth while.
func (r *Report) ShowsProgress() bool { return r.bar != nil }

// Expect adds to the number of files that the bar counts towards.
func (r *Report) Expect(files int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.expected += files; r.bar != nil && r.expected > r.summary.Files() {
		r.bar.ChangeMax(r.expected)
	}
}

// Warn prints a message about a file.
func (r *Report) Warn(file, text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.print(file + ": " + text)
}

func (r *Report) print(text string) {
	if r.bar != nil {
		_ = r.bar.Clear() // the bar is an ornament
	}
	fmt.Fprintln(r.Err, "parallax:", Printable(text))
}

// printNote keeps a note that is true of every file from burying the failures. Damage is always named.
func (r *Report) printNote(o Outcome, note Text) {
	const maxRepeats, maxRemembered = 5, 1000
	if len(r.repeats) == maxRemembered {
		clear(r.repeats)
	}
	line := string(o.File + ": " + note)
	if r.repeats[note]++; r.repeats[note] < maxRepeats || o.Cause == Damaged {
		r.print(line)
	} else if r.repeats[note] == maxRepeats {
		r.print(line + " (only --json lists further files with this note)")
	}
}

// Add reports on a file, which failed if err is not nil.
func (r *Report) Add(o Outcome, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		o = Outcome{File: o.File, Status: Failed, Error: Text(tree.Plain(err).Error())}
		if r.folder {
			r.print(tree.Named(string(o.File), err).Error())
		}
	}
	for _, note := range o.Notes {
		r.printNote(o, note)
	}
	r.summary.add(o)
	if r.JSON {
		if !utf8.ValidString(string(o.File)) {
			o.FileBytes = []byte(o.File)
		}
		r.failure = cmp.Or(r.failure, WriteJSON(r.Out, o))
	}
	if r.bar != nil {
		_ = r.bar.Add(1)
	}
}

// Fail reports a file that failed before any work on it.
func (r *Report) Fail(file string, err error) { r.Add(Outcome{File: Text(file)}, err) }

// Amend changes what the summary will say.
func (r *Report) Amend(change func(*Summary)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.summary)
}

// Keep names a folder of references that must outlive the originals. A long list gives way to the folders above.
func (r *Report) Keep(dir string) {
	const maxListed = 32
	r.mu.Lock()
	defer r.mu.Unlock()
	r.summary.Keep = withFolder(r.summary.Keep, Text(dir))
	for range 64 { // folders on different drives never merge
		if len(r.summary.Keep) <= maxListed {
			return
		}
		var parents []Text
		for _, kept := range r.summary.Keep {
			parents = withFolder(parents, Text(filepath.Join(string(kept), "..")))
		}
		r.summary.Keep = parents
	}
}

func withFolder(dirs []Text, dir Text) []Text {
	holds := func(outer, inner Text) bool {
		_, below := tree.Below(string(inner), string(outer))
		return below
	}
	if slices.ContainsFunc(dirs, func(other Text) bool { return holds(other, dir) }) {
		return dirs
	}
	return append(slices.DeleteFunc(dirs, func(other Text) bool { return holds(dir, other) }), dir)
}

// Summary returns the counts so far.
func (r *Report) Summary() Summary {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.summary
}

// End prints the summary. It fails if any of the report could not be written.
func (r *Report) End(device string, stopped bool) error {
	s := &r.summary
	s.Device, s.Seconds, s.Stopped = device, time.Since(r.began).Seconds(), stopped
	if slices.Sort(s.Keep); s.Failed > 0 || stopped {
		s.Keep = nil
	}
	if s.Link != nil {
		s.Link.FramesPerSecond = float64(s.Written) / s.Seconds
	}
	if r.bar != nil {
		_ = r.bar.Clear()
	}
	var err error
	if r.JSON {
		err = WriteJSON(r.Out, map[string]*Summary{"summary": s})
	} else if !r.Quiet && s.Files()+s.Waiting > s.Failed {
		_, err = io.WriteString(r.Out, s.String())
	}
	if err = cmp.Or(r.failure, err); err != nil {
		return fmt.Errorf("the report could not be written: %w", tree.Plain(err))
	}
	return nil
}
