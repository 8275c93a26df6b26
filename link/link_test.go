package link

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/internal/testaid/scene"
	"github.com/parallax/parallax/raster"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func pairOf(seed int) scene.Pair {
	return scene.Generate(scene.Options{Width: 64, Height: 48, MaxShift: 4, Noise: 1, Seed: uint64(seed)})
}

// save writes a frame that has long settled. Its age tells versions apart.
func save(t *testing.T, path string, m *raster.Image, age time.Duration) {
	t.Helper()
	must(t, imagefile.Write(path, m, true))
	must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
}

// A rig is a camera on loopback, with a hook that sees each exchange first.
type rig struct {
	*httptest.Server
	t         *testing.T
	dir       string
	options   ServerOptions
	camera    atomic.Pointer[Server]
	exchanges atomic.Int32
	before    func(exchange int32)
}

func newRig(t *testing.T, frames int, o ServerOptions) *rig {
	r := &rig{t: t, dir: t.TempDir(), options: o, before: func(int32) {}}
	for i := range frames {
		save(t, filepath.Join(r.dir, nameOf(i)), pairOf(i).Right, time.Hour)
	}
	r.restart()
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == exchangePath {
			r.before(r.exchanges.Add(1))
		}
		r.camera.Load().ServeHTTP(w, request)
	}))
	t.Cleanup(r.Close)
	return r
}

func nameOf(i int) string { return fmt.Sprintf("run 1/é#%d?%%.png", i) }

func (r *rig) restart() {
	s, err := NewServer(r.dir, r.options)
	must(r.t, err)
	r.t.Cleanup(func() { s.Close() })
	r.camera.Store(s)
}

func connect(t *testing.T, url string, o ClientOptions) *Client {
	c, err := NewClient(url, o)
	must(t, err)
	t.Cleanup(c.Close)
	return c
}

// pull decodes frame i, and fails unless it is exact.
func pull(ctx context.Context, c *Client, i int) (*codec.Result, error) {
	frame, err := c.Open(ctx, nameOf(i))
	if err != nil {
		return nil, err
	}
	pair := pairOf(i)
	result, err := frame.Pull(ctx, pair.Left, codec.Options{})
	if err == nil && result.Image.Hash() != pair.Right.Hash() {
		err = errors.New("the image is wrong")
	}
	return result, err
}

func pullAll(t *testing.T, c *Client, frames int) (bits int64) {
	var total atomic.Int64
	var pulls sync.WaitGroup
	for i := range frames {
		pulls.Go(func() {
			if result, err := pull(t.Context(), c, i); err != nil {
				t.Errorf("frame %d: %v", i, err)
			} else {
				total.Add(result.Bits)
			}
		})
	}
	pulls.Wait()
	return total.Load()
}

func TestFramesShareRoundTrips(t *testing.T) {
	const frames = 12
	r := newRig(t, frames, ServerOptions{})
	alone, together := connect(t, r.URL, ClientOptions{}), connect(t, r.URL, ClientOptions{})
	pullAll(t, alone, 1)
	payload := pullAll(t, together, frames) / 8
	one, all := alone.Traffic(), together.Traffic()
	if all.RoundTrips > one.RoundTrips*frames/2 {
		t.Errorf("%d frames took %d round trips, and one takes %d", frames, all.RoundTrips, one.RoundTrips)
	}
	if overhead := all.Down - payload; overhead < -payload/20 || overhead > 48*all.RoundTrips || all.Up == 0 {
		t.Errorf("%+v for a payload of %d bytes", all, payload)
	}
}

func TestARoundDoesNotWaitForEver(t *testing.T) {
	c := connect(t, newRig(t, 1, ServerOptions{}).URL, ClientOptions{})
	defer c.queue.join(new(transfer))() // as if parked in a GPU's batch
	_, err := c.Open(t.Context(), nameOf(0))
	must(t, err)
}

func TestResumesAfterDropsRestartsAndEvictions(t *testing.T) {
	for name, cacheBytes := range map[string]int{"ample cache": 0, "tiny cache": 1} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 3, ServerOptions{CacheBytes: cacheBytes})
			r.before = func(exchange int32) {
				switch exchange {
				case 3, 4, 5:
					panic(http.ErrAbortHandler)
				case 8:
					r.restart()
				}
			}
			var outages atomic.Int32
			pullAll(t, connect(t, r.URL, ClientOptions{Lost: func(error) { outages.Add(1) }}), 3)
			if cached := len(r.camera.Load().store.(*folder).cache.byTag); r.exchanges.Load() <= 8 || outages.Load() != 1 || cacheBytes == 1 && cached != 1 {
				t.Errorf("%d exchanges, %d outages, %d frames cached", r.exchanges.Load(), outages.Load(), cached)
			}
		})
	}
}

