package gpu

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/shaders"
)

// An op is a set of independent jobs for one shader.
type op struct {
	shader *shaders.Shader
	// records hold each job's number of groups where a plan puts its first group.
	// Transfers count their staging addresses from the op's own data.
	records []uint32
	written [][]byte      // an upload's data
	targets []engine.Span // and where it goes
	reads   [][]byte      // where a download's data goes
	bytes   int           // of data, either way
}

// size bounds the room that an op takes in a staging buffer.
func (o *op) size() int { return 4*len(o.records) + o.bytes }

// A queue records a program's operations until it waits.
type queue struct {
	ctx    context.Context
	engine *Engine
	size   int
	err    error
	// opBytes bounds an op, so that a submission has room for one whatever else it needs.
	opBytes int

	// ops belong to the device's thread during Wait.
	ops   []op
	store store
	done  chan error

	// gone is set when a cancelled Wait has returned, and its reads must not be filled.
	gone       bool
	delivering sync.Mutex

	// The rest is the scheduler's.
	state state
	batch *batch
	left  bool // its Run has returned
	block int
	base  engine.Addr
}

func newQueue(ctx context.Context, e *Engine, size int) *queue {
	return &queue{ctx: ctx, engine: e, size: size, opBytes: stagingBytes(e.device) / 4, done: make(chan error, 1)}
}

func (q *queue) Launch(jobs ...engine.Job) {
	if len(jobs) == 0 {
		return
	}
	shader := q.shaderFor(jobs[0])
	if shader == nil {
		return
	}
	if shader.Stages == nil || !q.engine.device.Software {
		q.launch(shader, jobs)
		return
	}
	var stages [][]engine.Job
	for _, job := range jobs {
		parts := shader.Stages(job)
		if len(parts) == 0 {
			q.err = fmt.Errorf("%w: kernel %s would loop for longer than %s allows", engine.ErrTooLarge, shader.Name, q.engine.device.Renderer)
			return
		}
		for i, stage := range parts {
			if i == len(stages) {
				stages = append(stages, nil)
			}
			stages[i] = append(stages[i], stage)
		}
	}
	for _, stage := range stages {
		q.launch(shader, stage)
	}
}

func (q *queue) launch(shader *shaders.Shader, jobs []engine.Job) {
	recordWords := shaders.RecordHeaderWords + shader.JobWords
	for chunk := range slices.Chunk(jobs, q.opBytes/(4*recordWords)) {
		o := op{shader: shader, records: make([]uint32, 0, len(chunk)*recordWords)}
		for _, job := range chunk {
			if reflect.TypeOf(job) != reflect.TypeOf(jobs[0]) {
				q.err = fmt.Errorf("one launch mixes %T and %T jobs", jobs[0], job)
				return
			}
			o.add(job)
		}
		if len(o.records) > 0 {
			q.ops = append(q.ops, o)
		}
	}
}

func (o *op) add(job engine.Job) {
	if groups := job.Groups(); groups > 0 {
		o.records = append(o.records, uint32(groups), 0)
		o.records = append(o.records, unsafe.Slice((*uint32)(reflect.ValueOf(job).UnsafePointer()), o.shader.JobWords)...)
	}
}

// shaderFor returns nil once the queue has failed.
func (q *queue) shaderFor(job engine.Job) (shader *shaders.Shader) {
	if q.err == nil {
		shader, q.err = shaders.For(job)
	}
	return shader
}

func (q *queue) Write(at engine.Addr, data []byte) {
	var job shaders.Upload
	q.transfer(&job, &job.Transfer, at, data, func(o *op, part []byte) {
		o.written = q.store.keep(o.written, part)
		o.targets = append(o.targets, engine.Span{At: job.Memory, Bytes: len(part)})
	})
}

func (q *queue) Read(at engine.Addr, data []byte) {
	var job shaders.Download
	q.transfer(&job, &job.Transfer, at, data, func(o *op, part []byte) { o.reads = append(o.reads, part) })
}

// transfer records a copy as jobs that differ in t, joining the previous op if it can.
func (q *queue) transfer(job engine.Job, t *shaders.Transfer, at engine.Addr, data []byte, keep func(o *op, part []byte)) {
	if q.err == nil && (len(data)%4 != 0 || 4*int(at)+len(data) > q.size) {
		q.err = fmt.Errorf("%s of %d bytes at word %d: not whole words within the program's %d bytes", job.Kernel(), len(data), at, q.size)
	}
	shader := q.shaderFor(job)
	if shader == nil {
		return
	}
	for part := range slices.Chunk(data, q.opBytes) {
		if n := len(q.ops); n == 0 || q.ops[n-1].shader != shader || q.ops[n-1].size()+len(part) > q.opBytes ||
			q.ops[n-1].overwrites(at, len(part)) {
			q.ops = append(q.ops, op{shader: shader})
		}
		o := &q.ops[len(q.ops)-1]
		*t = shaders.Transfer{Staging: uint32(o.bytes / 4), Memory: at, Words: int32(len(part) / 4)}
		o.add(job)
		keep(o, part)
		o.bytes += len(part)
		at = at.Plus(len(part))
	}
}

// overwrites reports whether a write would race with one of the op's own.
func (o *op) overwrites(at engine.Addr, bytes int) bool {
	return slices.ContainsFunc(o.targets, func(s engine.Span) bool { return at < s.At.Plus(s.Bytes) && s.At < at.Plus(bytes) })
}

func (q *queue) Wait() error {
	if q.err == nil {
		q.err = q.ctx.Err()
	}
	if q.err != nil || len(q.ops) == 0 {
		return q.err
	}
	e := q.engine
	e.change(func() { e.park(q, time.Now()) })
	select {
	case err := <-q.done:
		q.err, q.ops = cmp.Or(q.ctx.Err(), err), nil
		q.store.release()
	case <-q.ctx.Done():
		// The device may keep the ops for a while, but a failed queue never touches them again.
		e.change(func() { e.withdraw(q) })
		q.delivering.Lock()
		q.err, q.gone = q.ctx.Err(), true
		q.delivering.Unlock()
	}
	return q.err
}
