package main

import (
	"bytes"
	_ "embed"
	"encoding/gob"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"
)

//go:embed plugin/count.c
var pluginSource string

type emulator struct{ arch, command, cpu string }

// Without ERMS, Go copies memory with vectors. A string instruction would count once for each byte.
var emulators = [...]emulator{{"arm64", "qemu-aarch64", "cortex-a72"}, {"amd64", "qemu-x86_64", "max,erms=off"}}

// startCounting tells the plugin to start, by its name.
//
//go:noinline
func startCounting() {}

func run(input io.Reader, environment []string, name string, arguments ...string) ([]byte, error) {
	command := exec.Command(name, arguments...)
	command.Env, command.Stdin, command.Stderr = append(os.Environ(), environment...), input, os.Stderr
	return command.Output()
}

// build writes the plugin, and this program for each emulator, to a folder.
func build(folder string) error {
	if _, err := run(strings.NewReader(pluginSource), nil, "cc", "-O2", "-shared", "-fPIC", "-o", filepath.Join(folder, "count.so"), "-xc", "-"); err != nil {
		return err
	}
	for _, e := range emulators {
		const self = "github.com/parallax/parallax/internal/tools/instructions"
		if _, err := run(nil, []string{"GOARCH=" + e.arch, "CGO_ENABLED=0"}, "go", "build", "-o", filepath.Join(folder, e.arch), self); err != nil {
			return err
		}
	}
	return nil
}

// count returns the instructions that each function spends on the workload.
func (e emulator) count(folder string, w *workload) (map[string]int, error) {
	var input bytes.Buffer
	if err := gob.NewEncoder(&input).Encode(w); err != nil {
		return nil, err
	}
	output, err := run(&input, []string{"GOMAXPROCS=1", "GOGC=off", "GODEBUG=asyncpreemptoff=1"},
		e.command, "-cpu", e.cpu, "-plugin", filepath.Join(folder, "count.so"), filepath.Join(folder, e.arch), "-emulated")
	if err != nil {
		return nil, err
	}
	counts, common := map[string]int{}, strings.NewReplacer("NEON", "", "AVX2", "", ".abi0", "", "\n", "")
	for line := range strings.Lines(string(output)) {
		number, function, _ := strings.Cut(line, " ")
		count, err := strconv.Atoi(number)
		if err != nil {
			return nil, err
		}
		function, _, _ = strings.Cut(function, "[") // without its type arguments
		counts[common.Replace(path.Base(function))] += count
	}
	return counts, nil
}
