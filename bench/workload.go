package bench

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/testaid/scene"
	"github.com/parallax/parallax/raster"
)

// generatedPairs is the number of different scenes. Larger batches repeat them.
const generatedPairs = 8

var errUnprepared = errors.New("no pair was prepared")

// A Pair is a view to code and its reference.
type Pair struct {
	Name             string
	Coded, Reference *raster.Image
}

func generate(o scene.Options) Pair {
	o.Sensor = scene.Industrial
	views := scene.Generate(o)
	return Pair{fmt.Sprintf("scene %d", o.Seed), views.Right, views.Left}
}

// A sample is a pair with its streams, which are known to decode.
type sample struct {
	Pair
	packed, complete []byte
	disparity        []byte // the CPU's, once the matcher is measured
}

func (s *sample) pixels() int64 { return int64(s.Coded.Width) * int64(s.Coded.Height) }

// A workload is the pairs that one scheme and effort are measured on.
type workload struct {
	*run
	scheme  codec.Scheme
	effort  codec.Effort
	model   *codec.Model
	samples []*sample
	tiny    *sample // for warming up
}

func (r *run) newWorkload(scheme codec.Scheme, effort codec.Effort) *workload {
	return &workload{run: r, scheme: scheme, effort: effort}
}

func (w *workload) effortName() string {
	if w.scheme == codec.Joint {
		return ""
	}
	return w.effort.String()
}

func (w *workload) name() string { return cmp.Or(w.effortName(), w.scheme.String()) }

func (w *workload) options(e engine.Engine) codec.Options {
	return codec.Options{Engine: e, Scheme: w.scheme, Effort: w.effort, Model: w.model}
}

// fit learns the camera once, as packing a folder does. No speed includes it.
func (w *workload) fit(ctx context.Context) (err error) {
	n, pair := w.pairs()
	examples := make([]codec.Example, min(n, codec.FitExamples))
	for i := range examples {
		p := pair(i)
		examples[i] = codec.Example{Image: p.Coded, Reference: p.Reference}
	}
	w.model, err = codec.Fit(ctx, examples, 1, w.options(w.cpu.Engine))
	return err
}

// verdict turns the CPU's rescue of a faulty engine back into a failure.
func verdict(result *codec.Result, err error) error {
	if err == nil && len(result.Warnings) > 0 {
		return fmt.Errorf("%w: %s", errWrong, result.Warnings[0])
	}
	return err
}

// pairs returns the number of pairs and a function that makes each.
func (w *workload) pairs() (int, func(i int) Pair) {
	if len(w.Pairs) > 0 {
		return len(w.Pairs), func(i int) Pair { return w.Pairs[i] }
	}
	width, height := w.Width, w.Height
	switch {
	case width > 0 && height > 0:
	case w.scheme == codec.Joint:
		width, height = 88, 72
	default:
		width, height = 320, 240
	}
	return generatedPairs, func(i int) Pair { return generate(scene.Options{Width: width, Height: height, Seed: uint64(i)}) }
}

// prepare packs as many pairs as its share allows, on the CPU, and reports their rate.
func (w *workload) prepare(ctx context.Context, share time.Duration) (err error) {
	if err := w.fit(ctx); err != nil {
		return err
	}
	start := time.Now()
	if w.tiny, _, err = w.newSample(ctx, generate(scene.Options{Width: 24, Height: 16})); err != nil {
		return err
	}
	rate := Rate{Scheme: w.scheme.String(), Effort: w.effortName()}
	var bits, ideal float64
	for n, pair := w.pairs(); rate.Pairs < n; rate.Pairs++ {
		if rate.Pairs > 0 && time.Since(start)*time.Duration(rate.Pairs+1) > share*time.Duration(rate.Pairs) {
			break
		}
		s, idealBits, err := w.newSample(ctx, pair(rate.Pairs))
		if err != nil && (rate.Pairs == 0 || ctx.Err() == nil) {
			return err
		} else if err != nil {
			break
		}
		w.samples = append(w.samples, s)
		rate.Pixels, bits, ideal = rate.Pixels+s.pixels(), bits+float64(8*len(s.packed)), ideal+idealBits
	}
	rate.BitsPerPixel, rate.IdealBitsPerPixel = bits/float64(rate.Pixels), ideal/float64(rate.Pixels)
	w.report.Rates = append(w.report.Rates, rate)
	return nil
}

