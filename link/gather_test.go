package link

import (
	"bytes"
	"net"
	"slices"
	"testing"
)

type writeLog struct {
	net.Conn
	writes [][]byte
}

func (w *writeLog) Write(b []byte) (int, error) {
	w.writes = append(w.writes, slices.Clone(b))
	return len(b), nil
}

func TestGatheredWritesKeepTheirOrder(t *testing.T) {
	var log writeLog
	var want []byte
	conn := &gatheringConn{Conn: &log}
	write := func(sizes ...int) {
		for _, size := range sizes {
			b := bytes.Repeat([]byte{byte(size)}, size)
			_, err := conn.Write(b)
			must(t, err)
			want = append(want, b...)
		}
	}
	write(1)
	conn.gather(func() { write(2, 3, gatherBytes-6, 4, gatherBytes+1, 5, 6) })
	write(7)
	var sizes []int
	for _, b := range log.writes {
		sizes = append(sizes, len(b))
	}
	if !bytes.Equal(slices.Concat(log.writes...), want) || !slices.Equal(sizes, []int{1, gatherBytes - 1, 4, gatherBytes + 1, 11, 7}) {
		t.Errorf("the writes have the wrong bytes, or sizes: %v", sizes)
	}
}
