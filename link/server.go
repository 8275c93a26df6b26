package link

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/app/watch"
)

// ServerOptions configure a Server. The zero value serves only this user, on this machine.
type ServerOptions struct {
	Scheme codec.Scheme
	// Token, if set, must come with every request. Without one, only the
	// camera's own user is answered, and only at a loopback address.
	Token string
	// CacheBytes bounds the frames kept ready, or the spool of pushed ones. 0 means DefaultCacheBytes.
	CacheBytes int
	// DropOldest makes a full spool give up its oldest frames. Otherwise Push waits for room.
	DropOldest bool
	// Warn, if set, is told what a frame's file holds that the link does not carry, and of each frame that is dropped.
	Warn func(name, note string)
	// Saved, if set, is told of each frame that a base station has saved durably. It may be told again.
	Saved func(name string)
}

// DefaultCacheBytes holds all that a base station usually has in flight.
const DefaultCacheBytes = 512 << 20

const (
	maxExchanges = 4
	// exchangeTime is when the camera puts off the rest of an exchange.
	exchangeTime = 5 * time.Second
	// A listing has the labels of at most that many new frames, of at most that size.
	maxLabels, maxLabelBytes = 16, 64 << 10
)

// A store holds a camera's frames, and lists them in its journal.
type store interface {
	// refresh brings the journal up to date, now or if that is due.
	refresh(now bool) error
	// frame returns an item's frame, or else the answer to give.
	frame(item) (*snapshot, answer)
	saved(*snapshot)
	close() error
}

// A Server is an http.Handler that serves the syndromes of a camera's frames.
type Server struct {
	options   ServerOptions
	store     store
	journal   *journal
	mux       http.ServeMux
	exchanges chan struct{}
}

func newServer(o ServerOptions) *Server {
	if o.CacheBytes = cmp.Or(o.CacheBytes, DefaultCacheBytes); o.Warn == nil {
		o.Warn = func(string, string) {}
	}
	s := &Server{options: o, journal: newJournal(), exchanges: make(chan struct{}, maxExchanges)}
	s.mux.HandleFunc("GET "+framesPath, s.frames)
	s.mux.HandleFunc("POST "+exchangePath, s.exchange)
	s.mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "this camera speaks version 2 of Parallax's link protocol: run the same release at both ends", http.StatusBadRequest)
	})
	return s
}

// NewServer returns a camera for the images in and below dir. Nothing outside
// dir is read, even through a symbolic link.
func NewServer(dir string, o ServerOptions) (_ *Server, err error) {
	s := newServer(o)
	if s.store, err = openFolder(dir, s.options, s.journal); err != nil {
		return nil, err
	}
	return s, nil
}

// Close releases the folder or the spool.
func (s *Server) Close() error { return s.store.close() }

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if s.admit(w, r) {
		s.mux.ServeHTTP(w, r)
	}
}

// withHeartbeat shows the client that the camera is alive for as long as some work takes.
func withHeartbeat(w http.ResponseWriter, work func()) {
	var mu sync.Mutex
	var beat *time.Timer // not a goroutine, which would wake another thread for each request
	mu.Lock()
	beat = time.AfterFunc(2*heartbeat, func() {
		mu.Lock()
		defer mu.Unlock()
		if beat != nil {
			w.WriteHeader(http.StatusProcessing)
			beat.Reset(2 * heartbeat)
		}
	})
	mu.Unlock()
	defer func() {
		mu.Lock()
		defer mu.Unlock()
		beat.Stop()
		beat = nil
	}()
	work()
}

// reply sends no header but the length: on a thin link the usual ones would outweigh many answers.
func reply(w http.ResponseWriter, r *http.Request, pieces ...[]byte) {
	header, size := w.Header(), 0
	for _, piece := range pieces {
		size += len(piece)
	}
	header["Date"], header["Content-Type"] = nil, nil
	header.Set("Content-Length", strconv.Itoa(size))
	visitorOf(r).wire.gather(func() {
		for _, piece := range pieces {
			_, _ = w.Write(piece) // a client that missed it asks again
		}
	})
}

