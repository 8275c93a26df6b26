package link

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
)

const maxConnections = 128

// A crowd bounds a server's connections. A newcomer never waits: it takes the place of the one that has
// been still for longest, and of a stranger before any that was admitted. So stalled requests lock nobody out.
type crowd struct {
	mu       sync.Mutex
	visitors map[net.Conn]*visitor
	clock    int64
}

// A visitor is a connection.
type visitor struct {
	admitted atomic.Bool
	moved    int64 // when its state last changed
	// wire is what lies under its TLS, or nil.
	wire *gatheringConn
}

type visitorKey struct{}

// visitorOf returns a stranger if another server accepted the request's connection.
func visitorOf(r *http.Request) *visitor {
	if v, ok := r.Context().Value(visitorKey{}).(*visitor); ok {
		return v
	}
	return new(visitor)
}

// isOwner asks the system once for a connection, where that is what vouches for it.
func (v *visitor) isOwner(r *http.Request) bool {
	return ownerIsByConnection && v.admitted.Load() || fromOwner(r)
}

func (v *visitor) yieldsTo(other *visitor) bool {
	if admitted := other.admitted.Load(); admitted != v.admitted.Load() {
		return admitted
	}
	return v.moved < other.moved
}

// join is an http.Server's ConnContext.
func (c *crowd) join(ctx context.Context, conn net.Conn) context.Context {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.visitors) >= maxConnections {
		var leaver net.Conn
		for other, v := range c.visitors {
			if leaver == nil || v.yieldsTo(c.visitors[leaver]) {
				leaver = other
			}
		}
		delete(c.visitors, leaver)
		if secure, ok := leaver.(*tls.Conn); ok { // its own Close writes, and may block
			leaver = secure.NetConn()
		}
		_ = leaver.Close()
	}
	if c.visitors == nil {
		c.visitors = map[net.Conn]*visitor{}
	}
	v := &visitor{moved: c.clock}
	if secure, ok := conn.(*tls.Conn); ok {
		v.wire, _ = secure.NetConn().(*gatheringConn)
	}
	c.visitors[conn] = v
	return context.WithValue(ctx, visitorKey{}, v)
}

// note is an http.Server's ConnState.
func (c *crowd) note(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.clock++; state == http.StateClosed {
		delete(c.visitors, conn)
	} else if v := c.visitors[conn]; v != nil {
		v.moved = c.clock
	}
}
