package joint

import (
	"context"
	"fmt"
	"slices"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/internal/core/scheme"
	"github.com/parallax/parallax/raster"
)

var errUndecodable = fmt.Errorf("%w: a codeword needs more bits than there are", scheme.ErrUndecodable)

// A decoder is the host's side of one tile's decode.
type decoder struct {
	*layout
	*settings
	job    *scheme.Job
	pixels []uint32 // by slot
	shifts shifts
	result *scheme.Result
	device
	knowledge
}

// A wave is the codewords of one band that are decoded with the same knowledge.
type wave struct {
	band
	index int
	hints []int32
	// learns means that the E-step runs between sweeps, and couples the codewords.
	learns bool
	// learned means that an attempt's E-step has replaced the side information.
	learned bool
}

func decode(ctx context.Context, job *scheme.Job, s *settings) (*scheme.Result, error) {
	start := decoder{layout: newLayout(job.Shape, s.waveEnds), settings: s, job: job}
	start.pixels = start.deal()
	if !job.Feed.Live() && len(job.Parameters) == 0 {
		return start.solveAll()
	}
	bounds, err := start.bounds()
	if err != nil {
		return nil, err
	}
	if start.shifts, err = newShifts(bounds, job.Width, s.finestCandidates); err != nil {
		return nil, err
	}
	var d decoder
	size := start.plan()
	err = job.Engine.Run(ctx, size, func(q engine.Queue) error {
		d = start
		d.queue = q
		return d.run()
	})
	return d.result, err
}

func (d *decoder) newResult() {
	d.result = &scheme.Result{}
	for _, samples := range d.job.Out {
		clear(samples)
	}
}

// solveAll decodes a complete stream.
func (d *decoder) solveAll() (*scheme.Result, error) {
	d.newResult()
	for _, band := range d.bands {
		for w := range band.waves {
			if _, err := d.solveWave(band, w); err != nil {
				return nil, err
			}
		}
	}
	return d.result, nil
}

// bounds returns the range of shifts: recorded, given or found.
func (d *decoder) bounds() (raster.Range, error) {
	switch {
	case !d.job.Feed.Live():
		return parseRange(d.job.Parameters, d.Width)
	case !d.hasReference(0):
		return raster.Range{}, nil
	case d.job.Range != nil:
		return *d.job.Range, nil
	}
	d.newResult()
	if _, err := d.solveWave(d.bands[0], 0); err != nil {
		return raster.Range{}, err
	}
	return findRange(d.job, d.pixelsOf(0), d.job.Out[0]), nil
}

func (d *decoder) hasReference(channel int) bool { return d.job.Reference.Has(channel) }

// pixelsOf lists a wave's pixels, without the slots that pad it.
func (d *decoder) pixelsOf(wave int) []uint32 {
	slots, count := d.waves[wave].slots(), d.Width*d.Height
	return d.pixels[min(slots.first, count):min(slots.end, count)]
}

func (d *decoder) run() error {
	d.newResult()
	d.result.Parameters = d.shifts.parameters()
	d.start()
	for _, band := range d.bands {
		if err := d.decodeBand(band); err != nil {
			return err
		}
		if band.first() && d.needsDisparity() {
			if err := d.fixDisparity(); err != nil {
				return err
			}
		}
	}
	return d.queue.Wait()
}

// needsDisparity reports whether the shifts matter once the first band is decoded.
func (d *decoder) needsDisparity() bool { return len(d.bands) > 1 || d.job.KeepDisparity }

// decodeBand decodes wave after wave. Each teaches the next its noise and, in
// the first band, its disparity.
func (d *decoder) decodeBand(b band) error {
	for index, groups := range d.waves {
		if groups.length() == 0 {
			continue
		}
		w := &wave{band: b, index: index, learns: b.first() && index < d.learningWaves && d.shifts.count() > 1}
		pilots, last := index == 0 && len(d.waves) > 1, groups.slots().end == len(d.pixels)
		decodeWave := d.decodeWave
		if pilots {
			decodeWave = d.decodePilots
		}
		symbols, err := decodeWave(w)
		if err != nil {
			return err
		}
		// The very first pilots had no prediction to differ from.
		if !last && (!pilots || !b.first()) {
			if err := d.learnNoise(w); err != nil {
				return err
			}
		}
		if b.first() && (!last || d.needsDisparity()) {
			d.settle(w, symbols)
		}
	}
	return nil
}

func (d *decoder) decodePilots(w *wave) ([]byte, error) {
	symbols, err := d.solveWave(w.band, 0)
	if err != nil {
		return nil, err
	}
	d.result.IdealBits += float64(len(d.pixelsOf(0)) * w.planes)
	if d.startBand(w.band); !w.first() {
		d.prepare(w)
	}
	return symbols, nil
}

// decodeWave decodes a wave, at the rungs that the stream holds or the lowest
// that it finds, and returns its symbols.
func (d *decoder) decodeWave(w *wave) ([]byte, error) {
	trials := make([]*trial, len(w.waves[w.index]))
	for i, c := range w.waves[w.index] {
		trials[i] = &trial{codeword: c}
	}
	if w.index == 0 {
		d.startBand(w.band)
	}
	d.prepare(w)
	mixtures, err := d.readMixtures(w)
	if err != nil {
		return nil, err
	}
	if err := d.searchFor(w)(w, trials); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(trials, func(t *trial) bool { return t.word == nil }) {
		return nil, errUndecodable
	}
	if d.experiment != nil {
		d.experiment.count(trials)
	}
	symbols := d.keep(w.band, w.index, trials)
	if mixtures != nil {
		d.result.IdealBits += idealBits(mixtures, symbols[:len(d.pixelsOf(w.index))], d.components(w.band), w.planes)
	}
	return symbols, nil
}

// solveWave decodes a wave from whole syndromes.
func (d *decoder) solveWave(b band, w int) ([]byte, error) {
	trials := make([]*trial, len(b.waves[w]))
	for i, c := range b.waves[w] {
		trials[i] = &trial{codeword: c, family: ladder.Regular, rung: c.columns}
	}
	if err := d.supply(trials); err != nil {
		return nil, err
	}
	for _, t := range trials {
		if t.rung != t.columns {
			return nil, errUndecodable
		}
		t.solve()
	}
	return d.keep(b, w, trials), nil
}

// keep puts a decoded wave in the result, and returns its symbols.
func (d *decoder) keep(b band, w int, trials []*trial) []byte {
	symbols := make([]byte, d.waves[w].slots().length())
	for _, t := range trials {
		joinPlanes(symbols[(t.groups.first-d.waves[w].first)*kernel.Lanes:][:t.groups.slots().length()], t.word)
		if d.job.Feed.Live() {
			d.job.Feed.Settle(t.index, t.family, t.rung, t.word)
		}
	}
	samples := d.job.Out[b.channel]
	for i, pixel := range d.pixelsOf(w) {
		samples[pixel] |= uint16(symbols[i]) << b.low
	}
	return symbols
}