func TestAChangedFrameIsNoticed(t *testing.T) {
	r := newRig(t, 1, ServerOptions{})
	r.before = func(exchange int32) {
		switch path := filepath.Join(r.dir, nameOf(0)); exchange {
		case 2: // the same samples again change nothing
			save(t, path, pairOf(0).Right, 2*time.Hour)
		case 6:
			save(t, path, pairOf(1).Right, 3*time.Hour)
		}
	}
	if _, err := pull(t.Context(), connect(t, r.URL, ClientOptions{}), 0); !errors.Is(err, ErrChanged) || r.exchanges.Load() < 6 {
		t.Errorf("got %v after %d exchanges", err, r.exchanges.Load())
	}
}

func TestListingIsPagedAndIncremental(t *testing.T) {
	r := newRig(t, 0, ServerOptions{})
	var want []string
	for i := range maxItems + 5 {
		want = append(want, fmt.Sprintf("%05d.pgm", i))
		must(t, os.WriteFile(filepath.Join(r.dir, want[i]), []byte("P5"), 0o600))
		must(t, os.Chtimes(filepath.Join(r.dir, want[i]), time.Time{}, time.Unix(1, 0)))
	}
	c, cursor := connect(t, r.URL, ClientOptions{}), ""
	expect := func(want ...string) {
		t.Helper()
		must(t, r.camera.Load().store.refresh(true))
		got, next, err := c.Frames(t.Context(), cursor)
		if cursor = next; err != nil || !slices.Equal(slices.Sorted(slices.Values(got)), want) {
			t.Fatalf("got %d names and %v, want %d", len(got), err, len(want))
		}
	}
	expect(want...)
	expect()
	must(t, os.WriteFile(filepath.Join(r.dir, want[7]), []byte("longer"), 0o600))
	must(t, os.WriteFile(filepath.Join(r.dir, "no extension"), []byte("P5 1 1 255 x"), 0o600))
	expect(want[7], "no extension")
	r.restart()
	expect(append(want, "no extension")...)
}

