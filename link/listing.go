package link

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"
)

// An Arrival is a frame that is new or has changed.
type Arrival struct {
	// Name is a relative path with slashes.
	Name string
	// Time is when it reached the camera, by this machine's clock and later by half a round
	// trip. It is zero for a frame that was there when the camera first looked.
	Time time.Time
	// Frame spares a new frame the round trip of Open. It may be nil.
	Frame *Frame

	writing bool
}

// maxListingBytes bounds the memory that a camera can make its client spend on a listing.
// It holds two million frames with long names.
const maxListingBytes = 512 << 20

// Frames lists the frames that are new or changed since the call that returned
// cursor, or all of them if it is empty. Names are relative paths with slashes.
// After a camera restarts, all are listed again.
func (c *Client) Frames(ctx context.Context, cursor string) (names []string, next string, err error) {
	news, err := c.list(ctx, url.Values{"after": {cursor}})
	for _, a := range news.Arrivals {
		names = append(names, a.Name)
	}
	return names, news.Cursor, err
}

// News is what has happened at a camera since a cursor.
type News struct {
	Arrivals []Arrival
	// Cursor is for the next call.
	Cursor string
	// Anew says that the cursor was empty or the camera has restarted, so that all its frames are listed.
	Anew bool
}

// Await is like Frames, but waits up to a second for a frame and returns the moment
// that one arrives. It leaves out a file that is being written until it is finished.
func (c *Client) Await(ctx context.Context, cursor string) (News, error) {
	news, err := c.list(ctx, url.Values{"after": {cursor}, "wait": {""}})
	news.Arrivals = slices.DeleteFunc(news.Arrivals, func(a Arrival) bool { return a.writing })
	return news, err
}

func (c *Client) list(ctx context.Context, query url.Values) (News, error) {
	var arrivals []Arrival
	anew := false
	const arrivalBytes = 160
	places, size := map[string]int{}, 0
	for more, repeats := true, 0; more; {
		body, err := c.call(ctx, http.MethodGet, framesPath, query, nil)
		if err != nil {
			return News{}, err
		}
		g, err := parsePage(body)
		if err != nil {
			return News{}, c.broken(err)
		}
		for _, n := range g.notices {
			if place, listed := places[n.name]; listed {
				arrivals[place], repeats = c.arrival(n), repeats+1
			} else {
				places[n.name], arrivals, size = len(arrivals), append(arrivals, c.arrival(n)), size+arrivalBytes+len(n.name)
			}
			size += len(n.label)
		}
		// A camera that restarts does list its frames again, but not over and over.
		if g.more && (len(g.notices) == 0 || g.cursor == query.Get("after") || repeats > 3*len(arrivals)) {
			return News{}, c.broken(errors.New("the camera's listing goes in circles"))
		} else if size > maxListingBytes {
			return News{}, c.broken(fmt.Errorf("the camera lists over %d frames, which is more than can be held; serve fewer at once", len(arrivals)))
		}
		more, anew = g.more, anew || g.anew
		query.Set("after", g.cursor)
	}
	return News{arrivals, query.Get("after"), anew}, nil
}

func (c *Client) arrival(n notice) Arrival {
	a := Arrival{Name: n.name, writing: n.writing}
	if n.age < unknownAge {
		a.Time = time.Now().Add(-n.age)
	}
	if len(n.label) > 0 {
		if f := c.newFrame(n.name); f.describe(n.label) == nil { // Open gives the error
			a.Frame = f
		}
	}
	return a
}
