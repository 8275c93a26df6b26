package link

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io/fs"
	"slices"
	"sync/atomic"
	"time"

	"github.com/parallax/parallax/codec"
)

var (
	// ErrChanged means that a frame's file changed after it was opened. Open it again.
	ErrChanged = errors.New("the frame changed while it was being pulled")
	// ErrFrame means that the camera cannot give a frame: it is missing, damaged or unfinished.
	ErrFrame = errors.New("on the camera")
	// ErrGone comes with ErrFrame if the frame was deleted or dropped, or never there.
	ErrGone = errors.New("there is no such frame")
)

// A Frame is one version of an image on the camera.
type Frame struct {
	// Info describes the image, so that one that is already here need not be pulled.
	Info *codec.Info
	// Mode says who may read it on the camera, and Modified when it was made.
	Mode     fs.FileMode
	Modified time.Time

	client     *Client
	name       string
	tag        tag
	header     []byte
	roundTrips *atomic.Int64
	// prompt says that it was last pulled so.
	prompt *atomic.Bool
}

// Open fetches a frame's header. It waits while the file is being written.
func (c *Client) Open(ctx context.Context, name string) (*Frame, error) {
	if !isFrameName(name) {
		return nil, fmt.Errorf("%w: %w", ErrFrame, ErrGone)
	}
	f := c.newFrame(name)
	body, err := (&transfer{Frame: f}).ask(ctx, item{name: name})
	if err == nil {
		err = f.describe(body)
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (c *Client) newFrame(name string) *Frame {
	return &Frame{client: c, name: name, roundTrips: new(atomic.Int64), prompt: new(atomic.Bool)}
}

func (f *Frame) describe(body []byte) error {
	l, err := parseLabel(body)
	if err != nil {
		return f.client.broken(err)
	}
	f.Mode, f.Modified = l.mode, l.modified
	f.header, f.tag = slices.Clone(l.header), tagOf(f.name, l.header) // not the whole reply
	f.Info, err = codec.ReadHeader(f.header)
	return err
}

// RoundTrips counts those that the frame has waited for.
func (f *Frame) RoundTrips() int { return int(f.roundTrips.Load()) }

// Pull is codec.Pull over the link. Frames that are pulled at the same time share round trips, unless they are prompt.
func (f *Frame) Pull(ctx context.Context, ref image.Image, o codec.Options) (*codec.Result, error) {
	t := &transfer{f, o.Prompt}
	if f.prompt.Store(o.Prompt); !o.Prompt {
		defer f.client.queue.join(t)()
	}
	return codec.Pull(ctx, t, ref, o)
}

// Saved tells the camera that the frame is on disk, so that it need not keep it.
// After a prompt pull it waits up to 150 ms to go with another frame's request, so call it beside the next pull.
func (f *Frame) Saved(ctx context.Context) error {
	it := item{purpose: tellSaved, tag: f.tag}
	if f.prompt.Load() && f.client.ride(ctx, it) {
		return nil
	}
	_, err := (&transfer{Frame: f}).ask(ctx, it)
	return err
}

// A transfer is one use of a frame. It implements codec.Source.
type transfer struct {
	*Frame
	alone bool
}

func (t *transfer) Header() []byte { return t.header }

func (t *transfer) Fetch(ctx context.Context, requests []codec.Request) (answers []byte, err error) {
	for part := range slices.Chunk(requests, maxRequests) {
		body, err := t.ask(ctx, item{purpose: wantWords, tag: t.tag, requests: part})
		if err != nil {
			return nil, err
		}
		answers = appendUntrimmed(answers, part, body)
	}
	return answers, nil
}

func (t *transfer) send(ctx context.Context, it item) (answer, error) {
	if t.roundTrips.Add(1); t.alone {
		return t.client.askAlone(ctx, it)
	}
	return t.client.queue.ask(ctx, t, it)
}

// ask repeats an item until the camera settles it.
func (t *transfer) ask(ctx context.Context, it item) ([]byte, error) {
	const longestPause = 250 * time.Millisecond
	for waited := time.Duration(0); ; {
		a, err := t.send(ctx, it)
		switch {
		case err != nil || a.status == answered:
			return a.body, err
		case a.status == changed:
			return nil, ErrChanged
		case a.status == gone:
			return nil, fmt.Errorf("%w: %w", ErrFrame, ErrGone)
		case a.status == refused:
			return nil, fmt.Errorf("%w: %s", ErrFrame, a.body)
		case a.status == unknown && it.name == "":
			it.name = t.name
			continue
		case waited >= t.client.options.Patience:
			return nil, fmt.Errorf("%w: %w", ErrFrame, errUnfinished)
		}
		// A full reply needs no pause, and an unfinished file a longer one.
		pause := min(waited+time.Millisecond, longestPause)
		if err := sleep(ctx, pause); err != nil {
			return nil, err
		}
		waited += pause
	}
}
