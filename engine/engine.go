// Package engine is the contract between schedules and the devices that run them.
//
// A schedule is a Program: straight-line code for one image that queues kernel
// launches over a block of device memory. Packages cpu and gpu implement Engine.
// Most users only pass one to package codec, stereo or ldpc.
package engine

import (
	"context"
	"errors"
)

// An Engine runs programs. It is safe for concurrent use, and concurrency is
// how work is batched: a GPU serves all programs in flight with shared dispatches.
type Engine interface {
	// Name describes the device to people.
	Name() string
	// Parallelism is the number of concurrent Run calls that keeps the device busy.
	Parallelism() int
	// Run gives the program size bytes of device memory, with arbitrary
	// contents, and returns when it has ended. It may start the program again
	// from the beginning, so a program must not depend on running only once.
	Run(ctx context.Context, size int, program Program) error
	// Close releases the device.
	Close() error
}

// A Pool is an Engine that gives each program to one of its members. Package
// codec uses these methods to check a GPU's work on the CPU.
type Pool interface {
	Engine
	// RunOnMember is Run, and also returns the member that ran the program, if any did.
	RunOnMember(ctx context.Context, size int, program Program) (Engine, error)
	// Host returns the member that is the CPU, or nil.
	Host() Engine
	// Retire stops giving work to a member that miscomputes, as long as another can take it.
	Retire(member Engine)
}

// A Program queues the work for one image. It ends with a Wait if it needs results.
type Program func(Queue) error

// A Queue executes operations in order, at the latest during Wait. Each
// operation sees the effects of all earlier ones.
type Queue interface {
	// Write copies data, a whole number of 32-bit words, to device memory.
	// The caller may reuse data at once.
	Write(at Addr, data []byte)
	// Launch runs jobs that belong to one kernel and do not depend on each other.
	// The caller must not change them before the next Wait.
	Launch(jobs ...Job)
	// Read fills data, a whole number of 32-bit words, by the end of the next Wait.
	Read(at Addr, data []byte)
	// Wait finishes all queued operations and reports the first failure or
	// cancellation. On a GPU each call is a round trip.
	Wait() error
}

// A Job holds the arguments of one kernel launch. It is a pointer to a struct
// of 32-bit fields and arrays of them, which shaders see under the same names.
type Job interface {
	// Kernel names the kernel and its shader file.
	Kernel() string
	// Groups is the number of work groups that the shader needs.
	Groups() int
	// Outputs lists the memory that every engine must leave bit-identical.
	// Anything else that the kernel writes is scratch.
	Outputs() []Span
}

var (
	// ErrTooLarge means that a program needs more memory than the device can address.
	ErrTooLarge = errors.New("the job does not fit in the device's memory")
	// ErrDeviceLost means that the device was reset or stopped answering.
	ErrDeviceLost = errors.New("the device was lost")
)
