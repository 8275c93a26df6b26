package link

import (
	"context"
	"time"
)

// A request costs the camera a tenth of all that a frame does. So the word that a prompt
// frame is saved waits up to rideTime for a later frame's exchange, which takes at most mostRiders.
const rideTime, mostRiders = 150 * time.Millisecond, 16

// askAlone sends an item without waiting for a round.
func (c *Client) askAlone(ctx context.Context, it item) (answer, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.open, cancel)()
	riders, items, body := c.takeRiders(), []item{it}, appendItem(nil, it)
	for _, r := range riders {
		items, body = append(items, r.item), appendItem(body, r.item)
	}
	answers, err := c.exchange(ctx, items, body)
	if err == nil {
		settle(riders, answers[1:], nil)
		return answers[0], nil
	}
	if settle(riders, nil, err); c.open.Err() != nil {
		err = errClosed
	}
	return answer{}, err
}

func (c *Client) takeRiders() (riders []*call) {
	for len(riders) < mostRiders {
		select {
		case r := <-c.riders:
			riders = append(riders, r)
		default:
			return riders
		}
	}
	return riders
}

// ride offers an item to the next prompt exchange, and reports whether that got it answered.
func (c *Client) ride(ctx context.Context, it item) bool {
	rider := newCall(it, nil)
	select {
	case c.riders <- rider:
		a, err := rider.await(ctx)
		return err == nil && a.status == answered
	case <-time.After(rideTime):
	case <-ctx.Done():
	}
	return false
}
