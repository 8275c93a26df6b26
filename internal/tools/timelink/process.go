package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A process is one end of the link. Its CPU time and memory are 0 except on Linux.
type process struct {
	*exec.Cmd
	said *json.Decoder
}

func start(input *os.File, args ...string) (*process, error) {
	c := exec.Command(*binary, append(args, "--json")...)
	c.Stdin, c.Stderr = input, os.Stderr
	out, err := c.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &process{c, json.NewDecoder(out)}, c.Start()
}

func (p *process) kill() {
	_ = p.Process.Kill() // it may have ended
	_ = p.Wait()
}

// cpu sums the threads' times, which unlike the process's are finer than a tick.
func (p *process) cpu() (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p.Process.Pid))
	for _, thread := range threads {
		total += time.Duration(numberAfter(thread, ""))
	}
	return total
}

// mebibytes reads a size from the process's status: VmRSS is what is resident, and VmHWM the most that has been.
func (p *process) mebibytes(field string) float64 {
	return float64(numberAfter(fmt.Sprintf("/proc/%d/status", p.Process.Pid), field+":")) / 1024
}

func numberAfter(path, label string) (n int64) {
	data, _ := os.ReadFile(path)
	_, rest, _ := strings.Cut(string(data), label)
	_, _ = fmt.Sscan(rest, &n)
	return n
}
