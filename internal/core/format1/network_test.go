package format1

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

func TestTheModelIsTheReleasedOne(t *testing.T) {
	if got := fmt.Sprintf("%x", sha256.Sum256(model1)); got != "d053300e69376812235fb8ab9b189ae568ff36f23c321f1178ec4573eb9b52f8" {
		t.Error("model1.bin has the digest", got)
	}
}

// The frozen streams seldom make a sum wrap, so this holds the paired weights to the specification there too.
func TestLayersWrapAsSpecified(t *testing.T) {
	const inputs, outputs = 24, 16
	r := rand.New(rand.NewPCG(1, 1))
	for size := range 16 {
		draw := func() int16 { return int16(r.Uint32()) >> size }
		b := make([]byte, 4*outputs, outputs*(4+2*inputs))
		var weights [outputs][inputs]int16
		for k := range inputs * outputs {
			w := draw()
			weights[k/(group*inputs)*group+k/2%group][k/(2*group)%(inputs/2)*2+k%2] = w
			b = binary.LittleEndian.AppendUint16(b, uint16(w))
		}
		in, got := make([]int16, inputs), make([]int16, outputs)
		for i := range in {
			in[i] = draw()
		}
		var l layer
		l.parse(b, inputs, outputs)
		l.apply(got, in, math.MinInt16)
		for o := range outputs {
			var sum int32
			for i, v := range in {
				sum += int32(v) * int32(weights[o][i])
			}
			if want := saturate16(int(sum >> 12)); got[o] != want {
				t.Fatalf("with %d-bit values, output %d is %d, want %d", 16-size, o, got[o], want)
			}
		}
	}
}
