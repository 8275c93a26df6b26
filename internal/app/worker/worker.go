// Package worker does the work of the Python package, which starts one process and talks to it through a pipe.
//
// Requests run at once, and their answers come in any order. An answer is any number
// of parts, and then an end that may hold an error. Both sides are always of one
// version, since the wheel holds the binary, so the protocol may change freely.
package worker

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/app/batch/report"
	"github.com/parallax/parallax/internal/app/batch/schedule"
)

// Config describes a worker.
type Config struct {
	// Open returns the engine. If it fails, every call fails with its error.
	Open func() (engine.Engine, error)
	// CacheBytes bounds the decoded frames that are kept.
	CacheBytes int64
}

type server struct {
	Config
	engine    engine.Engine
	unopened  error
	memory    schedule.Limit
	scheduler *schedule.Scheduler
	shelf     atomic.Pointer[shelf]

	stop    context.CancelCauseFunc
	writing sync.Mutex
	out     *bufio.Writer
}

// An operation takes at least that many arrays.
type operation struct {
	run    func(*call) error
	arrays int
}

var operations = map[string]operation{
	"list":        {(*call).list, 1},
	"read":        {withOptions((*call).read), 2},
	"info.stream": {(*call).describeStream, 1},
	"info.file":   {(*call).describeFile, 1},
	"pack":        {withOptions((*call).pack), 1},
	"decode":      {(*call).decode, 1},
	"match":       {withOptions((*call).match), 0},
	"ldpc.code":   {withCode((*call).describeCode), 0},
	"ldpc.encode": {withCode((*call).encodeBits), 1},
	"ldpc.decode": {withCode((*call).decodeBits), 2},
	"ldpc.checks": {withCode((*call).checks), 1},
	"ldpc.alist":  {withCode((*call).alist), 0},
}

// Serve answers requests until the input or the context ends. It abandons work in progress, which changes no file.
func Serve(ctx context.Context, in io.Reader, out io.Writer, c Config) error {
	s := &server{Config: c, memory: schedule.SystemLimit(), out: bufio.NewWriterSize(out, 16<<10)}
	if s.engine, s.unopened = c.Open(); s.unopened == nil {
		s.scheduler = schedule.New(s.engine.Parallelism, s.memory)
		s.shelf.Store(s.newShelf())
	}
	ctx, s.stop = context.WithCancelCause(ctx)
	go func() { s.stop(s.listen(ctx, bufio.NewReaderSize(in, 16<<10))) }()
	<-ctx.Done()
	// The caller may have been killed in the middle of a request.
	if err := context.Cause(ctx); !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	return nil
}

func (s *server) listen(ctx context.Context, in io.Reader) error {
	for {
		request, err := readMessage(in, s.memory.Check)
		if err != nil {
			return err
		}
		go (&call{server: s, message: request, ctx: ctx}).answer()
	}
}

// A call is one request in progress.
type call struct {
	*server
	*message
	ctx context.Context
}

// A part is the JSON of one message of an answer.
type part[T any] struct {
	Value    T        `json:"value"`
	Warnings []string `json:"warnings,omitempty"`
	End      bool     `json:"end,omitempty"`
	Error    string   `json:"error,omitempty"`
}

// nothing is the value of a part that has only arrays.
type nothing struct{}

func (c *call) answer() {
	end := part[nothing]{End: true}
	if err := c.dispatch(); err != nil {
		end.Error = report.Printable(err.Error())
	}
	send(c, end)
}

func (c *call) dispatch() error {
	if err := errors.Join(c.unopened, c.refused); err != nil {
		return err
	}
	var request struct{ Op string }
	if err := json.Unmarshal(c.json, &request); err != nil {
		return err
	}
	op, known := operations[request.Op]
	if !known || len(c.arrays) < op.arrays {
		return errFraming
	}
	return op.run(c)
}

// withOptions parses the request's JSON for an operation.
func withOptions[T any](run func(*call, T) error) func(*call) error {
	return func(c *call) error {
		var options T
		err := json.Unmarshal(c.json, &options)
		if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return fmt.Errorf("%s must be of type %v, not %s", e.Field, e.Type, e.Value)
		} else if err != nil {
			return err
		}
		return run(c, options)
	}
}

// send returns when the arrays have been written, so that their memory can be used again.
func send[T any](c *call, p part[T], arrays ...array) {
	if c.ctx.Err() != nil { // the caller will ask another worker
		return
	}
	for i, warning := range p.Warnings {
		p.Warnings[i] = report.Printable(warning)
	}
	encoded, err := json.Marshal(p)
	if err == nil {
		c.writing.Lock()
		defer c.writing.Unlock()
		if (&message{id: c.id, json: encoded, arrays: arrays}).writeTo(c.out); p.End { // so a short answer wakes the caller once
			err = c.out.Flush()
		}
	}
	if err != nil {
		c.stop(err)
	}
}

// scheduled runs work once there is room for it among the other calls.
func (c *call) scheduled(work func(*schedule.Slot) error) error {
	done := make(chan error, 1)
	c.scheduler.Start(func(slot *schedule.Slot) { done <- work(slot) })
	return <-done
}

func (s *server) options() codec.Options { return codec.Options{Engine: s.engine} }