func TestOnlyImagesInsideTheFolderAreServed(t *testing.T) {
	r, outside := newRig(t, 1, ServerOptions{}), filepath.Join(t.TempDir(), "outside.png")
	for _, path := range []string{outside, filepath.Join(r.dir, ".hidden.png")} {
		save(t, path, pairOf(0).Right, time.Hour)
	}
	notes := filepath.Join(r.dir, "notes.txt")
	must(t, errors.Join(os.WriteFile(notes, []byte("private"), 0o600), os.Chtimes(notes, time.Time{}, time.Unix(1, 0))))
	must(t, os.Symlink(outside, filepath.Join(r.dir, "link.png")))
	upwards, err := filepath.Rel(r.dir, outside)
	must(t, err)
	c := connect(t, r.URL, ClientOptions{})
	if names, _, err := c.Frames(t.Context(), ""); err != nil || !slices.Equal(names, []string{nameOf(0)}) {
		t.Errorf("the listing is %q, %v", names, err)
	}
	for _, name := range []string{outside, upwards, "link.png", ".hidden.png", "notes.txt", "run 1", "missing.png"} {
		a, err := c.queue.ask(t.Context(), nil, item{name: name}) // past the client's own check
		if err != nil || a.status != gone {
			t.Errorf("%s: got %d %q, %v", name, a.status, a.body, err)
		}
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	r := newRig(t, 1, ServerOptions{})
	for _, c := range []struct {
		host string
		body []byte
		want int
	}{
		{"", []byte{0, 5, 'x'}, http.StatusBadRequest},
		{"", bytes.Repeat(appendItem(nil, item{name: "x"}), maxItems+1), http.StatusBadRequest},
		{"", make([]byte, maxRequestBytes+1), http.StatusRequestEntityTooLarge},
		{"camera.test", nil, http.StatusForbidden},
	} {
		request, reply := httptest.NewRequest(http.MethodPost, r.URL+exchangePath, bytes.NewReader(c.body)), httptest.NewRecorder()
		if c.host != "" {
			request.Host = c.host
		}
		if r.camera.Load().ServeHTTP(reply, request); reply.Code != c.want {
			t.Errorf("got %d, want %d", reply.Code, c.want)
		}
	}
	frame, err := connect(t, r.URL, ClientOptions{}).Open(t.Context(), nameOf(0))
	must(t, err)
	if _, err := (&transfer{Frame: frame}).Fetch(t.Context(), []codec.Request{{Codeword: 1 << 30, To: 1}}); !errors.Is(err, ErrFrame) {
		t.Errorf("got %v for a codeword that does not exist", err)
	}
}

func TestAFullReplyPutsOffTheRest(t *testing.T) {
	r := newRig(t, 1, ServerOptions{})
	frame, err := connect(t, r.URL, ClientOptions{}).Open(t.Context(), nameOf(0))
	must(t, err)
	greedy := item{purpose: wantWords, tag: frame.tag, requests: slices.Repeat([]codec.Request{{Family: 1, To: 1}}, maxRequests)}
	size := 0
	for _, a := range r.camera.Load().answerAll(t.Context(), slices.Repeat([]item{greedy}, maxItems)) {
		if size += len(a.body); a.status != answered && a.status != later {
			t.Fatalf("got status %d", a.status)
		}
	}
	if size == 0 || size > fullReply+greedy.answerSize() || maxItems*greedy.answerSize() < fullReply {
		t.Errorf("the reply has %d bytes", size)
	}
}

func TestNetworkAddressesNeedATokenAndTLS(t *testing.T) {
	const token = "sixteen-or-more-letters"
	for _, c := range []struct {
		Endpoint
		token   string
		allowed bool
	}{
		{Endpoint{Address: "127.0.0.1:1"}, "", true},
		{Endpoint{Address: "[::1]:1"}, "", true},
		{Endpoint{Address: "localhost:1"}, "", true},
		{Endpoint{Address: ":1", NoTLS: true}, "", false},
		{Endpoint{Address: "0.0.0.0:1", Certificate: "c"}, "short", false},
		{Endpoint{Address: "camera.test:1"}, token, false},
		{Endpoint{Address: ":1", NoTLS: true}, token, true},
		{Endpoint{Address: ":1", Certificate: "c"}, token, true},
	} {
		if err := c.check(c.token); (err == nil) != c.allowed {
			t.Errorf("%+v: got %v", c, err)
		}
	}
	if _, err := NewClient("http://camera.test:1", ClientOptions{Token: token}); !errors.Is(err, ErrExposed) {
		t.Errorf("a token may go out in the clear: %v", err)
	}
}

func TestTokenAndTLS(t *testing.T) {
	donor := httptest.NewTLSServer(nil) // for its certificate
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	must(t, err)
	file := filepath.Join(t.TempDir(), "both.pem")
	must(t, os.WriteFile(file, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	trusted := x509.NewCertPool()
	trusted.AddCert(donor.Certificate())

	camera := newRig(t, 1, ServerOptions{Token: "right"}).camera.Load()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	urls, ended := make(chan string, 1), make(chan error, 1)
	go func() {
		defer close(urls)
		ended <- camera.ListenAndServe(ctx, Endpoint{Address: "127.0.0.1:0", Certificate: file, Key: file}, func(url string) { urls <- url })
	}()
	url := <-urls
	for want, o := range map[string]ClientOptions{"token": {Token: "wrong", Authorities: trusted}, "certificate": {Token: "right", Authorities: x509.NewCertPool()}} {
		if _, err := pull(ctx, connect(t, url, o), 0); !errors.Is(err, ErrLink) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about the %s", err, want)
		}
	}
	pullAll(t, connect(t, url, ClientOptions{Token: "right", Authorities: trusted}), 1)
	stop()
	must(t, <-ended)
}

func TestABrokenCameraIsAnError(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"web page":    func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, "<html>") },
		"unavailable": func(w http.ResponseWriter, r *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"path": func(w http.ResponseWriter, r *http.Request) {
			reply(w, r, page{notices: []notice{{name: "../up.png"}}}.marshal())
		},
		"circle": func(w http.ResponseWriter, r *http.Request) {
			reply(w, r, page{cursor: r.URL.Query().Get("after") + "1", more: true, notices: []notice{{name: "a.png"}}}.marshal())
		},
		"older": http.NotFound,
	} {
		server := httptest.NewServer(handler)
		c := connect(t, server.URL, ClientOptions{Patience: time.Millisecond})
		if _, _, err := c.Frames(t.Context(), ""); !errors.Is(err, ErrLink) {
			t.Errorf("%s: got %v", name, err)
		}
		server.Close()
	}
}
