package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/parallax/parallax/internal/app/batch/report"
	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/internal/app/rawvideo"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/link"
	"github.com/parallax/parallax/raster"
)

const tokenVariable = "PARALLAX_TOKEN"

// addToken takes a file, because every user of a machine can read command lines.
func addToken(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "token-file", "", "read the link's shared secret from `FILE` (default: $"+tokenVariable+")")
}

func readToken(path string) (string, error) {
	token := os.Getenv(tokenVariable)
	if path != "" {
		data, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		token = strings.TrimPrefix(string(data), "\ufeff")
	}
	token = strings.TrimSpace(token)
	if path != "" && token == "" || strings.ContainsFunc(token, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "", usagef("the token must be one line of ASCII text")
	}
	return token, nil
}

type serving struct {
	shared
	options   link.ServerOptions
	endpoint  link.Endpoint
	tokenFile string
	raw       rawvideo.Layout
	numbered  bool
}

func serveCommand() *cobra.Command {
	s := serving{endpoint: link.Endpoint{Address: "127.0.0.1:7878"}}
	cmd := &cobra.Command{
		Use:   "serve DIR|- [--raw WxH]",
		Short: "Be the camera: answer a decoder's requests for bits over HTTP",
		Long: `Serve is the camera's end of the feedback channel. It computes the syndromes of the
images in DIR on request, and never sees a reference. 'parallax decode URL' is the other end.

With --raw it reads frames from standard input or a pipe, as ffmpeg and GStreamer write them,
and holds each until the base station has saved it. It ends when all are saved.

By default it answers only this user, on loopback. Any other address needs a token, and TLS unless --no-tls is given.`,
		Example: `  parallax serve right/
  parallax serve right/ --listen :7878 --token-file token --tls-cert cert.pem --tls-key key.pem
  ffmpeg -f v4l2 -i /dev/video0 -f rawvideo -pix_fmt gray - | parallax serve - --raw 640x480`,
		Args: cobra.ExactArgs(1),
		RunE: s.run,
	}
	flags := cmd.Flags()
	flags.Var(&parsed{s.endpoint.Address, "HOST:PORT", func(text string) error {
		s.endpoint.Address = text
		_, _, err := net.SplitHostPort(text)
		return err
	}}, "listen", "the address to listen on; port 0 picks a free one")
	flags.StringVar(&s.endpoint.Certificate, "tls-cert", "", "the TLS certificate, a PEM `FILE`")
	flags.StringVar(&s.endpoint.Key, "tls-key", "", "its private key, a PEM `FILE`")
	flags.BoolVar(&s.endpoint.NoTLS, "no-tls", false, "serve the network without TLS, as inside a VPN")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	cmd.MarkFlagsMutuallyExclusive("tls-cert", "no-tls")
	flags.Var(&parsed{humanize.IBytes(link.DefaultCacheBytes), "SIZE", func(text string) error {
		size, err := humanize.ParseBytes(text)
		if s.options.CacheBytes = int(size); err != nil || s.options.CacheBytes <= 0 {
			return errors.New("use a size such as 256MiB")
		}
		return nil
	}}, "cache", "memory for the frames that are being pulled, or for the spool of raw ones")
	flags.Var(&parsed{"", "WxH", s.raw.SetSize}, "raw", "read raw frames of this size, in place of a folder")
	flags.Var(&parsed{rawvideo.Formats()[0], "FORMAT", s.raw.SetFormat}, "pixel-format", "the raw frames' `FORMAT`: "+strings.Join(rawvideo.Formats(), ", "))
	complete(cmd, "pixel-format", rawvideo.Formats()...)
	flags.IntVar(&s.raw.Stride, "stride", 0, "the `BYTES` from one raw row to the next, if rows are padded (GStreamer's are, to a multiple of 4)")
	flags.BoolVar(&s.numbered, "numbered", false, "name raw frames by their numbers, and not by the times when they arrive")
	flags.BoolVar(&s.options.DropOldest, "drop-oldest", false, "when the spool of raw frames is full, drop the oldest (default: stop reading)")
	addToken(cmd, &s.tokenFile)
	addScheme(cmd, &s.options.Scheme)
	s.addThreads(cmd)
	flags.Lookup("threads").Usage = "use at most N threads, or with 0 every core (default: 1)"
	s.addJSON(cmd)
	s.addQuiet(cmd)
	return cmd
}

