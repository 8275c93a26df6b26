//go:build unix

// Command gpucost counts what bounds a GPU's speed, on a machine that need not have one.
//
//	go run -tags egl ./internal/tools/gpucost -size 1280x1024 -effort default
//
// Operations are counted by running instrumented shaders, which needs OpenGL, though a
// software renderer will do, and glslangValidator. The other figures need neither.
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/testaid/scene"
	"github.com/parallax/parallax/raster"
	"github.com/parallax/parallax/shaders"
)

// A subject is the pair that is measured, and its stream.
type subject struct {
	coded, reference *raster.Image
	options          codec.Options
	packed           []byte
}

func newSubject(ctx context.Context, width, height int, o codec.Options) (s *subject, err error) {
	pair := scene.Generate(scene.Options{Width: width, Height: height, Sensor: scene.Industrial})
	s = &subject{coded: pair.Right, reference: pair.Left, options: o}
	// As when a folder is packed, the camera is learnt once.
	if s.options.Model, err = codec.Fit(ctx, []codec.Example{{Image: s.coded, Reference: s.reference}}, 1, o); err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	_, err = codec.Pack(ctx, &packed, s.coded, s.reference, s.options)
	s.packed = packed.Bytes()
	return s, err
}

func (s *subject) pixels() float64 { return float64(s.coded.Width * s.coded.Height) }

// An operation codes the subject on an engine.
type operation func(ctx context.Context, e engine.Engine) error

func (s *subject) decode(ctx context.Context, e engine.Engine) error {
	return sound(codec.Decode(ctx, bytes.NewReader(s.packed), s.reference, codec.Options{Engine: e}))
}

func (s *subject) pack(ctx context.Context, e engine.Engine) error {
	o := s.options
	o.Engine = e
	return sound(codec.Pack(ctx, new(bytes.Buffer), s.coded, s.reference, o))
}

func (s *subject) packAlone(ctx context.Context, e engine.Engine) error {
	alone := *s
	alone.options.Model = nil
	return alone.pack(ctx, e)
}

// sound fails if the CPU had to do an engine's work again.
func sound(result *codec.Result, err error) error {
	if err == nil && len(result.Warnings) > 0 {
		return fmt.Errorf("nothing was measured: %s", result.Warnings[0])
	}
	return err
}

func main() {
	var o codec.Options
	size := flag.String("size", "1280x1024", "of the generated scene")
	flag.Func("effort", "fast, default or best", func(text string) (err error) { o.Effort, err = codec.ParseEffort(text); return err })
	flag.Func("scheme", "progressive or joint", func(text string) (err error) { o.Scheme, err = codec.ParseScheme(text); return err })
	var parts parts
	flag.BoolVar(&parts.host, "host", true, "measure the host's time and traffic")
	flag.BoolVar(&parts.operations, "operations", true, "count operations, which is slow on a software renderer")
	flag.BoolVar(&parts.functions, "functions", false, "divide each shader's operations among its functions")
	sources := flag.String("sources", "", "only write each shader's whole source to this folder, for a vendor's compiler")
	flag.Parse()
	log.SetFlags(0)
	var err error
	if *sources != "" {
		err = writeSources(*sources)
	} else {
		err = report(context.Background(), *size, o, parts)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// parts says what a report has besides belief propagation's path.
type parts struct{ host, operations, functions bool }

func report(ctx context.Context, size string, o codec.Options, parts parts) error {
	var width, height int
	if _, err := fmt.Sscanf(size, "%dx%d", &width, &height); err != nil {
		return fmt.Errorf("the size must be like 1280x1024, not %q", size)
	}
	s, err := newSubject(ctx, width, height, o)
	if err != nil {
		return err
	}
	fmt.Printf("%s, %v, %v effort: %.3f bits a pixel\n\n", size, o.Scheme, o.Effort, float64(8*len(s.packed))/s.pixels())
	if err := reportPath(ctx, s); err != nil {
		return err
	}
	if parts.host {
		err = reportHost(ctx, s)
	}
	if err != nil || !parts.operations {
		return err
	}
	return reportOperations(ctx, s, parts.functions)
}

func writeSources(folder string) error {
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return err
	}
	for _, shader := range shaders.All() {
		source, err := shader.Source()
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(folder, shader.Name+".comp"), []byte(source), 0o600); err != nil {
			return err
		}
	}
	return nil
}
