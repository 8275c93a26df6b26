package format1

import (
	"context"
	"fmt"
	"math"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/internal/core/scheme"
)

// progressive reads format 1's progressive scheme. It follows the specification
// in plain Go, and uses the job's engine only for belief propagation.
type progressive struct{}

// Series implements scheme.Reader.
func (progressive) Series(scheme.Effort) ladder.Series { return ladder.Bitplanes }

// Codewords implements scheme.Reader: by channel, pass, run and plane.
func (progressive) Codewords(shape scheme.Shape) (codewords []scheme.Codeword) {
	names := [][]string{{""}, {"gray ", "alpha "}, {"green ", "red ", "blue "}, {"green ", "red ", "blue ", "alpha "}}[len(shape.Depths)-1]
	for channel, depth := range shape.Depths {
		for _, p := range passes(shape.Width, shape.Height) {
			layer := fmt.Sprintf("%sstride %d", names[channel], 1<<p.level)
			for _, r := range p.runs() {
				codewords = append(codewords, scheme.Codeword{Columns: r.columns, Layer: layer, Samples: r.count})
				for range depth - 1 {
					codewords = append(codewords, scheme.Codeword{Columns: r.columns, Layer: layer})
				}
			}
		}
	}
	return codewords
}

// A decoder decodes one tile.
type decoder struct {
	*scheme.Job
	parameters
	channels []channel
	field    field

	mu     sync.Mutex
	result scheme.Result
}

// A channel is what the decoder keeps of one.
type channel struct {
	depth  int
	ranks  []uint16
	errors []int16
	// phases is the reference, aligned by alignment. It is nil if there is none.
	phases    []uint16
	alignment alignment
}

// Decode implements scheme.Reader.
func (progressive) Decode(ctx context.Context, job *scheme.Job) (*scheme.Result, error) {
	d, all := &decoder{Job: job}, passes(job.Width, job.Height)
	if d.packed() {
		if err := d.parse(job.Parameters, d.viewCount(all[0].level)); err != nil {
			return nil, err
		}
	}
	rungs := job.Feed.Rungs
	for c, depth := range job.Depths {
		clear(job.Out[c])
		d.channels = append(d.channels, channel{depth: depth, ranks: job.Out[c], errors: make([]int16, len(job.Out[c]))})
		for _, p := range all {
			if p.number != base && d.packed() && job.Reference.Has(c) {
				d.follow(ctx, c, p, p.level == all[0].level-1)
			}
			runs := p.runs()
			if err := d.spread(ctx, len(runs), func(i int) error { return d.decodeRun(ctx, c, runs[i], rungs[i*depth:][:depth]) }); err != nil {
				return nil, err
			}
			rungs = rungs[len(runs)*depth:]
		}
	}
	if job.KeepDisparity {
		d.result.Disparity = d.field.disparity(job.Width, job.Height)
	}
	return &d.result, nil
}

// packed is false for a complete stream, which has every bit and so needs no model.
func (d *decoder) packed() bool { return len(d.Parameters) > 0 }

func (d *decoder) viewCount(levels int) (n int) {
	for c := range d.Depths {
		if d.Reference.Has(c) && levels > 0 {
			if n++; c == 0 {
				n = levels
			}
		}
	}
	return n
}

// follow brings a channel's reference and the field up to date before a pass.
func (d *decoder) follow(ctx context.Context, c int, p pass, coarsest bool) {
	own, keepRises := &d.channels[c], true
	if p.number == 0 && (c == 0 || coarsest) {
		old := own.alignment
		own.alignment, d.alignments = d.alignments[0], d.alignments[1:]
		if keepRises = own.alignment.misalignment == old.misalignment; coarsest || !keepRises || own.alignment.gain != old.gain || own.alignment.offset != old.offset {
			d.align(ctx, c)
		}
	}
	if c == 0 {
		d.track(ctx, p, coarsest, keepRises)
	}
}

// spread calls part(0) to part(n−1) on the engine's number of threads.
func (d *decoder) spread(ctx context.Context, n int, part func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(d.Engine.Parallelism())
	for i := 0; i < n && ctx.Err() == nil; i++ {
		group.Go(func() error { return part(i) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// eachRow spreads rows that cannot fail. If the context ends it skips some, and the next pass reports that.
func (d *decoder) eachRow(ctx context.Context, rows int, row func(y int)) {
	_ = d.spread(ctx, rows, func(y int) error { row(y); return nil })
}

// decodeRun decodes a run from the rungs of its planes.
func (d *decoder) decodeRun(ctx context.Context, c int, r run, rungs []scheme.Rung) error {
	own := &d.channels[c]
	var mixtures []mixture
	if d.packed() && r.number != base {
		mixtures = d.predict(c, r)
	}
	var cost scheme.Result
	ranks, priors := make([]uint16, r.count), make([]int8, r.columns*lanes)
	for plane, rung := range rungs {
		whole := len(rung.Syndromes) == r.columns
		if !whole && mixtures == nil {
			return fmt.Errorf("%w: its coarsest layer is incomplete", scheme.ErrUndecodable)
		}
		if mixtures != nil && (!whole || d.MeasureIdeal) {
			r.priors(priors, mixtures, ranks, plane, own.depth)
		}
		word, err := d.decodeWord(ctx, r.columns, rung, priors, &cost)
		if err != nil {
			return err
		}
		for i := range ranks {
			bit := r.bit(i)
			value := uint16(word[bit/lanes] >> (bit % lanes) & 1)
			if ranks[i] |= value << plane; d.MeasureIdeal {
				cost.IdealBits += math.Log2(1 + math.Exp(float64(2*int(value)-1)*float64(priors[bit])/kernel.BeliefUnit))
			}
		}
	}
	for i, rank := range ranks {
		x, y := r.point(i)
		at := y<<r.level*d.Width + x<<r.level
		if own.ranks[at] = rank; mixtures != nil {
			own.errors[at] = mixtures[i].miss(int(rank) << (16 - own.depth))
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.result.IdealBits += cost.IdealBits
	d.result.EdgeUpdates += cost.EdgeUpdates
	return nil
}

func (d *decoder) decodeWord(ctx context.Context, columns int, rung scheme.Rung, priors []int8, cost *scheme.Result) ([]uint64, error) {
	code := ladder.Get(rung.Family, columns)
	if len(rung.Syndromes) == columns {
		return code.Solve(rung.Syndromes), nil
	}
	var memory engine.Layout
	var status [kernel.StatusWords]uint32
	slot, word, edges := ladder.NewSlot(&memory, columns), make([]uint64, columns), 0
	err := d.Engine.Run(ctx, memory.Size(), func(q engine.Queue) error {
		q.Write(slot.Prior, engine.Bytes(priors))
		job := slot.Load(q, code, rung.Syndromes)
		job.Sweeps, edges = int32(d.sweeps), int(job.Edges)
		q.Launch(job)
		q.Read(job.Word, engine.Bytes(word))
		q.Read(job.Status, engine.Bytes(status[:]))
		return q.Wait()
	})
	if err == nil && edges > 0 && status[kernel.StatusOutcome] != kernel.Converged {
		return nil, fmt.Errorf("%w: a codeword does not converge", scheme.ErrUndecodable)
	}
	cost.EdgeUpdates += int64(status[kernel.StatusSweeps]) * int64(edges) * lanes
	return word, err
}

func abs(v int) int { return max(v, -v) }

func clamp(v, least, most int) int { return min(max(v, least), most) }

func saturate16(v int) int16 { return int16(clamp(v, math.MinInt16, math.MaxInt16)) }
