package live

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parallax/parallax/internal/batch"
	"github.com/parallax/parallax/internal/batch/report"
	"github.com/parallax/parallax/internal/imagefile"
	"github.com/parallax/parallax/internal/scene"
	"github.com/parallax/parallax/link"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAFrameThatChangesIsStartedAgain(t *testing.T) {
	dir, pair := t.TempDir(), scene.Generate(scene.Options{Width: 88, Height: 72, MaxShift: 5, Noise: 1})
	frame, replacement := filepath.Join(dir, "0.pgm"), filepath.Join(t.TempDir(), "next.pgm")
	must(t, errors.Join(imagefile.Write(frame, pair.Left, false), imagefile.Write(replacement, pair.Right, false), os.Chtimes(frame, time.Time{}, time.Unix(1, 0))))
	camera, err := link.NewServer(dir, link.ServerOptions{})
	must(t, err)
	defer camera.Close()
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 3 { // after the listing and the header
			if err := errors.Join(os.Rename(replacement, frame), os.Chtimes(frame, time.Time{}, time.Unix(2, 0))); err != nil {
				t.Error(err)
			}
		}
		camera.ServeHTTP(w, r)
	}))
	defer server.Close()
	c := batch.Config{Input: server.URL, Output: t.TempDir(), Report: &report.Report{Out: io.Discard, Err: io.Discard}}
	must(t, Pull(t.Context(), c, link.ClientOptions{}, false))
	if got, err := imagefile.Read(filepath.Join(c.Output, "0.pgm")); err != nil || got.Hash() != pair.Right.Hash() {
		t.Errorf("the output is not the new frame: %v", err)
	}
}