func (w *workload) newSample(ctx context.Context, p Pair) (s *sample, idealBits float64, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", p.Name, err)
		}
	}()
	var packed, complete bytes.Buffer
	o := w.options(w.cpu.Engine)
	if err := codec.Encode(&complete, p.Coded, o); err != nil {
		return nil, 0, err
	}
	if _, err := codec.Decode(ctx, bytes.NewReader(complete.Bytes()), nil, o); err != nil {
		return nil, 0, err
	}
	o.MeasureIdeal = true
	result, err := codec.Pack(ctx, &packed, p.Coded, p.Reference, o)
	if err != nil {
		return nil, 0, err
	}
	return &sample{Pair: p, packed: packed.Bytes(), complete: complete.Bytes()}, result.IdealBits, nil
}

// An outcome is what an operation made of a sample, and what it should have made.
type outcome struct {
	got, want   []byte
	stream      []byte
	edgeUpdates int64
}

type operation func(ctx context.Context, s *sample) (outcome, error)

func (w *workload) encoding(on subject) timing {
	return w.timingOf(on, "encode", func(_ context.Context, s *sample) (outcome, error) {
		stream := bytes.NewBuffer(make([]byte, 0, len(s.complete)))
		err := codec.Encode(stream, s.Coded, codec.Options{Scheme: w.scheme})
		return outcome{got: stream.Bytes(), want: s.complete, stream: s.complete}, err
	})
}

func (w *workload) packing(on subject) timing {
	return w.timingOf(on, "pack", func(ctx context.Context, s *sample) (outcome, error) {
		var stream bytes.Buffer
		result, err := codec.Pack(ctx, &stream, s.Coded, s.Reference, w.options(on.Engine))
		if err := verdict(result, err); err != nil {
			return outcome{}, err
		}
		return outcome{stream.Bytes(), s.packed, s.packed, result.EdgeUpdates}, nil
	})
}

func (w *workload) decoding(on subject) timing {
	return w.timingOf(on, "decode", func(ctx context.Context, s *sample) (outcome, error) {
		result, err := codec.Decode(ctx, bytes.NewReader(s.packed), s.Reference, w.options(on.Engine))
		if err := verdict(result, err); err != nil {
			return outcome{}, err
		}
		return outcome{result.Image.Pix, s.Coded.Pix, s.packed, result.EdgeUpdates}, nil
	})
}

func (w *workload) timingOf(on subject, name string, do operation) timing {
	t := timing{subject: on, scheme: w.scheme.String(), effort: w.effortName(), operation: name, largestBatch: 1}
	if n := on.Parallelism(); n > 1 {
		t.largestBatch = 4 * n // enough for batches to overlap, and for the tail not to matter
	}
	if pixels := w.Width * w.Height; pixels > 0 {
		const pixelsInMemory = 1<<31 - 1 // every result is kept until the clock stops
		t.largestBatch = min(t.largestBatch, max(pixelsInMemory/pixels, 1))
	}
	t.warmUp = func(ctx context.Context) error {
		if len(w.samples) == 0 {
			return errUnprepared
		}
		if on.role != roleGPU {
			return nil // preparing has warmed the CPU
		}
		_, err := do(ctx, w.tiny)
		return err
	}
	t.trial = func(ctx context.Context, batch int) (work, error) { return w.trial(ctx, batch, on.Parallelism(), do) }
	return t
}

// trial runs a batch as the command line does, and compares the results once the clock has stopped.
func (w *workload) trial(ctx context.Context, batch, parallelism int, do operation) (work, error) {
	outcomes := make([]outcome, batch)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelism)
	start := time.Now()
	for i := range outcomes {
		group.Go(func() (err error) {
			outcomes[i], err = do(ctx, w.samples[i%len(w.samples)])
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return work{}, err
	}
	total := work{took: time.Since(start)}
	for i, o := range outcomes {
		s := w.samples[i%len(w.samples)]
		if !bytes.Equal(o.got, o.want) {
			return work{}, fmt.Errorf("%s: %w", s.Name, errWrong)
		}
		total.pixels += s.pixels()
		total.bits += int64(8 * len(o.stream))
		total.edgeUpdates += o.edgeUpdates
	}
	return total, nil
}
