package main

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/parallax/parallax/bench/reproduce"
	"github.com/parallax/parallax/internal/app/atomicfile"
	"github.com/parallax/parallax/internal/app/batch"
)

func TestReproduceNeverMixesTwoRuns(t *testing.T) {
	j := reproduceJob{output: filepath.Join(t.TempDir(), "results")}
	first := reproduce.File{Name: "a.csv", Data: []byte("1")}
	for range 2 {
		if err := j.saveAll([]reproduce.File{first}); err != nil {
			t.Fatal(err)
		}
	}
	second := func() []reproduce.File {
		return []reproduce.File{{Name: "b.csv", Data: []byte("2")}, {Name: "a.csv", Data: []byte("2")}}
	}
	if err := j.saveAll(second()); !errors.Is(err, atomicfile.ErrExists) {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(filepath.Join(j.output, "b.csv")); err == nil {
		t.Error("a refused run wrote a file")
	}
	j.force = true
	if err := j.saveAll(second()); err != nil || !batch.Holds(filepath.Join(j.output, "a.csv"), []byte("2")) {
		t.Errorf("--force gave %v", err)
	}
}
