package link

import (
	"net"
	"sync"
)

// gatherBytes is a write that is large enough for its system call not to matter.
const gatherBytes = 256 << 10

var gatherBuffers = sync.Pool{New: func() any { return new([gatherBytes]byte) }}

// A gatheringListener lies under TLS, which would make a system call for each record of 16 KiB or less.
type gatheringListener struct{ net.Listener }

func (l gatheringListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &gatheringConn{Conn: conn}, nil
}

type gatheringConn struct {
	net.Conn

	mu sync.Mutex
	// held is nil unless writes are being gathered.
	held []byte
}

// gather joins the writes that a function makes. With no connection, it only calls that.
func (c *gatheringConn) gather(write func()) {
	if c == nil {
		write()
		return
	}
	buffer := gatherBuffers.Get().(*[gatherBytes]byte)
	defer gatherBuffers.Put(buffer)
	c.mu.Lock()
	c.held = buffer[:0]
	c.mu.Unlock()
	write()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.flush() != nil { // TLS took those records for sent
		_ = c.Close()
	}
	c.held = nil
}

func (c *gatheringConn) Write(b []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.held)+len(b) > cap(c.held) {
		if err := c.flush(); err != nil {
			return 0, err
		}
	}
	if len(b) > cap(c.held) {
		return c.Conn.Write(b)
	}
	c.held = append(c.held, b...)
	return len(b), nil
}

func (c *gatheringConn) flush() (err error) {
	if len(c.held) > 0 {
		_, err = c.Conn.Write(c.held)
		c.held = c.held[:0]
	}
	return err
}
