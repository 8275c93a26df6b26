package gpu

import (
	"errors"
	"time"
)

var (
	// ErrNotBuilt means that this binary was built without OpenGL.
	ErrNotBuilt = errors.New("this build has no OpenGL: rebuild with cgo and `-tags egl` (Linux; needs libegl-dev and pkg-config) " +
		"or `-tags glfw` (Windows); macOS has no compute shaders")
	// ErrSoftware means that a device is a software renderer and Options.HardwareOnly is set.
	ErrSoftware = errors.New("it is a software renderer")
)

// A Device is an OpenGL implementation.
type Device struct {
	// Index is the N of --device gpu:N.
	Index    int    `json:"index"`
	Renderer string `json:"renderer,omitempty"`
	Vendor   string `json:"vendor,omitempty"`
	Version  string `json:"version,omitempty"`
	// Software is set if shaders run on the CPU: correct, but slower than package cpu.
	Software bool `json:"software"`
	// BlockBytes is the size of the largest buffer, and so the most memory that one program can have.
	BlockBytes int `json:"block_bytes,omitempty"`
	// MemoryBytes is the most that all batches together will take.
	MemoryBytes int64 `json:"memory_bytes,omitempty"`
	// Problem says why the device cannot be used. It is empty if it can.
	Problem string `json:"problem,omitempty"`
}

func (d Device) String() string {
	if d.Software {
		return d.Renderer + ", a software renderer"
	}
	return d.Renderer
}

// Count returns the number of devices, usable or not, without opening any.
// If there are none, the error says why.
func Count() (int, error) { return countDevices() }

// Devices opens every device in turn and describes it.
func Devices() ([]Device, error) {
	n, err := Count()
	if err != nil {
		return nil, err
	}
	devices := make([]Device, n)
	for i := range devices {
		e, err := Open(Options{Device: i})
		if err != nil {
			devices[i] = Device{Index: i, Problem: err.Error()}
			continue
		}
		devices[i] = e.Device()
		if err := e.Close(); err != nil {
			return nil, err
		}
	}
	return devices, nil
}

// A driver is a context. Only the thread that opened it calls it and its arenas.
type driver interface {
	newArena() arena
	close()
}

// An arena is one batch's memory on the device.
type arena interface {
	// reserve makes room for blocks of those sizes, and loses the contents.
	reserve(blocks []int) error
	// submit starts a plan.
	submit(p *plan) error
	// finish waits for the plan, up to a timeout. Once done, its reads and times are filled in.
	finish(p *plan, timeout time.Duration) (done bool, err error)
	free()
}
