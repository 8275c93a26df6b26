package worker

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/testaid/scene"
	"github.com/parallax/parallax/raster"
)

// A counter counts an engine's programs.
type counter struct {
	engine.Engine
	runs atomic.Int64
}

func (c *counter) Run(ctx context.Context, size int, program engine.Program) error {
	c.runs.Add(1)
	return c.Engine.Run(ctx, size, program)
}

type client struct {
	*testing.T
	engine   *counter
	requests io.Writer
	answers  io.Reader
}

func start(t *testing.T) *client {
	in, requests := io.Pipe()
	answers, out := io.Pipe()
	c := &client{t, &counter{Engine: cpu.New(cpu.Options{Threads: 4})}, requests, answers}
	ended := make(chan error)
	go func() {
		ended <- Serve(context.WithoutCancel(t.Context()), in, out, Config{Open: func() (engine.Engine, error) { return c.engine, nil }, CacheBytes: 1 << 24})
	}()
	t.Cleanup(func() {
		requests.Close()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	return c
}

func admitAll(int64) error { return nil }

// ask returns the parts of an answer, and its error.
func (c *client) ask(request string, arrays ...array) (parts []*message, failure string) {
	c.Helper()
	if _, err := c.requests.Write(encode(c, &message{id: 7, json: []byte(request), arrays: arrays})); err != nil {
		c.Fatal(err)
	}
	for {
		m, err := readMessage(c.answers, admitAll)
		if err != nil {
			c.Fatal(err)
		}
		var p part[json.RawMessage]
		if err := json.Unmarshal(m.json, &p); err != nil || m.id != 7 {
			c.Fatalf("answer %d: %v", m.id, err)
		}
		if p.End {
			return parts, p.Error
		}
		parts = append(parts, m)
	}
}

// read checks that each path gives its image.
func (c *client) read(images map[string]*raster.Image, paths ...string) {
	c.Helper()
	parts, failure := c.ask(`{"op":"read"}`, namesArray(make([]string, 3)), namesArray(paths))
	if failure != "" || len(parts) != len(paths) {
		c.Fatalf("%d images of %d: %s", len(parts), len(paths), failure)
	}
	for _, m := range parts {
		var p part[[]int]
		if err := json.Unmarshal(m.json, &p); err != nil || !bytes.Equal(m.arrays[0].data, images[paths[p.Value[0]]].Pix) {
			c.Errorf("wrong image for %s: %v", m.json, err)
		}
	}
}

// writeSequence packs a still scene from two cameras. It returns the paths in order, and the programs that decoding each once takes.
func writeSequence(t *testing.T) (paths []string, images map[string]*raster.Image, runs int64) {
	root, images, e := t.TempDir(), map[string]*raster.Image{}, &counter{Engine: cpu.New(cpu.Options{})}
	pair := scene.Generate(scene.Options{Width: 96, Height: 64, MaxShift: 4, Noise: 1})
	var previous [2]*codec.Result
	var needsReference, needsPrevious bool
	for frame := range 4 {
		var reference *raster.Image
		for side, view := range []*raster.Image{pair.Left, pair.Right} {
			m := *view
			m.Pix = slices.Clone(m.Pix)
			m.Pix[frame]++
			o := codec.Options{Effort: codec.Fast, Previous: previous[side]}
			o.Locations = codec.Locations{Reference: fmt.Sprintf("0-%d.png", frame), Previous: fmt.Sprintf("%d-%d.png", side, frame-1)}
			packed, err := codec.Pack(t.Context(), io.Discard, &m, reference, o)
			if err != nil {
				t.Fatal(err)
			}
			o.Engine = e
			_, err = codec.Decode(t.Context(), bytes.NewReader(packed.Packed), reference, o)
			path := filepath.Join(root, fmt.Sprintf("%d-%d.plx", side, frame))
			if err := errors.Join(err, os.WriteFile(path, packed.Packed, 0o600)); err != nil {
				t.Fatal(err)
			}
			needsReference, needsPrevious = needsReference || packed.Info.NeedsReference, needsPrevious || packed.Info.NeedsPrevious
			paths, images[path], previous[side], reference = append(paths, path), &m, packed, &m
		}
	}
	if !needsReference || !needsPrevious {
		t.Fatalf("a reference is needed: %v; a previous frame: %v", needsReference, needsPrevious)
	}
	return paths, images, e.runs.Load()
}

func TestEachFrameIsDecodedOnce(t *testing.T) {
	paths, images, want := writeSequence(t)
	backward := slices.Clone(paths)
	slices.Reverse(backward)
	for name, calls := range map[string][][]string{
		"in order": slices.Collect(slices.Chunk(paths, 1)),
		"backward": slices.Collect(slices.Chunk(backward, 1)),
		"at once":  {backward},
	} {
		c := start(t)
		for _, some := range calls {
			c.read(images, some...)
		}
		if got := c.engine.runs.Load(); got != want {
			t.Errorf("%s: %d programs, want %d", name, got, want)
		}
	}
}

func TestBadRequestsAreAnswered(t *testing.T) {
	c, pixel := start(t), newArray(uint8s, []byte{1}, 1, 1)
	const pack = `{"op":"pack","effort":"fast","scheme":"progressive"}`
	for _, test := range []struct {
		request, want string
		arrays        []array
	}{
		{`{"op":"fly"}`, "not from this version", nil},
		{`{"op":"decode"}`, "not from this version", nil},
		{`{`, "JSON", nil},
		{`{"op":"read"}`, "not from this version", []array{pixel, pixel}},
		{`{"op":"pack","effort":3}`, "must be of type string", []array{pixel}},
		{pack, "1 bytes of samples, not 4", []array{newArray(uint8s, []byte{1}, 2, 2)}},
		{pack, "float32", []array{floatArray([]float32{1}, 1, 1)}},
		{`{"op":"ldpc.decode","length":1,"profile":"flat","words":[2]}`, "not from this version", []array{floatArray([]float32{1}, 1, 1), newArray(uint64s, nil, 0)}},
	} {
		if _, failure := c.ask(test.request, test.arrays...); !strings.Contains(failure, test.want) {
			t.Errorf("%s: %q lacks %q", test.request, failure, test.want)
		}
	}
	if parts, failure := c.ask(pack, pixel); len(parts) != 1 {
		t.Errorf("a good request after the bad ones: %s", failure)
	}
}

func encode(t testing.TB, m *message) []byte {
	var b bytes.Buffer
	w := bufio.NewWriter(&b)
	m.writeTo(w)
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

// FuzzMessage checks that a message is read exactly, whether its arrays are kept or skipped.
func FuzzMessage(f *testing.F) {
	f.Add(encode(f, &message{id: 1, json: []byte(`{}`), arrays: []array{newArray(littleWords, []byte{1, 2}, 1, 1), bytesArray(nil)}}))
	errLarge := errors.New("too large")
	f.Fuzz(func(t *testing.T, data []byte) {
		kept, skipped := bytes.NewReader(data), bytes.NewReader(data)
		m, err := readMessage(kept, func(size int64) error {
			if size > int64(len(data)) {
				return errLarge
			}
			return nil
		})
		if err != nil {
			return
		}
		if !bytes.Equal(encode(t, m), data[:len(data)-kept.Len()]) {
			t.Error("the message is written differently")
		}
		if refused, err := readMessage(skipped, func(int64) error { return errLarge }); err != nil || refused.refused == nil || skipped.Len() != kept.Len() {
			t.Errorf("skipping leaves %d bytes, not %d: %v", skipped.Len(), kept.Len(), err)
		}
		for _, a := range m.arrays {
			if picture, err := a.image("it"); err == nil && imageArray(picture).Bytes != a.Bytes {
				t.Errorf("%v has other bytes than its array", picture)
			}
		}
	})
}
