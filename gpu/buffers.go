//go:build cgo && (glfw || (egl && linux))

package gpu

import (
	"cmp"
	"fmt"
	"time"
	"unsafe"

	"github.com/go-gl/gl/v4.3-core/gl"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/shaders"
)

// flushInterval is the most steps that reach the driver's queue as one piece of work.
const flushInterval = 16

// buffers are an arena. Shaders touch only buffers in the device's own memory;
// the two that the host maps exchange their contents with them in one copy each.
type buffers struct {
	*openGL
	blocks           []buffer
	upload, download buffer
	toDevice, toHost buffer
	timestamps       []uint32 // queries before and after each step that is timed
	fence            uintptr
}

type buffer struct {
	id, usage uint32
	bytes     int
}

// grow makes room for bytes, and loses the contents if it has to.
func (b *buffer) grow(bytes int) {
	if b.id == 0 {
		gl.GenBuffers(1, &b.id)
	}
	gl.BindBuffer(gl.COPY_WRITE_BUFFER, b.id)
	if bytes > b.bytes {
		gl.BufferData(gl.COPY_WRITE_BUFFER, bytes, nil, b.usage)
		b.bytes = bytes
	}
}

func (b *buffer) free() {
	gl.DeleteBuffers(1, &b.id)
	b.id, b.bytes = 0, 0
}

func (b *buffer) copyTo(to *buffer, bytes int) {
	gl.BindBuffer(gl.COPY_READ_BUFFER, b.id)
	gl.BindBuffer(gl.COPY_WRITE_BUFFER, to.id)
	gl.CopyBufferSubData(gl.COPY_READ_BUFFER, gl.COPY_WRITE_BUFFER, 0, 0, bytes)
}

func (b *buffer) bind(binding uint32, offset, bytes int) {
	gl.BindBufferRange(gl.SHADER_STORAGE_BUFFER, binding, b.id, offset, bytes)
}

// access maps the start of a buffer for the length of a call.
func (a *buffers) access(b *buffer, bytes int, mode uint32, use func([]byte)) error {
	gl.BindBuffer(gl.COPY_WRITE_BUFFER, b.id)
	if start := gl.MapBufferRange(gl.COPY_WRITE_BUFFER, 0, bytes, mode); start != nil {
		use(unsafe.Slice((*byte)(start), bytes))
		if gl.UnmapBuffer(gl.COPY_WRITE_BUFFER) {
			return nil
		}
	}
	return cmp.Or(a.check(), fmt.Errorf("%w: %s lost a buffer", engine.ErrDeviceLost, a.device.Renderer))
}

func (a *buffers) reserve(blocks []int) error {
	for i, bytes := range blocks {
		if i == len(a.blocks) {
			a.blocks = append(a.blocks, buffer{usage: gl.DYNAMIC_COPY})
		}
		a.blocks[i].grow(bytes)
		if err := a.check(); err != nil {
			return err
		}
		if a.options.Poison {
			garbage := uint32(0xa5c396e1)
			gl.ClearBufferData(gl.COPY_WRITE_BUFFER, gl.R32UI, gl.RED_INTEGER, gl.UNSIGNED_INT, unsafe.Pointer(&garbage))
		}
	}
	return a.check()
}

func (a *buffers) submit(p *plan) error {
	if err := a.compile(p.shaders()); err != nil {
		return err
	}
	if err := a.stage(p); err != nil {
		return err
	}
	steps, queries := 0, 0
	for first, step := range p.steps() {
		// A software renderer computes during these calls, which can take minutes.
		if p.abandoned() {
			p.dispatches = p.dispatches[:first]
			break
		}
		program := a.programs[step[0].shader]
		if step[0].timed = p.timed || !a.device.Software && program.doubts(groupsOf(step)); step[0].timed {
			gl.QueryCounter(a.timestamp(queries), gl.TIMESTAMP)
		}
		a.run(p, program, step)
		if step[0].timed {
			gl.QueryCounter(a.timestamp(queries+1), gl.TIMESTAMP)
			queries += 2
		}
		if steps++; steps%flushInterval == 0 {
			gl.Flush()
		}
	}
	gl.MemoryBarrier(gl.BUFFER_UPDATE_BARRIER_BIT)
	if p.readBytes > 0 {
		a.download.copyTo(&a.toHost, p.readBytes)
	}
	a.fence = gl.FenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0)
	gl.Flush()
	return a.check()
}

