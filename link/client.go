package link

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"
)

// ClientOptions configure a Client. The zero value suits a camera without a token.
type ClientOptions struct {
	Token string
	// NoTLS allows the token to go over plain HTTP to another machine.
	NoTLS bool
	// Authorities replace the system's certificate authorities.
	Authorities *x509.CertPool
	// Patience is how long a lost camera, or a frame that is being written, is
	// waited for. 0 means DefaultPatience.
	Patience time.Duration
	// Lost, if set, is told when an outage begins.
	Lost func(error)
}

// DefaultPatience outlasts a camera's reboot.
const DefaultPatience = 2 * time.Minute

// ErrLink means that the camera cannot be reached, or refuses this client altogether.
var ErrLink = errors.New("the link failed")

// Traffic counts what crossed the link, with HTTP's headers and TLS.
type Traffic struct {
	Up         int64 `json:"bytes_up"`
	Down       int64 `json:"bytes_down"`
	RoundTrips int64 `json:"round_trips"`
}

// A Client is the base station's end of the link. It is safe for concurrent use.
type Client struct {
	options ClientOptions
	base    *url.URL
	http    *http.Client
	queue   queue
	riders  chan *call
	open    context.Context // ends with Close
	stop    context.CancelFunc

	up, down, roundTrips atomic.Int64
	// lost says that an outage has been told, so that each request does not tell it again.
	lost atomic.Bool
}

// NewClient returns a client for the camera at an http or https URL. It does not connect yet.
func NewClient(address string, o ClientOptions) (*Client, error) {
	base, err := url.Parse(address)
	switch {
	case err != nil:
		return nil, err
	case base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" || base.User != nil || base.RawQuery != "":
		return nil, fmt.Errorf("%s is not of the form http://HOST:PORT or https://HOST:PORT", base.Redacted())
	case o.Token != "" && base.Scheme == "http" && !o.NoTLS && !isLoopback(base.Hostname()):
		return nil, fmt.Errorf("%w: the token would go to %s unencrypted; use https, or decline TLS", ErrExposed, base.Host)
	}
	o.Patience = cmp.Or(o.Patience, DefaultPatience)
	c := &Client{options: o, base: base, queue: queue{wake: make(chan struct{}, 1)}, riders: make(chan *call)}
	proxy := http.ProxyFromEnvironment
	if isLoopback(base.Hostname()) { // however it is spelled
		if proxy = nil; o.Token == "" {
			c.options.Token, _ = ownerToken() // without it, the camera says what is wrong
		}
	}
	c.http = &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy: proxy, DialContext: c.dial, DisableCompression: true, MaxIdleConnsPerHost: 32,
			TLSClientConfig: &tls.Config{RootCAs: o.Authorities, MinVersion: tls.VersionTLS12},
		},
	}
	c.open, c.stop = context.WithCancel(context.Background())
	go c.sendRounds(c.open)
	return c, nil
}

// Close ends all transfers.
func (c *Client) Close() {
	c.stop()
	c.http.CloseIdleConnections()
}

// Traffic returns the totals so far.
func (c *Client) Traffic() Traffic { return Traffic{c.up.Load(), c.down.Load(), c.roundTrips.Load()} }

// call repeats a request until it succeeds. Each is idempotent, so that is safe.
func (c *Client) call(ctx context.Context, method, path string, query url.Values, body []byte) ([]byte, error) {
	target := c.base.JoinPath(path)
	target.RawQuery = query.Encode()
	var outage time.Time
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		reply, passing, err := c.attempt(ctx, method, target.String(), body)
		switch {
		case err == nil:
			c.roundTrips.Add(1)
			c.lost.Store(false)
			return reply, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case !passing || !outage.IsZero() && time.Since(outage) >= c.options.Patience:
			return nil, fmt.Errorf("%w: %s: %w", ErrLink, c.base, err)
		case outage.IsZero():
			outage = time.Now()
			c.tellLost(err)
		}
		if err := sleep(ctx, pause); err != nil {
			return nil, err
		}
	}
}

// attempt makes one request, and tells whether a failure may pass.
func (c *Client) attempt(ctx context.Context, method, target string, body []byte) (reply []byte, passing bool, err error) {
	request, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(body))
	if err != nil {
		return nil, false, err
	}
	request.Header.Set("User-Agent", "")
	request.Header["Idempotency-Key"] = nil // not sent; lets net/http retry on a stale connection
	if c.options.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.options.Token)
	}
	response, err := c.http.Do(request)
	if err != nil {
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		return nil, !untrusted && !errors.Is(err, http.ErrSchemeMismatch), cmp.Or(errors.Unwrap(err), err)
	}
	defer response.Body.Close()
	whole := bytes.NewBuffer(make([]byte, 0, min(max(response.ContentLength, 0), fullReply)+bytes.MinRead))
	_, err = whole.ReadFrom(io.LimitReader(response.Body, maxReplyBytes))
	reply = whole.Bytes()
	if code := response.StatusCode; code != http.StatusOK {
		if code == http.StatusNotFound {
			return nil, false, errors.New("HTTP 404: this is no camera, or it runs an older Parallax; run the same release at both ends")
		}
		reason, _, _ := strings.Cut(string(reply[:min(len(reply), 200)]), "\n")
		passing = code > http.StatusNotImplemented || code == http.StatusRequestTimeout || code == http.StatusTooManyRequests
		return nil, passing, fmt.Errorf("HTTP %d: %q", code, reason)
	}
	return reply, true, err
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *Client) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: silence}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &meteredConn{Conn: conn, client: c}, nil
}

// A meteredConn counts bytes, and gives up when none move for a while, however long the reply.
type meteredConn struct {
	net.Conn
	client *Client
	// asking says that the last bytes went up, so that an answer is due.
	asking atomic.Bool
}

func (m *meteredConn) Read(b []byte) (int, error) { return m.move(m.Conn.Read, b, &m.client.down) }

func (m *meteredConn) Write(b []byte) (int, error) {
	m.asking.Store(true)
	return m.move(m.Conn.Write, b, &m.client.up)
}

func (m *meteredConn) move(transfer func([]byte) (int, error), b []byte, total *atomic.Int64) (int, error) {
	if err := m.SetDeadline(time.Now().Add(silence)); err != nil {
		return 0, err
	}
	n, err := transfer(b)
	if total.Add(int64(n)); n > 0 && total == &m.client.down {
		m.asking.Store(false)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		if err = errSilent; m.asking.Load() { // net/http tries another connection without a word
			m.client.tellLost(err)
		}
	}
	return n, err
}

var errSilent = fmt.Errorf("the connection has been silent for %v", silence)

func (c *Client) tellLost(err error) {
	if !c.lost.Swap(true) && c.options.Lost != nil {
		c.options.Lost(err)
	}
}
