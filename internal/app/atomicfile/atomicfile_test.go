package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

var drafts = map[string]func(string, fs.FileMode) (draft, error){"best": newDraft, "named": newNamedDraft}

func TestWrite(t *testing.T) {
	for name, create := range drafts {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "new", "folders", "file")
			put := func(text string, replace bool, then func(*os.File) error) error {
				return write(path, replace, nil, func(w io.Writer) error {
					_, err := io.WriteString(w, text)
					return errors.Join(err, then(w.(*os.File)))
				}, create)
			}
			expect := func(err, wantErr error, want string) {
				t.Helper()
				got, _ := os.ReadFile(path)
				entries, _ := os.ReadDir(filepath.Dir(path))
				if !errors.Is(err, wantErr) || string(got) != want || len(entries) != min(len(want), 1) {
					t.Fatalf("got %v, %q and %v; want %v and %q alone", err, got, entries, wantErr, want)
				}
			}
			succeed := func(*os.File) error { return nil }
			fullDisk := func(f *os.File) error { return &fs.PathError{Op: "write", Path: f.Name(), Err: syscall.ENOSPC} }

			err := put("half", false, fullDisk)
			if expect(err, syscall.ENOSPC, ""); !strings.Contains(err.Error(), path) {
				t.Errorf("%q does not name the output", err)
			}
			expect(put("late", false, func(*os.File) error { return os.WriteFile(path, []byte("rival"), 0o600) }), ErrExists, "rival")
			expect(put("second", false, succeed), ErrExists, "rival")
			expect(put("half", true, fullDisk), syscall.ENOSPC, "rival")
			expect(put("forced", true, succeed), nil, "forced")
			expect(os.Remove(path), nil, "")
			expect(put("first", false, succeed), nil, "first")
		})
	}
}

func TestOnlyRegularFilesAreReplaced(t *testing.T) {
	if err := WriteBytes(t.TempDir(), true, nil); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("got %v", err)
	}
}

func TestOutputsResembleTheirSources(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it has no modes")
	}
	stat := func(path string, err error) fs.FileInfo {
		t.Helper()
		info, failure := os.Stat(path)
		if err := errors.Join(err, failure); err != nil {
			t.Fatal(err)
		}
		return info
	}
	for name, create := range drafts {
		for _, mode := range []fs.FileMode{0o600, 0o640, 0o444, 0o775} {
			dir := t.TempDir()
			from, folder := filepath.Join(dir, "source"), filepath.Join(dir, "folder")
			source := stat(from, errors.Join(os.WriteFile(from, nil, 0o600), os.Chmod(from, mode), os.Chtimes(from, time.Time{}, time.Unix(1e9, 0))))
			if got := stat(folder, MkdirLike(folder+"/", source)).Mode().Perm(); got != mode|0o700 {
				t.Errorf("a folder like %v is %v", mode, got)
			}
			path := filepath.Join(folder, "file")
			got := stat(path, write(path, false, source, func(w io.Writer) error {
				if unfinished, err := w.(*os.File).Stat(); err != nil || unfinished.Mode()&0o077 != 0 {
					t.Errorf("%s: others can open the draft, or %v", name, err)
				}
				_, err := io.WriteString(w, "text")
				return err
			}, create))
			if got.Mode() != mode || !got.ModTime().Equal(source.ModTime()) {
				t.Errorf("%s: a file like %v is %v, from %v", name, mode, got.Mode(), got.ModTime())
			}
		}
	}
}

func TestOnlyOurOwnNamesAreDrafts(t *testing.T) {
	if !IsDraft(draftPath("")) || IsDraft(".parallax-notes.tmp") || IsDraft(".parallax-abcdefghijklmnopqrstuvwxyz.tmp") {
		t.Error("a draft is mistaken for a user's file, or the reverse")
	}
}