// timestamp returns a query, which is at most one past those that exist.
func (a *buffers) timestamp(i int) uint32 {
	if i == len(a.timestamps) {
		a.timestamps = append(a.timestamps, 0)
		gl.GenQueries(1, &a.timestamps[i])
	}
	return a.timestamps[i]
}

// stage sends the plan's data and tables to the device, and makes room for its reads.
func (a *buffers) stage(p *plan) error {
	const step = 1 << 20 // spares slightly larger plans a new allocation
	staging := []*buffer{&a.toDevice, &a.upload, &a.download, &a.toHost}
	for i, bytes := range []int{p.uploadBytes(), p.uploadBytes(), p.readBytes, p.readBytes} {
		staging[i].grow(alignUp(bytes, step))
	}
	if err := a.check(); err != nil {
		for _, b := range staging {
			b.free()
		}
		return err
	}
	// The buffer's last use ended before the last fence, so the driver need not wait for anything.
	const mode = gl.MAP_WRITE_BIT | gl.MAP_UNSYNCHRONIZED_BIT
	err := a.access(&a.toDevice, p.uploadBytes(), mode, p.upload)
	if err == nil {
		a.toDevice.copyTo(&a.upload, p.uploadBytes())
	}
	return err
}

// run puts no barrier between a step's dispatches, so they overlap on the device.
func (a *buffers) run(p *plan, program *program, step []dispatch) {
	switch step[0].shader.Name {
	case (*shaders.Upload)(nil).Kernel():
		a.upload.bind(shaders.StagingBinding, 0, p.writeBytes)
	case (*shaders.Download)(nil).Kernel():
		a.download.bind(shaders.StagingBinding, 0, p.readBytes)
	}
	gl.UseProgram(program.id)
	for i := range step {
		d := &step[i]
		a.blocks[d.block].bind(shaders.MemoryBinding, 0, a.blocks[d.block].bytes)
		a.upload.bind(shaders.RecordBinding, p.tablesOffset()+d.records.offset, d.records.bytes)
		a.upload.bind(shaders.IndexBinding, p.tablesOffset()+d.index.offset, d.index.bytes)
		d.pieces = program.dispatch(d.groups)
	}
	gl.MemoryBarrier(gl.SHADER_STORAGE_BARRIER_BIT)
}

func (a *buffers) finish(p *plan, timeout time.Duration) (done bool, err error) {
	status := gl.ClientWaitSync(a.fence, 0, uint64(timeout))
	if status == gl.TIMEOUT_EXPIRED {
		return false, nil
	}
	gl.DeleteSync(a.fence)
	// A reset signals fences too.
	if err := a.check(); err != nil {
		return true, err
	}
	a.readTimes(p)
	if p.readBytes == 0 {
		return true, nil
	}
	return true, a.access(&a.toHost, p.readBytes, gl.MAP_READ_BIT, p.deliver)
}

func (a *buffers) readTimes(p *plan) {
	queries := a.timestamps
	for _, step := range p.steps() {
		if !step[0].timed {
			continue
		}
		var before, after uint64
		gl.GetQueryObjectui64v(queries[0], gl.QUERY_RESULT, &before)
		gl.GetQueryObjectui64v(queries[1], gl.QUERY_RESULT, &after)
		if step[0].took, queries = time.Duration(after-before), queries[2:]; !a.device.Software {
			a.programs[step[0].shader].learn(groupsOf(step), step[0].took)
		}
	}
}

func (a *buffers) free() {
	for i := range a.blocks {
		a.blocks[i].free()
	}
	for _, b := range []*buffer{&a.upload, &a.download, &a.toDevice, &a.toHost} {
		b.free()
	}
	if len(a.timestamps) > 0 {
		gl.DeleteQueries(int32(len(a.timestamps)), &a.timestamps[0])
	}
}
