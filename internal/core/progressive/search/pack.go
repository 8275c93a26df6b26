package search

import (
	"context"
	"slices"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/internal/core/model"
	"github.com/parallax/parallax/internal/core/progressive"
	"github.com/parallax/parallax/internal/core/scheme"
)

// Scheme implements scheme.Reader for live feeds whose jobs have Known. A job's Parameters, if it has any, give its alignments.
type Scheme struct{ progressive.Scheme }

// A packer's breadth is the engine's parallelism, up to mostBreadth, since one thread is quickest in little memory.
// For each unit of it, a launch decodes one plane of the largest pass, and the priors of heldPlanes of the tile's whole
// bitplanes are held at once. At the most, those are all of an 8-bit gray image's. No rung depends on it.
const mostBreadth, heldPlanes = 4, 2

// PackingMemory bounds the bytes that a tile of that many pixels takes beyond progressive.Memory.
func PackingMemory(pixels int) int64 {
	const slotBytes = ladder.MaxMeanDegree + 3 // for each bit of a pass, which has a quarter of the pixels
	return int64(pixels) * mostBreadth * (4*heldPlanes + slotBytes) / 4
}

// A packer is a climber that knows the samples. No prior then depends on a search, so the
// schedule runs ahead, and the codewords of many passes climb together.
type packer struct {
	climber
	splitter progressive.Splitter

	// priors has room bytes for those of the held codewords, of which used are taken.
	priors     engine.Addr
	room, used int
	held       []heldCodeword
}

// A heldCodeword has its priors and its measure on the device.
type heldCodeword struct {
	index, columns int
	prior          engine.Addr
}

// Decode implements scheme.Reader.
func (c Scheme) Decode(ctx context.Context, job *scheme.Job) (*scheme.Result, error) {
	p := scheme.Kept[packer](job.Scratch)
	s := &p.schedule
	defer func() { s.Job, s.Queue = nil, nil }()
	s.Job, s.Model, s.Planes, s.Alignments, p.series = job, model.Released(job.Effort), p, &p.alignments, c.Series(job.Effort)
	if p.alignments.Reset(job); len(job.Parameters) > 0 {
		if err := p.alignments.Parse(job); err != nil {
			return nil, err
		}
		s.Alignments = &p.alignments.Parameters
	}
	if err := s.Run(ctx); err != nil {
		return nil, err
	}
	return p.conclude(), nil
}

// Plan implements progressive.PlaneSource.
func (p *packer) Plan(s *progressive.Schedule) {
	words, codewords, columns := s.LargestPass()
	breadth := min(s.Engine.Parallelism(), mostBreadth)
	for p.slots = p.slots[:0]; len(p.slots) < breadth*codewords; {
		p.slots = append(p.slots, ladder.NewSlot(&s.Layout, columns))
	}
	// The passes of all levels have under four times the points of the largest, but each is rounded up to whole words.
	p.room = breadth * heldPlanes * (4*words + 3*s.Levels*codewords) * kernel.Lanes
	p.priors, p.measures = s.Alloc(p.room), s.Alloc(measureBytes*len(s.Feed.Rungs))
	p.alignments.plan(s)
}

// Start implements progressive.PlaneSource.
func (p *packer) Start(s *progressive.Schedule) {
	p.climber.Start(s)
	p.held, p.used = p.held[:0], 0
}

// Pass implements progressive.PlaneSource.
func (p *packer) Pass(s *progressive.Schedule, step *progressive.Step) error {
	s.Predict(step)
	s.Deal(step)
	s.Queue.Write(s.Words(step, 0, 0), engine.Bytes(p.splitter.Split(&s.Known[step.Channel], step)))
	planeBytes := step.Pass.Words() * kernel.Lanes
	for plane := 0; plane < step.Depth; {
		end := min(plane+(p.room-p.used)/planeBytes, step.Depth)
		p.hold(s, step, plane, end)
		if plane = end; plane < step.Depth || step.Codeword(plane, 0) == len(s.Feed.Rungs) && step.Half != kernel.FirstHalf {
			if err := p.climbHeld(s); err != nil {
				return err
			}
		}
	}
	return nil
}

// hold queues the priors of a step's planes from first to end−1, and their measures.
func (p *packer) hold(s *progressive.Schedule, step *progressive.Step, first, end int) {
	columns := int(step.Pass.Columns)
	var measures []engine.Job
	for plane := first; plane < end; plane++ {
		for i := range step.Numbers() {
			prior := p.priors.Plus(p.used)
			s.Add(s.Priors(step, plane, i, prior))
			measures = append(measures, p.measuring(s, step, plane, i, prior, len(p.held)))
			p.held, p.used = append(p.held, heldCodeword{step.Codeword(plane, i), columns, prior}), p.used+columns*kernel.Lanes
		}
	}
	s.Launch()
	s.Queue.Launch(measures...)
}

// climbHeld finds the rungs of the held codewords. It starts from the information in their bits.
func (p *packer) climbHeld(s *progressive.Schedule) error {
	measures, err := p.readMeasures(s, len(p.held))
	if err != nil {
		return err
	}
	trials := make([]*ladder.Trial, len(p.held))
	for i, c := range p.held {
		bits := p.series.Need(c.columns, int(measures[i].information/kernel.BitUnit))
		trials[i] = &ladder.Trial{Search: ladder.StartSearch(c.columns, bits, ladder.SearchOptions{Series: p.series}), Slot: ladder.Slot{Prior: c.prior}, Index: c.index}
		if s.MeasureIdeal {
			p.result.IdealBits += float64(measures[i].information) / kernel.BitUnit
		}
	}
	// The longest go first, so that threads finish together.
	slices.Reverse(trials)
	if err := ladder.ClimbInTurn(s.Queue, s.Feed, p.series.Effort(), trials, p.slots); err != nil {
		return err
	}
	for _, t := range trials {
		s.Feed.Settle(t.Index, t.Family, t.Rung, t.Word)
		p.result.EdgeUpdates += t.EdgeUpdates
	}
	p.held, p.used = p.held[:0], 0
	return nil
}
