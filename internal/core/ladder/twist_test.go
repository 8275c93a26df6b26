package ladder

import (
	"crypto/sha256"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
)

// A twisted code checks a word as its family checks that word's columns, moved and rotated as docs/format-codes.md says.
func TestTwistOnlyMovesTheBits(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		family, columns, twist := Best.First+r.IntN(Best.End-Best.First), 1+r.IntN(kernel.MaxColumns), 1+r.IntN(MaxTwist)
		word, moved := make([]uint64, columns), make([]uint64, columns)
		hash := uint64(twist) * 2654435761 % (1 << 32)
		for c := range word {
			from := (c + int(hash>>16)*columns>>16) % columns
			word[from] = r.Uint64()
			moved[c] = bits.RotateLeft64(word[from], -int(hash*uint64(from+1)%(1<<32)>>26))
		}
		got, want := make([]uint64, columns), make([]uint64, columns)
		Get(Twisted(family, twist), columns).Syndromes(got, word)
		if Get(family, columns).Syndromes(want, moved); !slices.Equal(got, want) {
			t.Fatalf("twist %d of family %d with %d columns has other checks", twist, family, columns)
		}
	}
}

func TestReleasedTwistsNeverChange(t *testing.T) {
	const want = "ce2d6c74eedebe0e033cb247"
	hash, loader := sha256.New(), new(Loader)
	for twist := range MaxTwist + 1 {
		for _, columns := range []int{1, 2, 77, kernel.MaxColumns} {
			hash.Write(engine.Bytes(loader.Get(Twisted(Best.First+20, twist), columns).edges))
		}
	}
	if got := fmt.Sprintf("%.12x", hash.Sum(nil)); got != want {
		t.Errorf("the digest is %s, want %s", got, want)
	}
}
