package link

import (
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/parallax/parallax/codec"
)

func TestAFileIsTakenOnlyOnceItsWriterIsDone(t *testing.T) {
	r := newRig(t, 0, ServerOptions{})
	path := filepath.Join(r.dir, "0.pgm")
	save(t, path, pairOf(0).Right, time.Hour)
	writer, err := os.OpenFile(path, os.O_WRONLY, 0)
	must(t, err)
	c := connect(t, r.URL, ClientOptions{})
	news, err := c.Await(t.Context(), "")
	must(t, err)
	if _, a := r.camera.Load().store.frame(item{name: "0.pgm"}); a.status != later || len(news.Arrivals) > 0 {
		t.Fatalf("an open file has status %d, and %d are listed", a.status, len(news.Arrivals))
	}
	must(t, writer.Close())
	for len(news.Arrivals) == 0 {
		news, err = c.Await(t.Context(), news.Cursor)
		must(t, err)
	}
	_, err = c.Open(t.Context(), news.Arrivals[0].Name)
	must(t, err)
}

func TestASwapOfEqualSizeAndTimeIsNoticed(t *testing.T) {
	r := newRig(t, 0, ServerOptions{})
	c, path := connect(t, r.URL, ClientOptions{}), filepath.Join(r.dir, "0.pgm")
	var seen []*codec.Info
	for i := range 2 {
		save(t, path, pairOf(i).Right, 0)
		must(t, os.Chtimes(path, time.Time{}, time.Unix(1, 0)))
		frame, err := c.Open(t.Context(), "0.pgm")
		must(t, err)
		seen = append(seen, frame.Info)
	}
	if seen[0].SameImage(seen[1]) {
		t.Error("the old frame was served")
	}
}

func TestOnlyAnOpenSocketHasAnOwner(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	conn, err := net.Dial("tcp", listener.Addr().String())
	must(t, err)
	from, to := conn.LocalAddr().(*net.TCPAddr).AddrPort(), conn.RemoteAddr().(*net.TCPAddr).AddrPort()
	if user, found := socketOwner(from, to); !found || user != os.Geteuid() {
		t.Errorf("the socket's owner is %d, %v", user, found)
	}
	must(t, conn.Close())
	if _, found := socketOwner(from, to); found {
		t.Error("a closed socket still has an owner")
	}
}
