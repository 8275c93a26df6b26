//go:build (amd64 || arm64) && !purego

package cpu

import (
	"math"
	"slices"
	"unsafe"

	"github.com/parallax/parallax/internal/core/kernel"
)

// A teamDecoder updates rows of one length side by side, so that short ones hide each
// other's latency. It leaves each column in the rotation of its latest edge.
type teamDecoder struct {
	sweep    func(columns, messages *int8, edges, teams *uint16, syndromes *uint64, scratch *int8, shuffles *uint8, unreliability *[8]uint64)
	decide   func(word *uint64, beliefs *int8, columns int)
	clamp    func(posterior, prior *int8, columns, limit int)
	restore  func(posterior, columns *int8, edges *uint16, count int, shuffles *uint8)
	teamRows int
	// rotations, if not nil, has a permutation for each. Otherwise columns are stored twice over, so that any rotation is a load.
	rotations *uint8
}

const mostTeamRows = 3

// Assembly knows the layouts of these.
type (
	team struct{ rows, edges uint16 }
	// A plannedEdge has the offsets of its column, and of the rotation of it that follows that of the edge before.
	plannedEdge struct{ column, turn uint16 }
)

// teamScratch is large enough for the allocator to give it whole pages, so it is aligned.
type teamScratch struct {
	working       [3 + kernel.MaxColumns][2]lanes
	doubled       [kernel.MaxColumns][2]lanes
	unreliability [8]uint64
	teamPlan
}

// A teamPlan is a graph in the order of its teams.
type teamPlan struct {
	teams     []team
	syndromes []uint64
	edges     []plannedEdge
	// doubling is 1 if columns are stored twice over.
	doubling uint16
	// turned has the shift of each column's last edge, and first the place of its first and that one's shift.
	turned turns
	first  [len(turns{})]uint32
}

var teamScratches pool[teamScratch]

func (d teamDecoder) run(m *machine, j *kernel.SumProduct) {
	s := teamScratches.take()
	defer teamScratches.Put(s)
	columns := int(j.Columns)
	posterior, messages := view[int8](m, j.Posterior, columns*kernel.Lanes), view[int8](m, j.Messages, int(j.Edges)*kernel.Lanes)
	if j.Fresh != 0 {
		d.clamp(&posterior[0], &view[int8](m, j.Prior, len(posterior))[0], columns, int(j.Limit))
		clear(messages)
	}
	working, shuffles := &posterior[0], d.rotations
	if s.doubling = 0; shuffles == nil {
		for c := range columns {
			s.doubled[c][0] = lanes(posterior[c*kernel.Lanes:])
			s.doubled[c][1] = s.doubled[c][0]
		}
		working, shuffles, s.doubling = &s.doubled[0][0][0], &sweepConstants[0], 1
	}
	sweeps := 0
	clear(s.turned[:])
	iterate(m, j, func() (unreliability int) {
		if sweeps++; sweeps == 1 {
			s.plan(graphOf(m, &j.Propagate), view[uint32](m, j.Graph.Plus(12*int(j.Rows)), int(j.Layers)), d.teamRows)
		} else if sweeps == 2 {
			s.closeLoop(columns)
		}
		if clear(s.unreliability[:]); j.Rows > 0 {
			d.sweep(working, &messages[0], &s.edges[0].column, &s.teams[0].rows, &s.syndromes[0], &s.working[0][0][0], shuffles, &s.unreliability)
		}
		for _, part := range s.unreliability {
			unreliability += int(part)
		}
		return unreliability
	}, func(word []uint64, first int) {
		d.decide(&word[0], (*int8)(unsafe.Add(unsafe.Pointer(working), first*kernel.Lanes<<s.doubling)), len(word))
	}, &s.turned)
	s.edges = slices.Grow(s.edges[:0], columns)[:columns]
	for c := range s.edges {
		s.edges[c] = s.edgeTo(uint16(c)<<6, -uint16(s.turned[c&511]))
	}
	d.restore(&posterior[0], working, &s.edges[0].column, columns, shuffles)
}

// edgeTo takes a column's number times Lanes.
func (p *teamPlan) edgeTo(column, turn uint16) plannedEdge {
	if p.doubling == 0 {
		return plannedEdge{column, turn & 63 * kernel.Lanes}
	}
	return plannedEdge{2 * column, 2*column + turn&63}
}

// plan prepares a first sweep, which finds the columns unturned.
func (p *teamPlan) plan(g graph, layerEnds []uint32, teamRows int) {
	// A draft is a team that may get more rows.
	type draft struct {
		length, count int
		starts        [mostTeamRows]int
		syndromes     [mostTeamRows]uint64
	}
	p.teams, p.syndromes, p.edges = p.teams[:0], p.syndromes[:0], slices.Grow(p.edges[:0], len(g.edges))
	fill(p.first[:], math.MaxUint32)
	enlist := func(d *draft) {
		if d.count > 0 {
			p.syndromes = append(p.syndromes, d.syndromes[:d.count]...)
			p.addTeam(g.edges, d.starts[:d.count], d.length)
			d.count = 0
		}
	}
	var drafts [4]draft // a layer's rows have few lengths, and those are close
	row, start := 0, 0
	for _, end := range layerEnds {
		for ; row < int(end); row++ {
			length := int(g.rowEnds[row]) - start
			d := &drafts[length%len(drafts)]
			if d.length != length || d.count == teamRows {
				enlist(d)
			}
			d.length, d.starts[d.count], d.syndromes[d.count] = length, start, g.syndromes[row]
			d.count, start = d.count+1, start+length
		}
		for i := range drafts {
			enlist(&drafts[i])
		}
	}
	p.teams = append(p.teams, team{})
}

func (p *teamPlan) addTeam(edges []uint16, starts []int, length int) {
	first := len(p.edges)
	p.teams, p.edges = append(p.teams, team{uint16(len(starts)), uint16(len(starts) * length)}), p.edges[:first+len(starts)*length]
	planned := p.edges
	for row, start := range starts {
		at := first + row
		for _, edge := range edges[start:][:length] {
			column := edge >> 6 & 511
			planned[at] = p.edgeTo(edge&^63, edge-uint16(p.turned[column]))
			p.turned[column], p.first[column] = uint8(edge&63), min(p.first[column], uint32(at)<<6|uint32(edge&63))
			at += len(starts)
		}
	}
}

// closeLoop prepares the later sweeps, in which a column's first edge follows its last.
func (p *teamPlan) closeLoop(columns int) {
	for c, first := range p.first[:columns] {
		if first != math.MaxUint32 {
			p.edges[first>>6] = p.edgeTo(uint16(c)<<6, uint16(first)-uint16(p.turned[c]))
		}
	}
}
