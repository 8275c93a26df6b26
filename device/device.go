// Package device turns a user's choice of device into an engine.
package device

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/gpu"
)

// ErrChoice means that a choice is none of those that Open knows.
var ErrChoice = errors.New("the device must be auto, gpu, gpu:N or cpu")

// Open returns the engine for a choice. Threads bounds the CPU's; 0 is every core.
//
//	cpu    the CPU alone
//	gpu:N  device N of gpu.Devices
//	gpu    every hardware GPU, or else a software renderer
//	auto   the CPU, joined by every hardware GPU once there is enough work
//
// Only auto runs a program again on the CPU when a GPU is lost, too small or too slow.
// Its Parallelism follows the GPUs' measured speed, so a long batch should keep asking.
func Open(choice string, threads int) (engine.Engine, error) {
	host := cpu.New(cpu.Options{Threads: threads})
	switch choice {
	case "cpu":
		return host, nil
	case "auto", "":
		return newPool(host, func() []engine.Engine { return hardwareGPUs(true) }), nil
	case "gpu":
		gpus, err := anyGPUs()
		if err != nil {
			return nil, err
		}
		if len(gpus) == 1 {
			return gpus[0], nil
		}
		return fixedPool(gpus), nil
	}
	number, ok := strings.CutPrefix(choice, "gpu:")
	index, err := strconv.ParseUint(number, 10, 16)
	if !ok || err != nil {
		return nil, fmt.Errorf("%w, not %q", ErrChoice, choice)
	}
	return openGPU(gpu.Options{Device: int(index)})
}

// OpenEach returns a choice's devices one by one, so that each can be tested.
// The CPU appears once for each of its instruction sets, and auto is all that work.
func OpenEach(choice string, threads int) ([]engine.Engine, error) {
	var tiers []engine.Engine
	for _, tier := range cpu.Tiers() {
		if tier != cpu.Plain || len(tiers) == 0 {
			tiers = append(tiers, cpu.New(cpu.Options{Threads: threads, Tier: tier}))
		}
	}
	switch choice {
	case "cpu":
		return tiers, nil
	case "auto", "":
		gpus, _ := anyGPUs() // a machine need not have any
		return append(tiers, gpus...), nil
	case "gpu":
		return anyGPUs()
	}
	e, err := Open(choice, threads)
	if err != nil {
		return nil, err
	}
	return []engine.Engine{e}, nil
}

func openGPU(o gpu.Options) (engine.Engine, error) {
	e, err := gpu.Open(o)
	if err != nil {
		return nil, fmt.Errorf("cannot use gpu:%d: %w", o.Device, err)
	}
	return e, nil
}

// hardwareGPUs opens all that it can at once, since each takes a while.
func hardwareGPUs(precompile bool) []engine.Engine {
	n, err := gpu.Count()
	if err != nil {
		return nil
	}
	opened := make([]*gpu.Engine, n)
	var opening sync.WaitGroup
	for i := range n {
		opening.Go(func() { opened[i], _ = gpu.Open(gpu.Options{Device: i, HardwareOnly: true, Precompile: precompile}) })
	}
	opening.Wait()
	var engines []engine.Engine
	for _, e := range opened {
		if e != nil {
			engines = append(engines, e)
		}
	}
	return engines
}

// anyGPUs opens every hardware GPU, or else the first device that works.
func anyGPUs() ([]engine.Engine, error) {
	n, err := gpu.Count()
	if err != nil {
		return nil, fmt.Errorf("cannot use a GPU: %w", err)
	}
	if engines := hardwareGPUs(false); len(engines) > 0 {
		return engines, nil
	}
	var problems []error
	for i := range n {
		e, err := openGPU(gpu.Options{Device: i})
		if err == nil {
			return []engine.Engine{e}, nil
		}
		problems = append(problems, err)
	}
	return nil, errors.Join(problems...)
}
