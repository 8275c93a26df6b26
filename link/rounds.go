package link

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"
)

// A round waits for frames that are still computing until none has asked for quietTicks. It cannot wait
// for all: a GPU holds some back until others join their batch. Ticks stretch while the CPU is the cause.
const quietTicks, tick = 8, 3 * time.Millisecond

// A call is an item that waits for its answer.
type call struct {
	item
	frame *transfer
	done  chan callResult // buffered, since the caller may have left
}

type callResult struct {
	answer
	err error
}

func newCall(it item, f *transfer) *call { return &call{it, f, make(chan callResult, 1)} }

func (c *call) await(ctx context.Context) (answer, error) {
	select {
	case r := <-c.done:
		return r.answer, r.err
	case <-ctx.Done():
		return answer{}, ctx.Err()
	}
}

// settle gives each call its answer, or all of them the error.
func settle(calls []*call, answers []answer, err error) {
	for i, c := range calls {
		if err != nil {
			c.done <- callResult{err: err}
		} else {
			c.done <- callResult{answer: answers[i]}
		}
	}
}

// A queue gathers calls into rounds.
type queue struct {
	wake chan struct{}

	mu      sync.Mutex
	calls   []*call
	pulling map[*transfer]int // the number of calls that each has queued
	busy    int               // frames in pulling with none
	closed  error
}

// update changes the queue and lets the sender look again.
func (q *queue) update(change func()) {
	q.mu.Lock()
	change()
	q.mu.Unlock()
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

// join makes rounds wait for a frame, until leave is called.
func (q *queue) join(f *transfer) (leave func()) {
	q.update(func() {
		if q.pulling == nil {
			q.pulling = map[*transfer]int{}
		}
		q.pulling[f] = 0
		q.busy++
	})
	return func() {
		q.update(func() {
			if q.pulling[f] == 0 {
				q.busy--
			}
			delete(q.pulling, f)
		})
	}
}

// count notes that a frame has one call more or fewer in the queue.
func (q *queue) count(f *transfer, change int) {
	before, joined := q.pulling[f]
	if !joined {
		return
	}
	if q.pulling[f] += change; before == 0 {
		q.busy--
	} else if before+change == 0 {
		q.busy++
	}
}

// ask sends an item with the next round.
func (q *queue) ask(ctx context.Context, f *transfer, it item) (answer, error) {
	c := newCall(it, f)
	q.update(func() {
		if q.closed != nil {
			c.done <- callResult{err: q.closed}
			return
		}
		q.calls = append(q.calls, c)
		q.count(f, 1)
	})
	return c.await(ctx)
}

// gather waits until every frame has a call queued, or none has come for a while.
func (q *queue) gather(ctx context.Context) error {
	for ticks := 0; ticks < quietTicks; {
		q.mu.Lock()
		queued, busy := len(q.calls), q.busy
		q.mu.Unlock()
		var quiet <-chan time.Time
		if queued > 0 && busy == 0 || queued >= maxItems {
			return nil
		} else if queued > 0 {
			quiet = time.After(tick)
		}
		select {
		case <-q.wake:
			ticks = 0
		case <-quiet:
			ticks++
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// take removes as many calls as one exchange holds, and returns its body.
func (q *queue) take() (calls []*call, items []item, body []byte) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, c := range q.calls[:min(len(q.calls), maxItems)] {
		longer := appendItem(body, c.item)
		if len(longer) > maxRequestBytes {
			break
		}
		calls, items, body = append(calls, c), append(items, c.item), longer
		q.count(c.frame, -1)
	}
	q.calls = slices.Delete(q.calls, 0, len(calls))
	return calls, items, body
}

// close fails every call, now and later.
func (q *queue) close(err error) {
	q.update(func() {
		settle(q.calls, nil, err)
		q.calls, q.closed = nil, err
	})
}

// sendRounds has one exchange under way at a time, until the client is closed.
func (c *Client) sendRounds(ctx context.Context) {
	for c.queue.gather(ctx) == nil {
		calls, items, body := c.queue.take()
		answers, err := c.exchange(ctx, items, body)
		settle(calls, answers, err)
	}
	c.queue.close(errClosed)
}

// exchange makes one round trip for some items, which body holds.
func (c *Client) exchange(ctx context.Context, items []item, body []byte) ([]answer, error) {
	reply, err := c.call(ctx, http.MethodPost, exchangePath, nil, body)
	if err != nil {
		return nil, err
	}
	answers, err := parseAnswers(reply, items)
	if err != nil {
		return nil, c.broken(err)
	}
	return answers, nil
}

func (c *Client) broken(err error) error { return fmt.Errorf("%w: %s: %w", ErrLink, c.base, err) }

var errClosed = fmt.Errorf("%w: the client is closed", ErrLink)
