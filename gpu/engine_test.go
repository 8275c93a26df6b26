package gpu_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/gpu"
	"github.com/parallax/parallax/internal/testaid/enginetest"
)

// shuffle makes random overlapping writes and reads, and checks them against a slice.
func shuffle(ctx context.Context, e engine.Engine, seed uint64, words, rounds int) error {
	return e.Run(ctx, 4*words, func(q engine.Queue) error {
		source := rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)})
		random := rand.New(source)
		model := make([]byte, 4*words)
		q.Write(0, model)
		for round := range rounds {
			var got, want [][]byte
			for i := range 12 {
				at := random.IntN(words)
				part := model[4*at:][:4*random.IntN(words-at+1)]
				if i%4 < 2 {
					_, _ = source.Read(part)
					q.Write(engine.Addr(at), part)
				} else {
					got, want = append(got, make([]byte, len(part))), append(want, bytes.Clone(part))
					q.Read(engine.Addr(at), got[len(got)-1])
				}
			}
			if err := q.Wait(); err != nil {
				return err
			}
			for i := range got {
				if !bytes.Equal(got[i], want[i]) {
					return fmt.Errorf("seed %d: read %d of round %d is wrong", seed, i, round)
				}
			}
		}
		return nil
	})
}

func TestConcurrentProgramsOfMixedSizes(t *testing.T) {
	e := enginetest.GPU(t)
	var programs errgroup.Group
	for i := range 300 {
		programs.Go(func() error { return shuffle(t.Context(), e, uint64(i), 1+i*i%9000, 1+i%4) })
	}
	if err := programs.Wait(); err != nil {
		t.Fatal(err)
	}
}

func TestMinimumLimits(t *testing.T) {
	e := enginetest.OpenGPU(t, gpu.Options{MinimumLimits: true, Poison: true})
	const limit = 16 << 20
	sizes := []int{limit, limit / 4, limit / 8, 64}
	if err := e.Lockstep(len(sizes), func(i int) error { return shuffle(t.Context(), e, uint64(i), sizes[i]/4, 2) }); err != nil {
		t.Fatal(err)
	}
	if s := e.Stats(); s.PeakBytes <= limit || s.Submissions <= s.Batches {
		t.Errorf("neither memory nor transfers were split: %+v", s)
	}
	if err := shuffle(t.Context(), e, 0, limit/4+1, 1); !errors.Is(err, engine.ErrTooLarge) {
		t.Errorf("a program beyond the limit gave %v", err)
	}
}

func TestPrecompileReportsARefusedShader(t *testing.T) {
	enginetest.GPU(t)
	_, err := gpu.Open(gpu.Options{Precompile: true, Rewrite: func(kernel, _ string) (string, error) {
		if kernel == "deal" {
			return "#version 430\nnonsense", nil
		}
		return "#version 430\nlayout(local_size_x = 1) in; void main() {}", nil
	}})
	if !errors.Is(err, engine.ErrDeviceLost) || !strings.Contains(err.Error(), "deal.comp: 0:2") {
		t.Errorf("got %v", err)
	}
}

func TestBadTransfersFail(t *testing.T) {
	e := enginetest.GPU(t)
	for name, program := range map[string]engine.Program{
		"write past the end": func(q engine.Queue) error { q.Write(15, make([]byte, 8)); return q.Wait() },
		"read past the end":  func(q engine.Queue) error { q.Read(16, make([]byte, 4)); return q.Wait() },
		"part of a word":     func(q engine.Queue) error { q.Read(0, make([]byte, 3)); return q.Wait() },
	} {
		if e.Run(t.Context(), 64, program) == nil {
			t.Errorf("%s succeeded", name)
		}
	}
}

func TestMoreGroupsThanOneAxisHolds(t *testing.T) {
	const words = 70001
	want, got := make([]uint32, words), make([]uint32, words)
	for i := range want {
		want[i] = uint32(i) + 1
	}
	if err := enginetest.GPU(t).Run(t.Context(), 4*words, func(q engine.Queue) error {
		q.Write(0, engine.Bytes(want))
		for i := range got {
			q.Read(engine.Addr(i), engine.Bytes(got[i:i+1]))
		}
		return q.Wait()
	}); err != nil || !slices.Equal(got, want) {
		t.Errorf("the words differ; error %v", err)
	}
}

func TestFreshMemoryIsPoisoned(t *testing.T) {
	word := []uint32{0}
	if err := enginetest.GPU(t).Run(t.Context(), 4, func(q engine.Queue) error {
		q.Read(0, engine.Bytes(word))
		return q.Wait()
	}); err != nil || word[0] == 0 {
		t.Errorf("read %#x; error %v", word[0], err)
	}
}

func TestDevicesAndTheirIndices(t *testing.T) {
	opened := enginetest.GPU(t).Device()
	devices, err := gpu.Devices()
	if err != nil || devices[0].Renderer != opened.Renderer || devices[0].Problem != "" {
		t.Fatalf("listed %+v, %v; opened %+v", devices, err, opened)
	}
	if _, err := gpu.Open(gpu.Options{Device: len(devices)}); err == nil {
		t.Error("a device past the last one opened")
	}
	if opened.Software {
		if _, err := gpu.Open(gpu.Options{HardwareOnly: true}); !errors.Is(err, gpu.ErrSoftware) {
			t.Errorf("HardwareOnly gave %v", err)
		}
	}
}
