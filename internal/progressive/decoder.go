package progressive

import (
	"context"
	"fmt"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/kernel"
	"github.com/parallax/parallax/internal/model"
	"github.com/parallax/parallax/internal/scheme"
)

// A decoder is one run of the schedule over one tile.
type decoder struct {
	Scheme
	*scheme.Job
	pyramid
	*memory
	parameters
	q      engine.Queue
	result scheme.Result

	// choosing means that the decoder finds its parameters, and does not read them.
	choosing bool
	view     view
	// rebent means that the view has another bend than the one before, so the rises in the field are stale.
	rebent bool
	field  kernel.Field
	// next is the first codeword of the next pass.
	next int
	// edges has the size of each replayed codeword's graph, or 0.
	edges    []int32
	forecast forecast
}

// Decode implements scheme.Scheme.
func (s Scheme) Decode(ctx context.Context, job *scheme.Job) (*scheme.Result, error) {
	job = cropped(job)
	start := decoder{Scheme: s, Job: job, pyramid: newPyramid(job.Width, job.Height), choosing: len(job.Parameters) == 0}
	start.parameters = parameters{model: len(model.Released), sweeps: int(effort.Sweeps)}
	var err error
	if !start.choosing {
		if start.parameters, err = parseParameters(job.Parameters, start.viewCount()); err != nil {
			return nil, err
		}
	}
	if start.Model == nil {
		if start.Model, err = model.Released[start.model-1](); err != nil {
			return nil, err
		}
	}
	start.memory = planMemory(job, start.pyramid, start.Model)
	if s.Observe != nil {
		start.examples = start.Alloc(kernel.MaxColumns * kernel.Lanes * kernel.ExampleBytes)
	}
	var d decoder
	err = job.Engine.Run(ctx, start.Size(), func(q engine.Queue) error {
		d = start
		d.q, d.edges = q, make([]int32, len(job.Feed.Rungs))
		return d.decode()
	})
	return &d.result, err
}

// cropped returns the job with a reference that is as wide as the tile, and with somewhere to write.
func cropped(whole *scheme.Job) *scheme.Job {
	job, r := *whole, &whole.Reference
	job.Reference.Channels, job.Reference.Height = make([][]uint16, len(job.Depths)), max(r.Height, job.Height)
	for channel := range job.Depths {
		for y := 0; r.Has(channel) && y < r.Height; y++ {
			job.Reference.Channels[channel] = append(job.Reference.Channels[channel], r.Channels[channel][y*max(r.Width, job.Width)+r.Left:][:job.Width]...)
		}
		if whole.Out == nil {
			job.Out = append(job.Out, make([]uint16, job.Width*job.Height+1))
		}
	}
	return &job
}

func (d *decoder) viewCount() (n int) {
	for channel, samples := range d.Reference.Channels {
		if samples != nil && d.levels() > 0 {
			if n++; channel == 0 {
				n = d.levels()
			}
		}
	}
	return n
}

func (d *decoder) decode() error {
	recorded := d.views
	d.views = nil
	for channel := range d.Depths {
		if err := d.decodeChannel(channel, recorded); err != nil {
			return err
		}
	}
	statuses := make([]uint32, kernel.StatusWords*len(d.edges))
	d.q.Read(d.statuses, engine.Bytes(statuses))
	if d.KeepDisparity {
		if err := d.keepDisparity(); err != nil {
			return err
		}
	}
	if err := d.q.Wait(); err != nil {
		return err
	}
	for i, edges := range d.edges {
		status := statuses[kernel.StatusWords*i:]
		if edges > 0 && status[kernel.StatusOutcome] != kernel.Converged {
			return fmt.Errorf("%w: codeword %d does not converge", scheme.ErrUndecodable, i)
		}
		d.result.EdgeUpdates += int64(status[kernel.StatusSweeps]) * int64(edges) * kernel.Lanes
	}
	d.result.Parameters = d.marshal()
	return nil
}

