package gpu

import (
	"iter"
	"slices"
	"time"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/shaders"
)

// offsetAlignment is the coarsest that a driver may demand of a bound range.
const offsetAlignment = 256

// stagingBytes bounds what one submission moves each way.
func stagingBytes(d Device) int { return min(d.BlockBytes, 256<<20) &^ (offsetAlignment - 1) }

// A plan is one submission: the merged queues of a batch's parked programs.
// Its upload is the written data and then the tables.
type plan struct {
	queues     []*queue
	dispatches []dispatch
	tables     []uint32 // each dispatch's records and index
	writes     [][]byte
	reads      []delivery
	timed      bool // every step is
	writeBytes int
	readBytes  int
}

// A delivery is where the data of one download goes.
type delivery struct {
	queue *queue
	parts [][]byte
}

// A dispatch runs one shader for the programs of one block. A step is one for each block that needs it.
type dispatch struct {
	shader         *shaders.Shader
	block, groups  int
	records, index extent // within the tables
	// joined is set on all of a step's dispatches but the first.
	joined bool

	// The driver fills in these. A step's first dispatch has the time of them all.
	pieces int
	timed  bool
	took   time.Duration
}

// steps yields each step with the index of its first dispatch.
func (p *plan) steps() iter.Seq2[int, []dispatch] {
	return func(yield func(int, []dispatch) bool) {
		for first, end := 0, 1; first < len(p.dispatches); end++ {
			if end < len(p.dispatches) && p.dispatches[end].joined {
				continue
			}
			if !yield(first, p.dispatches[first:end]) {
				return
			}
			first = end
		}
	}
}

func groupsOf(step []dispatch) (groups int) {
	for i := range step {
		groups += step[i].groups
	}
	return groups
}

// shaders lists those that the plan runs.
func (p *plan) shaders() (list []*shaders.Shader) {
	for i := range p.dispatches {
		if s := p.dispatches[i].shader; !slices.Contains(list, s) {
			list = append(list, s)
		}
	}
	return list
}

// upload fills the buffer that goes to the device.
func (p *plan) upload(mapped []byte) {
	copy(mapped[p.tablesOffset():], engine.Bytes(p.tables))
	for _, data := range p.writes {
		mapped = mapped[copy(mapped, data):]
	}
}

// deliver hands out what came back.
func (p *plan) deliver(mapped []byte) {
	for _, r := range p.reads {
		r.queue.delivering.Lock()
		for _, part := range r.parts {
			if !r.queue.gone {
				copy(part, mapped)
			}
			mapped = mapped[len(part):]
		}
		r.queue.delivering.Unlock()
	}
}

// An extent is a run of bytes.
type extent struct{ offset, bytes int }

func (p *plan) tablesOffset() int { return alignUp(p.writeBytes, offsetAlignment) }

func (p *plan) uploadBytes() int { return p.tablesOffset() + 4*len(p.tables) }

// abandoned reports whether all the plan's programs have been cancelled.
func (p *plan) abandoned() bool {
	return !slices.ContainsFunc(p.queues, func(q *queue) bool { return q.ctx.Err() == nil })
}

// merge plans the ops of queues, in the order of their blocks, until none is left or the staging buffers are full.
func (p *plan) merge(queues []*queue, staging int) {
	*p = plan{queues: queues, dispatches: p.dispatches[:0], tables: p.tables[:0]}
	sequences := make([][]*shaders.Shader, len(queues))
	for i, q := range queues {
		sequences[i] = make([]*shaders.Shader, len(q.ops))
		for k := range q.ops {
			sequences[i][k] = q.ops[k].shader
		}
	}
	for _, shader := range supersequence(sequences) {
		for rest, first := queues, len(p.dispatches); len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].block == rest[0].block {
				n++
			}
			if !p.addDispatch(dispatch{shader: shader, block: rest[0].block, joined: len(p.dispatches) > first}, rest[:n], staging) {
				return
			}
			rest = rest[n:]
		}
	}
}

// addDispatch takes the next op of every queue that is at the shader, and reports whether all found room.
func (p *plan) addDispatch(d dispatch, queues []*queue, staging int) (room bool) {
	room = true
	first := p.alignTables()
	for _, q := range queues {
		if len(q.ops) == 0 || q.ops[0].shader != d.shader {
			continue
		}
		if room = p.uploadBytes()+p.readBytes+q.ops[0].size() <= staging; !room {
			break
		}
		p.addOp(&d, q, &q.ops[0])
		q.ops = q.ops[1:]
	}
	if d.groups > 0 {
		d.records = extent{4 * first, 4 * (len(p.tables) - first)}
		p.addIndex(&d, p.tables[first:])
		p.dispatches = append(p.dispatches, d)
	}
	return room
}

func (p *plan) addOp(d *dispatch, q *queue, o *op) {
	staged := 0
	switch {
	case o.written != nil:
		staged = p.writeBytes
		p.writes = append(p.writes, o.written...)
		p.writeBytes += o.bytes
	case o.reads != nil:
		staged = p.readBytes
		p.reads = append(p.reads, delivery{q, o.reads})
		p.readBytes += o.bytes
	}
	first := len(p.tables)
	p.tables = append(p.tables, o.records...)
	for record := p.tables[first:]; len(record) > 0; record = record[shaders.RecordHeaderWords+d.shader.JobWords:] {
		groups := int(record[shaders.RecordFirstGroup])
		record[shaders.RecordFirstGroup], record[shaders.RecordBase] = uint32(d.groups), uint32(q.base)
		record[shaders.RecordHeaderWords] += uint32(staged / 4) // Transfer.Staging; other jobs add nothing
		d.groups += groups
	}
}

// addIndex narrows each work group's search for its record.
func (p *plan) addIndex(d *dispatch, records []uint32) {
	stride := shaders.RecordHeaderWords + d.shader.JobWords
	first, record := p.alignTables(), 0
	for group := 0; group < d.groups+shaders.IndexStride; group += shaders.IndexStride {
		for next := (record + 1) * stride; next < len(records) && int(records[next+shaders.RecordFirstGroup]) <= group; next += stride {
			record++
		}
		p.tables = append(p.tables, uint32(record))
	}
	d.index = extent{4 * first, 4 * (len(p.tables) - first)}
}

func (p *plan) alignTables() (words int) {
	words = alignUp(len(p.tables), offsetAlignment/4)
	p.tables = append(p.tables, make([]uint32, words-len(p.tables))...)
	return words
}

func alignUp(n, to int) int { return (n + to - 1) / to * to }
