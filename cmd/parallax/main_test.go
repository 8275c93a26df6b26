package main

import (
	"fmt"
	"hash/crc32"
	"image/jpeg"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/internal/testaid/scene"
	"github.com/parallax/parallax/raster"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"parallax": main, "exits": exits})
}

// exits STATUS ARGUMENTS... runs parallax, and succeeds if it ends with that status.
func exits() {
	want := os.Args[1]
	os.Args = append(os.Args[:1], os.Args[2:]...)
	if got := strconv.Itoa(run()); got != want {
		os.Stderr.WriteString("the exit status is " + got + "\n")
		os.Exit(1)
	}
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"pair": pairCommand, "same": sameCommand, "twins": twinsCommand, "cut": cutCommand, "await": awaitCommand,
		},
	})
}

// pair SEED LEFT RIGHT [CHANNELS MAXVAL] writes two generated views, in the formats of their extensions.
func pairCommand(ts *testscript.TestScript, _ bool, args []string) {
	number := func(text string) int {
		n, err := strconv.Atoi(text)
		ts.Check(err)
		return n
	}
	o := scene.Options{Width: 64, Height: 48, MaxShift: 4, Noise: 1, Seed: uint64(number(args[0]))}
	if len(args) == 5 {
		o.Channels, o.MaxVal = number(args[3]), number(args[4])
	}
	pair := scene.Generate(o)
	for i, view := range []*raster.Image{pair.Left, pair.Right} {
		path := ts.MkAbs(args[1+i])
		if filepath.Ext(path) != ".jpg" {
			ts.Check(imagefile.Write(path, view, true))
			continue
		}
		f, err := os.Create(path)
		ts.Check(err)
		ts.Check(jpeg.Encode(f, view, nil))
		ts.Check(f.Close())
	}
}

// same A B compares the samples of two image files.
func sameCommand(ts *testscript.TestScript, negated bool, args []string) {
	a, err := imagefile.Read(ts.MkAbs(args[0]))
	ts.Check(err)
	b, err := imagefile.Read(ts.MkAbs(args[1]))
	ts.Check(err)
	if (a.Hash() == b.Hash()) == negated {
		ts.Fatalf("%s is %s, and %s is %s", args[0], a, args[1], b)
	}
}

// twins A B compares two folders: their names, and each file's bytes, permissions and time.
func twinsCommand(ts *testscript.TestScript, _ bool, args []string) {
	list := func(root string) (entries []string) {
		ts.Check(fs.WalkDir(os.DirFS(ts.MkAbs(root)), ".", func(name string, d fs.DirEntry, err error) error {
			ts.Check(err)
			info, err := d.Info()
			if err == nil && !d.IsDir() {
				name += fmt.Sprint(" ", info.Mode(), info.ModTime(), crc32.ChecksumIEEE([]byte(ts.ReadFile(filepath.Join(root, name)))))
			}
			entries = append(entries, name)
			return err
		}))
		return entries
	}
	if a, b := list(args[0]), list(args[1]); !slices.Equal(a, b) {
		ts.Fatalf("%s has %q,\nand %s has %q", args[0], a, args[1], b)
	}
}

// cut FROM TO writes the first half of a file.
func cutCommand(ts *testscript.TestScript, _ bool, args []string) {
	whole := ts.ReadFile(args[0])
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(whole[:len(whole)/2]), 0o600))
}

// await FILE [PATTERN] waits for a file to appear and to match, and sets $FOUND to the match.
func awaitCommand(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile(append(args, "")[1])
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if data, err := os.ReadFile(ts.MkAbs(args[0])); err == nil && pattern.Match(data) {
			ts.Setenv("FOUND", string(pattern.Find(data)))
			return
		}
	}
	ts.Fatalf("gave up waiting for %q", args)
}
