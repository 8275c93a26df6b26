package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/parallax/parallax/internal/batch/report"
	"github.com/parallax/parallax/link"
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
}

func serveCommand() *cobra.Command {
	s := serving{endpoint: link.Endpoint{Address: "127.0.0.1:7878"}}
	cmd := &cobra.Command{
		Use:   "serve DIR",
		Short: "Be the camera: answer a decoder's requests for bits over HTTP",
		Long: `Serve is the camera's end of the feedback channel. It computes the syndromes of the
images in DIR on request, and never sees a reference. 'parallax decode URL' is the other end.

It listens on loopback by default. Any other address needs a token, and TLS unless --no-tls is given.`,
		Example: `  parallax serve right/
  parallax serve right/ --listen :7878 --token-file token --tls-cert cert.pem --tls-key key.pem`,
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
	}}, "cache", "memory for the frames that are being pulled")
	addToken(cmd, &s.tokenFile)
	addScheme(cmd, &s.options.Scheme)
	s.addThreads(cmd)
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
	server, err := link.NewServer(args[0], s.options)
	if err != nil {
		return err
	}
	defer server.Close()
	err = server.ListenAndServe(cmd.Context(), s.endpoint, func(url string) {
		if s.json {
			_ = json.NewEncoder(os.Stdout).Encode(map[string]string{"url": url}) // serving matters more than saying so
		} else if !s.quiet {
			fmt.Printf("serving %s at %s\n", report.Printable(args[0]), url)
		}
	})
	if errors.Is(err, link.ErrExposed) {
		return usagef("%w (see --token-file, --tls-cert and --no-tls)", err)
	}
	return err
}
