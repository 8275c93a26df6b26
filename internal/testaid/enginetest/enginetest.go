// Package enginetest gives tests every engine that this machine and build have.
//
// The GPU needs a build tag (go test -tags egl). With one, a missing context
// skips the test, or fails it if CI=true.
package enginetest

import (
	"errors"
	"os"
	"sync"
	"testing"

	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/gpu"
	"github.com/parallax/parallax/internal/testaid/mirror"
)

// Each runs a subtest on every CPU tier, the plain reference included, and on the GPU.
func Each(t *testing.T, test func(t *testing.T, e engine.Engine)) {
	t.Helper()
	t.Run(cpu.Plain.String(), func(t *testing.T) { test(t, cpu.New(cpu.Options{Tier: cpu.Plain})) })
	eachTuned(t, test)
}

// Mirrored runs a subtest on every engine but the plain reference, each behind a
// mirror: a launch whose Outputs differ from the reference's fails the next Wait.
// With no such engine the test runs on the reference, for its own assertions.
func Mirrored(t *testing.T, test func(t *testing.T, e engine.Engine)) {
	t.Helper()
	if len(cpu.Tiers()) == 1 {
		t.Run(cpu.Plain.String(), func(t *testing.T) { test(t, mirror.New(cpu.New(cpu.Options{}))) })
	}
	eachTuned(t, func(t *testing.T, e engine.Engine) { test(t, mirror.New(e)) })
}

func eachTuned(t *testing.T, test func(t *testing.T, e engine.Engine)) {
	for _, tier := range cpu.Tiers() {
		if tier != cpu.Plain {
			t.Run(tier.String(), func(t *testing.T) { test(t, cpu.New(cpu.Options{Tier: tier})) })
		}
	}
	t.Run("GPU", func(t *testing.T) { test(t, GPU(t)) })
}

var sharedGPU = sync.OnceValues(func() (*gpu.Engine, error) { return gpu.Open(gpu.Options{Poison: true}) })

// GPU returns an engine with poisoned memory. Tests share it, so that shaders
// are compiled once, and must not close it.
func GPU(tb testing.TB) *gpu.Engine {
	tb.Helper()
	e, err := sharedGPU()
	requireContext(tb, err)
	return e
}

// OpenGPU returns an engine of the test's own.
func OpenGPU(tb testing.TB, o gpu.Options) *gpu.Engine {
	tb.Helper()
	e, err := gpu.Open(o)
	requireContext(tb, err)
	tb.Cleanup(func() {
		if err := e.Close(); err != nil {
			tb.Error(err)
		}
	})
	return e
}

func requireContext(tb testing.TB, err error) {
	tb.Helper()
	if err == nil {
		return
	}
	if os.Getenv("CI") == "true" && !errors.Is(err, gpu.ErrNotBuilt) {
		tb.Fatal(err)
	}
	tb.Skip(err)
}
