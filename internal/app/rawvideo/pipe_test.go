package rawvideo

import (
	"bytes"
	"io"
	"os"
	"testing"
)

func TestATunedPipeGivesAllThatIsWritten(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	want := bytes.Repeat([]byte("frame"), 1<<19)
	go func() {
		defer w.Close()
		_, _ = w.Write(want) // the reader shows a failure
	}()
	tuned, release := Tuned(r)
	defer release()
	if got, err := io.ReadAll(tuned); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %d bytes of %d: %v", len(got), len(want), err)
	}
}