func (s *serving) run(cmd *cobra.Command, args []string) (err error) {
	if err := refuseEmpty(cmd, "token-file", "tls-cert"); err != nil {
		return err
	}
	if s.options.Token, err = readToken(s.tokenFile); err != nil {
		return err
	}
	s.options.Warn = (&report.Report{Err: os.Stderr}).Warn
	if s.json {
		s.options.Saved = func(name string) { s.announce("saved", name) }
	}
	if !cmd.Flags().Changed("threads") { // a camera is mostly idle, and waking other threads would be a quarter of its work
		runtime.GOMAXPROCS(1)
	}
	if s.raw.Width > 0 {
		return s.serveRaw(cmd.Context(), args[0])
	}
	if args[0] == tree.Standard || slices.ContainsFunc([]string{"pixel-format", "stride", "numbered", "drop-oldest"}, cmd.Flags().Changed) {
		return usagef("raw frames need their size, as in --raw 640x480")
	}
	server, err := link.NewServer(args[0], s.options)
	if err != nil {
		return err
	}
	defer server.Close()
	return s.listen(cmd.Context(), server, args[0], func() {})
}

func (s *serving) announce(key, value string) {
	_ = report.WriteJSON(os.Stdout, map[string]report.Text{key: report.Text(value)}) // serving matters more than saying so
}

func (s *serving) listen(ctx context.Context, server *link.Server, source string, ready func()) error {
	err := server.ListenAndServe(ctx, s.endpoint, func(url string) {
		if s.json {
			s.announce("url", url)
		} else if !s.quiet {
			fmt.Printf("serving %s at %s\n", report.Printable(source), url)
		}
		ready()
	})
	if errors.Is(err, link.ErrExposed) {
		return usagef("%w (see --token-file, --tls-cert and --no-tls)", err)
	}
	return err
}

// errUnsaved outweighs the signal that led to it, since those frames are lost.
var errUnsaved = errors.New("that no base station had saved")

// serveRaw ends once the input has, and its frames are saved.
func (s *serving) serveRaw(ctx context.Context, source string) error {
	if err := s.raw.Check(); err != nil {
		return usagef("%w", err)
	}
	server := link.NewSpoolServer(s.options)
	defer server.Close()
	serving, stop := context.WithCancel(ctx)
	defer stop()
	fed := make(chan error, 1)
	err := s.listen(serving, server, source, func() {
		go func() { // a read cannot be cancelled, so Ctrl-C leaves this behind
			defer stop()
			failure := s.feed(serving, server, source)
			if server.Drain(serving) == nil {
				fed <- failure
			}
		}()
	})
	switch unsaved := server.Unsaved(); {
	case err != nil:
		return err
	case unsaved > 0:
		return fmt.Errorf("stopped with %s %w", report.Count(unsaved, "frame"), errUnsaved)
	case ctx.Err() != nil:
		return nil
	}
	return <-fed
}

func (s *serving) feed(ctx context.Context, server *link.Server, source string) (err error) {
	in := os.Stdin
	if source != tree.Standard {
		if in, err = os.Open(source); err != nil {
			return err
		}
		defer in.Close()
	}
	in, release := rawvideo.Tuned(in)
	defer release()
	var count, last int64
	err = s.raw.Read(in, func(m *raster.Image) error {
		last = max(time.Now().UnixNano(), last+1) // a clock may repeat itself, and a name must not
		name := strconv.FormatInt(last, 10)
		if s.numbered {
			name = fmt.Sprintf("%08d", count)
		}
		count++
		return server.Push(ctx, name+imagefile.Extension(m, raster.PNM), m)
	})
	if err != nil {
		return tree.Named(source, err)
	}
	return nil
}
