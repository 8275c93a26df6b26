// Package live decodes the frames of one or two cameras, and follows them as more appear.
package live

import (
	"cmp"
	"context"
	"math"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/parallax/parallax/internal/app/atomicfile"
	"github.com/parallax/parallax/internal/app/batch"
	"github.com/parallax/parallax/internal/app/batch/plan"
	"github.com/parallax/parallax/internal/app/batch/report"
	"github.com/parallax/parallax/link"
)

// Options are what only a live decode has.
type Options struct {
	Link link.ClientOptions
	// Follow goes on, as frames and their references appear, until the context ends.
	Follow bool
	// Tolerance is how far apart the timestamps of a frame and its reference may be.
	Tolerance time.Duration
	// PartnerWait is how long a followed frame waits for its reference, before it is decoded alone.
	PartnerWait time.Duration
}

// The defaults of Options.
const (
	DefaultTolerance   = 20 * time.Millisecond
	DefaultPartnerWait = 2 * time.Second
)

// The folders, in each output, of a rig with two cameras.
const referenceFolder, codedFolder = "reference", "coded"

// IsCamera tells a camera's address from a path.
func IsCamera(text string) bool { return strings.Contains(text, "://") }

// A base is what the stations of one command share.
type base struct {
	Options
	config  batch.Config
	session *batch.Session
	ctx     context.Context

	latencies, roundTrips histogram
}

// Pull decodes the frames of the camera whose URL is Input, and of the Reference too if that is one.
func Pull(ctx context.Context, c batch.Config, o Options) error {
	if err := check(c, o); err != nil {
		return err
	}
	if o.Follow {
		o.Link.Patience = math.MaxInt64
	}
	b, local, addresses := &base{Options: o, config: c}, c, []string{c.Input}
	if IsCamera(c.Reference) {
		local.Reference, local.Pairs, local.Rules, addresses = "", "", nil, []string{c.Reference, c.Input}
	}
	var stations []*station
	for _, address := range addresses {
		s, err := newStation(b, address)
		if err != nil {
			return batch.UsageError{Err: err}
		}
		defer s.client.Close()
		stations = append(stations, s)
	}
	var err error
	if b.session, err = batch.StartRemote(ctx, local, len(stations)*(mostPrompt+mostLanes)); err != nil {
		return err
	}
	b.ctx = b.session.Context()
	if partners, err := b.pair(stations); err != nil {
		b.session.Stop(err)
	} else {
		defer partners.close()
		b.run(stations)
	}
	b.session.Wait()
	c.Report.Amend(func(sum *report.Summary) {
		sum.Link = &report.Link{Latency: b.latencies.spread(), FrameRoundTrips: b.roundTrips.spread()}
		for _, s := range stations {
			t := s.client.Traffic()
			sum.Link.Up, sum.Link.Down, sum.Link.RoundTrips = sum.Link.Up+t.Up, sum.Link.Down+t.Down, sum.Link.RoundTrips+t.RoundTrips
			if o.Follow {
				sum.Waiting += len(s.tasks)
			}
		}
	})
	return b.session.Finish(o.Follow && ctx.Err() != nil)
}

func check(c batch.Config, o Options) error {
	switch {
	case o.Follow && c.Shard.Count > 0:
		return batch.Usagef("--shard needs a fixed set of frames, so it cannot go with --follow")
	case IsCamera(c.Reference) && c.Shard.Count > 0:
		return batch.Usagef("--shard cannot go with a camera as --ref; decode that camera first")
	case c.Reference == c.Input:
		return batch.Usagef("--ref is the same camera as the input")
	case (c.Pairs != "" || len(c.Rules) > 0) && c.Reference == "":
		return batch.Usagef("with a camera, --pair and --pairs need --ref")
	case c.Sequence && c.Keep == "":
		return batch.Usagef("--sequence is for the streams that --keep saves; earlier frames are used without it")
	case o.Tolerance < 0 || o.PartnerWait < 0:
		return batch.Usagef("--tolerance and --ref-wait cannot be negative")
	}
	return nil
}

// pair gives the last station its references. Those of a second camera are its saved frames.
func (b *base) pair(stations []*station) (*partners, error) {
	c, coded := b.config, stations[len(stations)-1]
	if len(stations) == 1 {
		coded.partners = newPartners(b, b.session.Pairing(), c.Reference, nil)
		return coded.partners, nil
	}
	root := filepath.Join(cmp.Or(c.Output, c.Keep), referenceFolder)
	if err := atomicfile.MkdirAll(root); err != nil {
		return nil, err
	}
	pairing, err := plan.NewPairing(plan.Request{Reference: root, List: c.Pairs, Rules: c.Rules})
	if err != nil {
		return nil, err
	}
	coded.folder, coded.partners = codedFolder, newPartners(b, pairing, root, stations[0])
	stations[0].folder, stations[0].serves = referenceFolder, coded.partners
	return coded.partners, nil
}

func (b *base) run(stations []*station) {
	var running sync.WaitGroup
	for _, s := range stations {
		if b.Follow {
			running.Go(s.follow)
		} else {
			s.pullAll()
		}
	}
	running.Wait()
}
