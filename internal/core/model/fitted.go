package model

import (
	"encoding/binary"
	"errors"
	"math/bits"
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
	var w bitWriter
	w.number(variant + 1)
	last := -1
	for output, c := range changes {
		if c.Steps == nil {
			continue
		}
		w.number(output - last)
		w.write(c.Shift, shiftBits)
		before := -1
		for input, steps := range c.Steps {
			if steps != 0 {
				w.number(input - before)
				w.number(max(steps, -steps))
				w.write(steps>>63, 1)
				before = input
			}
		}
		w.number(len(c.Steps) - before)
		last = output
	}
	if last >= 0 {
		w.number(len(changes) - last)
	}
	return append(binary.AppendUvarint(append(weights, byte(r.Index())), uint64(len(w.bytes))), w.bytes...)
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
	r := bitReader{bytes: block}
	variant := r.number() - 1
	if r.failed || variant >= len(n.Variants) {
		return false
	}
	if copy(weights, n.Variants[variant]); len(block) == 1 && block[0]>>r.at == 0 {
		return true
	}
	output := r.number() - 1
	for _, l := range n.Layers[:n.LayerCount] {
		for ; output < int(l.Outputs) && !r.failed; output += r.number() {
			shift, input := r.read(shiftBits), r.number()-1
			for ; input < int(l.Inputs) && !r.failed; input += r.number() {
				size := r.number() << shift
				weights[l.Weight(output, input)] += int16(size - 2*size*r.read(1)) // it wraps
			}
			r.failed = r.failed || input != int(l.Inputs)
		}
		output, weights = output-int(l.Outputs), weights[l.Weights():]
	}
	return !r.failed && output == 0 && (r.at+7)/8 == len(block)
}

// Bits fill each byte from the lowest.
type bitWriter struct {
	bytes []byte
	at    int
}

func (w *bitWriter) write(v, n int) {
	for i := range n {
		if w.at%8 == 0 {
			w.bytes = append(w.bytes, 0)
		}
		w.bytes[w.at/8] |= byte(v>>i&1) << (w.at % 8)
		w.at++
	}
}

// number writes how many bits follow the highest, as that many zeros and a one, and then those.
func (w *bitWriter) number(n int) {
	size := bits.Len(uint(n)) - 1
	w.write(1<<size, size+1)
	w.write(n, size)
}

// A bitReader reads ones after a failure.
type bitReader struct {
	bytes  []byte
	at     int
	failed bool
}

func (r *bitReader) read(n int) (v int) {
	if r.failed = r.failed || r.at+n > 8*len(r.bytes); r.failed {
		return 1<<n - 1
	}
	for i := range n {
		v |= int(r.bytes[r.at/8]>>(r.at%8)&1) << i
		r.at++
	}
	return v
}

func (r *bitReader) number() int {
	size := 0
	for ; r.read(1) == 0; size++ {
		r.failed = size == 15
	}
	return 1<<size + r.read(size)
}
