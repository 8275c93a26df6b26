package main

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/parallax/parallax/internal/app/batch"
	"github.com/parallax/parallax/internal/app/batch/live"
	"github.com/parallax/parallax/link"
	"github.com/parallax/parallax/raster"
)

// decoding adds the flags for a live camera.
type decoding struct {
	coding
	live                 live.Options
	tokenFile, authority string
}

func decodeCommand() *cobra.Command {
	var d decoding
	cmd := &cobra.Command{
		Use:   "decode STREAM|DIR|URL [--ref REF] -o OUT",
		Short: "Recover the exact images from streams or a live camera",
		Long: `Decode recovers the exact samples from packed or complete streams, or pulls them
from 'parallax serve', and reports the bits that it used.

References inside an archive, and earlier frames, are found by what the streams
record. Only a reference that was kept elsewhere needs --ref. If that is a
second camera, both views are saved, in the folders reference/ and coded/.

For one file the extension of OUT chooses the format. In a folder each image
gets its source's name and format back, unless --format says otherwise.`,
		Example: `  parallax decode right.plx --ref left.png -o right.png
  parallax decode archive/ -o kitti/
  parallax decode packed/ --ref left/ -o right/
  parallax decode http://127.0.0.1:7878 --ref left/ -o right/ --follow
  parallax decode http://127.0.0.1:7878 --ref http://127.0.0.1:7879 -o rig/ --follow`,
		Args: cobra.ExactArgs(1),
		RunE: d.run(d.decode),
	}
	flags := cmd.Flags()
	flags.StringVarP(&d.Output, "output", "o", "", "the image or folder to write, `OUT`; - is standard output")
	flags.Var(&parsed{"", "FORMAT", func(text string) error {
		if d.Format.UnmarshalText([]byte(strings.ToLower(text))) != nil || d.Format == raster.Unknown {
			return errors.New("use png, pnm, tiff or bmp")
		}
		return nil
	}}, "format", "png, pnm, tiff or bmp, for a folder or standard output (default: the source's)")
	complete(cmd, "format", "png", "pnm", "tiff", "bmp")
	flags.StringVar(&d.Disparity, "disparity-out", "", "save the learned disparity at `PATH`: a .pfm or .png file, or a folder")
	flags.StringVar(&d.Keep, "keep", "", "save the bits that were needed as packed streams in `DIR`")
	cmd.MarkFlagsOneRequired("output", "keep")
	flags.BoolVar(&d.live.Follow, "follow", false, "go on as the camera's frames and their references appear, until Ctrl-C")
	flags.BoolVar(&d.Sequence, "sequence", false, "let the streams that --keep saves from a camera depend on earlier frames")
	flags.DurationVar(&d.live.Tolerance, "tolerance", live.DefaultTolerance, "how far apart the timestamps in the names of a camera's frame and its reference may be")
	flags.DurationVar(&d.live.PartnerWait, "ref-wait", live.DefaultPartnerWait, "how long --follow waits for a frame's reference before it decodes the frame alone")
	flags.DurationVar(&d.live.Link.Patience, "wait", link.DefaultPatience, "how long to wait for a camera that does not answer (--follow waits for ever)")
	flags.StringVar(&d.authority, "tls-ca", "", "trust the certificates in this PEM `FILE`, and no others")
	flags.BoolVar(&d.live.Link.NoTLS, "no-tls", false, "allow the token to cross the network unencrypted")
	addToken(cmd, &d.tokenFile)
	d.addReference(cmd)
	d.addShifts(cmd)
	d.addEffort(cmd, "fast, default or best, for a camera or a complete stream; a packed one records its own")
	d.addForce(cmd)
	d.addBatch(cmd)
	return cmd
}

func (d *decoding) decode(ctx context.Context, c batch.Config) (err error) {
	if !live.IsCamera(c.Input) {
		if d.live.Follow || d.Sequence || live.IsCamera(c.Reference) {
			return usagef("--follow, --sequence and a camera as --ref are for a camera's URL")
		}
		return batch.Decode(ctx, c)
	}
	if d.live.Link.Token, err = readToken(d.tokenFile); err != nil {
		return err
	}
	if d.authority != "" {
		pem, err := os.ReadFile(d.authority)
		if err != nil {
			return err
		}
		if d.live.Link.Authorities = x509.NewCertPool(); !d.live.Link.Authorities.AppendCertsFromPEM(pem) {
			return fmt.Errorf("%s holds no PEM certificate", d.authority)
		}
	}
	collectSooner()
	return live.Pull(ctx, c, d.live)
}
