package link

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/parallax/parallax/codec"
)

func serveSpool(t *testing.T, o ServerOptions) (*Server, *Client) {
	camera := NewSpoolServer(o)
	server := httptest.NewServer(camera)
	t.Cleanup(func() {
		camera.Close()
		server.Close()
	})
	return camera, connect(t, server.URL, ClientOptions{})
}

func TestAPushedFrameStaysUntilItIsSaved(t *testing.T) {
	saved := make(chan string, 1)
	camera, c := serveSpool(t, ServerOptions{CacheBytes: 1, Saved: func(name string) { saved <- name }})
	news, err := c.Await(t.Context(), "")
	if err != nil || !news.Anew || len(news.Arrivals) > 0 {
		t.Fatalf("an empty camera gives %+v, %v", news, err)
	}
	must(t, camera.Push(t.Context(), "0.pgm", pairOf(0).Right))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := camera.Push(ended, "1.pgm", pairOf(1).Right); !errors.Is(err, context.Canceled) {
		t.Errorf("a full spool gives %v", err)
	}
	pushed := make(chan error)
	go func() { pushed <- camera.Push(t.Context(), "1.pgm", pairOf(1).Right) }()

	for i, name := range []string{"0.pgm", "1.pgm"} {
		if news, err = c.Await(t.Context(), news.Cursor); err != nil || news.Anew || len(news.Arrivals) != 1 || news.Arrivals[0].Name != name {
			t.Fatalf("got %+v, %v", news, err)
		}
		frame, err := c.Open(t.Context(), name)
		must(t, err)
		result, err := frame.Pull(t.Context(), pairOf(i).Left, codec.Options{Prompt: true})
		must(t, err)
		if !slices.Equal(result.Image.Pix, pairOf(i).Right.Pix) || frame.Mode != 0o600 || camera.Unsaved() != 1 {
			t.Errorf("%s is wrong, has mode %v, or left the spool early", name, frame.Mode)
		}
		if must(t, frame.Saved(t.Context())); <-saved != name {
			t.Errorf("the camera was not told of %s", name)
		}
		if i == 0 {
			must(t, <-pushed)
		}
	}
	must(t, camera.Drain(t.Context()))
}

func TestWordOfASavedFrameSharesAnExchange(t *testing.T) {
	camera, c := serveSpool(t, ServerOptions{})
	must(t, errors.Join(camera.Push(t.Context(), "0.pgm", pairOf(0).Right), camera.Push(t.Context(), "1.pgm", pairOf(1).Right)))
	saved, err := c.Open(t.Context(), "0.pgm")
	must(t, err)
	rider := newCall(item{purpose: tellSaved, tag: saved.tag}, nil)
	c.riders = make(chan *call, 1) // so that it is there in time
	c.riders <- rider
	next, err := c.askAlone(t.Context(), item{name: "1.pgm"})
	must(t, err)
	told, err := rider.await(t.Context())
	if err != nil || told.status != answered || len(next.body) == 0 || camera.Unsaved() != 1 || c.Traffic().RoundTrips != 2 {
		t.Errorf("got %v and %v, with %d unsaved after %+v", told, err, camera.Unsaved(), c.Traffic())
	}
}

func TestAFullSpoolMayDropTheOldest(t *testing.T) {
	var dropped []string
	camera, c := serveSpool(t, ServerOptions{CacheBytes: 9000, DropOldest: true, Warn: func(name, _ string) { dropped = append(dropped, name) }})
	for _, name := range []string{"a", "b", "c", "d"} {
		must(t, camera.Push(t.Context(), name, pairOf(0).Right))
	}
	names, _, err := c.Frames(t.Context(), "")
	if err != nil || !slices.Equal(dropped, []string{"a", "b"}) || !slices.Equal(names, []string{"c", "d"}) {
		t.Errorf("%q were dropped and %q are listed: %v", dropped, names, err)
	}
	if _, err := c.Open(t.Context(), "a"); !errors.Is(err, ErrGone) {
		t.Errorf("a dropped frame gives %v", err)
	}
}

func TestAnOlderBaseStationIsToldToUpgrade(t *testing.T) {
	reply := httptest.NewRecorder()
	request := httptest.NewRequest(http.MethodGet, "http://localhost/v1/frames", nil)
	request.Header.Set("Authorization", "Bearer secret")
	if NewSpoolServer(ServerOptions{Token: "secret"}).ServeHTTP(reply, request); reply.Code != http.StatusBadRequest || !strings.Contains(reply.Body.String(), "same release") {
		t.Errorf("got %d %q", reply.Code, reply.Body)
	}
}

func TestStalledRequestsLockNobodyOut(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	urls := make(chan string, 1)
	go func() {
		defer close(urls)
		_ = NewSpoolServer(ServerOptions{}).ListenAndServe(ctx, Endpoint{Address: "127.0.0.1:0"}, func(url string) { urls <- url })
	}()
	url := <-urls
	for range maxConnections + 8 {
		conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
		must(t, err)
		defer conn.Close()
		_, err = conn.Write([]byte("POST " + exchangePath + " HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n"))
		must(t, err)
	}
	_, _, err := connect(t, url, ClientOptions{Patience: 1}).Frames(ctx, "")
	must(t, err)
}

func TestLoopbackIsNeverProxied(t *testing.T) {
	if c := connect(t, "http://LocalHost:1", ClientOptions{Token: "secret"}); c.http.Transport.(*http.Transport).Proxy != nil {
		t.Error("the token could go to a proxy")
	}
}
