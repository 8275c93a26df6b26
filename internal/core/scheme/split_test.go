package scheme

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestGatheringMatchesTheReference(t *testing.T) {
	r := rand.NewChaCha8([32]byte{})
	for length := 1; length < 150; length++ {
		for stride := 1; stride <= 6; stride++ {
			src, got, want := make([]byte, (length-1)*stride+1+length%5), make([]byte, length), make([]byte, length)
			_, _ = r.Read(src)
			for i := range want {
				want[i] = src[i*stride]
			}
			if gatherBytes(got, src, stride); !bytes.Equal(got, want) {
				t.Fatalf("%d bytes, %d apart, differ", length, stride)
			}
		}
	}
}
