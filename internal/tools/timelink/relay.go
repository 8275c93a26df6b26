package main

import (
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// A relay stands for a link. Its connections share the downlink's limit, first come first served.
type relay struct {
	net.Listener
	delay    time.Duration
	up, down atomic.Int64

	mu   sync.Mutex
	free time.Time // when the downlink has sent all that it was given
}

func newRelay(target string, delay time.Duration, limit float64) (*relay, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &relay{Listener: listener, delay: delay}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", target)
			if err != nil {
				_ = client.Close()
				continue
			}
			go r.forward(client, server, &r.up, 0)
			go r.forward(server, client, &r.down, limit)
		}
	}()
	return r, nil
}

func (r *relay) forward(from, to net.Conn, total *atomic.Int64, limit float64) {
	type packet struct {
		data []byte
		due  time.Time
	}
	packets := make(chan packet, 4096)
	defer close(packets)
	go func() {
		defer to.Close()
		for p := range packets {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.data) // the other direction ends the connection
		}
	}()
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		total.Add(int64(n))
		sent := r.send(n, limit)
		packets <- packet{append([]byte(nil), buffer[:n]...), sent.Add(r.delay)}
		time.Sleep(time.Until(sent)) // so that connections take turns, as TCP's do
	}
}

// send returns when that many bytes will have left.
func (r *relay) send(bytes int, limit float64) time.Time {
	if limit == 0 {
		return time.Now()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if now := time.Now(); r.free.Before(now) {
		r.free = now
	}
	r.free = r.free.Add(time.Duration(float64(bytes) / limit * float64(time.Second)))
	return r.free
}