func (s *Server) frames(w http.ResponseWriter, r *http.Request) {
	var g page
	var err error
	withHeartbeat(w, func() { g, err = s.list(r.Context(), r.URL.Query().Get("after"), r.URL.Query().Has("wait")) })
	if err != nil {
		http.Error(w, "the camera cannot list its folder: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	reply(w, r, g.marshal())
}

// list returns the page after a cursor. With wait, it waits a while for a frame, and spares new ones a round trip for their labels.
func (s *Server) list(ctx context.Context, cursor string, wait bool) (page, error) {
	after, ours := s.journal.place(cursor)
	waiting, stop := context.WithTimeout(ctx, heartbeat)
	defer stop()
	g, _ := s.journal.page(after)
	for ready := ours && len(g.notices) > 0; !ready; {
		if err := s.store.refresh(!ours || !wait); err != nil {
			return g, err
		}
		var grown <-chan struct{}
		if g, grown = s.journal.page(after); len(g.notices) > 0 || !ours || !wait || waiting.Err() != nil {
			break
		}
		select {
		case <-grown:
			g, _ = s.journal.page(after)
			ready = true
		case <-time.After(watch.RescanInterval):
		case <-waiting.Done():
		}
	}
	g.anew = !ours
	start := time.Now()
	for i := max(len(g.notices)-maxLabels, 0); wait && i < len(g.notices) && time.Since(start) < heartbeat/4; i++ {
		if n := &g.notices[i]; !n.writing && n.age < heartbeat {
			if frame, _ := s.store.frame(item{name: n.name}); frame != nil && len(frame.label) <= maxLabelBytes {
				n.label = frame.label
			}
		}
	}
	for i := range g.notices {
		g.notices[i].age = min(g.notices[i].age+time.Since(start), unknownAge)
	}
	return g, nil
}

func (s *Server) exchange(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
		return
	} else if err != nil {
		http.Error(w, "the request did not arrive whole", http.StatusRequestTimeout)
		return
	}
	var pieces [][]byte
	withHeartbeat(w, func() {
		select {
		case s.exchanges <- struct{}{}:
			defer func() { <-s.exchanges }() // before writing, which a slow reader can draw out
		case <-r.Context().Done():
			err = r.Context().Err()
			return
		}
		var items []item
		if items, err = parseItems(body); err == nil {
			pieces = marshalAnswers(items, s.answerAll(r.Context(), items))
		}
	})
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	reply(w, r, pieces...)
}

func (s *Server) answerAll(ctx context.Context, items []item) []answer {
	answers, start := make([]answer, len(items)), time.Now()
	var next, size atomic.Int64
	work := func() {
		for i := next.Add(1) - 1; i < int64(len(items)); i = next.Add(1) - 1 {
			answers[i].status = later
			if size.Load() >= fullReply || time.Since(start) > exchangeTime || ctx.Err() != nil {
				continue
			}
			a := s.answer(ctx, items[i])
			if n := int64(len(a.body)); size.Add(n)-n < fullReply {
				answers[i] = a
			}
		}
	}
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(items)) - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()
	return answers
}

func (s *Server) answer(ctx context.Context, it item) answer {
	frame, failure := s.store.frame(it)
	switch {
	case frame == nil:
		return failure
	case it.purpose == wantLabel:
		return answer{body: frame.label}
	case frame.tag != it.tag:
		return answer{status: changed}
	case it.purpose == tellSaved:
		if s.options.Saved != nil {
			s.options.Saved(frame.name)
		}
		s.store.saved(frame)
		return answer{}
	}
	syndromes, err := frame.Fetch(ctx, it.requests)
	if err != nil {
		return refusal(err)
	}
	return answer{body: trimmed(it.requests, syndromes)}
}

func refusal(err error) answer {
	if errors.Is(err, ErrGone) {
		return answer{status: gone}
	}
	text := err.Error()
	return answer{refused, []byte(text[:min(len(text), maxMessageBytes)])}
}
