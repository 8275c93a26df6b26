package bench

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/gpu"
)

// A Report holds a run's figures. It marshals to JSON.
type Report struct {
	System  string   `json:"system"`
	Engines []Engine `json:"engines"`
	Speeds  []Speed  `json:"speeds"`
	Rates   []Rate   `json:"rates"`
	// Efforts has Parallax and Peers has others, all on the same images.
	Efforts []Peer `json:"efforts,omitempty"`
	Peers   []Peer `json:"peers,omitempty"`
	Ladder  []Rung `json:"ladder"`
	// Waterfalls come from FrameErrors.
	Waterfalls []Waterfall `json:"waterfalls,omitempty"`
	// Notes say what was not measured, and why.
	Notes []string `json:"notes,omitempty"`
}

// An Engine names the device behind a role: plain, cpu or gpu.
type Engine struct {
	Role   string `json:"role"`
	Device string `json:"device"`
}

// A Summary is the median and the quartiles of repeated measurements.
type Summary struct {
	Median float64 `json:"median"`
	Low    float64 `json:"first_quartile"`
	High   float64 `json:"third_quartile"`
}

// A Speed is one operation on one engine at one batch size. Coding is timed from
// memory to memory, with transfers to and from the device.
type Speed struct {
	// Scheme is "ldpc" for belief propagation alone, whose batches count codewords.
	Scheme string `json:"scheme"`
	// Effort is empty where there is no choice of one.
	Effort              string  `json:"effort,omitempty"`
	Operation           string  `json:"operation"`
	Engine              string  `json:"engine"`
	Batch               int     `json:"batch"`
	Repeats             int     `json:"repeats"`
	MegapixelsPerSecond Summary `json:"megapixels_per_second,omitzero"`
	GigaEdgesPerSecond  Summary `json:"giga_edge_updates_per_second,omitzero"`
	BitsPerPixel        float64 `json:"bits_per_pixel,omitzero"`
	// HeapBytes is the peak of the Go heap, with the benchmark's own images.
	HeapBytes int64 `json:"peak_heap_bytes"`
	// GPU counts all the repeats together.
	GPU *gpu.Stats `json:"gpu,omitempty"`
}

// A Rate compares packed streams, headers included, with what perfect codes would need under the decoder's model.
type Rate struct {
	Scheme            string  `json:"scheme"`
	Effort            string  `json:"effort,omitempty"`
	Pairs             int     `json:"pairs"`
	Pixels            int64   `json:"pixels"`
	BitsPerPixel      float64 `json:"bits_per_pixel"`
	IdealBitsPerPixel float64 `json:"ideal_bits_per_pixel"`
}

// A Peer is a codec at one effort, timed on one thread from memory to memory. Other
// codecs see the coded views alone. For Parallax, Encode is the speed of Pack.
type Peer struct {
	Name         string  `json:"name"`
	Images       int     `json:"images"`
	BitsPerPixel float64 `json:"bits_per_pixel"`
	// PackedBitsPerPixel is the rate of the first scheme and effort on the same images.
	PackedBitsPerPixel float64 `json:"packed_bits_per_pixel"`
	Encode             Summary `json:"encode_megapixels_per_second"`
	Decode             Summary `json:"decode_megapixels_per_second"`
}

// A Rung is the code ladder's rate on a binary symmetric source, in bits a bit.
type Rung struct {
	Crossover float64 `json:"crossover"`
	Codewords int     `json:"codewords"`
	Rate      float64 `json:"rate"`
	// Bound is the Slepian-Wolf bound: the entropy of the crossover.
	Bound float64 `json:"bound"`
}

func (r *Report) note(format string, a ...any) { r.Notes = append(r.Notes, fmt.Sprintf(format, a...)) }

// coding names a scheme, with its effort unless that is the default.
func coding(scheme, effort string) string {
	if effort == "" || effort == codec.Default.String() {
		return scheme
	}
	return scheme + " (" + effort + ")"
}

// sort puts the engines side by side.
func (r *Report) sort() {
	byRole := func(a, b string) int {
		roles := []string{rolePlain, roleCPU, roleGPU}
		return slices.Index(roles, a) - slices.Index(roles, b)
	}
	slices.SortFunc(r.Engines, func(a, b Engine) int { return byRole(a.Role, b.Role) })
	slices.SortStableFunc(r.Speeds, func(a, b Speed) int {
		return cmp.Or(cmp.Compare(b.Scheme, a.Scheme), cmp.Compare(a.Operation, b.Operation), cmp.Compare(a.Effort, b.Effort), byRole(a.Engine, b.Engine))
	})
}
