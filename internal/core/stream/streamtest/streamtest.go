// Package streamtest helps tests to damage streams, and the engines that decode them.
package streamtest

import (
	"context"
	"encoding/binary"
	"flag"
	"hash/crc32"
	"slices"
	"testing"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/stream"
)

// Unsealed returns a copy of a stream without its checksum.
func Unsealed(b []byte) []byte { return slices.Clone(b[:len(b)-crc32.Size]) }

// Sealed gives damaged bytes a valid checksum, so that the damage reaches the decoder.
func Sealed(b []byte) []byte {
	return binary.LittleEndian.AppendUint32(slices.Clip(b), crc32.Checksum(b, stream.Castagnoli))
}

// SkipMinimising keeps the fuzzer from spending a minute on shrinking each new
// input, unless it was told how long to. Few bytes of a stream can be left out.
func SkipMinimising(f *testing.F) {
	f.Helper()
	if limit := flag.Lookup("test.fuzzminimizetime"); limit.Value.String() == limit.DefValue {
		if err := limit.Value.Set("0s"); err != nil {
			f.Fatal(err)
		}
	}
}

// Blank is an engine that miscomputes: all that is read from it is zero.
type Blank struct{ engine.Engine }

// Name implements engine.Engine.
func (Blank) Name() string { return "Blank GPU" }

// Run implements engine.Engine.
func (e Blank) Run(ctx context.Context, size int, program engine.Program) error {
	return e.Engine.Run(ctx, size, func(q engine.Queue) error { return program(blankQueue{q}) })
}

type blankQueue struct{ engine.Queue }

func (blankQueue) Read(_ engine.Addr, data []byte) { clear(data) }
