package stereo

import (
	"slices"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
)

// A level is some rows of the views at one resolution, in device memory.
type level struct {
	*rig
	top, rows int
	shifts    Range
	// volumes are scratch, which levels may share.
	volumes   [2]engine.Addr
	described []describedView
	// leads says whether the reference's match measures them. If not, those of confirmed votes are 1.
	leads bool
}

type describedView struct{ colours, texture, links engine.Addr }

func (r *rig) allocLevel(l *engine.Layout, top, bottom int, shifts Range, volumes [2]engine.Addr) *level {
	v := &level{rig: r, top: top, rows: bottom - top, shifts: shifts, volumes: volumes}
	for range r.views {
		v.described = append(v.described, describedView{l.Alloc(4 * r.pitch() * (v.rows + 2*kernel.Border)), v.allocPlane(l), v.allocPlane(l)})
	}
	return v
}

func (v *level) allocPlane(l *engine.Layout) engine.Addr { return l.Alloc(4 * v.width * v.rows) }

func (r *rig) allocVolume(l *engine.Layout, s strip) engine.Addr {
	return l.Alloc(kernel.VolumeBytes(r.width, s.rows(), depthOf(s.shifts)))
}

// A diffusion is a list of passes, and the place of their couplings.
type diffusion struct {
	passes    []pass
	couplings []int32
	at        engine.Addr
}

// newDiffusion suits energies that are summed over some partners.
func newDiffusion(passes []pass, partners int) diffusion {
	d := diffusion{passes: passes}
	for _, p := range passes {
		d.couplings = p.appendCouplings(d.couplings, partners)
	}
	return d
}

func (d diffusion) alloc(l *engine.Layout) diffusion {
	d.at = l.Alloc(4 * len(d.couplings))
	return d
}

// describe uploads and describes the views.
func (v *level) describe(q engine.Queue) {
	var jobs []engine.Job
	for i, d := range v.described {
		q.Write(d.colours, engine.Bytes(v.bordered(v.views[i], v.top, v.top+v.rows)))
		jobs = append(jobs, &kernel.Describe{Colours: d.colours, Texture: d.texture, Links: d.links, Width: int32(v.width), Height: int32(v.rows)})
	}
	q.Launch(jobs...)
}

// crossSweep relates the reference to the view that checks it.
func (v *level) crossSweep() kernel.Sweep {
	return v.sweep(v.shifts, v.rows, v.reference(), v.checker())
}

// match chooses the shifts of one view. Its energies are those of the side that
// fits better, since what is hidden from one side is seldom hidden from the other.
func (v *level) match(q engine.Queue, own int, evidence kernel.Mismatch, d diffusion, choices engine.Addr) {
	job, described := evidence, v.described[own]
	job.Colours, job.Texture, job.Links = described.colours, described.texture, described.links
	sides := slices.DeleteFunc([]int{-1, 1}, func(side int) bool {
		outermost := own + side*v.sideViews()
		return outermost < 0 || outermost >= len(v.views)
	})
	for i, side := range sides {
		job.Out, job.Ceiling = v.volumes[len(sides)-1-i], v.volumes[1]
		for n := range v.sideViews() {
			partner := own + side*(n+1)
			job.Sweep = v.sweep(v.shifts, v.rows, own, partner)
			job.PartnerColours, job.PartnerTexture = v.described[partner].colours, v.described[partner].texture
			job.Add, job.Cap = int32(min(n, 1)), 0
			if i > 0 && n+1 == v.sideViews() {
				job.Cap = 1
			}
			q.Launch(new(job))
		}
	}
	v.diffuse(q, own, d)
	choose := &kernel.Choose{Sweep: v.crossSweep(), Volume: v.volumes[0], Choices: choices}
	if v.leads && own == v.reference() {
		choose.Leads = 1
	}
	q.Launch(choose)
}

// settle diffuses the reference's votes, and leaves the final choices in out. It overwrites scratch.
func (v *level) settle(q engine.Queue, d diffusion, votes, scratch, out engine.Addr) {
	sweep := v.crossSweep()
	q.Launch(&kernel.Vote{Sweep: sweep, Votes: votes, Out: v.volumes[0], Limit: voteLimit, Confirmed: confirmedWeight, Unverified: unverifiedWeight})
	v.diffuse(q, v.reference(), d)
	q.Launch(&kernel.Choose{Sweep: sweep, Volume: v.volumes[0], Choices: scratch})
	q.Launch(&kernel.Settle{Votes: votes, Choices: scratch, Out: out, Width: sweep.Width, Height: sweep.Height})
}

// diffuse works on the first volume, in place.
func (v *level) diffuse(q engine.Queue, own int, d diffusion) {
	const tableBytes = 4 * kernel.LinkClasses * len(kernel.Coupling{})
	q.Write(d.at, engine.Bytes(d.couplings))
	sweep, volume := v.crossSweep(), v.volumes[0]
	for i, pass := range d.passes {
		q.Launch(&kernel.Diffuse{
			In: volume, Base: volume, Out: volume, Spare: v.volumes[1], Width: sweep.Width, Height: sweep.Height, Depth: sweep.Depth,
			Axis: pass.axis, Carry: 1,
			Guided: 1, Links: v.described[own].links, Couplings: d.at.Plus(i * tableBytes),
		})
	}
}
