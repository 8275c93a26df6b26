package model

import (
	"encoding/binary"
	"sync"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
)

// docs/format-progressive.md specifies a model's file.

// Marshal writes the model's file.
func (m *Model) Marshal() (b []byte) {
	for _, levels := range m.Tracking {
		for _, t := range levels {
			b = append(b, t.Rounds, t.Swept)
		}
	}
	for _, network := range m.networks {
		block := network().marshal()
		b = append(binary.LittleEndian.AppendUint32(b, uint32(len(block))), block...)
	}
	return b
}

func (n *Network) marshal() []byte {
	b := []byte{byte(n.GroupCount), byte(n.LayerCount), byte(len(n.Variants))}
	for _, s := range n.Groups[:n.GroupCount] {
		b = append(b, byte(s.Taps), byte(s.Subtract), byte(s.Centre), byte(s.Weight))
	}
	for _, l := range n.Layers[:n.LayerCount] {
		b = append(b, byte(l.Inputs/2), byte(l.Outputs))
	}
	for _, tap := range n.Cells {
		for _, c := range tap {
			b = append(b, c.Guide, byte(c.Kind), byte(c.X), byte(c.Y))
		}
	}
	for _, weights := range n.Variants {
		b = append(b, engine.Bytes(weights)...)
	}
	return b
}

// Parse reads a file that Marshal wrote. It reads each network when that is first used.
func Parse(b []byte) *Model {
	m := new(Model)
	for source := range m.Tracking {
		for level := range m.Tracking[source] {
			m.Tracking[source][level], b = Tracking{b[0], b[1]}, b[2:]
		}
	}
	for i := range m.networks {
		block := b[4:][:binary.LittleEndian.Uint32(b)]
		m.networks[i], b = sync.OnceValue(func() *Network { return parseNetwork(block) }), b[4+len(block):]
	}
	return m
}

func parseNetwork(b []byte) *Network {
	n := &Network{Network: kernel.Network{GroupCount: int32(b[0]), LayerCount: int32(b[1])}, Variants: make([][]int16, b[2])}
	b = b[3:]
	for i := range n.GroupCount {
		n.Groups[i], b = kernel.TapGroup{Taps: int32(b[0]), Subtract: int32(b[1]), Centre: int32(b[2]), Weight: int32(b[3])}, b[4:]
		n.TapCount += n.Groups[i].Taps
	}
	for i := range n.LayerCount {
		n.Layers[i], b = kernel.Layer{Inputs: 2 * int32(b[0]), Outputs: int32(b[1])}, b[2:]
	}
	n.Cells = make([][2]Cell, n.TapCount)
	for i := range 2 * len(n.Cells) {
		n.Cells[i/2][i%2], b = Cell{b[0], Kind(b[1]), int8(b[2]), int8(b[3])}, b[4:]
	}
	for i := range n.Variants {
		n.Variants[i] = make([]int16, n.Weights())
		b = b[copy(engine.Bytes(n.Variants[i]), b):]
	}
	return n
}