func (d *decoder) decodeChannel(channel int, recorded []view) error {
	base, err := d.decodeBase(d.Depths[channel])
	if err != nil || d.levels() == 0 {
		copy(d.Out[channel], base)
		return err
	}
	grids := d.grids[channel]
	d.writeBase(&grids[d.levels()-1], base, d.Depths[channel])
	for number, at := range d.networks {
		d.q.Write(at, d.Model[d.role(channel, number).Index()].Weights)
	}
	samples := d.Out[channel][:(d.Width*d.Height+1)&^1]
	for level := d.levels() - 1; level >= 0; level-- {
		if err := d.align(channel, level, base, recorded); err != nil {
			return err
		}
		for number := range model.PassLattices {
			if channel == 0 && d.role(channel, number).Stereo {
				d.track(level, number)
			}
			if err := d.decodePass(channel, level, number); err != nil {
				return err
			}
		}
		d.q.Launch(&kernel.Interleave{From: grids[level], To: grids[max(level-1, 0)], Samples: d.pixels, Depth: int32(d.Depths[channel])})
	}
	d.q.Read(d.pixels, engine.Bytes(samples))
	return nil
}

func (d *decoder) role(channel, pass int) model.Role {
	role := model.Role{Stereo: d.Reference.Channels[channel] != nil, Pass: pass}
	if len(d.Depths) >= 3 && channel < 3 {
		role.Guides = channel
	}
	return role
}

// writeBase makes the base's samples lattice 0 of the coarsest grid.
func (d *decoder) writeBase(g *kernel.Grid, base []uint16, depth int) {
	across, down := g.Cells()
	var cells []uint32
	for y := -kernel.GridPad; y < down+kernel.GridPad; y++ {
		for x := -kernel.GridPad; x < across+kernel.GridPad; x++ {
			cells = append(cells, uint32(base[min(max(y, 0), down-1)*across+min(max(x, 0), across-1)])<<(16-depth))
		}
	}
	d.q.Write(g.Cell(-2*kernel.GridPad, -2*kernel.GridPad), engine.Bytes(cells))
}

// decodePass predicts a lattice, decodes its planes and stores it.
func (d *decoder) decodePass(channel, level, number int) error {
	runs := d.pass(level, number).runs(d.Depths[channel])
	role := d.role(channel, number)
	network := &d.Model[role.Index()]
	predictions := make([]*kernel.Predict, len(runs))
	for i := range runs {
		runs[i].Mixtures, runs[i].Words = d.slots[i].mixtures, d.slots[i].words
		p := &kernel.Predict{Run: runs[i], Lattice: model.PassLattices[number], Network: kernel.Network{At: d.networks[number], Hidden: network.Hidden}, Stencil: network.Stencil}
		for back := range role.Guides + 1 {
			source := channel
			if back > 0 {
				source = back - 1
			}
			p.Grids[back], p.References[back] = d.grids[source][level], d.references[source]
		}
		if role.Stereo {
			p.Field = d.field
		}
		predictions[i] = p
	}
	// A complete stream has every bit, so nothing in it needs the model.
	predicted := int32(0)
	if d.Feed.Live() || !d.choosing || d.Observe != nil {
		predicted = 1
		launch(d.q, predictions)
	}
	for plane := range d.Depths[channel] {
		if err := d.decodePlane(runs, plane); err != nil {
			return err
		}
	}
	commits := make([]*kernel.Commit, len(runs))
	for i, run := range runs {
		commits[i] = &kernel.Commit{Run: run, Grid: d.grids[channel][level], Lattice: model.PassLattices[number], Predicted: predicted}
	}
	launch(d.q, commits)
	d.next += len(runs) * d.Depths[channel]
	if d.Observe != nil {
		for _, job := range predictions {
			d.Observe(d.q, role, job, d.examples)
		}
	}
	return nil
}

func launch[J engine.Job](q engine.Queue, typed []J) {
	jobs := make([]engine.Job, len(typed))
	for i, job := range typed {
		jobs[i] = job
	}
	q.Launch(jobs...)
}
