package ladder

import (
	"math/bits"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
)

// A Slot is the device memory in which one codeword is decoded.
// The fields are those of kernel.Propagate.
type Slot struct {
	Graph, Prior, Posterior, Messages, Word, Status engine.Addr
}

// NewSlot reserves a slot for codewords of up to that many columns.
func NewSlot(memory *engine.Layout, columns int) Slot {
	return Slot{
		Graph:     memory.Alloc(kernel.GraphBytes(MaxLayers, columns, MaxEdges(columns))),
		Prior:     memory.Alloc(columns * kernel.Lanes),
		Posterior: memory.Alloc(columns * kernel.Lanes),
		Messages:  memory.Alloc(MaxEdges(columns) * kernel.Lanes),
		Word:      memory.Alloc(columns * 8),
		Status:    memory.Alloc(kernel.StatusWords * 4),
	}
}

// Load writes the rung len(syndromes) of the code to the slot, and returns a
// job of format 1's kernel that starts decoding it afresh. The caller sets Sweeps and Patience.
func (s Slot) Load(q engine.Queue, code *Code, syndromes []uint64) *kernel.Propagate {
	job := s.load(q, make([]byte, kernel.GraphBytes(len(code.layerEnds), len(syndromes), len(code.edges))), code, syndromes)
	job.Limit = originalLimit(code.Columns, len(syndromes))
	return &job
}

// A Loader is the host memory that loading takes. The zero value is ready, and serves any number of slots.
type Loader struct {
	graph   [(12+2*MaxMeanDegree)*kernel.MaxColumns + 6*MaxLayers]byte
	twister twister
}

// Get is the package's Get without the allocation. The code lasts until the next call.
func (l *Loader) Get(number, columns int) *Code {
	if family, twist := Untwist(number); twist > 0 {
		return l.twister.twist(Get(family, columns), twist)
	}
	return Get(number, columns)
}

// Load writes the rung len(syndromes) of the code to a slot, and returns a job of format 2's
// kernel that starts decoding it afresh. It allocates nothing.
func (l *Loader) Load(q engine.Queue, s Slot, code *Code, syndromes []uint64, effort Effort) kernel.SumProduct {
	job := kernel.SumProduct{Propagate: s.load(q, l.graph[:], code, syndromes), Gain: effort.Gain}
	job.Limit, job.Sweeps, job.Patience = limit, effort.Sweeps, effort.Patience
	return job
}

func (s Slot) load(q engine.Queue, buffer []byte, code *Code, syndromes []uint64) kernel.Propagate {
	graph, layers, edges := code.graph(buffer, syndromes)
	q.Write(s.Graph, graph)
	return kernel.Propagate{
		Graph: s.Graph, Columns: int32(code.Columns), Layers: int32(layers), Rows: int32(len(syndromes)), Edges: int32(edges),
		Prior: s.Prior, Posterior: s.Posterior, Messages: s.Messages, Word: s.Word, Status: s.Status,
		Fresh: 1,
	}
}

// limit is how far format 2 trusts a prior: well below what one check can say, even in a long row.
const limit = 72

// originalLimit is how far a rung of format 1 trusts the priors. A confident wrong one is very
// hard to overturn, and the more checks there are, the less doubt costs.
func originalLimit(columns, rung int) int32 {
	return int32(min(38+6*bits.Len(uint(columns/max(rung, 1))), kernel.MaxPrior))
}
