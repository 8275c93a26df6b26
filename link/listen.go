package link

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

// ErrExposed means that an address beyond this machine lacks a token or TLS.
var ErrExposed = errors.New("the link would be open to the network")

const (
	minTokenBytes = 16
	idleTime      = time.Minute
	// replyTime lets a full reply cross a link of 64 kbit/s.
	replyTime = 10 * time.Minute
)

// An Endpoint says where and how a Server listens.
type Endpoint struct {
	// Address is HOST:PORT.
	Address string
	// Certificate and Key name PEM files, and turn TLS on.
	Certificate, Key string
	// NoTLS allows plain HTTP beyond this machine.
	NoTLS bool
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback() || strings.EqualFold(host, "localhost")
}

// check applies the rules for an address, before anything is bound.
func (e Endpoint) check(token string) error {
	host, _, err := net.SplitHostPort(e.Address)
	switch {
	case err != nil || isLoopback(host):
		return err
	case len(token) < minTokenBytes:
		return fmt.Errorf("%w: %s needs a token of at least %d characters", ErrExposed, e.Address, minTokenBytes)
	case e.Certificate == "" && !e.NoTLS:
		return fmt.Errorf("%w: %s needs TLS, unless that is declined", ErrExposed, e.Address)
	}
	return nil
}

// ListenAndServe serves until ctx ends, with bounds on connections and on their
// time. Any address but a loopback one needs a token, and TLS unless e.NoTLS is
// set. It calls ready with the camera's URL once it listens.
func (s *Server) ListenAndServe(ctx context.Context, e Endpoint, ready func(url string)) error {
	if err := e.check(s.options.Token); err != nil {
		return err
	}
	var secure *tls.Config
	if e.Certificate != "" {
		pair, err := tls.LoadX509KeyPair(e.Certificate, e.Key)
		if err != nil {
			return fmt.Errorf("loading the TLS certificate: %w", err)
		}
		secure = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS13}
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", e.Address)
	if err != nil {
		return err
	}
	where := url.URL{Scheme: "http", Host: listener.Addr().String()}
	var clients crowd
	if secure != nil {
		listener, where.Scheme = tls.NewListener(gatheringListener{listener}, secure), "https"
	}
	server := &http.Server{
		Handler: s, MaxHeaderBytes: 16 << 10, ConnContext: clients.join, ConnState: clients.note,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 3 * time.Minute, WriteTimeout: replyTime, IdleTimeout: idleTime,
	}
	defer server.Close()
	ready(where.String())
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	// Clients resume by themselves, but one should hear that its last acknowledgement arrived.
	grace, stop := context.WithTimeout(context.WithoutCancel(ctx), heartbeat/4)
	defer stop()
	_ = server.Shutdown(grace)
	return nil
}

// admit checks the token. Without one it checks the user, and the host's name, so that
// that user's browser cannot be led to the camera through a name that resolves to this machine.
func (s *Server) admit(w http.ResponseWriter, r *http.Request) bool {
	visitor := visitorOf(r)
	got, want := sha256.Sum256([]byte(r.Header.Get("Authorization"))), sha256.Sum256([]byte("Bearer "+s.options.Token))
	switch {
	case s.options.Token != "" && subtle.ConstantTimeCompare(got[:], want[:]) != 1:
		w.Header().Set("WWW-Authenticate", "Bearer")
		w.Header().Set("Connection", "close")
		http.Error(w, "the token is missing or wrong", http.StatusUnauthorized)
	case s.options.Token == "" && !isLoopback((&url.URL{Host: r.Host}).Hostname()):
		http.Error(w, "a camera without a token answers only to a loopback address", http.StatusForbidden)
	case s.options.Token == "" && !visitor.isOwner(r):
		w.Header().Set("Connection", "close")
		http.Error(w, "a camera without a token answers only the user who runs it, on its own machine", http.StatusForbidden)
	default:
		visitor.admitted.Store(true)
		return true
	}
	return false
}
