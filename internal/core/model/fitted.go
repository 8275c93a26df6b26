package model

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"

	"github.com/parallax/parallax/internal/core/stream"
)

// A stream's fitted weights are changes to a model's networks. docs/format-progressive.md specifies them.

// A Change is what fitting does to the weights of one output: each gains its step count times 2^Shift.
type Change struct {
	Shift int
	Steps []int // by input; nil for no change
}

const (
	shiftBits = 4
	// MaxShift bounds a Change's Shift.
	MaxShift = 1<<shiftBits - 1
	// ChangeBits is what a Change costs besides its steps and the gap that ends them.
	ChangeBits = shiftBits
)

// NumberBits is the length of the code for a number from 1 up.
func NumberBits(n int) int { return 2*bits.Len(uint(n)) - 1 }

// AppendFitted adds to a stream's weights a role's variant, and its changes: one for each output of each layer, or none. Roles come in order.
func AppendFitted(weights []byte, r Role, variant int, changes []Change) []byte {
	var w stream.BitWriter
	writeNumber(&w, variant+1)
	last := -1
	for output, c := range changes {
		if c.Steps == nil {
			continue
		}
		writeNumber(&w, output-last)
		w.Bits(c.Shift, shiftBits)
		before := -1
		for input, steps := range c.Steps {
			if steps != 0 {
				writeNumber(&w, input-before)
				writeNumber(&w, max(steps, -steps))
				w.Bits(steps>>63, 1)
				before = input
			}
		}
		writeNumber(&w, len(c.Steps)-before)
		last = output
	}
	if last >= 0 {
		writeNumber(&w, len(changes)-last)
	}
	return append(binary.AppendUvarint(append(weights, byte(r.Index())), uint64(len(w.Bytes))), w.Bytes...)
}

// ErrInvalid means that fitted weights do not follow the format.
var ErrInvalid = errors.New("its fitted weights are invalid")

// Fitted appends the weights of a role's network, as a stream's weights change them.
func (m *Model) Fitted(to []int16, r Role, weights []byte) ([]int16, error) {
	n, first := m.Network(r), len(to)
	to = append(to, n.Variants[0]...)
	for last := -1; len(weights) > 0; {
		role := int(weights[0])
		size, used := binary.Uvarint(weights[1:])
		if role <= last || role >= RoleCount || used <= 0 || size > uint64(len(weights)-1-used) {
			return nil, ErrInvalid
		}
		block := weights[1+used:][:size]
		if role == r.Index() && !n.change(to[first:], block) {
			return nil, ErrInvalid
		}
		last, weights = role, weights[1+used+len(block):]
	}
	return to, nil
}

func (n *Network) change(weights []int16, block []byte) (valid bool) {
	r := stream.NewReader(block)
	variant := readNumber(&r) - 1
	if r.Err() != nil || variant >= len(n.Variants) {
		return false
	}
	if copy(weights, n.Variants[variant]); len(block) == 1 && block[0]>>NumberBits(variant+1) == 0 {
		return true
	}
	output := readNumber(&r) - 1
	for _, l := range n.Layers[:n.LayerCount] {
		for ; output < int(l.Outputs) && r.Err() == nil; output += readNumber(&r) {
			shift, input := r.Bits(shiftBits), readNumber(&r)-1
			for ; input < int(l.Inputs) && r.Err() == nil; input += readNumber(&r) {
				size := readNumber(&r) << shift
				weights[l.Weight(output, input)] += int16(size - 2*size*r.Bits(1)) // it wraps
			}
			if input != int(l.Inputs) {
				return false
			}
		}
		output, weights = output-int(l.Outputs), weights[l.Weights():]
	}
	r.Align()
	return r.Err() == nil && output == 0 && r.Len() == 0
}

// writeNumber writes how many bits follow the highest, in unary, and then those.
func writeNumber(w *stream.BitWriter, n int) { w.Golomb(n-1, 0) }

func readNumber(r *stream.Reader) int {
	n := 1 + r.Golomb(0, math.MaxUint16)
	if n > math.MaxUint16 {
		r.Fail(ErrInvalid)
	}
	return n
}
