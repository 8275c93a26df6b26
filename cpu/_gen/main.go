// Command _gen writes package cpu's assembly. Each kernel is described once,
// over a vector width, and emitted for AVX2, AVX-512 and NEON.
package main

import (
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"

	"github.com/parallax/parallax/cpu/_gen/neon"
)

// files maps the stem of a generated file, relative to package cpu, to the function that describes it.
var files = map[string]func(*vectors){}

func main() {
	for _, stem := range slices.Sorted(maps.Keys(files)) {
		config := printer.Config{Name: "cpu/_gen", Pkg: filepath.Base(filepath.Dir(filepath.Join("cpu", stem)))}
		for _, a := range []architecture{
			{"amd64", []vectors{{width: 32, suffix: "AVX2"}, {width: 64, suffix: "AVX512"}}, pass.Compile, printer.NewGoAsm(config)},
			{"arm64", []vectors{{width: 16, suffix: "NEON"}}, pass.Verify, neon.Printer{Config: config}},
		} {
			if err := a.generate(stem, printer.NewStubs(config)); err != nil {
				log.Fatalf("%s for %s: %v", stem, a.name, err)
			}
		}
	}
}

type architecture struct {
	name     string
	tiers    []vectors
	prepare  pass.Interface
	assembly printer.Printer
}

func (a architecture) generate(stem string, stubs printer.Printer) error {
	ctx := build.NewContext()
	ctx.ConstraintExpr("!purego")
	constants := map[[16]int32]operand.Mem{}
	for _, v := range a.tiers {
		v.Context, v.constants = ctx, constants
		files[stem](&v)
	}
	file, err := ctx.Result()
	if err != nil {
		return err
	}
	if err := a.prepare.Execute(file); err != nil {
		return err
	}
	for extension, p := range map[string]printer.Printer{".s": a.assembly, ".go": stubs} {
		text, err := p.Print(file)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join("..", stem+"_gen_"+a.name+extension), text, 0o644); err != nil {
			return err
		}
	}
	return nil
}
