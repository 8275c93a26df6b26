package main

import (
	"bufio"
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
)

type emulator struct{ arch, command, cpu string }

// Without ERMS, Go copies memory with vectors. A string instruction would count once for each byte.
var emulators = [...]emulator{{"arm64", "qemu-aarch64", "cortex-a72"}, {"amd64", "qemu-x86_64", "max,erms=off"}}

// startCounting marks the trace by its name.
//
//go:noinline
func startCounting() {}

// count builds this program, and returns the instructions that each of its functions spends on the workload.
func (e emulator) count(w *workload) (map[string]int, error) {
	folder, err := os.MkdirTemp("", "instructions")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	program := filepath.Join(folder, e.arch)
	build := exec.Command("go", "build", "-o", program, "github.com/parallax/parallax/internal/tools/instructions")
	build.Env, build.Stderr = append(os.Environ(), "GOARCH="+e.arch, "CGO_ENABLED=0"), os.Stderr
	if err := build.Run(); err != nil {
		return nil, err
	}
	var input bytes.Buffer
	if err := gob.NewEncoder(&input).Encode(w); err != nil {
		return nil, err
	}
	run := exec.Command(e.command, "-cpu", e.cpu, "-d", "in_asm,exec,nochain", "-D", "/dev/stdout", program, "-traced")
	run.Env, run.Stdin, run.Stderr = append(os.Environ(), "GOMAXPROCS=1", "GOGC=off", "GODEBUG=asyncpreemptoff=1"), &input, os.Stderr
	trace, err := run.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := run.Start(); err != nil {
		return nil, err
	}
	counts, err := readTrace(trace)
	return counts, errors.Join(err, trace.Close(), run.Wait())
}

// A block is a run of instructions that qemu lists once, and then names each time that it runs.
type block struct {
	function   string
	size, runs int
}

func readTrace(trace io.Reader) (map[string]int, error) {
	blocks, listed, counting := map[string]*block{}, new(block), false
	lines := bufio.NewScanner(bufio.NewReaderSize(trace, 1<<16))
	for lines.Scan() {
		if function, ok := bytes.CutPrefix(lines.Bytes(), []byte("IN: ")); ok {
			listed = &block{function: string(function)}
			counting = counting || listed.function == "main.startCounting"
		} else if line, ok := bytes.CutPrefix(lines.Bytes(), []byte("0x")); ok {
			// "0x4010:  48 89 e7     movq ...". A long instruction's further lines have only bytes.
			address, rest, _ := strings.Cut(string(line), ":  ")
			if listed.size == 0 {
				blocks[strings.TrimLeft(address, "0")] = listed
			}
			if strings.Contains(strings.TrimSpace(rest), "  ") {
				listed.size++
			}
		} else if counting && bytes.HasPrefix(lines.Bytes(), []byte("Trace ")) {
			// "Trace 0: 0x7f00 [0000/4010/0001/0200] name"
			_, rest, _ := bytes.Cut(lines.Bytes(), []byte("/"))
			address, _, _ := bytes.Cut(rest, []byte("/"))
			ran := blocks[string(bytes.TrimLeft(address, "0"))]
			if ran == nil {
				return nil, fmt.Errorf("qemu did not list the instructions of %q", lines.Text())
			}
			ran.runs++
		}
	}
	counts, common := map[string]int{}, strings.NewReplacer("NEON", "", "AVX2", "", ".abi0", "")
	for _, b := range blocks {
		function, _, _ := strings.Cut(b.function, "[")
		counts[common.Replace(path.Base(function))] += b.size * b.runs
	}
	return counts, lines.Err()
}
